"""Arrays of rows: reading them in blocks, their lengths, and their leading axes."""

import math
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from docrnn.utils.threads import capped

Arrays = dict[str, np.ndarray]

_BLOCK_BYTES = 1 << 22


class Rows(Protocol):
    """An array, in memory or not, that can be read a slice of rows at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


def row_blocks(array: Rows) -> Iterator[tuple[int, np.ndarray]]:
    """Yield (first row, rows), a few megabytes at a time."""
    step = max(1, _BLOCK_BYTES // max(1, array.dtype.itemsize * math.prod(array.shape[1:])))
    for start in range(0, array.shape[0], step):
        yield start, array[start : start + step]


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(rows, rows))


def unit(rows: np.ndarray, floor: float = 1e-12) -> np.ndarray:
    """Scale each row to length 1. Rows shorter than `floor` stay short, and zero stays zero."""
    if rows.size == rows.shape[-1]:  # one row, for which each call of NumPy's counts
        return rows / max(math.sqrt(np.vdot(rows, rows)), floor)
    return rows / np.maximum(lengths(rows), floor)[..., None]


def typical_length(rows: np.ndarray) -> float:
    """The root of the rows' mean squared length; never quite zero, so that it can divide."""
    return max(math.sqrt(np.vecdot(rows, rows).mean()), 1e-12)


def leading_axes(moment: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest variances of a symmetric matrix, and their axes as float32 columns."""
    with capped(1):  # LAPACK's threads mostly wait for each other, and far longer on a busy machine
        variances, axes = np.linalg.eigh(moment.astype(float))
    variances, axes = variances[::-1][:count].clip(0), axes[:, ::-1][:, :count]
    return variances, np.ascontiguousarray(axes, np.float32)


def rotation(moment: np.ndarray) -> np.ndarray:
    """Given `a.T @ b`, the orthogonal matrix that best turns the rows of a into those of b."""
    with capped(1):
        left, _, right = np.linalg.svd(moment.astype(float), full_matrices=False)
    return (left @ right).astype(np.float32)


def spans(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """All of start, start + 1, ... start + size - 1, for each pair in turn."""
    ends = np.cumsum(sizes)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - ends + sizes, sizes)


def sample(rows: np.ndarray, size: int, seed: int = 1) -> np.ndarray:
    """At most `size` of `rows`, in their order."""
    if len(rows) <= size:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), size, replace=False))]


def blocks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))
