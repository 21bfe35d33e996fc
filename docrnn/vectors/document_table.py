"""Build the rows of `dv`. They are made on disk, so that memory never holds two tables."""

import itertools
import os
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config
from docrnn.inference.encoder import unit
from docrnn.persistence.storage import Rows, row_blocks
from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.documents import Tag
from docrnn.text.tags import in_row_order, new_tags
from docrnn.utils.files import Folder
from docrnn.utils.progress import progress_bar
from docrnn.utils.scratch import ScratchArray
from docrnn.vectors.table import Vectors
from docrnn.vectors.vector_file import VectorFile

_UNTRAINED_STREAM = 5
_BLOCK_NUMBERS = 1 << 20


class Table:
    """The next contents of `dv`: its keys so far, and those of `tags` (a list a document)."""

    def __init__(self, dv: Vectors, tags: Iterable[list[Tag]], folder: Folder) -> None:
        self._old = dv
        self.keys, self.index = dv.index_to_key, dv.key_to_index
        if new := new_tags(tags, dv.key_to_index):
            self.keys = in_row_order(dv.index_to_key + new)
            self.index = dict(zip(self.keys, itertools.count()))
        self.rows = ScratchArray(np.float32, dv.vector_size, folder)

    def __enter__(self) -> "Table":
        return self

    def __exit__(self, *error: object) -> None:
        self.rows.close()

    def fill_untrained(self, config: Config) -> None:
        """Keep the old rows, and give each new tag a random one."""
        random = config.random(_UNTRAINED_STREAM, len(self._old))
        step = max(1, _BLOCK_NUMBERS // config.vector_size)
        for start in range(0, len(self.keys), step):
            shape = (min(step, len(self.keys) - start), config.vector_size)
            self.rows.append(unit(random.standard_normal(shape, np.float32)))
        self._copy_old_rows(np.ones(len(self.keys), bool))

    def fill_trained(self, state: State, corpus: EncodedCorpus) -> State:
        """Run stage two on the corpus. Returns the state with its readout fitted to that."""
        config = state.config
        d = ScratchArray(np.float32, config.vector_size, corpus.spool.folder)
        try:
            with progress_bar(corpus, desc="inferring", unit=" documents") as items:
                for block in state.encoder.encode_stream(items):
                    d.append(block)
            readout = state.readout.refitted(d, state.trained_elsewhere(corpus), state.tempered)
            self._write_means(corpus, (readout.apply(rows, config) for _, rows in row_blocks(d)))
        finally:
            d.close()
        return state.but(readout=readout)

    def _write_means(self, corpus: EncodedCorpus, blocks: Iterator[np.ndarray]) -> None:
        every_tag = itertools.chain.from_iterable(corpus.spool.tags())
        rows = np.fromiter(map(self.index.__getitem__, every_tag), np.int64)
        uses = np.bincount(rows, minlength=len(self.keys))
        self.rows.grow(len(self.keys))
        self._copy_old_rows(uses == 0)
        tags = corpus.spool.tags()
        for vectors in blocks:
            own = [[self.index[tag] for tag in t] for t in itertools.islice(tags, len(vectors))]
            rows, sums = sum_by_tag(own, vectors)
            sums /= uses[rows, None]
            shared = uses[rows] > 1
            sums[shared] += self.rows.take(rows[shared])
            self.rows.put(rows, sums)

    def _copy_old_rows(self, wanted: np.ndarray) -> None:
        for start, block in row_blocks(self._old.vectors):
            keys = self._old.index_to_key[start : start + len(block)]
            rows = np.array([self.index[key] for key in keys])
            self.rows.put(rows[wanted[rows]], block[wanted[rows]])

    def install(self, dv: Vectors, in_memory: bool) -> None:
        """Swap the new contents into `dv`, as an array or as a map of the unnamed file."""
        # Mapping first lets the old rows go before the new ones are read.
        dv.reset(self.keys, self.rows.mapped() if self.keys else self.rows[:], self.index)
        if in_memory:
            dv.vectors = self.rows[:]

    def install_at(self, dv: Vectors, path: str | os.PathLike[str]) -> None:
        _move_to_file(dv, path, self.keys, self.rows, self.index)


def _move_to_file(
    dv: Vectors, path: str | os.PathLike[str], keys: list[Tag], rows: Rows, index: dict[Tag, int]
) -> None:
    file = VectorFile(path, rows)
    dv.reset(keys, file.vectors, index, file)


def sum_by_tag(tags: list[list[int]], vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Given each document's tag numbers, return the distinct numbers and their summed vectors."""
    flat = np.fromiter(itertools.chain.from_iterable(tags), np.int64)
    numbers, slots = np.unique(flat, return_inverse=True)
    documents = np.repeat(np.arange(len(tags)), list(map(len, tags)))
    ones = np.ones(len(flat), np.float32)
    return numbers, csr_array((ones, (slots, documents)), (len(numbers), len(tags))) @ vectors


def add_rows(dv: Vectors, tags: list[list[Tag]], vectors: Rows, path: Folder) -> None:
    """Set each tag's row to the mean of its documents' vectors, in place; in the file at `path`."""
    if path is not None and len(dv) and not dv.is_in_file():
        _move_to_file(dv, path, dv.index_to_key, dv.vectors, dv.key_to_index)
    dv.add_keys(new_tags(tags, dv.key_to_index))
    own = [[dv.key_to_index[tag] for tag in each] for each in tags]
    every_row = np.fromiter(itertools.chain.from_iterable(own), np.int64)
    touched, uses = np.unique(every_row, return_counts=True)
    dv.vectors[touched[uses > 1]] = 0
    for start, block in row_blocks(vectors):
        rows, sums = sum_by_tag(own[start : start + len(block)], block)
        counts = uses[touched.searchsorted(rows), None]
        dv.vectors[rows] = sums / counts + np.where(counts > 1, dv.vectors[rows], 0)
    dv.norms = None
