"""Each slot's words, vector, length and owner, as the file holds them.

A document has one slot, which is also its key. A long one owns a further slot for each passage.
Slots lie in blocks, each marked with the revision that last changed it. A reader therefore loads
them at the speed of the disk, and later only the blocks that another process has written.
"""

import itertools
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from docrnn.search.storage.faults import Damage
from docrnn.utils.sql import integers

# `words` holds how many words each slot has, and then the words.
SCHEMA = """
    CREATE TABLE blocks (
        block INTEGER PRIMARY KEY, revision INTEGER, lengths, owners, words, vectors
    );
    CREATE INDEX blocks_by_revision ON blocks (block, revision)
"""

UNUSED = -1  # the owner of an empty slot; the length of that, and of a long document's own slot
BLOCK_ROWS, SEGMENT_ROWS = 128, 8192
# A stored word is its number in the lexicon, and below that the zone of the text where it stands.
TITLE, BODY, SET_ASIDE = range(3)
ZONE_BITS, ZONES = 2, 0b11

_NO_WORDS = np.zeros(0, "<u4")
_SEGMENT_BLOCKS = SEGMENT_ROWS // BLOCK_ROWS


class Row(NamedTuple):
    """What a slot holds. By default it is empty."""

    slot: int
    owner: int = UNUSED
    length: int = UNUSED
    words: np.ndarray = _NO_WORDS
    vector: np.ndarray | float = 0


def write(sql: sqlite3.Connection, rows: Iterable[Row]) -> None:
    # It is random, so that two copies of a file that went separate ways never share one.
    revision, width = secrets.randbits(62) + 1, vector_size(sql)
    sql.execute("UPDATE state SET revision = ?", (revision,))
    rows = sorted(rows, key=lambda row: row.slot)
    for block, own in itertools.groupby(rows, lambda row: row.slot // BLOCK_ROWS):
        owners, lengths = (read(sql, name, block).copy() for name in ("owners", "lengths"))
        words, vectors = _words(sql, block), read(sql, "vectors", block, width).copy()
        for row in own:
            at = row.slot % BLOCK_ROWS
            _, owners[at], lengths[at], words[at], vectors[at] = row
        packed = np.concatenate([list(map(len, words)), *words]).astype("<u4")
        values = block, revision, lengths.data, owners.data, packed.data, vectors.data
        sql.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?)", values)


def vector_size(sql: sqlite3.Connection) -> int:
    return sql.execute("SELECT vector_size FROM state").fetchone()[0]


def read(sql: sqlite3.Connection, column: str, block: int, *width: int) -> np.ndarray:
    """A block's "lengths" or "owners"; or, given their width, its "vectors"."""
    dtype, empty = ("<f4", 0) if width else ("<i4", UNUSED)
    if not (row := _stored(sql, column, block)):
        return np.full((BLOCK_ROWS, *width), empty, dtype)
    try:
        return np.frombuffer(row[0], dtype).reshape(BLOCK_ROWS, *width)
    except (TypeError, ValueError) as error:
        raise Damage from error


def revisions(sql: sqlite3.Connection) -> np.ndarray:
    """(blocks,), with 0 where there is none."""
    query = "SELECT group_concat(block || ',' || revision) FROM blocks"
    blocks, stored = integers(sql, f"{query} INDEXED BY blocks_by_revision").reshape(-1, 2).T
    found = np.zeros(blocks.max(initial=-1) + 1, np.int64)
    found[blocks] = stored
    return found


def segment_revisions(sql: sqlite3.Connection) -> list[bytes]:
    """For each segment, a value that changes whenever it does."""
    found, step = revisions(sql), _SEGMENT_BLOCKS
    return [found[at : at + step].tobytes() for at in range(0, len(found), step)]


