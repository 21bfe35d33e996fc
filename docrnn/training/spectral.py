"""The spectral view of each word: a randomised SVD of the documents' unit tf-idf rows.

The topic loss gives a rare word as long a row as a frequent one, and idf then lets it rule a short
text. Here frequent words have the long rows, and keep their identity.
"""

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config
from docrnn.utils.rows import leading_axes
from docrnn.utils.sparse import product

_STREAM = 9
_SPARE_AXES = 10
_NEGLIGIBLE = 1e-6  # of the largest variance


def spectral_view(X: csr_array, config: Config, emphasis: float) -> np.ndarray:
    """Return (features, at most vector_size); each axis times its singular value ** emphasis."""
    width = min(config.vector_size + _SPARE_AXES, *X.shape)
    by_feature = X.T.tocsr()
    basis = config.random(_STREAM).standard_normal((X.shape[0], width), np.float32)
    basis = product(X, product(by_feature, basis, config.workers), config.workers)
    basis = _along_axes(basis, width, 0.0, float)
    return _along_axes(product(by_feature, basis, config.workers), config.vector_size, emphasis)


def _along_axes(rows: np.ndarray, count: int, power: float, kind: type = np.float32) -> np.ndarray:
    """Turn the columns into orthogonal ones, each as long as its singular value ** power."""
    precise: np.ndarray = rows.astype(kind, copy=False)
    variances, axes = leading_axes(precise.T @ precise, count)
    kept = variances > variances[0] * _NEGLIGIBLE ** (2 if kind is float else 1)
    return rows @ (axes[:, kept] * variances[kept] ** ((power - 1) / 2)).astype(np.float32)
