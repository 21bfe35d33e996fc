"""Recipe 1's language model in NumPy: the two equations, and the gradient for d.

    h_t = sigmoid(W x_t + H h_{t-1} + A d + b_h)
    y_t = softmax(U h_t + scale * G d + b)

Vectors are rows here, so each product is written the other way round. `x` and `y` are
(steps, segments), and `d` has one row for each segment.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from docrnn.config import Config
from docrnn.network.language_model import log_softmax
from docrnn.text.vocabulary import UNKNOWN, Vocabulary
from docrnn.utils.matrices import Arrays, blocks

_LOGITS_AT_ONCE = 1 << 22
_NOISE_POWER = 0.75  # negatives are drawn in proportion to count ** this


def draw_negatives(vocabulary: Vocabulary, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rival words of the sampled softmax, and the logs of their expected counts.

    Each comes from its own slice of the noise distribution, at an offset in [0, 1).
    """
    shares, count = vocabulary.word_shares(_NOISE_POWER), len(offsets)
    words = np.cumsum(shares)[:-1].searchsorted((np.arange(count) + offsets) / count, "right")
    return words.astype(np.int32), np.log(np.maximum(shares[words] * count, 1e-30)).astype("f4")


class Recurrence:
    """Reads the weights and never changes them, so threads may share it."""

    def __init__(
        self, config: Config, weights: Arrays, negatives: np.ndarray, log_q: np.ndarray
    ) -> None:
        self._config = config
        self._scale = np.float32(config.scale)
        self._L, self._U, self._b = (np.asarray(weights[name]) for name in ("L", "U", "b"))
        self._G = np.asarray(weights["G"])[: len(self._b)]
        self._A = None if config.published else np.asarray(weights["A"])
        # sigmoid(a) = (1 + tanh(a / 2)) / 2. The loops keep s = 2h - 1, which saves two calls a
        # step, and calls are what a single document's time goes on.
        self._H = np.asarray(weights["H"]) / 4
        self._H_back = np.ascontiguousarray(weights["H"].T)
        self._W = np.asarray(weights["W"]) / 2
        self._bias = weights["b_h"] / 2 + self._H.sum(0)
        self._negatives = negatives
        self._negative_U = self._U[negatives]
        self._negative_G = self._scale * self._G[negatives]
        self._negative_b = self._b[negatives] - log_q

    def states(self, x: np.ndarray, d: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """Return h, (steps, segments, hidden), from the state `start`, or from zero."""
        s = _product(self._L.take(x, 0), self._W)
        s += (d if self._A is None else d @ self._A) / 2 + self._bias
        previous = np.full(s.shape[1:], -1, s.dtype) if start is None else 2 * start - 1
        for now in s:
            now += previous.dot(self._H)
            previous = np.tanh(now, now)
        s += 1
        s *= 0.5
        return s

    def logits(self, h: np.ndarray, d: np.ndarray, owners: Any) -> np.ndarray:
        """(tokens, word rows). `h` is (tokens, hidden); `owners` are the tokens' rows of `d`."""
        logits = (self._scale * d @ self._G.T + self._b)[owners]
        logits += h @ self._U.T
        return logits

    def log_likelihoods(self, x: np.ndarray, y: np.ndarray, d: np.ndarray) -> np.ndarray:
        """Return each target's log-probability by the full softmax, or NaN if it is unknown."""
        result = np.full(y.shape, np.nan)
        for places, log_y in self._full_softmax(self.states(x, d), y, d):
            result[places] = log_y[np.arange(len(log_y)), y[places]]
        return result

    def gradient(self, x: np.ndarray, y: np.ndarray, d: np.ndarray) -> np.ndarray:
        """Each segment's gradient for d. A pooled d gets only the term that comes through h."""
        h = self.states(x, d)
        output, dh = (self._full_errors if self._config.published else self._sampled_errors)(
            h, y, d
        )
        h -= h * h  # now the sigmoid's slope
        dh[-1] *= h[-1]
        steps, truncated = self._config.bptt_steps, self._config.sentence_end is not None
        for t in range(len(dh) - 1, 0, -1):
            before = dh[t - 1]
            if not (truncated and t % steps == 0):
                before += dh[t].dot(self._H_back)
            before *= h[t - 1]
        hidden = dh.sum(0)
        return output + (hidden if self._A is None else hidden @ self._A.T)

    def _sampled_errors(
        self, h: np.ndarray, y: np.ndarray, d: np.ndarray
    ) -> tuple[Any, np.ndarray]:
        """The output term and the gradient for h, by the softmax over the fixed negatives."""
        U, G = self._U.take(y, 0), self._G.take(y.T, 0)
        gold = np.einsum("tsh,tsh->ts", h, U) + self._b.take(y)
        gold += (G @ (self._scale * d)[:, :, None])[:, :, 0].T
        errors = _product(h, self._negative_U.T)
        errors += d @ self._negative_G.T + self._negative_b
        errors -= gold[:, :, None]
        np.exp(np.minimum(errors, 30, out=errors), out=errors)
        errors *= y[:, :, None] != self._negatives
        odds = np.einsum("tsn->ts", errors)
        share = (y != UNKNOWN) / (1 + odds)
        errors *= share[:, :, None]
        missed = odds * share
        U *= missed[:, :, None]
        dh = _product(errors, self._negative_U)
        dh -= U
        if self._config.pooling:
            return 0, dh
        return errors.sum(0) @ self._negative_G - self._scale * (missed.T[:, None] @ G)[:, 0], dh

    def _full_errors(
        self, h: np.ndarray, y: np.ndarray, d: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The output term and the gradient for h, by the full softmax."""
        output, dh = np.zeros_like(d), np.zeros_like(h)
        for (steps, segments), log_y in self._full_softmax(h, y, d):
            errors = np.exp(log_y, out=log_y)
            errors[np.arange(len(errors)), y[steps, segments]] -= 1
            dh[steps, segments] = errors @ self._U
            present = np.unique(segments)
            summed = (present[:, None] == segments).astype(errors.dtype) @ errors
            output[present] += self._scale * summed @ self._G
        return output, dh

    def _full_softmax(
        self, h: np.ndarray, y: np.ndarray, d: np.ndarray
    ) -> Iterator[tuple[Any, np.ndarray]]:
        """Yield some known targets' places, and their log-probabilities for every word."""
        for some in blocks(np.argwhere(y.T != UNKNOWN), max(1, _LOGITS_AT_ONCE // len(self._b))):
            segments, steps = some.T
            present, owners = np.unique(segments, return_inverse=True)
            yield (
                (steps, segments),
                log_softmax(self.logits(h[steps, segments], d[present], owners)),
            )


def _product(stacked: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """One large product; `@` would make one for each step."""
    return stacked.reshape(-1, len(matrix)).dot(matrix).reshape(*stacked.shape[:-1], -1)