def segment_words(sql: sqlite3.Connection, segment: int) -> tuple[np.ndarray, np.ndarray]:
    """How many words each slot of a segment has, and all the words."""
    first, query = segment * _SEGMENT_BLOCKS, "SELECT block, words FROM blocks WHERE block BETWEEN"
    counts, words = np.zeros((_SEGMENT_BLOCKS, BLOCK_ROWS), np.int64), [_NO_WORDS]
    for block, data in sql.execute(f"{query} ? AND ?", (first, first + _SEGMENT_BLOCKS - 1)):
        counts[block - first], own = _unpacked(data)
        words.append(own)
    return counts.ravel(), np.concatenate(words)


def words_of(sql: sqlite3.Connection, slots: Iterable[int]) -> Iterator[np.ndarray]:
    """The numbers of each slot's words, in the order of the slots' own numbers."""
    for block, own in itertools.groupby(sorted(map(int, slots)), lambda slot: slot // BLOCK_ROWS):
        words = _words(sql, block)
        yield from (words[slot % BLOCK_ROWS] >> ZONE_BITS for slot in own)


def _stored(sql: sqlite3.Connection, column: str, block: int) -> tuple[bytes] | None:
    """Through the index, so that SQLite notices a block that a damaged page has lost."""
    query = f"SELECT {column} FROM blocks INDEXED BY blocks_by_revision WHERE block = ?"
    return sql.execute(query, (block,)).fetchone()


def _words(sql: sqlite3.Connection, block: int) -> list[np.ndarray]:
    row = _stored(sql, "words", block)
    counts, words = _unpacked(row[0] if row else bytes(4 * BLOCK_ROWS))
    return np.split(words, np.cumsum(counts[:-1]))


def _unpacked(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(data, bytes) or len(data) % 4:
        raise Damage
    counts, words = np.split(np.frombuffer(data, "<u4"), [BLOCK_ROWS])
    if len(counts) < BLOCK_ROWS or counts.sum() != len(words):
        raise Damage
    return counts, words


class Column:
    """The "lengths", "owners" or "vectors" of every slot, in memory."""

    def __init__(self, name: str) -> None:
        self._name, self._rows = name, np.zeros(0)
        self._revisions: dict[int, int] = {}  # of the blocks held

    def refreshed(self, sql: sqlite3.Connection) -> np.ndarray:
        """Read the blocks that have changed, in place: no thread may be using the rows."""
        stored, width = revisions(sql).tolist(), [vector_size(sql)] * (self._name == "vectors")
        held, self._revisions = self._revisions, {}
        shape = (len(stored) * BLOCK_ROWS, *width)
        if not held:
            self._rows = np.empty(shape, "<f4" if width else "<i4")
        elif shape != self._rows.shape:
            try:
                self._rows.resize(shape)  # so that the vectors are never held twice
            except ValueError:  # a caller still holds them
                self._rows = np.resize(self._rows, shape)
        for block, revision in enumerate(stored):
            if not revision or revision != held.get(block):
                start = block * BLOCK_ROWS
                self._rows[start : start + BLOCK_ROWS] = read(sql, self._name, block, *width)
        self._revisions = dict(enumerate(stored))
        return self._rows


class UnloadedVectors:
    """The few operations of an array that a query needs, straight from the file."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql, self._blocks, self._width = sql, range(len(revisions(sql))), vector_size(sql)
        self.nbytes = 4 * self._width * BLOCK_ROWS * len(self._blocks)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        parts = (read(self._sql, "vectors", block, self._width) for block in self._blocks)
        return np.concatenate([np.einsum("ij,j->i", rows, vector) for rows in parts])

    def __getitem__(self, slots: np.ndarray) -> np.ndarray:
        rows = np.empty((len(slots), self._width), np.float32)
        for row, slot in zip(rows, slots.tolist(), strict=True):
            with self._sql.blobopen("blocks", "vectors", slot // BLOCK_ROWS, readonly=True) as blob:
                blob.seek(slot % BLOCK_ROWS * row.nbytes)
                row[:] = np.frombuffer(blob.read(row.nbytes), "<f4")
        return rows


Vectors = np.ndarray | UnloadedVectors
