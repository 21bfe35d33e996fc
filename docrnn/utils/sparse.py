"""A sparse matrix times a dense one, on several cores: SciPy uses one, but frees the GIL."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_array

from docrnn.utils.threads import thread_count

_ENTRIES_AT_ONCE = 1 << 16


def product(sparse: csr_array, dense: np.ndarray, workers: int) -> np.ndarray:
    """Return `sparse @ dense`, the same bits on any number of cores."""
    cuts = sparse.indptr.searchsorted(np.arange(0, sparse.nnz, _ENTRIES_AT_ONCE)).tolist()
    if len(cuts) < 2:
        return sparse @ dense
    result = np.empty((sparse.shape[0], dense.shape[1]), np.float32)

    def fill(start: int, stop: int) -> None:
        result[start:stop] = sparse[start:stop] @ dense

    with ThreadPoolExecutor(thread_count(workers), "docrnn-product") as pool:
        list(pool.map(fill, cuts, [*cuts[1:], len(result)]))
    return result
