"""Build the rows of `dv`. They are made on disk, so that memory never holds two tables.

The caller holds the table's lock.
"""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config, Stream
from docrnn.state import State
from docrnn.text.checking import Tag
from docrnn.text.spool import Spool
from docrnn.text.tags import Shared, in_row_order, new_tags
from docrnn.utils.files import Folder
from docrnn.utils.matrices import Rows, row_blocks, unit
from docrnn.utils.scratch import ScratchArray
from docrnn.vectors.vector_file import VectorFile

if TYPE_CHECKING:
    from docrnn.vectors.keyed_vectors import Vectors

_BLOCK_NUMBERS = 1 << 20


class NextTable:
    """The next contents of `dv`: its keys so far, and those of `tags` (a list a document)."""

    def __init__(self, dv: "Vectors", tags: Iterable[list[Tag]], folder: Folder) -> None:
        self._old = dv
        self._keys, self._index = dv.index_to_key, dv.key_to_index
        if new := new_tags(tags, dv.key_to_index):
            self._keys = in_row_order(dv.index_to_key + new)
            self._index = dict(zip(self._keys, itertools.count()))
        self._rows = ScratchArray(np.float32, dv.vector_size, folder)
        self.close = self._rows.close

    def fill_untrained(self, config: Config) -> None:
        """Keep the old rows, and give each new tag a random one."""
        random = config.random(Stream.UNTRAINED_ROWS, len(self._old))
        step = max(1, _BLOCK_NUMBERS // config.vector_size)
        for start in range(0, len(self._keys), step):
            shape = (min(step, len(self._keys) - start), config.vector_size)
            self._rows.append(unit(random.standard_normal(shape, np.float32)))
        self._copy_old_rows(np.ones(len(self._keys)))

    def fill_trained(
        self, spool: Spool, vectors: Rows, shared: Shared, old: State | None
    ) -> Shared:
        """Give each tag the mean of its documents' vectors, and keep the other rows.

        The documents that are `shared` already stay in their means. Returns the new counts.
        """
        trained = {name for name, seen in old.corpora.items() if seen.passes} if old else set()
        rows = _rows_of(itertools.chain.from_iterable(spool.tags()), self._index)
        uses = np.bincount(rows, minlength=len(self._keys))
        kept = np.zeros_like(uses)
        kept[_rows_of(shared, self._index)] = list(shared.values())
        if trained <= {spool.fingerprint}:  # the first corpus fits the readout: start afresh
            kept[uses > 0] = 0
        elif spool.fingerprint in trained:  # its documents are in the means already
            kept[kept <= uses] = 0
            uses[kept > 0] = 0
        totals = kept + uses
        self._rows.grow(len(self._keys))
        self._copy_old_rows(np.where(uses, kept / totals.clip(1), 1))
        for rows, sums in _sums_by_row(spool.tags(), self._index, vectors):
            rows, sums = rows[uses[rows] > 0], sums[uses[rows] > 0]
            sums /= totals[rows, None]
            several = totals[rows] > 1
            sums[several] += self._rows.take(rows[several])
            self._rows.put(rows, sums)
        return {self._keys[row]: int(totals[row]) for row in np.flatnonzero(totals > 1)}

    def _copy_old_rows(self, shares: np.ndarray) -> None:
        for start, block in row_blocks(self._old._rows) if shares.any() else ():
            rows = _rows_of(self._old.index_to_key[start : start + len(block)], self._index)
            wanted = shares[rows] > 0
            self._rows.put(rows[wanted], block[wanted] * shares[rows[wanted], None].astype("f4"))

    def install(self, dv: "Vectors", path: Path | None, mapped: bool = False) -> None:
        """Swap the new contents into `dv`: in the file at `path`, `mapped`, or else in memory."""
        file = VectorFile(path, self._rows) if path and self._keys else None
        # Mapping first lets the old rows go before the new ones are read.
        rows = file.vectors if file else self._rows.mapped() if self._keys else self._rows[:]
        dv._reset(self._keys, rows, self._index, file)
        if not (file or mapped):
            dv.vectors = self._rows[:]


def add_rows(
    dv: "Vectors", tags: list[list[Tag]], vectors: Rows, path: Path | None, shared: Shared
) -> Shared:
    """Set each tag's row to the mean of its documents' vectors, in place; in the file at `path`.

    The documents that are `shared` already stay in their means. Returns the new counts.
    """
    every_tag, known = list(itertools.chain.from_iterable(tags)), dv.key_to_index
    if path is None:
        dv._file = None
    elif (len(dv) or every_tag) and (dv._file is None or dv._file.path != path):
        file = VectorFile(path, dv._rows)
        dv._reset(dv.index_to_key, file.vectors, known, file)
    dv._add_keys(new_tags(tags, known), overwriting=any(tag in known for tag in every_tag))
    touched, uses = np.unique(_rows_of(every_tag, known), return_counts=True)
    keys = [dv.index_to_key[row] for row in touched]
    totals = uses + np.array([shared.get(key, 0) for key in keys], int)
    for row, new, total in np.stack([touched, uses, totals], 1)[totals > 1]:
        dv._rows[row] = dv._rows[row] * np.float32(1 - new / total) if total > new else 0
    for rows, sums in _sums_by_row(iter(tags), known, vectors):
        counts = totals[touched.searchsorted(rows), None]
        dv._rows[rows] = sums / counts + np.where(counts > 1, dv._rows[rows], 0)
    dv._order_int_keys()
    counted = {key: total for key, total in zip(keys, totals.tolist(), strict=True) if total > 1}
    return shared | counted if counted else shared


def _rows_of(tags: Iterable[Tag], index: dict[Tag, int]) -> np.ndarray:
    return np.fromiter(map(index.__getitem__, tags), np.int64)


def _sums_by_row(
    tags: Iterator[list[Tag]], index: dict[Tag, int], vectors: Rows
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For some documents at a time: their tags' distinct rows, and the vectors summed for each."""
    for _, block in row_blocks(vectors):
        own = list(itertools.islice(tags, len(block)))
        flat = _rows_of(itertools.chain.from_iterable(own), index)
        rows, slots = np.unique(flat, return_inverse=True)
        entries = np.ones(len(flat), np.float32), slots, np.cumsum([0, *map(len, own)])
        yield rows, csr_array(entries, (len(own), len(rows))).T @ block
