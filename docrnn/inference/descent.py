"""Stage two of recipe 1, which format 1 saved: descent on the language model's loss.

Saved models must infer the same vectors for ever, so nothing here may change what it computes.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from docrnn.inference.combining import pull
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
        negatives, log_q = state.constants["negatives"], state.constants["log_q"]
        self.recurrence = Recurrence(state.config, state.weights, negatives, log_q)

    def encode(self, reading: Reading, pooled: np.ndarray) -> np.ndarray:
        """(documents, vector_size): each document's d, or zeros if it has no known word."""
        config, texts = self._config, [reading.ids]
        if len(reading.sizes) > 1:
            texts = [*np.split(reading.ids[:], reading.starts[1:-1])]
        if not config.pooling:
            return self._descend(texts)
        p = unit(pooled)
        if not config.lm_weight:
            return p
        found = [
            (owner, (text, *span))
            for owner, text in enumerate(texts)
            for span in segments.evenly_spaced(
                len(text), config.bptt_steps, config.sampled_segments
            )
        ]
        hidden_term = self._gradient(found, p, output_term=False)
        return p - np.float32(config.step) * unit(hidden_term, _SHORTEST_GRADIENT)

    def told(self, vector: np.ndarray) -> np.ndarray:
        """Return the d that the readout turns into `vector`, at the usual length of d."""
        config, readout, block = self._config, self._readout, self._readout.blocks[0]
        target = u = unit(vector[None].astype(float))
        if len(readout.landmarks):
            damping = 2 / (2 + config.landmark_pull * config.landmark_sharpness)
            for _ in range(_INVERSION_ROUNDS):
                u = unit(u + damping * (_onto_sphere(-pull(readout, u, config), target) - u))
        if len(block.whitener):
            u = unit(np.linalg.solve(block.whitener, u.T).T)
        d = readout.radius * _onto_sphere(block.centre[None], u)[0] * vector.any()
        return d.astype(np.float32)

    def log_likelihoods(self, text: Text, d: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the tokens' log-probabilities, some at a time; NaN for an unknown word."""
        found = self._segments_of(text)
        while group := list(itertools.islice(found, _GROUP_SEGMENTS)):
            x, y = segments.stack(group)
            values = self.recurrence.log_likelihoods(x, y, d)
            values[y == UNKNOWN] = np.nan
            lengths = np.array([stop - start for _, start, stop in group])
            yield values.T[np.arange(len(y)) < lengths[:, None]]

    def continuations(self, d: np.ndarray, chosen: list[int]) -> Iterator[np.ndarray]:
        """Yield the next word's logits, for ever. The caller appends its choice to `chosen`."""
        longest = (
            self._config.bptt_steps if self._sentence_end is None else segments.LONGEST_SENTENCE
        )
        word, h, steps = UNKNOWN, None, 0
        while True:
            if steps == longest or word == self._sentence_end:  # as in training
                h, steps = None, 0
            h, steps = self.recurrence.states(np.array([[word]]), d[None], h)[0], steps + 1
            yield self.recurrence.logits(h, d)[0]
            word = chosen[-1]

    def _segments_of(self, text: Text) -> Iterator[segments.Segment]:
        """Yield all of a text's segments, as training cuts them."""
        steps = self._config.bptt_steps
        stride = SLICE_TOKENS // steps * steps
        for start in range(0, len(text), stride):
            stop = min(start + stride, len(text))
            for span in segments.cut(text, start, stop, steps, self._sentence_end):
                yield (text, *span)

    def _descend(self, texts: Sequence[Text]) -> np.ndarray:
        """Free vectors: from zero, down the whole gradient, in steps that shorten."""
        config = self._config
        d = np.zeros((len(texts), config.vector_size), np.float32)
        for number in range(config.descent_steps):
            found = ((n, s) for n, text in enumerate(texts) for s in self._segments_of(text))
            gradient = self._gradient(found, d, output_term=True)
            length = np.float32(config.step * (1 - number / config.descent_steps))
            if config.published:
                d -= length * unit(gradient, _SHORTEST_GRADIENT)
            else:  # d lives on the unit sphere
                gradient -= d * np.einsum("ij,ij->i", gradient, d)[:, None]
                d = unit(d - length * unit(gradient, _SHORTEST_GRADIENT))
        return d

    def _gradient(
        self, found: Iterable[tuple[int, segments.Segment]], d: np.ndarray, output_term: bool
    ) -> np.ndarray:
        """Sum the gradient for d over (document, segment) pairs, which come by document."""
        total = np.zeros_like(d)
        found = iter(found)
        while group := list(itertools.islice(found, _GROUP_SEGMENTS)):
            owners = np.array([owner for owner, _ in group])
            x, y = segments.stack([segment for _, segment in group])
            output, gradient = self.recurrence.gradient(x, y, d.take(owners, 0), output_term)
            if output is not None:
                gradient += output
            total += (np.arange(len(d))[:, None] == owners).astype(d.dtype) @ gradient
        return total


def _onto_sphere(start: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Go from `start`, inside the unit sphere, along each unit `direction` until meeting it."""
    along = (start * direction).sum(1, keepdims=True)
    room = np.maximum(along**2 + 1 - (start * start).sum(1, keepdims=True), 0)
    return start + (np.sqrt(room) - along) * direction
