"""Which arrays and which JSON make a model. docs/file-format.md describes them."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config, checked
from docrnn.inference.readout import Readout
from docrnn.network.weights import Arrays, optimizer_shapes, weight_shapes
from docrnn.persistence.storage import ModelFileError, corrupt
from docrnn.state import Seen, State
from docrnn.text.documents import as_tag
from docrnn.text.vocabulary import Vocabulary
from docrnn.vectors.table import Vectors
from docrnn.vectors.word_table import Edits

LARGE_ARRAYS = ("weights/G", "weights/L", "weights/U", "dv/vectors")

_READOUT_PARTS = [field.name for field in dataclasses.fields(Readout)]
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError)


class Unpacked(NamedTuple):
    config: Config
    state: State | None
    make_dv: Callable[[], Vectors]  # a million tags take a while, and inference needs none
    word_edits: Edits
    attributes: dict[str, Any]


def pack(
    config: Config, state: State | None, dv: Vectors, word_edits: Edits, attributes: dict[str, Any]
) -> tuple[dict[str, Any], Arrays]:
    content: dict[str, Any] = {
        "kind": "model",
        "config": dataclasses.asdict(config),
        "attributes": attributes,
        "state": None,
    }
    arrays = _pack_table("dv", dv.index_to_key, dv.vectors, config)
    arrays |= _pack_table("wv", *word_edits, config)
    if state is None:
        return content, arrays
    vocabulary = state.vocabulary
    content["state"] = {
        "documents": vocabulary.documents,
        "corpora": state.corpora,
        "updates": state.updates,
        "history": state.history,
        "tokenizer": state.tokenizer,
    }
    counts = {"counts": vocabulary.counts, "frequencies": vocabulary.frequencies}
    arrays |= _pack_strings("vocabulary", vocabulary.words)
    arrays |= in_group("vocabulary", {"ngrams": vocabulary.keys, **counts})
    arrays |= in_group("weights", state.weights) | in_group("optimizer", state.optimizer)
    arrays |= in_group("constants", state.constants)
    arrays |= in_group("readout", {name: getattr(state.readout, name) for name in _READOUT_PARTS})
    return content, arrays


def unpack(content: Mapping[str, Any], arrays: Arrays) -> Unpacked:
    """Rebuild a model's parts, checking that they fit one another."""
    if content.get("kind") == "checkpoint":
        raise ModelFileError(
            "This is a training checkpoint, not a model. Run the same training again to finish it."
        )
    try:
        config = Config(**{f.name: content["config"][f.name] for f in dataclasses.fields(Config)})
        state = content["state"] and _unpack_state(content["state"], arrays, config)
        dv, wv = (_check_table(name, arrays, config) for name in ("dv", "wv"))
        edits = Edits(_unpack_keys("wv", arrays), wv)
        attributes = {**content["attributes"], "chosen": dict(content["attributes"]["chosen"])}
    except ModelFileError:
        raise
    except _MALFORMED as error:
        raise corrupt(f"its contents are malformed ({error!r})") from error
    return Unpacked(
        config, state or None, lambda: Vectors.of(_unpack_keys("dv", arrays), dv), edits, attributes
    )


