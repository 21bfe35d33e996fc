"""Groups of arrays, strings and tables of vectors, to and from a file's named arrays."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from docrnn.config import Config
from docrnn.persistence.container import corrupt
from docrnn.text.checking import as_tag
from docrnn.utils.matrices import Arrays

Shapes = Mapping[str, Sequence[int | None]]  # None is any length


def in_group(group: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{group}/{name}": array for name, array in arrays.items()}


def from_group(group: str, shapes: Shapes, arrays: Arrays) -> Arrays:
    return {
        name: checked_array(f"{group}/{name}", arrays, "f4", shape)
        for name, shape in shapes.items()
    }


def checked_array(name: str, arrays: Arrays, dtype: str, shape: Sequence[int | None]) -> np.ndarray:
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        expected in (None, length) for expected, length in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype != np.dtype(f"<{dtype}"):
        raise corrupt(f"the array {name!r} has the wrong type or shape, {array.shape}")
    return array


def pack_keys(group: str, keys: Sequence[Any]) -> Arrays:
    tags = [as_tag(key) for key in keys]
    if None in tags:
        kind = type(keys[tags.index(None)]).__name__
        raise TypeError(f"Cannot save {group}: its keys must be str or int, and one is a {kind}.")
    is_int = np.array([isinstance(tag, int) for tag in tags], np.uint8)
    return in_group(group, {"is_int": is_int}) | pack_strings(group, list(map(str, tags)))


def pack_table(group: str, keys: Sequence[Any], vectors: np.ndarray, config: Config) -> Arrays:
    if np.shape(vectors) != (len(keys), config.vector_size):
        raise ValueError(
            f"Cannot save {group}: it has {len(keys)} keys of size {config.vector_size}, "
            f"but its vectors have the shape {np.shape(vectors)}."
        )
    return pack_keys(group, keys) | in_group(group, {"vectors": np.asarray(vectors, np.float32)})


def check_table(group: str, arrays: Arrays, config: Config) -> np.ndarray:
    rows = len(checked_array(f"{group}/is_int", arrays, "u1", [None]))
    checked_array(f"{group}/offsets", arrays, "i8", [rows + 1])
    checked_array(f"{group}/text", arrays, "u1", [None])
    return checked_array(f"{group}/vectors", arrays, "f4", [rows, config.vector_size])


def unpack_keys(group: str, arrays: Arrays) -> list[Any]:
    try:
        pairs = zip(unpack_strings(group, arrays), arrays[f"{group}/is_int"].tolist(), strict=True)
        return [int(text) if is_int else text for text, is_int in pairs]
    except ValueError as error:
        raise corrupt(f"the keys of {group} cannot be read") from error


def pack_strings(group: str, strings: Sequence[str]) -> Arrays:
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return in_group(group, {"text": np.frombuffer(b"".join(encoded), np.uint8), "offsets": offsets})


def unpack_strings(group: str, arrays: Arrays) -> list[str]:
    text = checked_array(f"{group}/text", arrays, "u1", [None]).tobytes()
    offsets = checked_array(f"{group}/offsets", arrays, "i8", [None])
    if offsets[:1].tolist() != [0] or offsets[-1] != len(text) or (np.diff(offsets) < 0).any():
        raise corrupt(f"the strings of {group} do not fit their offsets")
    spans = itertools.pairwise(offsets.tolist())
    return [text[start:stop].decode("utf-8", "surrogatepass") for start, stop in spans]
