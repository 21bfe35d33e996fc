"""Each slot's vector, length and owner: how the file holds them, and their copy in memory.

A document has one slot, which is also its key. A long one owns a further slot for each passage.
Slots lie in blocks, each marked with the revision that last changed it. A reader therefore loads
them at the speed of the disk, and later only the blocks that another process has written.
"""

import secrets
import sqlite3
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from docrnn.search.storage.faults import Damage
from docrnn.utils.sql import integers

SCHEMA = """
    CREATE TABLE blocks (block INTEGER PRIMARY KEY, revision INTEGER, lengths, owners, vectors);
    CREATE INDEX blocks_by_revision ON blocks (block, revision)
"""

UNUSED = -1  # the owner of an empty slot; the length of that, and of a long document's own slot
BLOCK_ROWS = 128

_MOST_LOADED_AT_FIRST = 1 << 26  # bytes
_SCANNING_CACHE = -400  # KiB: pages that are read once then stay within the processor's cache

Numbers = Sequence[int] | np.ndarray


def new_revision(sql: sqlite3.Connection) -> int:
    """It is random, so that two copies of a file that went separate ways never share one."""
    revision = secrets.randbits(62) + 1
    sql.execute("UPDATE state SET revision = ?", (revision,))
    return revision


def write(
    sql: sqlite3.Connection, slots: Numbers, lengths: Numbers, owners: Numbers, vectors: np.ndarray
) -> None:
    revision, columns = new_revision(sql), [np.asarray(lengths), np.asarray(owners), vectors]
    blocks, rows = np.divmod(slots, BLOCK_ROWS)
    for block in np.unique(blocks).tolist():
        query = "SELECT lengths, owners, vectors FROM blocks WHERE block = ?"
        old, here = sql.execute(query, (block,)).fetchone(), blocks == block
        arrays = [np.full(BLOCK_ROWS, UNUSED, "<i4") for _ in range(2)]
        arrays.append(np.zeros((BLOCK_ROWS, vectors.shape[1]), "<f4"))
        for position, (array, column) in enumerate(zip(arrays, columns, strict=True)):
            if old:
                _fill(array, old[position])
            array[rows[here]] = column[here]
        row = (block, revision, *(array.tobytes() for array in arrays))
        sql.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?)", row)


def clear(sql: sqlite3.Connection, slots: Numbers) -> None:
    (width,) = sql.execute("SELECT vector_size FROM state").fetchone()
    unused = np.full(len(slots), UNUSED)
    write(sql, slots, unused, unused, np.broadcast_to(np.float32(0), (len(slots), width)))


def _fill(array: np.ndarray, data: bytes) -> None:
    if not isinstance(data, bytes) or len(data) != array.nbytes:
        raise Damage
    array.ravel()[:] = np.frombuffer(data, array.dtype)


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
        query = "SELECT group_concat(block || ',' || revision) FROM blocks"
        blocks, stored = integers(sql, f"{query} INDEXED BY blocks_by_revision").reshape(-1, 2).T
        revisions = np.zeros(blocks.max(initial=-1) + 1, np.int64)
        revisions[blocks] = stored
        self._resize(len(revisions))
        for block in np.flatnonzero(revisions != self._revisions).tolist():
            rows = self._rows[block * BLOCK_ROWS : (block + 1) * BLOCK_ROWS]
            if revisions[block]:
                found = sql.execute(f"SELECT {self._name} FROM blocks WHERE block = ?", (block,))
                _fill(rows, (found.fetchone() or [None])[0])
            else:
                rows[:] = 0 if self._name == "vectors" else UNUSED
            self._revisions[block] = revisions[block]

    def _resize(self, blocks: int) -> None:
        shape = (blocks * BLOCK_ROWS, *self._rows.shape[1:])
        if not len(self._rows):
            self._rows = np.zeros(shape, self._rows.dtype)
        elif shape != self._rows.shape:
            try:
                self._rows.resize(shape)  # in place, so that the vectors are never held twice
            except ValueError:  # a caller still holds them
                self._rows = np.resize(self._rows, shape)
        self._revisions = np.append(self._revisions, np.full(blocks, -1))[:blocks]


class UnloadedVectors:
    """The few operations of an array that a query needs, straight from the file."""

    def __init__(self, sql: sqlite3.Connection, slots: int, width: int) -> None:
        self._sql, self._slots, self._width = sql, slots, width

    def __len__(self) -> int:
        return self._slots

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        products = np.zeros((self._slots // BLOCK_ROWS, BLOCK_ROWS), np.float32)
        kinds = self._sql.execute("SELECT block, typeof(vectors) FROM blocks").fetchall()
        (usual,) = self._sql.execute("PRAGMA cache_size").fetchone()
        self._sql.execute(f"PRAGMA cache_size = {_SCANNING_CACHE}")
        try:
            for block, kind in kinds:
                if kind != "blob":
                    raise Damage
                with self._sql.blobopen("blocks", "vectors", block, readonly=True) as blob:
                    if len(data := blob.read()) != 4 * BLOCK_ROWS * self._width:
                        raise Damage
                rows = np.frombuffer(data, "<f4").reshape(BLOCK_ROWS, self._width)
                products[block] = np.einsum("ij,j->i", rows, vector)
        finally:
            self._sql.execute(f"PRAGMA cache_size = {usual}")
        return products.ravel()

    def __getitem__(self, slots: np.ndarray) -> np.ndarray:
        rows = np.empty((len(slots), self._width), np.float32)
        for row, slot in zip(rows, slots.tolist(), strict=True):
            with self._sql.blobopen("blocks", "vectors", slot // BLOCK_ROWS, readonly=True) as blob:
                blob.seek(slot % BLOCK_ROWS * row.nbytes)
                _fill(row, blob.read(row.nbytes))
        return rows


Vectors = np.ndarray | UnloadedVectors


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
    """What has been read of one vector space. Each part is loaded when it is first needed."""

    def __init__(self, vector_size: int) -> None:
        self.vector_size = vector_size
        self.lengths, self._owners = Column("lengths", "<i4"), Column("owners", "<i4")
        self.vectors = Column("vectors", "<f4", vector_size)
        self.fields: dict[tuple, tuple[np.ndarray, np.ndarray]] = {}  # see `Field.load`
        self._layout: Layout | None = None
        self._has_searched = False

    def expire(self) -> None:
        """The file has changed. No thread may be reading."""
        self._layout, self.fields = None, {}
        for column in (self.lengths, self._owners, self.vectors):
            column.is_current = False

    def layout(self, sql: sqlite3.Connection) -> Layout:
        if self._layout is None:
            owners = self._owners.read(sql)
            is_document = owners == np.arange(len(owners), dtype=owners.dtype)
            passages = np.flatnonzero((owners != UNUSED) & ~is_document)
            if owners.max(initial=-1) >= len(owners) or not is_document[owners[passages]].all():
                raise Damage
            self._layout = Layout(owners, is_document, passages)
        return self._layout

    def vectors_for_query(self, sql: sqlite3.Connection) -> Vectors:
        """A process's first query may be its only one, for which loading much does not pay."""
        is_first, self._has_searched = not self._has_searched, True
        slots = len(self.lengths.read(sql))
        if is_first and 4 * slots * self.vector_size > _MOST_LOADED_AT_FIRST:
            return UnloadedVectors(sql, slots, self.vector_size)
        return self.vectors.read(sql)
