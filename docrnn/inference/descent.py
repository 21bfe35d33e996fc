"""Stage two of recipe 1, which format 1 saved: descent on the language model's loss.

Saved models must infer the same vectors for ever, so nothing here may change what it computes.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from docrnn.inference.kneser_ney import unigram_shares
from docrnn.inference.pooling import Reading
from docrnn.network.joint import Recurrence
from docrnn.state import State
from docrnn.text import segments
from docrnn.text.vocabulary import SLICE_TOKENS, UNKNOWN, Text
from docrnn.utils.matrices import unit

_GROUP_SEGMENTS = 256
_INVERSION_ROUNDS = 100
# Rounding noise is all there is to a gradient this short; scaling it up would be no correction.
_SHORTEST_GRADIENT = 1e-3


class JointEncoder:
    """Finds, scores with and generates from the network's vector d. Safe from many threads."""

    def __init__(self, state: State) -> None:
        self._config, self._readout = state.config, state.readout
        self._sentence_end = segments.sentence_end_id(state.config, state.vocabulary)
        self._end, self._unknown = unigram_shares(state)[:2]
        negatives, log_q = state.constants["negatives"], state.constants["log_q"]
        self._recurrence = Recurrence(state.config, state.weights, negatives, log_q)

    def encode(self, reading: Reading, pooled: np.ndarray) -> np.ndarray:
        """(documents, vector_size): each document's d, or zeros if it has no known word."""
        config, starts = self._config, reading.starts[1:-1]
        texts = np.split(reading.ids[:], starts) if len(starts) else [reading.ids]
        if not config.pooling:
            return self._descend(texts)
        p = unit(pooled)
        if not config.lm_weight:
            return p
        steps, most = config.bptt_steps, config.sampled_segments
        gradient = self._gradient(p, texts, lambda t: segments.evenly_spaced(len(t), steps, most))
        return p - np.float32(config.step) * unit(gradient, _SHORTEST_GRADIENT)

    def told(self, vector: np.ndarray) -> np.ndarray:
        """Return the d that the readout turns into `vector`, at the usual length of d."""
        config, readout, block = self._config, self._readout, self._readout.blocks[0]
        target = u = unit(vector[None].astype(float))
        if len(readout.landmarks):
            damping = 2 / (2 + config.landmark_pull * config.landmark_sharpness)
            for _ in range(_INVERSION_ROUNDS):
                u = unit(u + damping * (_onto_sphere(-readout.pull(u, config), target) - u))
        if len(block.whitener):
            u = unit(np.linalg.solve(block.whitener, u.T).T)
        d = readout.radius * _onto_sphere(block.centre[None], u)[0] * vector.any()
        return d.astype(np.float32)

    def log_likelihoods(self, texts: Iterable[Text]) -> Iterator[np.ndarray]:
        """As `Predictor`'s. The end and the unknown token keep a fixed chance."""
        unknown, d = self._unknown / (1 - self._end), np.zeros(self._config.vector_size, np.float32)
        for text in texts:
            words = np.nan_to_num(self.given(text, d) + np.log1p(-unknown), nan=np.log(unknown))
            goes_on = np.append(np.full(len(words), np.log1p(-self._end)), np.log(self._end))
            yield np.column_stack([goes_on, np.append(words, 0)])

    def given(self, text: Text, d: np.ndarray) -> np.ndarray:
        """Each token's log-probability among the known words, or NaN for an unknown one."""
        parts = [np.zeros(0)]
        for group in _in_groups((text, *span) for span in self._spans(text)):
            x, y = segments.stack(group)
            values = self._recurrence.log_likelihoods(x, y, np.tile(d, (len(group), 1)))
            parts += [
                own[: stop - start] for own, (_, start, stop) in zip(values.T, group, strict=True)
            ]
        return np.concatenate(parts)

    def continuations(self, d: np.ndarray, chosen: list[int]) -> Iterator[np.ndarray]:
        """Yield the next word's logits, for ever. The caller appends its choice to `chosen`."""
        longest = (
            self._config.bptt_steps if self._sentence_end is None else segments.LONGEST_SENTENCE
        )
        word, h, steps = UNKNOWN, None, 0
        while True:
            if steps == longest or word == self._sentence_end:  # as in training
                h, steps = None, 0
            h, steps = self._recurrence.states(np.array([[word]]), d[None], h)[0], steps + 1
            yield self._recurrence.logits(h, d[None], [0])[0]
            word = chosen[-1]

    def _spans(self, text: Text) -> Iterator[segments.Span]:
        """Yield all of a text's segments, as training cuts them."""
        steps = self._config.bptt_steps
        stride = SLICE_TOKENS // steps * steps
        for start in range(0, len(text), stride):
            stop = min(start + stride, len(text))
            yield from segments.cut(text, start, stop, steps, self._sentence_end)

    def _descend(self, texts: Sequence[Text]) -> np.ndarray:
        """Free vectors: from zero, down the whole gradient, in steps that shorten."""
        config = self._config
        d = np.zeros((len(texts), config.vector_size), np.float32)
        for number in range(config.descent_steps):
            gradient = self._gradient(d, texts, self._spans)
            if not config.published:  # d lives on the unit sphere
                gradient -= d * np.einsum("ij,ij->i", gradient, d)[:, None]
            length = np.float32(config.step * (1 - number / config.descent_steps))
            d -= length * unit(gradient, _SHORTEST_GRADIENT)
            d = d if config.published else unit(d)
        return d

    def _gradient(
        self, d: np.ndarray, texts: Sequence[Text], spans: Callable[[Text], Iterable[segments.Span]]
    ) -> np.ndarray:
        """Sum the gradient for each text's d over its `spans`."""
        total = np.zeros_like(d)
        for group in _in_groups((n, (t, *span)) for n, t in enumerate(texts) for span in spans(t)):
            owners = np.array([owner for owner, _ in group])
            x, y = segments.stack([segment for _, segment in group])
            gradient = self._recurrence.gradient(x, y, d.take(owners, 0))
            total += (np.arange(len(d))[:, None] == owners).astype(d.dtype) @ gradient
        return total


def _in_groups(found: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(found, _GROUP_SEGMENTS)), [])


def _onto_sphere(start: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Go from `start`, inside the unit sphere, along each unit `direction` until meeting it."""
    along = (start * direction).sum(1, keepdims=True)
    room = np.maximum(along**2 + 1 - (start * start).sum(1, keepdims=True), 0)
    return start + (np.sqrt(room) - along) * direction
