"""Which arrays and which JSON make a classifier. docs/file-format.md describes them."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from docrnn.classification.blending import HeldOut
from docrnn.classification.features import Ngrams, Terms
from docrnn.classification.heads import Blend, Nearest
from docrnn.classification.recurrent import Network
from docrnn.classification.router import Router
from docrnn.classification.svm import Linear
from docrnn.cleaning import Cleaner
from docrnn.errors import ModelFileError
from docrnn.model import DocRNN
from docrnn.network import gru
from docrnn.persistence.arrays import in_group, pack_strings, unpack_strings
from docrnn.persistence.container import check_kind, corrupt
from docrnn.utils.matrices import Arrays

FORMAT = 1

Content = dict[str, Any]


def pack(router: Router) -> tuple[Content, Arrays]:
    """The result holds no class of ours, so that a pickle of it outlives them."""
    ngrams, blend = router.ngrams, router.blend
    router.model.save(model := io.BytesIO())
    arrays = {"model/file": np.frombuffer(model.getbuffer(), np.uint8)}
    arrays |= in_group("blend", {"weights": blend.weights, "mix": router.mix})
    arrays |= in_group("classes", {"sizes": router.sizes})
    tuples: dict[str, Any] = {
        "words": ngrams.words,
        "runs": ngrams.runs,
        "held_out": router.held_out,
    }
    tuples |= {"linear": blend.linear, "centres": blend.centres, "neighbours": blend.neighbours}
    for group, parts in tuples.items():
        arrays |= in_group(group, parts._asdict())
    arrays["neighbours/points"] = blend.neighbours.points.astype(np.float16)
    if router.network:
        arrays |= pack_strings("tokens", router.network.words)
        arrays |= in_group("network", router.network.arrays)
    content = {"kind": "classifier", "format": FORMAT, "own_tokens": router.own_tokens}
    content |= {"longest": ngrams.longest, "boilerplate": router.boilerplate.to_json()}
    return content, arrays


def unpack(content: Mapping[str, Any], arrays: Arrays) -> Router:
    def group(name: str, kind: Any) -> Any:
        return kind(*(arrays[f"{name}/{field}"] for field in kind._fields))

    check_kind(content, "classifier")
    try:
        if content["format"] > FORMAT:
            raise ModelFileError(
                f"The classifier has format version {content['format']}, from a newer docrnn; "
                f"this one reads up to version {FORMAT}. Upgrade docrnn."
            )
        neighbours, network = group("neighbours", Nearest), None
        neighbours = neighbours._replace(points=neighbours.points.astype(np.float32))
        heads = group("linear", Linear), group("centres", Nearest), neighbours
        if "tokens/text" in arrays:
            weights = {name: arrays[f"network/{name}"] for name in gru.ARRAYS}
            network = Network(unpack_strings("tokens", arrays), weights)
        return Router(
            DocRNN.load(io.BytesIO(arrays["model/file"].data)),
            content["own_tokens"],
            Cleaner.from_json(content["boilerplate"]),
            Ngrams(group("words", Terms), group("runs", Terms), content["longest"]),
            Blend(*heads, arrays["blend/weights"]),
            arrays["classes/sizes"],
            group("held_out", HeldOut),
            network,
            arrays["blend/mix"],
        )
    except (KeyError, TypeError) as error:
        raise corrupt(f"its contents are malformed ({error!r})") from error


def pack_classes(classes: np.ndarray) -> Content:
    values = [c.item() if isinstance(c, np.generic) else c for c in classes.tolist()]
    for value in values:
        if type(value) not in (str, int, float, bool):
            raise TypeError(
                f"A file can hold labels that are strings, numbers or booleans, and one is a "
                f"{type(value).__name__}. Convert the labels before fit, or use pickle."
            )
    return {"values": values, "dtype": classes.dtype.name}


def unpack_classes(content: Mapping[str, Any]) -> np.ndarray:
    return np.array(content["values"], content["dtype"])
