"""The last step of training: move each word towards the documents that hold it.

A rare word gets a handful of updates, some from documents whose vectors were still noise. The mean
of those documents' final vectors is a second, steadier estimate.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from docrnn.inference.encoder import bag_matrix, unit
from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus

_NEGLIGIBLE = 0.01
_MOST_DOCUMENTS = 50_000
_BLOCK_ENTRIES = 1 << 19
_SAMPLE_DOCUMENTS = 2000


def consolidated(state: State, corpus: EncodedCorpus, effort: float) -> State:
    """`effort` is the share of a whole run that the call did; repeated calls must not compound."""
    share = state.tempered.consolidation * effort
    if share < _NEGLIGIBLE:
        return state
    G = np.asarray(state.weights["G"])
    sample = next(_blocks(state, corpus, _SAMPLE_DOCUMENTS))
    pooled = sample @ G
    known = np.count_nonzero(pooled.any(1))
    centre = unit(pooled).sum(0) / np.float32(known + 2)

    means = np.zeros_like(G)
    masses, frequencies = np.zeros((2, len(G)), np.float32)
    for block in _blocks(state, corpus, _MOST_DOCUMENTS):
        vectors = unit(unit(block @ G) - centre)
        lengths = np.sqrt(block.multiply(block).sum(1))
        block.data /= np.repeat(lengths, np.diff(block.indptr))  # so long documents do not rule
        features, columns = np.unique(block.indices, return_inverse=True)
        local = csr_array((block.data, columns, block.indptr), (block.shape[0], len(features)))
        means[features] += local.T.tocsr() @ vectors
        masses[features] += local.sum(0)
        frequencies[features] += np.bincount(columns)
    means /= np.maximum(masses, 1e-12)[:, None]

    # Both estimates get the same say in a document. A word that other corpora taught moves less.
    scale = np.linalg.norm(pooled, axis=1).sum() / (
        np.linalg.norm(sample @ means, axis=1).sum() or 1
    )
    shares = share * frequencies / np.maximum(state.vocabulary.frequencies, 1)
    means *= np.float32(scale)
    means -= G
    means *= np.minimum(shares, share).astype(np.float32)[:, None]
    means += G
    return state.but(weights={**state.weights, "G": means})


def _blocks(state: State, corpus: EncodedCorpus, most: int) -> Iterator[csr_array]:
    """Yield (documents, features) matrices of a_w, for at most `most` evenly spaced documents."""
    filled = corpus.bag_sizes().nonzero()[0]
    chosen = filled[:: -(-len(filled) // most)]
    groups = np.cumsum(corpus.bag_sizes()[chosen]) // _BLOCK_ENTRIES
    for numbers in np.split(chosen, np.flatnonzero(np.diff(groups)) + 1):
        yield bag_matrix(list(map(corpus.bag, numbers.tolist())), state.constants["idf"])
