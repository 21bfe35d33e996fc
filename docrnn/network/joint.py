"""Recipe 1's language model in NumPy: the two equations, and both terms of the gradient for d.

    h_t = sigmoid(W x_t + H h_{t-1} + A d + b_h)
    y_t = softmax(U h_t + scale * G d + b)

Vectors are rows here, so each product is written the other way round. `x` and `y` are
(steps, segments), and `d` has one row for each segment.
"""

from collections.abc import Iterator

import numpy as np

from docrnn.config import Config
from docrnn.text.vocabulary import UNKNOWN
from docrnn.utils.matrices import Arrays

_LOGITS_AT_ONCE = 1 << 22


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

    def logits(self, h: np.ndarray, d: np.ndarray) -> np.ndarray:
        """(tokens, word rows), for tokens of one document; h is (tokens, hidden)."""
        return h @ self._U.T + (self._G @ (self._scale * d) + self._b)

    def log_likelihoods(self, x: np.ndarray, y: np.ndarray, d: np.ndarray) -> np.ndarray:
        """Return each target's log-probability by the full softmax, for one document's `d`."""
        h = self.states(x, d[None]).reshape(y.size, -1)
        result = np.zeros(y.size)
        for tokens, log_y in self._full_softmax(h, y.ravel(), d):
            result[tokens] = log_y[np.arange(len(tokens)), y.ravel()[tokens]]
        return result.reshape(y.shape)

    def gradient(
        self, x: np.ndarray, y: np.ndarray, d: np.ndarray, output_term: bool = True
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """Return the output term and the hidden term of each segment's loss, each shaped as d."""
        h = self.states(x, d)
        output: np.ndarray | None
        if self._config.published:
            output, dh = self._full_errors(h, y, d)
        else:
            output, dh = self._sampled_errors(h, y, d, output_term)
        h -= h * h  # now the sigmoid's slope
        dh[-1] *= h[-1]
        steps, truncated = self._config.bptt_steps, self._config.sentence_end is not None
        for t in range(len(dh) - 1, 0, -1):
            before = dh[t - 1]
            if not (truncated and t % steps == 0):
                before += dh[t].dot(self._H_back)
            before *= h[t - 1]
        hidden = dh.sum(0)
        return output, hidden if self._A is None else hidden @ self._A.T

    def _sampled_errors(
        self, h: np.ndarray, y: np.ndarray, d: np.ndarray, output_term: bool
    ) -> tuple[np.ndarray | None, np.ndarray]:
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
        if not output_term:
            return None, dh
        return errors.sum(0) @ self._negative_G - self._scale * (missed.T[:, None] @ G)[:, 0], dh

    def _full_errors(
        self, h: np.ndarray, y: np.ndarray, d: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The output term and the gradient for h, by the full softmax."""
        output, dh = np.zeros_like(d), np.zeros_like(h)
        # Neighbouring segments of one document share G d, which is as costly as a whole token.
        starts = np.flatnonzero(np.append(True, (d[1:] != d[:-1]).any(1))).tolist()
        for first, end in zip(starts, [*starts[1:], len(d)], strict=True):
            states, targets = h[:, first:end].reshape(-1, h.shape[2]), y[:, first:end].ravel()
            for tokens, log_y in self._full_softmax(states, targets, d[first]):
                errors = np.exp(log_y, out=log_y)
                errors[np.arange(len(tokens)), targets[tokens]] -= 1
                steps, columns = np.divmod(tokens, end - first)
                dh[steps, first + columns] = errors @ self._U
                present = np.unique(columns)
                summed = (present[:, None] == columns).astype(errors.dtype) @ errors
                output[first + present] += self._scale * summed @ self._G
        return output, dh

    def _full_softmax(
        self, h: np.ndarray, y: np.ndarray, d: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (token numbers, their log-probabilities for every word), in bounded memory."""
        predicted = np.flatnonzero(y != UNKNOWN)
        step = max(1, _LOGITS_AT_ONCE // len(self._b))
        for start in range(0, len(predicted), step):
            tokens = predicted[start : start + step]
            logits = self.logits(h[tokens], d)
            logits -= logits.max(1, keepdims=True)
            logits -= np.log(np.exp(logits).sum(1, keepdims=True))
            yield tokens, logits


def _product(stacked: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """One large product; `@` would make one for each step."""
    return stacked.reshape(-1, len(matrix)).dot(matrix).reshape(*stacked.shape[:-1], -1)
