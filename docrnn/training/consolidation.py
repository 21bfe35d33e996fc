"""After the topic loss: move each word towards the documents that hold it.

A rare word gets a handful of updates, some from documents whose vectors were still noise. The mean
of those documents' final vectors is a second, steadier estimate.
"""

import numpy as np

from docrnn.state import State
from docrnn.training.sample import Sample
from docrnn.utils.rows import lengths, unit
from docrnn.utils.sparse import product

_NEGLIGIBLE = 0.01
_SCALING_DOCUMENTS = 2000


def consolidated(state: State, sample: Sample, effort: float) -> np.ndarray:
    """Return the new G. `effort` is the call's share of a whole run: calls must not compound."""
    G, share = np.asarray(state.weights["G"], np.float32), state.tempered.consolidation * effort
    if share < _NEGLIGIBLE:
        return G
    X, workers = sample.X, state.config.workers
    pooled, by_feature = product(X, G, workers), X.T.tocsr()
    vectors = unit(pooled)
    vectors -= vectors.sum(0) / np.float32(len(vectors) + state.config.centring_prior)
    means = product(by_feature, unit(vectors), workers)

    # Both estimates get the same say in a document. A word that other corpora taught moves less.
    masses = np.maximum(by_feature.sum(1), 1e-12)
    some = slice(None, None, -(-len(pooled) // _SCALING_DOCUMENTS))
    of_means = (X[some] * (1 / masses)).tocsr() @ means
    scale = (
        lengths(pooled[some]) @ sample.norms[some] / (lengths(of_means) @ sample.norms[some] or 1)
    )
    own = np.diff(by_feature.indptr) / np.maximum(state.vocabulary.frequencies, 1)
    shares = (share * np.minimum(own, 1)).astype(np.float32)
    means *= (shares * scale / masses).astype(np.float32)[:, None]
    for start in range(0, len(G), 4096):  # in blocks, to need no third table
        rows = slice(start, start + 4096)
        means[rows] += G[rows] * (1 - shares[rows, None])
    return means
