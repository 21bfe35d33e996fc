"""The order block: a soft histogram of the states that the language model passes through.

Each of some random directions is cut so that about a sixth of all states pass it. The model reads
with d = 0, so that its states carry word order rather than repeat the topic.
"""

import numpy as np
from scipy.sparse import csr_array

from docrnn.inference.topic import Reading
from docrnn.network.language_model import START, states, symbol_table
from docrnn.state import State
from docrnn.text.vocabulary import LongText, Text
from docrnn.utils.matrices import spans

_GROUP_TOKENS = 2048  # so that a group's features stay in the processor's cache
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
        by_size, first = np.argsort(-sizes, kind="stable"), 0
        while first < len(by_size):
            steps = sizes[by_size[first]]
            group = by_size[first : first + max(1, _GROUP_TOKENS // steps)]
            x = inputs[:steps, group]
            passed = states(self._L[x], self._H).reshape(x.size, -1) @ self._regions
            passed -= self._cuts
            np.maximum(passed, 0, out=passed)
            counts = ((np.arange(steps)[:, None] < sizes[group]) & (x != START)).ravel()
            if len(total) == 1:
                total += counts.astype(np.float32) @ passed
            else:
                own, rows = np.unique(owners[group], return_inverse=True)
                tokens = (counts.astype(np.float32), np.tile(rows, steps), np.arange(x.size + 1))
                total[own] += csr_array(tokens, (x.size, len(own))).T @ passed
            first += len(group)
        return np.sqrt(total + _SMOOTHING**2) - _SMOOTHING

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
