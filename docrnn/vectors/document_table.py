"""Which row of `dv` each tag gets, and the mean of its documents' vectors that the row holds.

The caller holds the table's lock. `tags` has a list for each document.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config, Stream
from docrnn.state import State
from docrnn.text.checking import Tag
from docrnn.text.spool import Spool
from docrnn.utils.files import Folder
from docrnn.utils.matrices import Rows, row_blocks, unit
from docrnn.utils.scratch import ScratchArray
from docrnn.vectors.contents import Shared, columns_of
from docrnn.vectors.vector_file import VectorFile

if TYPE_CHECKING:
    from docrnn.vectors.keyed_vectors import Vectors

_BLOCK_NUMBERS = 1 << 20
_each = itertools.chain.from_iterable


class NextTable:
    """The next contents of `dv`. They are made on disk, so that memory never holds two tables."""

    def __init__(self, dv: "Vectors", tags: Iterable[list[Tag]], folder: Folder) -> None:
        self._old = dv
        self._keys, self._index = dv.index_to_key, dv.key_to_index
        if new := _new_tags(tags, dv.key_to_index):
            self._keys = _in_row_order(dv.index_to_key + new)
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
        self._copy_old_rows()

    def fill_trained(
        self, spool: Spool, vectors: Rows, shared: Shared, old: State | None
    ) -> Shared:
        """Set the rows of the corpus's tags, and keep the others. Returns the new `shared`."""
        trained = {name for name, seen in old.corpora.items() if seen.passes} if old else set()
        held: set[Tag] = set()
        if not trained or spool.fingerprint in trained:
            # These documents may be in the means already. A mean starts afresh, unless documents
            # from elsewhere share in it: then it stays. The first corpus moves the whole space.
            uses = Counter(tag for tag in _each(spool.tags()) if tag in shared)
            held = {tag for tag in uses if shared[tag] > uses[tag] and len(trained) > 1}
            shared = {tag: n for tag, n in shared.items() if tag in held or tag not in uses}
        self._rows.grow(len(self._keys))
        if shared or len(np.unique(_rows_of(_each(spool.tags()), self._index))) < len(self._keys):
            self._copy_old_rows()
        tags = ([tag for tag in own if tag not in held] for own in spool.tags())
        return _average_in(tags, vectors, shared, self._index, self._rows.take, self._rows.put)

    def _copy_old_rows(self) -> None:
        for start, block in row_blocks(self._old._rows):
            keys = self._old.index_to_key[start : start + len(block)]
            self._rows.put(_rows_of(keys, self._index), block)

    def install(self, dv: "Vectors", path: Path | None, mapped: bool = False) -> None:
        """Swap the new contents into `dv`: in the file at `path`, `mapped`, or else in memory."""
        file = VectorFile(path, self._rows) if path and self._keys else None
        # Mapping first lets the old rows go before the new ones are read.
        rows = file.vectors if file else self._rows.mapped() if self._keys else self._rows[:]
        dv._reset(self._keys, rows, columns_of(self._old), self._index)
        dv._file = file
        if not (file or mapped):
            dv.vectors = self._rows[:]


def add_rows(
    dv: "Vectors", tags: list[list[Tag]], vectors: Rows, path: Path | None, shared: Shared
) -> Shared:
    """Set the tags' rows in place, in the file at `path` if any. Returns the new `shared`."""
    known = dv.key_to_index
    if path is None:
        dv._file = None
    elif (len(dv) or any(tags)) and (dv._file is None or dv._file.path != path):
        file = VectorFile(path, dv._rows)
        dv.vectors, dv._file = file.vectors, file
    dv._add_keys(_new_tags(tags, known), overwriting=any(tag in known for tag in _each(tags)))
    shared = _average_in(tags, vectors, shared, known, dv._rows.__getitem__, dv._rows.__setitem__)
    dv._order_int_keys()
    return shared


def _average_in(
    tags: Iterable[list[Tag]],
    vectors: Rows,
    shared: Shared,
    index: dict[Tag, int],
    read: Callable[[np.ndarray], np.ndarray],
    write: Callable[[np.ndarray, np.ndarray], None],
) -> Shared:
    """Write each tag's running mean. It takes in the old row only if the tag is `shared`."""
    counts, several, tags = np.zeros(len(index), int), Shared(), iter(tags)
    for _, block in row_blocks(vectors):
        own = list(itertools.islice(tags, len(block)))
        flat = list(_each(own))
        rows, firsts, slots, uses = np.unique_all(_rows_of(flat, index))
        entries = np.ones(len(flat), np.float32), slots, np.cumsum([0, *map(len, own)])
        sums = csr_array(entries, (len(own), len(rows))).T @ block
        before = np.maximum(counts[rows], np.array([shared.get(flat[n], 0) for n in firsts], int))
        begun = before > 0
        sums[begun] += read(rows[begun]) * before[begun, None]
        counts[rows] = totals = before + uses
        sums /= totals[:, None]
        write(rows, sums)
        several |= {flat[firsts[n]]: int(totals[n]) for n in np.flatnonzero(totals > 1)}
    return shared | several if several else shared


def _new_tags(tags: Iterable[list[Tag]], known: Container[Tag]) -> list[Tag]:
    return _in_row_order(list(dict.fromkeys(tag for tag in _each(tags) if tag not in known)))


def _in_row_order(tags: list[Tag]) -> list[Tag]:
    """Ints first, ascending, so that tags 0 to n-1 are rows 0 to n-1; the rest as they came."""
    numbers: list[Tag] = [*sorted(tag for tag in tags if isinstance(tag, int))]
    return numbers + [tag for tag in tags if not isinstance(tag, int)]


def _rows_of(tags: Iterable[Tag], index: dict[Tag, int]) -> np.ndarray:
    return np.fromiter(map(index.__getitem__, tags), np.int64)
