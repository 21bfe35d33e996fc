"""`wv` shows G's rows, with their contexts. The user's edits live apart, and change no vector."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docrnn.state import State

if TYPE_CHECKING:
    from docrnn.vectors.keyed_vectors import Vectors


class Edits(NamedTuple):
    """Rows of `wv` that the user added or changed."""

    keys: list[Any]
    vectors: np.ndarray

    @classmethod
    def none(cls, size: int) -> "Edits":
        return cls([], np.zeros((0, size), np.float32))

    def of_other_words(self, state: State) -> "Edits":
        """Training overwrites the model's own words, and no others."""
        kept = [row for row, key in enumerate(self.keys) if key not in state.vocabulary.index]
        return Edits([self.keys[row] for row in kept], self.vectors[kept])


def edits_of(wv: "Vectors", state: State | None) -> Edits:
    """Return the rows of `wv` that differ from what `state` would show."""
    ids = np.zeros(len(wv), int)
    if state is not None:
        ids[:] = [state.vocabulary.index.get(key, 0) for key in wv.index_to_key]
    edited = ids == 0
    if state is not None and ids.any():
        edited |= (wv._rows != _shown(state)[ids - 1]).any(1)
    return Edits([wv.index_to_key[row] for row in edited.nonzero()[0]], wv._rows[edited])


def show(wv: "Vectors", state: State | None, edits: Edits) -> None:
    """Fill `wv` from `state`, with `edits` on top."""
    if state is None:
        wv._reset(list(edits.keys), np.array(edits.vectors))
        return
    vocabulary = state.vocabulary
    wv._reset(list(vocabulary.words), _shown(state))
    wv.expandos["count"] = vocabulary.counts[1 : vocabulary.word_rows].copy()
    if edits.keys:
        wv._put(edits.keys, edits.vectors)


def _shown(state: State) -> np.ndarray:
    rows = state.weights["G"][1 : state.vocabulary.word_rows]
    is_map = isinstance(rows, np.memmap) and not rows.flags.writeable and rows.dtype == np.float32
    if is_map and not state.contexts:
        return rows  # it cannot be edited, so processes may share it
    rows = np.array(rows, np.float32)
    if state.contexts:
        rows[state.contexts["words"] - 1] += state.contexts["rows"]
    return rows
