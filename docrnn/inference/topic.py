"""The topic block: a document's rows of the word table, pooled by tf-idf."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.inference.spelling import Guesses, Speller
from docrnn.state import State
from docrnn.text.documents import check_tokens
from docrnn.text.vocabulary import SLICE_TOKENS, UNKNOWN, Bags, Text

_DENSE_FEATURES = 4096
_SPELLED_WORDS = 30  # spelling fades out between this many distinct known words and twice as many
_UNFAMILIAR = 3  # times as much weight in unknown words as in known ones


class Reading(NamedTuple):
    """Some documents in the model's terms."""

    ids: Text  # of them all, joined; a long text comes alone
    starts: np.ndarray  # (documents + 1,), in `ids`
    bags: Bags
    sizes: np.ndarray  # (documents,), the number of distinct known features
    pooled: np.ndarray  # (documents, vector_size), zero where there is nothing to go on
    unfamiliar: int  # documents whose few known words must stand for many unknown ones


class Pooler:
    """Deterministic, and safe from many threads."""

    def __init__(self, state: State) -> None:
        self._vocabulary, self._spelling = state.vocabulary, np.float32(state.config.spelling)
        self._G, self._idf = np.asarray(state.weights["G"]), state.constants["idf"]
        self._unknown_weight = float(self._idf.max()) / _UNFAMILIAR

    def read(self, texts: Sequence[Sequence[str]], position: int = 0) -> Reading:
        """`position` is that of the first text, for error messages."""
        if len(texts) == 1:
            return self._read_one(texts[0], position)
        words = list(itertools.chain.from_iterable(texts))
        starts = np.cumsum([0, *map(len, texts)])
        try:
            ids = self._vocabulary.ids(words)
        except TypeError:
            for number, text in enumerate(texts, position):
                check_tokens(text, number)
            raise
        bags = self._vocabulary.bags(ids, starts)
        sizes, weights = np.diff(bags.starts), bags.matrix(self._idf)
        places = (ids == UNKNOWN).nonzero()[0]
        owners = starts.searchsorted(places, side="right") - 1
        pooled, known = self.pool(weights), weights.sum(1)
        spelled = sizes[owners] < 2 * _SPELLED_WORDS
        if self._spelling and spelled.any():
            unknown = list(map(words.__getitem__, places[spelled].tolist()))
            guessed = self._spelled(unknown, owners[spelled].tolist(), sizes).matrix(*weights.shape)
            pooled, known = pooled + self.pool(guessed), known + guessed.sum(1)
        missed = np.bincount(owners, minlength=len(texts)) * self._unknown_weight
        unfamiliar = int(np.sum((known > 0) & (known < missed)))
        return Reading(ids, starts, bags, sizes, pooled, unfamiliar)

    def _read_one(self, words: Sequence[str], position: int) -> Reading:
        """As `read`, without the sparse matrices that would take most of one text's time."""
        ids = self._vocabulary.text(words, position)
        starts = np.array([0, len(words)])
        bags = self._vocabulary.bags(ids, starts)
        sizes, features, weights = (
            bags.starts[1:],
            bags.joined.features,
            bags.joined.weights(self._idf),
        )
        head = ids[:SLICE_TOKENS]
        missing = len(head) - np.count_nonzero(head)
        if missing and self._spelling and len(features) < 2 * _SPELLED_WORDS:
            unknown = [words[place] for place in (head == UNKNOWN).nonzero()[0].tolist()]
            guessed = self._spelled(unknown, [0] * missing, sizes)
            features, weights = (
                np.append(features, guessed.features),
                np.append(weights, guessed.weights),
            )
        if len(features) <= _DENSE_FEATURES:
            pooled = weights[None] @ self._G.take(features, 0)
        else:
            pooled = self.pool(
                csr_array((weights, features, [0, len(features)]), (1, len(self._G)))
            )
        unfamiliar = int(0 < weights.sum() < missing * self._unknown_weight)
        return Reading(ids, starts, bags, sizes, pooled, unfamiliar)

    def pool(self, weights: csr_array) -> np.ndarray:
        """(documents, features) to (documents, vector_size)."""
        if self._G.dtype == np.float32:
            return weights @ self._G
        rows, columns = np.unique(weights.indices, return_inverse=True)  # a half-precision map
        local = csr_array((weights.data, columns, weights.indptr), (weights.shape[0], len(rows)))
        return local @ self._G[rows].astype(np.float32)

    def guesses(self, words: Sequence[str]) -> Guesses:
        """The pooling weights that stand in for each unknown word."""
        rows, features, shares = self._speller.guesses(words)
        return Guesses(rows, features, shares * self._spelling * self._idf[features])

    def _spelled(self, unknown: list[str], owners: list[int], sizes: np.ndarray) -> Guesses:
        """The same for each document's distinct unknown words, in its own row."""
        documents, words = zip(*dict.fromkeys(zip(owners, unknown, strict=True)), strict=True)
        askers, features, weights = self.guesses(words)
        rows = np.array(documents)[askers]
        weights *= spelling_share(sizes)[rows]
        return Guesses(rows, features, weights)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._vocabulary)


def spelling_share(sizes: np.ndarray) -> np.ndarray:
    """Among many known words a guess adds little, and would take most of the time."""
    return np.minimum(np.maximum(2 - sizes / _SPELLED_WORDS, 0), 1)
