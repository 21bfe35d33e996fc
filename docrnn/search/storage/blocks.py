"""Each slot's words, vector, length and owner, as the file holds them.

A document has one slot, which is also its key. A long one owns a further slot for each passage.
Slots lie in blocks, each marked with the revision that last changed it. A reader therefore loads
them at the speed of the disk, and later only the blocks that another process has written.
"""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence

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
_SCANNING_CACHE = -400  # KiB: pages that are read once then stay within the processor's cache


def new_revision(sql: sqlite3.Connection) -> int:
    """It is random, so that two copies of a file that went separate ways never share one."""
    revision = secrets.randbits(62) + 1
    sql.execute("UPDATE state SET revision = ?", (revision,))
    return revision


def write(
    sql: sqlite3.Connection,
    slots: Sequence[int],
    lengths: Sequence[int],
    owners: Sequence[int],
    words: Sequence[np.ndarray],
    vectors: np.ndarray,
) -> None:
    revision, columns = new_revision(sql), [np.asarray(lengths), np.asarray(owners), vectors]
    blocks, rows = np.divmod(slots, BLOCK_ROWS)
    for block in np.unique(blocks).tolist():
        query = "SELECT lengths, owners, vectors, words FROM blocks WHERE block = ?"
        old, here = sql.execute(query, (block,)).fetchone(), np.flatnonzero(blocks == block)
        arrays = [np.full(BLOCK_ROWS, UNUSED, "<i4") for _ in range(2)]
        arrays.append(np.zeros((BLOCK_ROWS, vectors.shape[1]), "<f4"))
        for position, (array, column) in enumerate(zip(arrays, columns, strict=True)):
            if old:
                fill(array, old[position])
            array[rows[here]] = column[here]
        texts = _by_row(old[3]) if old else [_NO_WORDS] * BLOCK_ROWS
        for at in here.tolist():
            texts[rows[at]] = words[at]
        packed = np.concatenate([list(map(len, texts)), *texts]).astype("<u4")
        row = (block, revision, *(each.tobytes() for each in (*arrays[:2], packed, arrays[2])))
        sql.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?)", row)


def clear(sql: sqlite3.Connection, slots: Sequence[int]) -> None:
    (width,) = sql.execute("SELECT vector_size FROM state").fetchone()
    unused, zeros = [UNUSED] * len(slots), np.broadcast_to(np.float32(0), (len(slots), width))
    write(sql, slots, unused, unused, [_NO_WORDS] * len(slots), zeros)


def revisions(sql: sqlite3.Connection) -> np.ndarray:
    """(blocks,), with 0 where there is none."""
    query = "SELECT group_concat(block || ',' || revision) FROM blocks"
    blocks, stored = integers(sql, f"{query} INDEXED BY blocks_by_revision").reshape(-1, 2).T
    found = np.zeros(blocks.max(initial=-1) + 1, np.int64)
    found[blocks] = stored
    return found


def segment_revisions(sql: sqlite3.Connection) -> list[bytes]:
    """For each segment, a value that changes whenever it does."""
    found, step = revisions(sql), SEGMENT_ROWS // BLOCK_ROWS
    return [found[at : at + step].tobytes() for at in range(0, len(found), step)]


def segment_words(sql: sqlite3.Connection, segment: int) -> tuple[np.ndarray, np.ndarray]:
    """How many words each slot of a segment has, up to its last block; and all the words."""
    first, query = segment * SEGMENT_ROWS // BLOCK_ROWS, "SELECT block, words FROM blocks"
    counts, words = np.zeros((SEGMENT_ROWS // BLOCK_ROWS, BLOCK_ROWS), np.int64), [_NO_WORDS]
    block = first - 1
    for block, data in sql.execute(
        f"{query} WHERE block BETWEEN ? AND ?", (first, first + len(counts) - 1)
    ):
        counts[block - first], own = _unpacked(data)
        words.append(own)
    return counts[: block + 1 - first].ravel(), np.concatenate(words)


def words_of(sql: sqlite3.Connection, slots: Sequence[int]) -> Iterator[np.ndarray]:
    """The numbers of each slot's words, in the order of the slots' own numbers."""
    blocks, rows = np.divmod(np.sort(slots), BLOCK_ROWS)
    for block in np.unique(blocks).tolist():
        texts = _by_row(*sql.execute("SELECT words FROM blocks WHERE block=?", (block,)).fetchone())
        yield from (texts[row] >> ZONE_BITS for row in rows[blocks == block])


def _by_row(data: bytes) -> list[np.ndarray]:
    counts, words = _unpacked(data)
    return np.split(words, np.cumsum(counts[:-1]))


def _unpacked(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(data, bytes) or len(data) % 4:
        raise Damage
    counts, words = np.split(np.frombuffer(data, "<u4"), [BLOCK_ROWS])
    if len(counts) < BLOCK_ROWS or counts.sum() != len(words):
        raise Damage
    return counts, words


def fill(array: np.ndarray, data: bytes) -> None:
    if not isinstance(data, bytes) or len(data) != array.nbytes:
        raise Damage
    array.ravel()[:] = np.frombuffer(data, array.dtype)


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
                fill(row, blob.read(row.nbytes))
        return rows


Vectors = np.ndarray | UnloadedVectors
