"""`wv` shows G's rows, with their contexts. The user's edits live apart, and change no vector."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from docrnn.state import State
from docrnn.vectors.contents import Columns, Table, columns_of

if TYPE_CHECKING:
    from docrnn.vectors.keyed_vectors import Vectors


def show(wv: "Vectors", state: State | None, edits: Table) -> None:
    """Fill `wv` from `state`, with `edits` on top."""
    if state is None:
        wv._reset([], edits.vectors[:0])
    else:
        wv._reset(list(state.vocabulary.words), _shown(state))
        wv.expandos["count"] = state.vocabulary.counts[1 : state.vocabulary.word_rows].copy()
    if keys := edits.keys():
        wv._put(keys, edits.vectors)
    wv._put_columns(edits.columns)


def edits_of(wv: "Vectors", state: State | None) -> Table:
    """Return all that `wv` holds and `state` would not show."""
    keys, columns, edited = wv.index_to_key, columns_of(wv), np.ones(len(wv), bool)
    if state is not None and (index := state.vocabulary.index):
        ids = np.array([index.get(key, 0) for key in keys], int)
        edited = (ids == 0) | (wv._rows != _shown(state)[ids - 1]).any(1)
        usual = dict(zip(index, state.vocabulary.counts[1:].tolist(), strict=False))
        columns = _with_counts(columns, lambda key, count: count != usual.get(key, 0))
    return Table([keys[row] for row in edited.nonzero()[0]].copy, wv._rows[edited], columns)


def after_training(edits: Table, state: State) -> Table:
    """Training overwrites the rows and counts of the model's own words, and nothing else."""
    keys, own = edits.keys(), state.vocabulary.index
    kept = [row for row, key in enumerate(keys) if key not in own]
    columns = _with_counts(edits.columns, lambda key, _: key not in own)
    return Table([keys[row] for row in kept].copy, edits.vectors[kept], columns)


def _with_counts(columns: Columns, is_kept: Callable[[Any, Any], bool]) -> Columns:
    others = dict(columns)
    dtype, counts = others.pop("count", ("", {}))
    counts = {key: count for key, count in counts.items() if is_kept(key, count)}
    return others | ({"count": (dtype, counts)} if counts else {})


def _shown(state: State) -> np.ndarray:
    rows = state.weights["G"][1 : state.vocabulary.word_rows]
    is_map = isinstance(rows, np.memmap) and not rows.flags.writeable and rows.dtype == np.float32
    if is_map and not state.contexts:
        return rows  # it cannot be edited, so processes may share it
    rows = np.array(rows, np.float32)
    if state.contexts:
        rows[state.contexts["words"] - 1] += state.contexts["rows"]
    return rows
