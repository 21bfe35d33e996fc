"""After the topic loss: move each word towards the documents that hold it.

A rare word gets a handful of updates, some from documents whose vectors were still noise. The mean
of those documents' final vectors is a second, steadier estimate.
"""

import numpy as np
from scipy.sparse import csr_array

from docrnn.state import State
from docrnn.training.sample import Sample
from docrnn.utils.matrices import lengths, row_blocks, unit
from docrnn.utils.sparse import product

_NEGLIGIBLE = 0.01
_SCALING_DOCUMENTS = 500


def consolidate(G: np.ndarray, state: State, sample: Sample, effort: float) -> None:
    """Change G. `effort` is the call's share of a whole run: calls must not compound."""
    share, X, workers = state.tempered.consolidation * effort, sample.X, state.config.workers
    if share < _NEGLIGIBLE:
        return
    vectors = product(X, G, workers)
    sizes = lengths(vectors)
    vectors = unit(vectors)
    vectors -= vectors.sum(0) / np.float32(len(vectors) + state.config.centring_prior)
    vectors = unit(vectors)
    means = X.T.tocsr()  # times `vectors`, it gives each word's mean document
    frequencies = np.diff(means.indptr)
    means.data /= np.repeat(means.sum(1), frequencies)

    # Both estimates get the same say in a document. A word that other corpora taught moves less.
    some = slice(None, None, -(-len(vectors) // _SCALING_DOCUMENTS))
    words, columns = np.unique(X[some].indices, return_inverse=True)
    held = csr_array((X[some].data, columns, X[some].indptr))
    of_means = lengths(held @ product(means[words], vectors, workers))
    scale = sizes[some] @ sample.norms[some] / (of_means @ sample.norms[some] or 1)
    own = np.minimum(frequencies / np.maximum(state.vocabulary.frequencies, 1), 1)
    shares = (share * own).astype(np.float32)
    means.data *= np.repeat(shares * scale, frequencies)
    for start, block in row_blocks(G):
        rows = slice(start, start + len(block))
        block *= 1 - shares[rows, None]
        block += product(means[rows], vectors, workers)
