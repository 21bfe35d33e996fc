"""`wv` shows the rows of G. The user's edits live beside them, and never reach the network."""

from typing import Any, NamedTuple

import numpy as np

from docrnn.state import State
from docrnn.vectors.table import Vectors


class Edits(NamedTuple):
    """Rows of `wv` that the user added or changed."""

    keys: list[Any]
    vectors: np.ndarray


def edits_of(wv: Vectors, state: State | None) -> Edits:
    """Return the rows of `wv` that differ from what `state` would show."""
    ids = np.zeros(len(wv), int)
    if state is not None:
        ids[:] = [state.vocabulary.index.get(key, 0) for key in wv.index_to_key]
    edited = ids == 0
    if state is not None:
        edited |= (wv.vectors != state.weights["G"][ids]).any(1)
    return Edits([wv.index_to_key[row] for row in edited.nonzero()[0]], wv.vectors[edited])


def show(wv: Vectors, state: State, edits: Edits) -> None:
    """Fill `wv` from `state`, with `edits` on top."""
    vocabulary = state.vocabulary
    rows = state.weights["G"][1 : vocabulary.word_rows]
    # A read-only map cannot be edited, so processes may share it.
    shared = isinstance(rows, np.memmap) and not rows.flags.writeable
    wv.reset(list(vocabulary.words), rows if shared else np.array(rows))
    wv.expandos["count"] = vocabulary.counts[1 : vocabulary.word_rows].copy()
    if edits.keys:
        wv.put(edits.keys, edits.vectors)


def refresh(wv: Vectors, old: State | None, new: State, trained: bool) -> None:
    """Follow a change of state. Training overwrites the model's own words, and no others."""
    edits = edits_of(wv, old)
    show(wv, new, of_other_words(edits, new) if trained else edits)


def of_other_words(edits: Edits, state: State) -> Edits:
    """Keep the edits of words that the model does not have."""
    kept = [row for row, key in enumerate(edits.keys) if key not in state.vocabulary.index]
    return Edits([edits.keys[row] for row in kept], edits.vectors[kept])
