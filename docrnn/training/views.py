"""Further views of each word, and folding them into G, so that inference costs the same for all.

The topic loss gives a rare word as long a row as a frequent one, and idf then lets it rule a short
text. In the *spectral* view, an SVD of the documents' unit tf-idf rows, frequent words have the
long rows, and keep their identity. The *taught* view is what `pretrained=` knows.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config, Stream
from docrnn.state import State
from docrnn.training.sample import thinned
from docrnn.utils.matrices import Rows, leading_axes, rotation, row_blocks, typical_length, unit
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.sparse import product

_MOST_DOCUMENTS = 6000
_PRIOR = 0.1  # documents, for each dimension
_SPARE_AXES, _ROUNDS = 10, 2  # of the randomised SVD
_NEGLIGIBLE = 1e-6  # of the largest variance


class View(NamedTuple):
    """A table with a row for each feature, and what a fold needs to know of it."""

    rows: Rows
    pooled: np.ndarray  # some documents' pooled rows, of typical length `weight`
    words: np.ndarray  # some of the rows, scaled alike
    scale: float

    @classmethod
    def of(cls, table: np.ndarray, weight: float, X: csr_array, config: Config) -> "View":
        pooled = product(thinned(X, _MOST_DOCUMENTS), table, config.workers)
        scale = weight / typical_length(pooled)
        words = table[1 :: max(1, len(table) // (4 * config.vector_size))]
        return cls(table, pooled * scale, words * scale, scale)


def further_views(state: State, X: csr_array, scratch: Callable[[int], ScratchArray]) -> list[View]:
    """`X` is a sample's. `scratch` makes a file, for a table to wait in while training runs."""
    views, config = [], state.config
    if weight := state.chosen("spectral"):
        table = spectral_view(X, config, state.chosen("emphasis"))
        (rows := scratch(table.shape[1])).append(table)
        views.append(View.of(table, weight, X, config)._replace(rows=rows))
    if "taught" in state.optimizer and (weight := state.chosen("taught")):
        views.append(View.of(state.optimizer["taught"], weight, X, config))
    return views


def spectral_view(X: csr_array, config: Config, emphasis: float) -> np.ndarray:
    """Return a row for each feature; each axis is as long as its singular value ** emphasis."""
    width = min(config.vector_size + _SPARE_AXES, *X.shape)
    by_feature = X.T.tocsr()
    basis = config.random(Stream.SPECTRAL).standard_normal((X.shape[0], width), np.float32)
    for _ in range(_ROUNDS):
        basis = product(X, product(by_feature, basis, config.workers), config.workers)
        basis = basis @ _along_axes(basis.astype(float), width, 0.0, _NEGLIGIBLE**2)
    view = product(by_feature, basis, config.workers)
    axes = _along_axes(view, config.vector_size, emphasis, _NEGLIGIBLE)
    axes = np.pad(axes, [(0, 0), (0, len(axes) - axes.shape[1])])  # square, to work in place
    for _, block in row_blocks(view):
        block[:] = block @ axes
    return view


def _along_axes(rows: np.ndarray, count: int, power: float, negligible: float) -> np.ndarray:
    """What turns the columns into orthogonal ones, each as long as its singular value ** power."""
    variances, axes = leading_axes(rows.T @ rows, count)
    kept = variances > variances[0] * negligible
    return (axes[:, kept] * variances[kept] ** ((power - 1) / 2)).astype(np.float32)


def fold_into(G: np.ndarray, X: csr_array, others: Sequence[View], config: Config) -> None:
    """Put G and the other views side by side, and keep the pooled documents' leading axes.

    The result replaces G. It has G's width and scale, and is turned to lie along it.
    """
    views = [View.of(G, 1.0, X, config), *others]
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
