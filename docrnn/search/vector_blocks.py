"""The model and the vectors: how the file holds them, and their copy in memory.

Vectors lie in blocks, each marked with the revision that last changed it. A reader therefore loads
them at the speed of the disk, and later only the blocks that another process has written.
"""

import io
import secrets
import sqlite3
from collections.abc import Sequence

import numpy as np

from docrnn.model import DocRNN

UNUSED = -1  # the length of a slot that holds no document

_BLOCK_ROWS = 128
_MOST_LOADED_AT_FIRST = 1 << 26  # bytes
_MODEL_PART_BYTES = 1 << 24  # SQLite limits a value to a gigabyte


def write_model(sql: sqlite3.Connection, model: DocRNN) -> None:
    """Store the model, and drop every vector: they belong to the old one's space."""
    if not isinstance(model, DocRNN):
        raise TypeError(f"Expected a trained DocRNN, received {type(model).__name__}.")
    sql.execute(
        "UPDATE state SET space = ?, vector_size = ?, fingerprint = ?",
        (secrets.token_hex(8), model.vector_size, model.fingerprint),
    )
    sql.execute("DELETE FROM model")
    sql.execute("DELETE FROM blocks")
    saved = io.BytesIO()
    model._without_documents().save(saved)
    saved.seek(0)
    parts = iter(lambda: saved.read(_MODEL_PART_BYTES), b"")
    sql.executemany("INSERT INTO model VALUES (?, ?)", enumerate(parts))


def read_model(sql: sqlite3.Connection) -> DocRNN:
    parts = sql.execute("SELECT bytes FROM model ORDER BY part")
    return DocRNN.load(io.BytesIO(b"".join(part for (part,) in parts)))


def write_vectors(
    sql: sqlite3.Connection,
    slots: Sequence[int] | np.ndarray,
    lengths: Sequence[int] | np.ndarray,
    vectors: np.ndarray,
) -> None:
    sql.execute("UPDATE state SET revision = revision + 1")
    revision, width = sql.execute("SELECT revision, vector_size FROM state").fetchone()
    blocks, rows = np.divmod(slots, _BLOCK_ROWS)
    lengths = np.asarray(lengths)
    for block in np.unique(blocks).tolist():
        old = sql.execute("SELECT lengths, vectors FROM blocks WHERE block=?", (block,)).fetchone()
        new_lengths = np.full(_BLOCK_ROWS, UNUSED, "<i4")
        new_vectors = np.zeros((_BLOCK_ROWS, width), "<f4")
        if old:
            new_lengths[:], new_vectors.ravel()[:] = map(np.frombuffer, old, ("<i4", "<f4"))
        here = blocks == block
        new_lengths[rows[here]], new_vectors[rows[here]] = lengths[here], vectors[here]
        row = (block, revision, new_lengths.tobytes(), new_vectors.tobytes())
        sql.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", row)


class Column:
    """The `lengths` or the `vectors` of every slot, in memory."""

    def __init__(self, name: str, dtype: str, *row_shape: int) -> None:
        self._name, self._revision = name, 0
        self._rows = np.zeros((0, *row_shape), dtype)

    def read(self, sql: sqlite3.Connection) -> np.ndarray:
        revision, blocks = sql.execute(
            "SELECT revision, (SELECT coalesce(max(block) + 1, 0) FROM blocks) FROM state"
        ).fetchone()
        if revision != self._revision:
            self._grow(blocks * _BLOCK_ROWS)
            changed = f"SELECT block, {self._name} FROM blocks WHERE revision > ?"
            for block, data in sql.execute(changed, (self._revision,)):
                rows = self._rows[block * _BLOCK_ROWS : (block + 1) * _BLOCK_ROWS]
                rows.ravel()[:] = np.frombuffer(data, rows.dtype)
            self._revision = revision
        return self._rows

    def _grow(self, rows: int) -> None:
        old, shape = len(self._rows), (rows, *self._rows.shape[1:])
        if not old:
            self._rows = np.zeros(shape, self._rows.dtype)
        elif rows > old:
            try:
                self._rows.resize(shape)  # in place, so that the vectors are never held twice
            except ValueError:  # a caller still holds them
                self._rows = np.resize(self._rows, shape)
        if self._name == "lengths":
            self._rows[old:] = UNUSED


class UnloadedVectors:
    """The few operations of an array that a query needs, straight from the file."""

    def __init__(self, sql: sqlite3.Connection, slots: int, width: int) -> None:
        self._sql, self._slots, self._width = sql, slots, width

    def __len__(self) -> int:
        return self._slots

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        products = np.zeros((self._slots // _BLOCK_ROWS, _BLOCK_ROWS), np.float32)
        for block, data in self._sql.execute("SELECT block, vectors FROM blocks"):
            rows = np.frombuffer(data, "<f4").reshape(_BLOCK_ROWS, self._width)
            products[block] = np.einsum("ij,j->i", rows, vector)
        return products.ravel()

    def __getitem__(self, slots: np.ndarray) -> np.ndarray:
        rows = np.empty((len(slots), self._width), np.float32)
        for row, slot in zip(rows, slots.tolist(), strict=True):
            with self._sql.blobopen(
                "blocks", "vectors", slot // _BLOCK_ROWS, readonly=True
            ) as blob:
                blob.seek(slot % _BLOCK_ROWS * row.nbytes)
                row[:] = np.frombuffer(blob.read(row.nbytes), "<f4")
        return rows


Vectors = np.ndarray | UnloadedVectors


class Cache:
    """What has been read of one vector space. Each part is loaded when it is first needed."""

    def __init__(self, space: str, vector_size: int) -> None:
        self.space, self.vector_size = space, vector_size
        self.lengths = Column("lengths", "<i4")
        self.vectors = Column("vectors", "<f4", vector_size)
        self._model: DocRNN | None = None
        self._has_searched = False

    def vectors_for_query(self, sql: sqlite3.Connection) -> Vectors:
        """A process's first query may be its only one, for which loading much does not pay."""
        is_first, self._has_searched = not self._has_searched, True
        slots = len(self.lengths.read(sql))
        if is_first and 4 * slots * self.vector_size > _MOST_LOADED_AT_FIRST:
            return UnloadedVectors(sql, slots, self.vector_size)
        return self.vectors.read(sql)

    def model(self, sql: sqlite3.Connection) -> DocRNN:
        if self._model is None:
            self._model = read_model(sql)
        return self._model
