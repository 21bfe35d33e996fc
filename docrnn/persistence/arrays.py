"""Groups of arrays, strings and tables of vectors, to and from a file's named arrays."""

import itertools
import json
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from docrnn.persistence.container import corrupt, malformed
from docrnn.text.checking import as_tag
from docrnn.utils.matrices import Arrays
from docrnn.vectors.contents import Table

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


def unpack_keys(group: str, arrays: Arrays) -> list[Any]:
    with malformed(f"the keys of {group} cannot be read"):
        pairs = zip(unpack_strings(group, arrays), arrays[f"{group}/is_int"].tolist(), strict=True)
        return [int(text) if is_int else text for text, is_int in pairs]


def pack_table(group: str, table: Table, size: int) -> Arrays:
    if np.shape(table.vectors) != (len(keys := table.keys()), size):
        raise ValueError(
            f"Cannot save {group}: it has {len(keys)} keys of size {size}, "
            f"but its vectors have the shape {np.shape(table.vectors)}."
        )
    arrays = pack_keys(group, keys) | {f"{group}/vectors": np.asarray(table.vectors, np.float32)}
    columns = [
        json.dumps([name, dtype, list(values.items())], ensure_ascii=False, default=_as_json)
        for name, (dtype, values) in table.columns.items()
    ]
    return arrays | (pack_strings(f"{group}_columns", columns) if columns else {})


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    message = f"Values from set_vecattr of the type {type(value).__name__} are saved as text."
    warnings.warn(message, stacklevel=1)
    return str(value)


def unpack_table(group: str, arrays: Arrays, size: int) -> Table:
    own = {name: array for name, array in arrays.items() if name.startswith(group)}
    rows = len(checked_array(f"{group}/is_int", own, "u1", [None]))
    checked_array(f"{group}/offsets", own, "i8", [rows + 1])
    vectors = checked_array(f"{group}/vectors", own, "f4", [rows, size])
    stored = unpack_strings(f"{group}_columns", own) if f"{group}_columns/text" in own else []
    columns = {name: (dtype, dict(pairs)) for name, dtype, pairs in map(json.loads, stored)}
    if any(np.dtype(dtype).kind not in "biufO" for dtype, _ in columns.values()):
        raise corrupt(f"a column of {group} has an unknown type")
    return Table(lambda: unpack_keys(group, own), vectors, columns)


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
