"""Which arrays and which JSON make a classifier. docs/internals.md describes them."""

import io
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from docrnn.classification import upgrading
from docrnn.classification.blending import HeldOut
from docrnn.classification.familiarity import Scale, Sketches
from docrnn.classification.features import Ngrams, Terms
from docrnn.classification.heads import Blend, Linear, Nearest
from docrnn.classification.labels import Labels
from docrnn.classification.recurrent import Network
from docrnn.classification.router import Router
from docrnn.classification.texts import Cleaning
from docrnn.cleaning import Cleaner
from docrnn.errors import ModelFileError
from docrnn.model import DocRNN
from docrnn.network import gru
from docrnn.persistence.arrays import in_group, pack_strings, unpack_strings
from docrnn.utils.matrices import Arrays

FORMAT = 2

Content = dict[str, Any]


def pack(router: Router) -> tuple[Content, Arrays]:
    """All but the classes' names. It holds no class of ours, so that a pickle outlives them."""
    ngrams, blend, sets = router.ngrams, router.blend, router.labels.sets
    router.model.save(model := io.BytesIO())
    arrays = {
        "model/file": np.frombuffer(model.getbuffer(), np.uint8),
        "classes/sizes": router.sizes,
    }
    arrays |= in_group("blend", {"weights": blend.weights, "mix": router.mix})
    arrays |= in_group("sets", {"indices": sets.indices, "indptr": sets.indptr})
    tuples: dict[str, Any] = {"words": ngrams.words, "runs": ngrams.runs, "linear": blend.linear}
    tuples |= {"centres": blend.centres, "neighbours": blend.neighbours}
    tuples |= {"held_out": router.held_out, "sketches": router.sketches, "scale": router.scale}
    for group, parts in tuples.items():
        arrays |= in_group(group, parts._asdict() if parts else {})
    arrays["neighbours/points"] = blend.neighbours.points.astype(np.float16)
    if router.network:
        arrays |= pack_strings("tokens", router.network.words)
        arrays |= in_group("network", router.network.arrays)
    content = {"kind": "classifier", "format": FORMAT, "own_tokens": router.own_tokens}
    content |= {"longest": ngrams.longest, "boilerplate": router.cleaning.cleaner.to_json()}
    content |= {"spared": router.cleaning.spared}
    content |= {"form": router.labels.form, "cut": router.cut, "labelled": router.labelled}
    return content, arrays


def unpack(content: Content, arrays: Arrays, classes: np.ndarray) -> Router:
    def group(name: str, kind: Any) -> Any:
        return kind(*(arrays[f"{name}/{field}"] for field in kind._fields))

    if content["format"] > FORMAT:
        raise ModelFileError(
            f"The classifier has format version {content['format']}, from a newer docrnn; "
            f"this one reads up to version {FORMAT}. Upgrade docrnn."
        )
    if content["format"] == 1:
        content, arrays = upgrading.from_format_1(content, arrays)
    neighbours, network = group("neighbours", Nearest), None
    neighbours = neighbours._replace(points=neighbours.points.astype(np.float32))
    heads = group("linear", Linear), group("centres", Nearest), neighbours
    if "tokens/text" in arrays:
        weights = {name: arrays[f"network/{name}"] for name in gru.ARRAYS}
        network = Network(unpack_strings("tokens", arrays), weights)
    held, starts = arrays["sets/indices"], arrays["sets/indptr"]
    sets = csr_array((np.ones(len(held), bool), held, starts), (len(starts) - 1, len(classes)))
    return Router(
        model=DocRNN.load(io.BytesIO(arrays["model/file"].data)),
        cleaning=Cleaning(Cleaner.from_json(content["boilerplate"]), tuple(content["spared"])),
        ngrams=Ngrams(group("words", Terms), group("runs", Terms), content["longest"]),
        blend=Blend(*heads, arrays["blend/weights"]),
        network=network,
        mix=arrays["blend/mix"],
        sizes=arrays["classes/sizes"],
        labels=Labels(classes, sets, content["form"]),
        held_out=group("held_out", HeldOut),
        sketches=group("sketches", Sketches) if "scale/spreads" in arrays else None,
        scale=group("scale", Scale) if "scale/spreads" in arrays else None,
        **{name: content[name] for name in ("own_tokens", "cut", "labelled")},
    )


def pack_classes(classes: np.ndarray) -> Content:
    values = [c.item() if isinstance(c, np.generic) else c for c in classes.tolist()]
    for value in values:
        if type(value) not in (str, int, float, bool):
            raise TypeError(
                f"A file can hold labels that are strings, numbers or booleans, and one is a "
                f"{type(value).__name__}. Convert the labels before fit, or use pickle."
            )
    return {"values": values, "dtype": classes.dtype.name}
