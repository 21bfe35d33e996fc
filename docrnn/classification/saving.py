"""Which arrays and which JSON make a classifier. docs/internals.md describes them."""

import io
import json
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from docrnn.classification.familiarity import Scale, Sketches
from docrnn.classification.features import Ngrams, Terms
from docrnn.classification.labels import Labels
from docrnn.classification.recurrent import Network
from docrnn.classification.router import HeldOut, Linear, Nearest, Router
from docrnn.classification.texts import Cleaning
from docrnn.cleaning import Cleaner
from docrnn.errors import ModelFileError
from docrnn.model import DocRNN
from docrnn.network.gru import ARRAYS
from docrnn.persistence.arrays import in_group, pack_strings, unpack_strings
from docrnn.utils.matrices import Arrays

FORMAT = 2

Content = dict[str, Any]

# The parts of a router that are tuples of arrays, and those that JSON holds as they are.
_GROUPS: dict[str, Any] = {"words": Terms, "runs": Terms, "linear": Linear, "held_out": HeldOut}
_GROUPS |= {"centres": Nearest, "neighbours": Nearest, "sketches": Sketches, "scale": Scale}
_VALUES = ("own_tokens", "cut", "labelled")


def pack(router: Router) -> tuple[Content, Arrays]:
    """All but the classes' names. It holds no class of ours, so that a pickle outlives them."""
    parts, sets = vars(router) | router.ngrams._asdict(), router.labels.sets
    router.model.save(model := io.BytesIO())
    arrays = {"model/file": np.frombuffer(model.getbuffer(), np.uint8)}
    arrays |= {"blend/weights": router.weights, "classes/sizes": router.sizes}
    arrays |= {"sets/indices": sets.indices, "sets/indptr": sets.indptr}
    for name in filter(parts.get, _GROUPS):
        arrays |= in_group(name, parts[name]._asdict())
    arrays["neighbours/points"] = arrays["neighbours/points"].astype(np.float16)
    if network := router.network:
        arrays |= pack_strings("tokens", list(network.rows)) | {"blend/mix": network.mix}
        arrays |= in_group("network", network.arrays)
    content = {"kind": "classifier", "format": FORMAT, "form": router.labels.form}
    content |= {"boilerplate": router.cleaning.cleaner.to_json(), "spared": router.cleaning.spared}
    return content | {name: parts[name] for name in (*_VALUES, "longest")}, arrays


def unpack(content: Content, arrays: Arrays, classes: np.ndarray) -> Router:
    content, arrays = _migrated(content, arrays)
    arrays = arrays | {"neighbours/points": arrays["neighbours/points"].astype(np.float32)}
    parts, stored = {name: content[name] for name in _VALUES}, {n.split("/")[0] for n in arrays}
    for name in stored & _GROUPS.keys():
        parts[name] = _GROUPS[name](*(arrays[f"{name}/{field}"] for field in _GROUPS[name]._fields))
    if "network" in stored:
        weights = {name: arrays[f"network/{name}"] for name in ARRAYS}
        words, mix = unpack_strings("tokens", arrays), arrays["blend/mix"]
        parts["network"] = Network.of(words, weights, mix)
    held, starts = arrays["sets/indices"], arrays["sets/indptr"]
    sets = csr_array((np.ones(len(held), bool), held, starts), (len(starts) - 1, len(classes)))
    return Router(
        model=DocRNN.load(io.BytesIO(arrays["model/file"].data)),
        cleaning=Cleaning(Cleaner.from_json(content["boilerplate"]), tuple(content["spared"])),
        ngrams=Ngrams(parts.pop("words"), parts.pop("runs"), content["longest"]),
        weights=arrays["blend/weights"],
        sizes=arrays["classes/sizes"],
        labels=Labels(classes, sets, content["form"]),
        **parts,
    )


def _migrated(content: Content, arrays: Arrays) -> tuple[Content, Arrays]:
    if content["format"] > FORMAT:
        raise ModelFileError(
            f"The classifier has format version {content['format']}, from a newer docrnn; "
            f"this one reads up to version {FORMAT}. Upgrade docrnn."
        )
    if content["format"] == 1:  # one label a text, and no familiarity
        each = np.arange(len(sizes := arrays["classes/sizes"]) + 1)
        arrays = arrays | {"sets/indices": each[:-1], "sets/indptr": each}
        # Its weights suit texts that are cleaned as they were then, which left more in.
        old, spared = json.loads(content["boilerplate"]), ["markup", "stack frames", "log lines"]
        spared += [] if old["cuts_quotes"] else ["quotation", "header"]
        if not (old["digests"] and old["cuts_quotes"]):
            spared += ["greeting", "signature", "footer"]
        content = dict(content, form="one", cut=None, labelled=int(sizes.sum()), spared=spared)
        digests = frozenset([*old["digests"], *old.get("run_digests", ())])
        content["boilerplate"] = Cleaner(digests, old["cuts_history"]).to_json()
    return content, arrays


def pack_classes(classes: np.ndarray) -> Content:
    values = [c.item() if isinstance(c, np.generic) else c for c in classes.tolist()]
    for value in values:
        if type(value) not in (str, int, float, bool):
            raise TypeError(
                f"A file can hold labels that are strings, numbers or booleans, and one is a "
                f"{type(value).__name__}. Convert the labels before fit, or use pickle."
            )
    return {"values": values, "dtype": classes.dtype.name}
