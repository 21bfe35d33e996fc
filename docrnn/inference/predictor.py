"""Recipe 2's probabilities for the next word: first its symbol, then which rare word it is.

A rare word's share of the rare symbol follows its count, and how near its row of G lies to d.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from docrnn.network.language_model import RARE, START, log_softmax, states, symbol_table
from docrnn.state import State
from docrnn.text.vocabulary import UNKNOWN, Text
from docrnn.utils.matrices import lengths, row_blocks, unit

_GROUP_TOKENS = 4096
_UNSEEN_COUNT = 0.1  # of a word that only `pretrained` knew
_NEARNESS = 8.0  # the factor on the cosine, in a rare word's logit
_NEVER = -1e4


class Predictor:
    """Scores with and generates from the network's vector d. Safe from many threads."""

    def __init__(self, state: State) -> None:
        vocabulary, self._arrays = state.vocabulary, state.language
        self._steps, self._back = state.config.bptt_steps, state.readout.projection
        if len(P := self._back.astype(float)):  # its inverse: tags may have stretched it
            self._back = np.linalg.solve(P.T @ P, P[: P.shape[1]].T).T.astype(np.float32)
        self._G = state.weights["G"][: vocabulary.word_rows]
        self._symbols = symbol_table(self._arrays["words"], vocabulary)
        counts = np.maximum(vocabulary.counts[: vocabulary.word_rows], _UNSEEN_COUNT)
        self._rare_prior = np.where(self._symbols == RARE, np.log(counts), _NEVER)
        self._rare_prior[UNKNOWN] = _NEVER
        self._b = self._arrays["b"].copy()
        if len(self._arrays["words"]) == len(vocabulary.words):
            self._b[RARE] = _NEVER

    def told(self, vector: np.ndarray) -> np.ndarray:
        """Return d: the part of `vector` that came from the topic block."""
        return unit(self._back @ vector if len(self._back) else vector)

    def log_likelihoods(self, text: Text, d: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the tokens' log-probabilities, some at a time; NaN for an unknown word."""
        stride, among_rare = max(1, _GROUP_TOKENS // self._steps) * self._steps, None
        for first in range(0, len(text), stride):
            ids = text[first : first + stride]
            y, steps = self._symbols[ids], min(self._steps, len(ids))
            before = self._symbols[text[first - 1 : first]] if first else [START]
            x = np.concatenate([before, y[:-1], np.zeros(-len(y) % steps, int)])
            h = self._states(x.reshape(-1, steps).T, d).swapaxes(0, 1).reshape(len(x), -1)
            values = self._log_symbols(h[: len(y)], d)[np.arange(len(y)), y].astype(float)
            if ids[y == RARE].any():
                among_rare = self._log_rare(d) if among_rare is None else among_rare
                values += among_rare[ids]
            yield np.where(ids == UNKNOWN, np.nan, values)

    def continuations(self, d: np.ndarray, chosen: list[int]) -> Iterator[np.ndarray]:
        """Yield the next word's logits, for ever. The caller appends its choice to `chosen`."""
        among_rare, symbol, h = self._log_rare(d), START, None
        while True:
            previous = h if len(chosen) % self._steps else None  # as in training
            h = self._states(np.array([[symbol]]), d, previous)[0]
            yield self._log_symbols(h, d)[0, self._symbols] + among_rare
            symbol = self._symbols[chosen[-1]]

    def _states(self, x: np.ndarray, d: np.ndarray, h: np.ndarray | None = None) -> np.ndarray:
        return states(self._arrays["L"][x] + d @ self._arrays["A"], self._arrays["H"], h)

    def _log_symbols(self, h: np.ndarray, d: np.ndarray) -> np.ndarray:
        return log_softmax(h @ self._arrays["U"].T + (self._arrays["V"] @ d + self._b))

    def _log_rare(self, d: np.ndarray) -> np.ndarray:
        """(word rows,): each word's log-probability, given its symbol."""
        logits = self._rare_prior + (self._G @ d * self._gains if d.any() else 0)
        return np.where(self._symbols == RARE, log_softmax(logits), 0)

    @cached_property
    def _gains(self) -> np.ndarray:
        sizes = [lengths(np.asarray(rows, np.float32)) for _, rows in row_blocks(self._G)]
        return _NEARNESS / np.maximum(np.concatenate(sizes), 1e-12)
