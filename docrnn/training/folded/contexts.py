"""Move the common words of `wv` towards the documents that hold them. Inference never reads this.

A common word's row of G keeps the word's identity, so rare words lie nearer to a topic's centre.
Tools such as Top2Vec name a topic by the nearest rows, and would miss the obvious words.
"""

import numpy as np

from docrnn.inference.combining import balanced
from docrnn.state import State
from docrnn.training.sample import Sample
from docrnn.utils.matrices import Arrays, lengths, unit
from docrnn.utils.sparse import product

_FEWEST_DOCUMENTS = 500
_MOST_DOCUMENTS = 4000
_MOST_WORDS = 4000
_HALF_MOVED = 12  # the documents, among those, of a word that moves half as far as any
_FURTHEST = 2.0  # times the row's length


def contexts(state: State, sample: Sample) -> Arrays:
    """The ids of some `words`, and the `rows` to add to theirs."""
    if sample.X.shape[0] < _FEWEST_DOCUMENTS:
        return {}
    X = sample.X[:: -(-sample.X.shape[0] // _MOST_DOCUMENTS)]
    G, workers = state.weights["G"], state.config.workers
    held = np.bincount(X.indices, minlength=len(G))[: state.vocabulary.word_rows]
    words = np.sort(np.argsort(-held, kind="stable")[: min(_MOST_WORDS, np.sum(held > 2))])
    documents = balanced(state.readout.blocks[0], product(X, G, workers))
    means = unit(product(X[:, words].T.tocsr().sign(), documents, workers))
    means *= (_FURTHEST * held / (held + _HALF_MOVED))[words, None] * lengths(G[words])[:, None]
    return {"words": words.astype(np.int32), "rows": means.astype(np.float16)}
