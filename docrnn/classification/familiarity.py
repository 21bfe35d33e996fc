"""How much a text looks like the labelled ones. It takes no examples of other texts."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from docrnn.classification.features import Ngrams, Terms
from docrnn.utils.matrices import unit

USUAL_CUT = 0.05

_WIDTH, _NEAREST = 512, 3
_MOST_SKETCHES, _MOST_IN_CLASS, _MOST_WORDS = 20_000, 1000, 200_000
_LEAST_SPREADS = (0.5, 0.5, 0.05)  # where texts hardly differ, their differences mean nothing


class Sketches(NamedTuple):
    """The labelled texts' words, pooled; and of each text a sketch, which holds no term."""

    hashes: np.ndarray  # (words,)
    idf: np.ndarray  # (words,)
    points: np.ndarray  # (sketches, width), int8, in the order of their classes
    starts: np.ndarray  # (classes + 1,)

    @classmethod
    def of(
        cls, ngrams: Ngrams, terms: csr_array, words: csr_array, members: csr_array
    ) -> "Sketches":
        """The rows come in random order, so that the first ones of a class are a fair sample."""
        most = min(_MOST_IN_CLASS, max(_NEAREST, _MOST_SKETCHES // members.shape[1]))
        by_class = members.T.tocsr()
        rows = [own[:most] for own in np.split(by_class.indices, by_class.indptr[1:-1])]
        points = np.round(127 * unit(_sketched(ngrams, terms[np.concatenate(rows)])))
        known = Terms.learn([words], words.shape[0], _MOST_WORDS)
        return cls(*known, points.astype(np.int8), np.cumsum([0, *map(len, rows)]))

    def nearness(
        self, ngrams: Ngrams, terms: csr_array, words: csr_array, guesses: np.ndarray
    ) -> np.ndarray:
        """The cosine with the nearest texts of the guessed class, less for unknown words."""
        found, sketched = np.zeros(len(guesses)), _sketched(ngrams, terms) / 127
        for guess in np.unique(guesses):
            if len(points := self.points[self.starts[guess] : self.starts[guess + 1]]):
                rows = guesses == guess
                found[rows] = np.sort(sketched[rows] @ points.T)[:, -_NEAREST:].mean(1)
        return found * np.sqrt(Terms(self.hashes, self.idf).weigh(words).power(2).sum(1))


class Scale(NamedTuple):
    """Turns the signals into the share of held-out texts that look less familiar."""

    spreads: np.ndarray  # (signals,)
    held_out: np.ndarray  # (held-out texts,), each one's sum of signals

    @classmethod
    def of(cls, signals: np.ndarray) -> "Scale":
        spreads = np.maximum(signals.std(0) if len(signals) else 0, _LEAST_SPREADS)
        return cls(spreads, (signals / spreads).sum(1))

    def shares(self, signals: np.ndarray | None = None) -> np.ndarray:
        """For these signals, or else for the held-out texts. With none of those, all are 1."""
        sums = self.held_out if signals is None else (signals / self.spreads).sum(1)
        if not len(self.held_out):
            return np.ones(len(sums))
        slack = max(0, 1 - self.held_out.std())  # texts from one template are all as familiar
        return np.sort(self.held_out).searchsorted(sums + slack, "right") / len(self.held_out)


def signals(logits: np.ndarray, nearness: np.ndarray, several: bool) -> np.ndarray:
    """(texts, 3): the log odds of the likeliest class, its raw score, and the nearness."""
    ranked = np.sort(logits, 1)
    odds = ranked[:, -1] - (0 if several else logsumexp(ranked[:, :-1], 1))
    return np.column_stack([odds, ranked[:, -1], nearness])


def _sketched(ngrams: Ngrams, terms: csr_array) -> np.ndarray:
    """Add the terms up in a few bins, each with a sign. That keeps cosines, roughly."""
    rounds, bins = np.divmod(np.r_[ngrams.words.hashes, ngrams.runs.hashes][terms.indices], _WIDTH)
    values = np.where(rounds % 2, -terms.data, terms.data)
    return csr_array((values, bins, terms.indptr), (terms.shape[0], _WIDTH)).toarray()
