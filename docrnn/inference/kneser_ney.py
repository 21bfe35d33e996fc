"""An interpolated Kneser-Ney model: the next token's probability, from counts of n-grams.

It reads *codes*: each text's ids plus 1, and then END. A *context* is the tokens before a place,
and END as its first token stands for the text's start. `training/language/ngrams.py` counts.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from docrnn.state import State
from docrnn.utils.hashing import scramble

END = 0
LONGEST = 6  # tokens in an n-gram
CODE_BITS = 32  # an n-gram is stored as its context's number, and then its last code

_UNSEEN_COUNT = 0.1


def codes_of(ids: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From some texts' joined `ids`, and their `sizes`."""
    return np.insert(ids.astype(np.int64) + 1, np.cumsum(sizes), END)


def contexts_of(codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For contexts of 0, 1, 2... tokens: each place's hash, and whether its text reaches so far."""
    before = np.roll(codes, 1).astype(np.uint64)
    hashes, reaches = np.ones(len(codes), np.uint64), np.ones(len(codes), bool)
    for length in range(LONGEST):
        yield hashes.view(np.int64), reaches
        hashes = scramble(scramble(np.roll(hashes, 1)) + before)
        if length:
            reaches = np.roll(reaches, 1) & (before != END)


def unigram_shares(state: State) -> np.ndarray:
    """(codes,): from the vocabulary's counts, which cover the whole corpus."""
    vocabulary = state.vocabulary
    words = vocabulary.counts[1 : vocabulary.word_rows]
    others = [vocabulary.document_shares()[1], state.tokens - words.sum()]
    counts = np.maximum(np.append(others, words), _UNSEEN_COUNT)
    return counts / counts.sum()


class KneserNey:
    """With no counts in the state it is a unigram model. `classes` gives each code's class."""

    def __init__(self, state: State, classes: np.ndarray | None = None) -> None:
        self._unigram = unigram_shares(state)
        classes = np.zeros(len(self._unigram), int) if classes is None else classes
        self._unigram_by_class = np.bincount(classes, self._unigram).astype(np.float32)
        self._contexts = state.scoring.get("contexts", np.zeros(0, np.int64))
        if not len(self._contexts):
            return
        self._ngrams = state.scoring["ngrams"]
        rows, codes = np.divmod(self._ngrams, 1 << CODE_BITS)
        self._shares = state.scoring["counts"] / state.scoring["totals"][rows].astype(float)
        self._left_over = np.maximum(1 - np.bincount(rows, self._shares), 1e-9)
        by_class = (self._shares.astype(np.float32), (rows, classes[codes]))
        self._by_class = csr_array(by_class, (len(self._contexts), classes.max() + 1))

    def predict(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each code's probability given those before it; and every class's, (codes, classes)."""
        found = []
        for hashes, reaches in contexts_of(codes) if len(self._contexts) else ():
            rows = self._contexts[:-1].searchsorted(hashes)
            places = np.flatnonzero(reaches & (self._contexts[rows] == hashes))
            found.append((places, rows[places]))
        # Each context takes its share of what the longer ones left over.
        chances, left, weights = np.zeros(len(codes)), np.ones(len(codes)), list[np.ndarray]()
        for places, rows in reversed(found):
            ngrams = rows << CODE_BITS | codes[places]
            at = self._ngrams[:-1].searchsorted(ngrams)
            chances[places] += left[places] * self._shares[at] * (self._ngrams[at] == ngrams)
            weights.insert(0, left[places].astype(np.float32))
            left[places] *= self._left_over[rows]
        classes = left.astype(np.float32)[:, None] * self._unigram_by_class
        if found:
            places, rows = map(np.concatenate, zip(*found, strict=True))
            shape = len(codes), len(self._contexts)
            mixing = csr_array((np.concatenate(weights), (places, rows)), shape)
            classes += (mixing @ self._by_class).toarray()
        return chances + left * self._unigram[codes], classes
