"""A sparse matrix times a dense one, on several cores: SciPy uses one, but frees the GIL."""

import numpy as np
from scipy.sparse import csr_array

from docrnn.utils.threads import in_parallel

_ENTRIES_AT_ONCE = 1 << 16


def product(sparse: csr_array, dense: np.ndarray, workers: int) -> np.ndarray:
    """Return `sparse @ dense`, the same bits on any number of cores."""
    cuts = sparse.indptr.searchsorted(np.arange(0, sparse.nnz, _ENTRIES_AT_ONCE)).tolist()
    if len(cuts) < 2:
        return sparse @ dense
    result = np.empty((sparse.shape[0], dense.shape[1]), np.float32)

    def fill(rows: slice) -> None:
        result[rows] = sparse[rows] @ dense

    list(in_parallel(fill, map(slice, cuts, [*cuts[1:], len(result)]), workers))
    return result
