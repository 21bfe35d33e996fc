"""The topic block: a document's rows of the word table, pooled by tf-idf."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.inference.spelling import Guesses, speller_of
from docrnn.state import State
from docrnn.text.lookup import Packed
from docrnn.text.vocabulary import SLICE_TOKENS, UNKNOWN, Text

_DENSE_FEATURES = 4096
_SPELLED_WORDS = 20  # spelling fades out between this many distinct known words and twice as many
_UNFAMILIAR = 3  # times as much weight in unknown words as in known ones


class Reading(NamedTuple):
    """Some documents in the model's terms."""

    ids: Text  # of them all, joined; a long text comes alone
    starts: np.ndarray  # (documents + 1,), in `ids`
    sizes: np.ndarray  # (documents,), the number of distinct known features
    weights: csr_array | tuple[np.ndarray, np.ndarray]  # of features; for one text, no matrix
    unfamiliar: int  # documents whose few known words must stand for many unknown ones


class Pooler:
    """Deterministic, and safe from many threads."""

    def __init__(self, state: State) -> None:
        self._vocabulary, self._spelling = state.vocabulary, np.float32(state.config.spelling)
        self._G, self._idf = np.asarray(state.weights["G"]), state.constants["idf"]
        self._unknown_weight = float(self._idf.max()) / _UNFAMILIAR

    def read(self, tokens: Packed) -> Reading:
        ids, starts = self._vocabulary.find(tokens), tokens.starts
        bags = self._vocabulary.bags(ids, starts)
        sizes, weights = np.diff(bags.starts), bags.matrix(self._idf)
        places = (ids == UNKNOWN).nonzero()[0]
        owners = starts.searchsorted(places, side="right") - 1
        spelled = sizes[owners] < 2 * _SPELLED_WORDS
        if self._spelling and spelled.any():
            unknown = tokens.words(places[spelled])
            weights += self._spelled(unknown, owners[spelled].tolist(), sizes).matrix(
                *weights.shape
            )
        known = weights.sum(1)
        missed = np.bincount(owners, minlength=len(sizes)) * self._unknown_weight
        return Reading(ids, starts, sizes, weights, int(np.sum((known > 0) & (known < missed))))

    def read_one(self, words: Sequence[str], position: int) -> Reading:
        """As `read`, without the sparse matrices that would take most of one text's time."""
        ids = self._vocabulary.text(words, position)
        bag, head = self._vocabulary.bag(ids), ids[:SLICE_TOKENS]
        features, weights = bag.features, bag.weights(self._idf)
        sizes, missing = np.array([len(features)]), len(head) - np.count_nonzero(head)
        if missing and self._spelling and len(features) < 2 * _SPELLED_WORDS:
            unknown = [words[place] for place in (head == UNKNOWN).nonzero()[0].tolist()]
            guessed = self._spelled(unknown, [0] * missing, sizes)
            features = np.concatenate([features, guessed.features])
            weights = np.concatenate([weights, guessed.weights])
        unfamiliar = int(0 < weights.sum() < missing * self._unknown_weight)
        return Reading(ids, np.array([0, len(ids)]), sizes, (features, weights), unfamiliar)

    def pool(self, weights: csr_array | tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Return (documents, vector_size), zero where there is nothing to go on."""
        if isinstance(weights, tuple):
            features, values = weights
            if len(features) <= _DENSE_FEATURES:
                return values[None] @ self._G.take(features, 0)
            weights = csr_array((values, features, [0, len(features)]), (1, len(self._G)))
        if self._G.dtype == np.float32:
            return weights @ self._G
        rows, columns = np.unique(weights.indices, return_inverse=True)  # a half-precision map
        local = csr_array((weights.data, columns, weights.indptr), (weights.shape[0], len(rows)))
        return local @ self._G[rows].astype(np.float32)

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
