"""The bounded sample of a corpus from which the word table is finished."""

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Stream
from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus

_MOST_DOCUMENTS = 50_000
_MOST_ENTRIES = 4_000_000
_MOST_NUMBERS = 16_000_000  # in a (documents, vector_size) array


class Sample:
    """The `chosen` documents, each of which must have a known word; by default, random ones.

    Attributes:
        X: (documents, features), each one's pooling weights, scaled to length 1.
        norms: (documents,), their lengths before scaling.
    """

    def __init__(
        self, state: State, corpus: EncodedCorpus, chosen: np.ndarray | None = None
    ) -> None:
        if chosen is None:
            sizes = corpus.bag_sizes()
            most = min(_MOST_DOCUMENTS, _MOST_NUMBERS // state.config.vector_size)
            chosen = state.config.random(Stream.SAMPLE).permutation(sizes.nonzero()[0])[:most]
            chosen = chosen[: max(1, np.cumsum(sizes[chosen]).searchsorted(_MOST_ENTRIES, "right"))]
        self.X = X = corpus.bags(np.sort(chosen)).matrix(state.constants["idf"])
        self.norms = np.sqrt(np.add.reduceat(X.data * X.data, X.indptr[:-1]))
        X.data /= np.repeat(self.norms, np.diff(X.indptr))


def thinned(rows: csr_array, most: int) -> csr_array:
    """At most this many rows, evenly spaced."""
    return rows[:: -(-rows.shape[0] // most)]
