"""Fold several views of each word into one table, so that inference costs the same for all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.utils.matrices import Rows, leading_axes, rotation, row_blocks, typical_length, unit
from docrnn.utils.sparse import product

_MOST_DOCUMENTS = 6000
_PRIOR = 0.1  # documents, for each dimension


class View(NamedTuple):
    """A table with a row for each feature, and what a fold needs to know of it."""

    rows: Rows
    pooled: np.ndarray  # some documents' pooled rows, of typical length `weight`
    words: np.ndarray  # some of the rows, scaled alike
    scale: float

    @classmethod
    def of(cls, table: np.ndarray, weight: float, X: csr_array, size: int, workers: int) -> "View":
        pooled = product(X[:: -(-X.shape[0] // _MOST_DOCUMENTS)], table, workers)
        scale = weight / typical_length(pooled)
        return cls(
            table, pooled * scale, table[1 :: max(1, len(table) // (4 * size))] * scale, scale
        )


def fold_into(G: np.ndarray, X: csr_array, others: Sequence[View], workers: int) -> None:
    """Put G and the other views side by side, and keep the pooled documents' leading axes.

    The result replaces G. It has G's width and scale, and is turned to lie along it.
    """
    views = [View.of(G, 1.0, X, G.shape[1], workers), *others]
    documents = np.hstack([view.pooled for view in views])
    axes = joint_axes(unit(documents), unit(np.hstack([view.words for view in views])), G.shape[1])
    scales = np.concatenate([np.full(view.rows.shape[1], view.scale) for view in views])
    axes *= scales[:, None] / (views[0].scale * typical_length(documents @ axes))
    for start, block in row_blocks(G):
        beside = [view.rows[start : start + len(block)] for view in views]
        np.matmul(np.hstack(beside), axes, out=block)


def joint_axes(documents: np.ndarray, others: np.ndarray, size: int) -> np.ndarray:
    """(width, size): the documents' leading axes, turned to lie along their first `size` columns.

    The rows of `others` count a little, to choose the axes that few documents leave open. Turning
    keeps words and documents in one space, and keeps that space when training goes on.
    """
    moment = documents.T @ documents + others.T @ others * np.float32(_PRIOR * size / len(others))
    variances, axes = leading_axes(moment, size)
    return axes @ rotation((variances + 1e-6 * variances[0])[:, None] * axes[:size].T)
