"""Guess an unknown word from the known words that share its letters.

A word's *keys* are its runs of 4 and of 5 letters, and its spellings with at most one letter left
out, which it shares with its typos. Each key stands for the mean of the words that hold it. Saved
models rely on these rules for their vectors: a different rule needs a new format version.
"""

import functools
import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.text.vocabulary import Vocabulary
from docrnn.utils.hashing import scramble
from docrnn.utils.matrices import blocks, spans

_LETTERS = 22  # that count, of a longer word
_SHORTEST_TYPO = 5  # with a letter less, a shorter word is simply another word
_MOST_HOLDERS = 64  # a key that more words hold says too little
_TYPO_WEIGHT = 3.0  # beside a run's 1
_DOUBT = 0.5  # added to the weights' sum, so that one weak key gives a short row
_NUMBER_BITS = np.uint64(20)
_NUMBER = (np.uint64(1) << _NUMBER_BITS) - np.uint64(1)
_IS_TYPO = _NUMBER + np.uint64(1)
_HASH = ~(_NUMBER | _IS_TYPO)
_WORDS_AT_ONCE = 4096
_PLACES = scramble(np.arange(1, _LETTERS + 3, dtype=np.uint64)) | np.uint64(1)


class Guesses(NamedTuple):
    """A sparse matrix's entries, in no order; one place may have several."""

    rows: np.ndarray
    features: np.ndarray
    weights: np.ndarray

    def matrix(self, rows: int, features: int) -> csr_array:
        return csr_array((self.weights, (self.rows, self.features)), (rows, features))


class Speller:
    """Holds one sorted number for each key of each known word."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        words = vocabulary.words[: int(_NUMBER)]
        by_length = np.argsort(np.fromiter(map(len, words), np.int32, len(words)))  # less padding
        parts = [
            _keys(list(map(words.__getitem__, rows.tolist())), rows + 1)
            for rows in blocks(by_length, _WORDS_AT_ONCE)
        ]
        self._held = np.sort(np.concatenate(parts))

    def guesses(self, words: Sequence[str]) -> Guesses:
        """Each word as a mixture of known words. Its shares sum to less than 1."""
        found = _keys(words, np.arange(len(words)))
        askers, keys = (found & _NUMBER).astype(np.intp), found & ~_NUMBER
        firsts = self._held.searchsorted(keys)
        holders = self._held.searchsorted(keys | _NUMBER, side="right") - firsts
        holders[holders > _MOST_HOLDERS] = 0
        shares = 1 / np.maximum(holders, 1)
        weights = (holders > 0) * np.where(keys & _IS_TYPO, _TYPO_WEIGHT, 1) * np.sqrt(shares)
        shares *= weights / (np.bincount(askers, weights)[askers] + _DOUBT)
        features = (self._held[spans(firsts, holders)] & _NUMBER).astype(np.int32)
        return Guesses(askers.repeat(holders), features, shares.astype(np.float32).repeat(holders))


_spellers: weakref.WeakKeyDictionary[Vocabulary, Speller] = weakref.WeakKeyDictionary()


def speller_of(vocabulary: Vocabulary) -> Speller:
    """Made on first use, and shared by the states that have this vocabulary: it is slow to make."""
    return _spellers.get(vocabulary) or _spellers.setdefault(vocabulary, Speller(vocabulary))


def _keys(words: Sequence[str], numbers: np.ndarray) -> np.ndarray:
    """Each word's distinct keys: a hash in the high bits, and the word's number in the low."""
    marked = np.array([f"<{word[:_LETTERS]}>" for word in words] + ["<...>"])
    codes = marked.view(np.uint32).reshape(len(marked), -1)[:-1].astype(np.uint64)
    width, sizes = codes.shape[1], np.strings.str_len(marked[:-1])[:, None]

    fours = sum(codes[:, n : width - 3 + n] * _PLACES[n] for n in range(4))
    fives = fours[:, :-1] + codes[:, 4:] * _PLACES[4]  # type: ignore[index]
    # Column n leaves out letter n + 1, and the letters after it move up a place.
    before = np.cumsum(codes * _PLACES[:width], 1)
    after = np.cumsum((codes[:, 1:] * _PLACES[: width - 1])[:, ::-1], 1)[:, ::-1]
    hashes = np.concatenate([fours, fives, before[:, :-2] + after[:, 1:], before[:, -1:]], 1)
    fewest, typo_bit = _columns(width)
    exists, keys = sizes >= fewest, scramble(hashes) & _HASH | typo_bit
    keys = np.sort((keys | numbers.astype(np.uint64)[:, None])[exists])
    return keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]


@functools.cache
def _columns(width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each key of a word padded to `width`: the shortest word that has it, and its kind."""
    fewest = np.concatenate([*(np.arange(n, width + 1) for n in (4, 5, 3)), np.zeros(1, int)])
    is_typo = np.arange(len(fewest)) >= 2 * width - 7
    return np.maximum(fewest, is_typo * (_SHORTEST_TYPO + 2)), is_typo * _IS_TYPO
