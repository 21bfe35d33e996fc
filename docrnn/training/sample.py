"""The bounded sample of a corpus from which the word table is finished."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Stream
from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus

_MOST_DOCUMENTS = 50_000
_MOST_ENTRIES = 4_000_000
_MOST_NUMBERS = 16_000_000  # in a (documents, vector_size) array


class Sample(NamedTuple):
    """X, (documents, features): each document's pooling weights, scaled to length 1."""

    X: csr_array
    norms: np.ndarray  # (documents,), the lengths before scaling

    @classmethod
    def of(cls, state: State, corpus: EncodedCorpus) -> "Sample":
        sizes = corpus.bag_sizes()
        most = min(_MOST_DOCUMENTS, _MOST_NUMBERS // state.config.vector_size)
        chosen = state.config.random(Stream.SAMPLE).permutation(sizes.nonzero()[0])[:most]
        chosen = chosen[: max(1, np.cumsum(sizes[chosen]).searchsorted(_MOST_ENTRIES, "right"))]
        return cls.of_documents(state, corpus, np.sort(chosen))

    @classmethod
    def of_documents(cls, state: State, corpus: EncodedCorpus, numbers: np.ndarray) -> "Sample":
        """Each of the documents must have a known word."""
        X = corpus.bags(numbers).matrix(state.constants["idf"])
        norms = np.sqrt(np.add.reduceat(X.data * X.data, X.indptr[:-1]))
        X.data /= np.repeat(norms, np.diff(X.indptr))
        return cls(X, norms)
