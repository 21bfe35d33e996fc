"""The spectral view of each word: a randomised SVD of the documents' unit tf-idf rows.

The topic loss gives a rare word as long a row as a frequent one, and idf then lets it rule a short
text. Here frequent words have the long rows, and keep their identity.
"""

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config, Stream
from docrnn.utils.matrices import leading_axes, row_blocks
from docrnn.utils.sparse import product

_SPARE_AXES = 10
_ROUNDS = 2
_NEGLIGIBLE = 1e-6  # of the largest variance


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
