"""All that a model holds at one moment, as plain values that need no gensim."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config
from docrnn.state import State
from docrnn.text.checking import Tag

Shared = dict[Tag, int]  # the documents behind each tag that has several
Columns = dict[str, tuple[str, dict[Any, Any]]]  # from `set_vecattr`: each dtype, and values by key


class Table(NamedTuple):
    keys: Callable[[], list[Any]]  # a new list; a file's keys are decoded only when asked for
    vectors: np.ndarray
    columns: Columns


class Contents(NamedTuple):
    config: Config
    state: State | None
    dv: Table
    wv: Table  # only what the user added or changed
    shared: Shared
    attributes: dict[str, Any]

    @classmethod
    def without_rows(cls, config: Config, state: State | None = None) -> "Contents":
        empty = Table(list, np.zeros((0, config.vector_size), np.float32), {})
        return cls(config, state, empty, empty, {}, {"chosen": {}})

    def copy(self) -> "Contents":
        """Share only what never changes."""
        keys, vectors, columns = self.dv
        return self._replace(dv=Table(keys().copy, np.array(vectors), columns))


def columns_of(table: Any) -> Columns:
    """What `set_vecattr` has put into some `KeyedVectors`."""
    return {
        name: (
            column.dtype.str if column.dtype.kind in "biuf" else "O",
            dict(zip(table.index_to_key, column.tolist(), strict=False)),
        )
        for name, column in table.expandos.items()
    }
