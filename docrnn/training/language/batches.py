"""Batches for recipe 2's language model: random segments, half of them told their document."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from docrnn.config import Stream
from docrnn.network.language_model import RARE, symbol_table
from docrnn.state import Block, State
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.vocabulary import UNKNOWN
from docrnn.training.schedule import piece_starts

_PADDING = 1.3  # a segment is at most this times the mean text, so that little of it is idle
_TOLD = 0.5  # the rest get d = 0, as the order block will


class LanguageBatch(NamedTuple):
    """One update's input."""

    x: np.ndarray  # (steps, segments), rows of L
    d: np.ndarray  # (segments, vector_size)
    places: np.ndarray  # (tokens,), the positions in x, flattened, that predict something
    y: np.ndarray  # (tokens,), the symbols that they predict
    numbers: np.ndarray  # the two layers' rates, V's own, and the count of updates with this one

    def share(self, number: int, shares: int) -> "LanguageBatch":
        """Keep one replica's segments, and an idle one, so that no share is empty."""
        steps, columns = np.divmod(self.places, len(self.d))
        mine = columns % shares == number
        x = np.pad(self.x[:, number::shares], [(0, 0), (0, 1)])
        d = np.pad(self.d[number::shares], [(0, 1), (0, 0)])
        places = (steps * len(d) + columns // shares)[mine]
        y = self.y[mine]
        if not len(y):  # oneDNN aborts on an empty product
            places, y = np.array([len(d) - 1]), np.array([RARE])
        return LanguageBatch(x, d, places, y, self.numbers)

    def work(self) -> dict[str, float]:
        return {"lm_mass": len(self.y)}


class LanguageBatcher:
    """Makes batches of about `tokens`. `block` turns a document's pooled rows into its d."""

    def __init__(self, state: State, corpus: EncodedCorpus, block: Block, tokens: float) -> None:
        self._state, self._corpus, self._block = state, corpus, block
        self._lengths = corpus.lengths()
        typical = self._lengths.sum() / np.count_nonzero(self._lengths)
        self._steps = min(state.config.bptt_steps, math.ceil(_PADDING * typical))
        self._firsts = piece_starts(self._lengths, self._steps)
        self._size = max(1, round(tokens * self._firsts[-1] / self._lengths.sum()))
        self._symbols = symbol_table(state.language["words"], state.vocabulary)

    def batch(self, update: int, rates: Sequence[float] = ()) -> LanguageBatch:
        state = self._state
        random = state.config.random(Stream.LANGUAGE_BATCHES, state.updates, update)
        chosen = random.integers(self._firsts[-1], size=self._size)
        documents = self._firsts.searchsorted(chosen, side="right") - 1
        starts = (chosen - self._firsts[documents]) * self._steps
        sizes = np.minimum(self._lengths[documents] - starts, self._steps)

        # Column 0 holds the token before the segment, if there is one.
        window = np.zeros((self._size, sizes.max() + 1), int)
        columns = np.arange(window.shape[1])
        held = (columns <= sizes[:, None]) & (columns + starts[:, None] > 0)
        window[held] = self._corpus.slices(documents, np.maximum(starts - 1, 0), starts + sizes)
        x, y = self._symbols[window.T[:-1]].astype(int), window.T[1:].ravel()
        x[0, starts == 0] = len(state.language["L"]) - 1
        places = (y != UNKNOWN).nonzero()[0] if y.any() else np.zeros(1, int)  # never none

        d = np.zeros((self._size, state.config.vector_size), np.float32)
        told = (random.random(self._size) < _TOLD).nonzero()[0]
        distinct, slots = np.unique(documents[told], return_inverse=True)
        pooled = self._corpus.bags(distinct).matrix(state.constants["idf"]) @ state.weights["G"]
        d[told] = self._block.balanced(pooled)[slots]
        numbers = np.array([*rates, update + 1], np.float32)
        return LanguageBatch(x, d, places, self._symbols[y[places]].astype(int), numbers)
