"""The topic block: a document's rows of the word table, pooled by tf-idf."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from docrnn.inference.spelling import Guesses, speller_of
from docrnn.state import State
from docrnn.text.lookup import Packed
from docrnn.text.vocabulary import SLICE_TOKENS, UNKNOWN, Text

_ROWS_AT_ONCE = 64  # so that their copy stays in the processor's cache
_SPELLED_WORDS = 20  # spelling fades out between this many distinct known words and twice as many
_UNFAMILIAR = 3  # times as much weight in unknown words as in known ones


class Reading(NamedTuple):
    """Some documents in the model's terms."""

    ids: Text  # of them all, joined; a long text comes alone
    starts: np.ndarray  # (documents + 1,), in `ids`
    sizes: np.ndarray  # (documents,), the number of distinct known features
    pooled: np.ndarray  # (documents, vector_size), zero where there is nothing to go on
    unfamiliar: int  # documents whose few known words must stand for many unknown ones


class Pooler:
    """Deterministic, and safe from many threads."""

    def __init__(self, state: State) -> None:
        self._vocabulary, self._spelling = state.vocabulary, np.float32(state.config.spelling)
        self._G, self._idf = np.asarray(state.weights["G"]), state.constants["idf"]
        self._unknown_weight = float(self._idf.max()) / _UNFAMILIAR

    def read(self, tokens: Packed) -> Reading:
        ids, starts = self._vocabulary.find(tokens), tokens.starts
        # By columns, a row of G is fetched once for all the documents that hold its word.
        weights = self._vocabulary.occurrences(ids, starts)
        weights.data = (np.log(weights.data) + 1) * self._idf.repeat(np.diff(weights.indptr))
        count, pooled = len(starts) - 1, self.pool(weights)
        sizes = np.bincount(weights.indices, minlength=count)
        known = weights @ np.ones_like(self._idf)
        places = (ids == UNKNOWN).nonzero()[0]
        owners = starts.searchsorted(places, side="right") - 1
        spelled = sizes[owners] < 2 * _SPELLED_WORDS
        if self._spelling and spelled.any():
            guessed = self._spelled(tokens.words(places[spelled]), owners[spelled].tolist(), sizes)
            pooled += self.pool(guessed.matrix(*weights.shape))
            known += np.bincount(guessed.rows, guessed.weights, count)
        missed = np.bincount(owners, minlength=count) * self._unknown_weight
        return Reading(ids, starts, sizes, pooled, int(np.sum((known > 0) & (known < missed))))

    def read_one(self, words: Sequence[str]) -> Reading:
        """As `read`, without the sparse matrices that would take most of one text's time."""
        ids = self._vocabulary.text(words)
        bag, head = self._vocabulary.bag(ids), ids[:SLICE_TOKENS]
        features, weights = bag.features, bag.weights(self._idf)
        sizes, missing = np.array([len(features)]), len(head) - np.count_nonzero(head)
        if missing and self._spelling and len(features) < 2 * _SPELLED_WORDS:
            unknown = [words[place] for place in (head == UNKNOWN).nonzero()[0].tolist()]
            guessed = self._spelled(unknown, [0] * missing, sizes)
            features = np.concatenate([features, guessed.features])
            weights = np.concatenate([weights, guessed.weights])
        pooled = weights[None, :_ROWS_AT_ONCE].dot(self._G.take(features[:_ROWS_AT_ONCE], 0))
        for first in range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            pooled += weights[some].dot(self._G.take(features[some], 0))
        unfamiliar = int(missing and 0 < np.add.reduce(weights) < missing * self._unknown_weight)
        return Reading(ids, np.array([0, len(ids)]), sizes, pooled, unfamiliar)

    def pool(self, weights: csr_array | csc_array) -> np.ndarray:
        """Return (documents, vector_size), given the weights of their features."""
        if self._G.dtype == np.float32:
            return weights @ self._G
        used = np.unique(weights.nonzero()[1])  # of a half-precision table, convert only these
        return weights.tocsc()[:, used] @ self._G[used].astype(np.float32)

    def guesses(self, words: Sequence[str]) -> Guesses:
        """The pooling weights that stand in for each unknown word."""
        rows, features, shares = speller_of(self._vocabulary).guesses(words)
        return Guesses(rows, features, shares * self._spelling * self._idf[features])

    def _spelled(self, unknown: list[str], owners: list[int], sizes: np.ndarray) -> Guesses:
        """The same for each document's distinct unknown words, in its own row."""
        documents, words = zip(*dict.fromkeys(zip(owners, unknown, strict=True)), strict=True)
        askers, features, weights = self.guesses(words)
        rows = np.array(documents)[askers]
        weights *= spelling_share(sizes)[rows]
        return Guesses(rows, features, weights)


def spelling_share(sizes: np.ndarray) -> np.ndarray:
    """Among many known words a guess adds little, and would take most of the time."""
    return np.minimum(np.maximum(2 - sizes / _SPELLED_WORDS, 0), 1)
