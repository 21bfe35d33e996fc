"""What a process holds of an index in memory. Each part is loaded when it is first needed."""

import sqlite3
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docrnn.search.storage import blocks
from docrnn.search.storage.blocks import BLOCK_ROWS, UNUSED, UnloadedVectors, Vectors
from docrnn.search.storage.faults import Damage

_MOST_LOADED_AT_FIRST = 1 << 26  # bytes

_Derived = TypeVar("_Derived")


class Column:
    """The `lengths`, `owners` or `vectors` of every slot, in memory.

    Threads may read it together only while they see the same revision of the file.
    """

    def __init__(self, name: str, dtype: str, *row_shape: int) -> None:
        self._name, self._lock = name, threading.Lock()
        self._rows = np.zeros((0, *row_shape), dtype)
        self._revisions = np.zeros(0, np.int64)  # of each block held; 0 if there is none
        self.is_current = False

    def read(self, sql: sqlite3.Connection) -> np.ndarray:
        with self._lock:
            if not self.is_current:
                self._refresh(sql)
                self.is_current = True
            return self._rows

    def _refresh(self, sql: sqlite3.Connection) -> None:
        revisions = blocks.revisions(sql)
        self._resize(len(revisions))
        for block in np.flatnonzero(revisions != self._revisions).tolist():
            rows = self._rows[block * BLOCK_ROWS : (block + 1) * BLOCK_ROWS]
            if revisions[block]:
                found = sql.execute(f"SELECT {self._name} FROM blocks WHERE block = ?", (block,))
                blocks.fill(rows, (found.fetchone() or [None])[0])
            else:
                rows[:] = 0 if self._name == "vectors" else UNUSED
            self._revisions[block] = revisions[block]

    def _resize(self, count: int) -> None:
        shape = (count * BLOCK_ROWS, *self._rows.shape[1:])
        if not len(self._rows):
            self._rows = np.zeros(shape, self._rows.dtype)
        elif shape != self._rows.shape:
            try:
                self._rows.resize(shape)  # in place, so that the vectors are never held twice
            except ValueError:  # a caller still holds them
                self._rows = np.resize(self._rows, shape)
        self._revisions = np.append(self._revisions, np.full(count, -1))[:count]


class Layout(NamedTuple):
    """Which slots are documents, and which are the passages of long ones.

    Attributes:
        owners: (slots,), each slot's document.
        is_document: (slots,) of bool.
        passages: The slots of long documents' passages.
    """

    owners: np.ndarray
    is_document: np.ndarray
    passages: np.ndarray

    def searched(self, allowed: np.ndarray) -> np.ndarray:
        """From allowed documents to the slots that stand for them: a long one's are passages."""
        owners, result = self.owners[self.passages], allowed.copy()
        result[self.passages], result[owners] = allowed[owners], False
        return result


class Cache:
    """What has been read of one vector space."""

    def __init__(self, vector_size: int) -> None:
        self.vector_size = vector_size
        self.lengths, self.owners = Column("lengths", "<i4"), Column("owners", "<i4")
        self.vectors = Column("vectors", "<f4", vector_size)
        self.fields: dict[tuple, tuple[np.ndarray, np.ndarray]] = {}  # see `Field.load`
        self.sorted_words: dict[tuple, np.ndarray] = {}  # see `Postings`
        self._derived: dict[Callable, Any] = {}
        self._lock, self._has_searched = threading.RLock(), False

    def expire(self) -> None:
        """The file has changed. No thread may be reading."""
        self._derived, self.fields = {}, {}
        for column in (self.lengths, self.owners, self.vectors):
            column.is_current = False

    def derived(
        self, sql: sqlite3.Connection, make: Callable[[sqlite3.Connection, "Cache"], _Derived]
    ) -> _Derived:
        """What `make` returns, made once for each revision of the file."""
        with self._lock:
            if make not in self._derived:
                self._derived[make] = make(sql, self)
            return self._derived[make]

    def layout(self, sql: sqlite3.Connection) -> Layout:
        return self.derived(sql, _layout)

    def vectors_for_query(self, sql: sqlite3.Connection) -> Vectors:
        """A process's first query may be its only one, for which loading much does not pay."""
        is_first, self._has_searched = not self._has_searched, True
        slots = len(self.lengths.read(sql))
        if is_first and 4 * slots * self.vector_size > _MOST_LOADED_AT_FIRST:
            return UnloadedVectors(sql, slots, self.vector_size)
        return self.vectors.read(sql)


def _layout(sql: sqlite3.Connection, cache: Cache) -> Layout:
    owners = cache.owners.read(sql)
    is_document = owners == np.arange(len(owners), dtype=owners.dtype)
    passages = np.flatnonzero((owners != UNUSED) & ~is_document)
    if owners.max(initial=-1) >= len(owners) or not is_document[owners[passages]].all():
        raise Damage
    return Layout(owners, is_document, passages)
