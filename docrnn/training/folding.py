"""Fold several views of each word into one table, so that inference costs the same for all."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from docrnn.utils.rows import leading_axes, rotation, typical_length, unit
from docrnn.utils.sparse import product

_MOST_DOCUMENTS = 10_000
_ROWS_AT_ONCE = 8192
_PRIOR = 0.1  # documents, for each dimension


def folded(X: csr_array, views: Sequence[tuple[np.ndarray, float]], workers: int) -> np.ndarray:
    """Put (table, weight) views side by side, and keep the pooled documents' leading axes.

    The result has the first view's width and scale, and is turned to lie along it.
    """
    X, size = X[:: -(-X.shape[0] // _MOST_DOCUMENTS)], views[0][0].shape[1]
    tables, pooled, factors = [], [], []
    for table, weight in views:
        if weight:
            tables.append(table)
            pooled.append(product(X, table, workers))
            factors.append(np.full(table.shape[1], weight / typical_length(pooled[-1]), np.float32))
    scales = np.concatenate(factors)
    documents = np.hstack(pooled) * scales
    words = np.hstack([table[1 :: max(1, len(table) // (4 * size))] for table in tables]) * scales
    axes = joint_axes(unit(documents), unit(words), size)
    axes *= scales[:, None] * typical_length(pooled[0]) / typical_length(documents @ axes)

    result = np.empty((len(tables[0]), size), np.float32)
    for start in range(0, len(result), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        np.matmul(np.hstack([table[rows] for table in tables]), axes, out=result[rows])
    return result


def joint_axes(documents: np.ndarray, others: np.ndarray, size: int) -> np.ndarray:
    """(width, size): the documents' leading axes, turned to lie along their first `size` columns.

    The rows of `others` count a little, to choose the axes that few documents leave open. Turning
    keeps words and documents in one space, and keeps that space when training goes on.
    """
    moment = documents.T @ documents + others.T @ others * np.float32(_PRIOR * size / len(others))
    variances, axes = leading_axes(moment, size)
    return axes @ rotation((variances + 1e-6 * variances[0])[:, None] * axes[:size].T)
