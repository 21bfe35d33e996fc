"""The order block: a soft histogram of the states that the language model passes through.

Each of some random directions is cut so that about a sixth of all states pass it. The model reads
with d = 0, so that its states carry word order rather than repeat the topic.
"""

import itertools

import numpy as np
from scipy.sparse import coo_array

from docrnn.inference.pooling import Reading
from docrnn.network.language_model import START, states, symbol_table
from docrnn.state import State
from docrnn.text.vocabulary import LongText, Text
from docrnn.utils.matrices import spans

_PADDING = START - 1
_SORTED_STEPS = 8  # few segments are alike for longer
_GROUP_TOKENS = 4096  # so that a group's features stay in the processor's cache
_SMOOTHING = np.float32(0.1)  # a bare square root would magnify rounding near zero


class Reader:
    """Deterministic, and safe from many threads."""

    def __init__(self, state: State) -> None:
        self._L, self._H, self._regions, self._cuts = (
            state.reader[name] for name in ("L", "H", "regions", "cuts")
        )
        self._symbols = symbol_table(state.reader["words"], state.vocabulary)
        self._steps, self._most = state.config.bptt_steps, state.config.sampled_segments

    def features(self, reading: Reading) -> np.ndarray:
        """(documents, regions), from some evenly spaced segments of each document."""
        inputs, owners, sizes = self._segments(reading.ids, reading.starts)
        total = np.zeros((len(reading.sizes), len(self._cuts)), np.float32)
        inside = np.arange(len(inputs))[:, None] < sizes
        counted = inside & (inputs != START)
        if len(total) == 1:
            h = states(self._L[inputs], self._H)
            # Row by row, or BLAS would wake its threads: milliseconds, on a busy machine.
            total += self._passed(h[counted][:, None]).sum(0)
        else:
            inputs[~inside] = _PADDING
            alike = np.lexsort(inputs[:_SORTED_STEPS][::-1])
            ends = np.flatnonzero(np.diff(sizes[alike].cumsum() // _GROUP_TOKENS)) + 1
            for group in np.split(alike, ends):
                h, rows = self._distinct_states(inputs[: sizes[group].max(), group])
                steps, segments = counted[:, group].nonzero()
                own, places = np.unique(owners[group], return_inverse=True)
                entries = np.ones(len(steps), np.float32), (places[segments], rows[steps, segments])
                total[own] += coo_array(entries, (len(own), len(h))).tocsr() @ self._passed(h)
        return np.sqrt(total + _SMOOTHING**2) - _SMOOTHING

    def _distinct_states(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Neighbours that begin alike share states. Return these, and each input's row of them."""
        is_new = inputs != _PADDING
        is_new[:, 1:] &= np.logical_or.accumulate(inputs[:, 1:] != inputs[:, :-1])
        rows = is_new.cumsum().reshape(inputs.shape) - 1
        h, earlier = self._L.take(inputs[is_new], 0), np.roll(rows, 1, 0)[is_new]
        for start, stop in itertools.pairwise([0, *(rows[:, -1] + 1).tolist()]):
            if start:
                h[start:stop] += h.take(earlier[start:stop], 0).dot(self._H)
            np.tanh(h[start:stop], h[start:stop])
        return h, rows

    def _passed(self, h: np.ndarray) -> np.ndarray:
        passed = h @ self._regions
        passed -= self._cuts
        return np.maximum(passed, 0, out=passed)

    def _segments(self, ids: Text, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The inputs, (steps, segments); each segment's document, and its length."""
        inputs = np.diff(starts) + 1  # the start, and every token
        counts = -(-inputs // self._steps)
        read = np.minimum(counts, self._most)
        owners = np.repeat(np.arange(len(inputs)), read)
        firsts = spans(np.zeros_like(read), read) * (counts - 1)[owners]
        firsts = firsts // np.maximum(read - 1, 1)[owners] * self._steps
        sizes = np.minimum(inputs[owners] - firsts, self._steps)
        places = firsts - 1 + np.minimum(np.arange(sizes.max())[:, None], sizes - 1)
        if isinstance(ids, LongText):
            windows = [
                ids[max(own[0], 0) : own[-1] + 1].take(own - max(own[0], 0)) for own in places.T
            ]
            found = np.stack(windows, axis=1)
        else:
            found = np.append(ids, 0)[places + starts[owners]]
        return np.where(places < 0, START, self._symbols[found]), owners, sizes