def in_group(group: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{group}/{name}": array for name, array in arrays.items()}


def from_group(group: str, shapes: Mapping[str, Sequence[int | None]], arrays: Arrays) -> Arrays:
    return {name: _array(f"{group}/{name}", arrays, "f4", shape) for name, shape in shapes.items()}


def _unpack_state(content: Mapping[str, Any], arrays: Arrays, config: Config) -> State:
    words = _unpack_strings("vocabulary", arrays)
    keys = _array("vocabulary/ngrams", arrays, "i8", [None])
    features, size = 1 + len(words) + len(keys), config.vector_size
    counts = _array("vocabulary/counts", arrays, "i8", [features])
    frequencies = _array("vocabulary/frequencies", arrays, "i8", [features])
    documents = checked("documents", content["documents"], int)
    vocabulary = Vocabulary(words, keys, config.ngrams, counts, frequencies, documents)

    constants = from_group("constants", {"idf": [features], "log_q": [config.negatives]}, arrays)
    negatives = _array("constants/negatives", arrays, "i4", [config.negatives])
    if negatives.min() < 0 or negatives.max() > len(words):
        raise corrupt("its negatives are not words")
    square = [size if len(arrays["readout/whitener"]) else 0, size]
    readout: dict[str, Sequence[int | None]] = {"centre": [size], "mean": [size], "radius": [1]}
    readout |= {"whitener": square, "moment": square, "landmarks": [None, size]}
    return State(
        config,
        vocabulary,
        from_group("weights", weight_shapes(config, vocabulary.word_rows, features), arrays),
        from_group("optimizer", optimizer_shapes(config, vocabulary), arrays),
        {**constants, "negatives": negatives},
        Readout(**from_group("readout", readout, arrays)),
        {name: Seen(int(n), float(passes)) for name, (n, passes) in content["corpora"].items()},
        checked("updates", content["updates"], int),
        tuple(map(dict, content["history"])),
        checked("tokenizer", content["tokenizer"], str, optional=True),
    )


def _array(name: str, arrays: Arrays, dtype: str, shape: Sequence[int | None]) -> np.ndarray:
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        expected in (None, length) for expected, length in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype != np.dtype(f"<{dtype}"):
        raise corrupt(f"the array {name!r} has the wrong type or shape, {array.shape}")
    return array


def _pack_table(group: str, keys: Sequence[Any], vectors: np.ndarray, config: Config) -> Arrays:
    tags = [as_tag(key) for key in keys]
    if None in tags:
        kind = type(keys[tags.index(None)]).__name__
        raise TypeError(f"Cannot save {group}: its keys must be str or int, and one is a {kind}.")
    if np.shape(vectors) != (len(keys), config.vector_size):
        raise ValueError(
            f"Cannot save {group}: it has {len(keys)} keys of size {config.vector_size}, "
            f"but its vectors have the shape {np.shape(vectors)}."
        )
    is_int = np.array([isinstance(tag, int) for tag in tags], np.uint8)
    table = in_group(group, {"is_int": is_int, "vectors": np.asarray(vectors, np.float32)})
    return table | _pack_strings(group, list(map(str, tags)))


def _check_table(group: str, arrays: Arrays, config: Config) -> np.ndarray:
    rows = len(_array(f"{group}/is_int", arrays, "u1", [None]))
    _array(f"{group}/offsets", arrays, "i8", [rows + 1])
    _array(f"{group}/text", arrays, "u1", [None])
    return _array(f"{group}/vectors", arrays, "f4", [rows, config.vector_size])


def _unpack_keys(group: str, arrays: Arrays) -> list[Any]:
    try:
        pairs = zip(_unpack_strings(group, arrays), arrays[f"{group}/is_int"].tolist(), strict=True)
        return [int(text) if is_int else text for text, is_int in pairs]
    except ValueError as error:
        raise corrupt(f"the keys of {group} cannot be read") from error


def _pack_strings(group: str, strings: Sequence[str]) -> Arrays:
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return in_group(group, {"text": np.frombuffer(b"".join(encoded), np.uint8), "offsets": offsets})


def _unpack_strings(group: str, arrays: Arrays) -> list[str]:
    text = _array(f"{group}/text", arrays, "u1", [None]).tobytes()
    offsets = _array(f"{group}/offsets", arrays, "i8", [None])
    if offsets[:1].tolist() != [0] or offsets[-1] != len(text) or (np.diff(offsets) < 0).any():
        raise corrupt(f"the strings of {group} do not fit their offsets")
    spans = itertools.pairwise(offsets.tolist())
    return [text[start:stop].decode("utf-8", "surrogatepass") for start, stop in spans]
