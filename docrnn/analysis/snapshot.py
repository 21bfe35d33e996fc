"""An index's documents and vectors, as they stand at one moment."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from docrnn.search import Document, Hit, Index, documents
from docrnn.search.contents import Contents


class Snapshot(NamedTuple):
    """`slots` lists the documents that hold any word."""

    sql: sqlite3.Connection
    contents: Contents
    slots: np.ndarray

    @property
    def vectors(self) -> np.ndarray:
        """(slots of the index, vector_size): not a copy, so leave it unchanged."""
        return self.contents.vectors.read(self.sql)

    def read(self, slots: Any) -> Iterator[Document]:
        return documents.read(self.sql, slots)

    def hits(self, slots: np.ndarray, scores: np.ndarray) -> list[Hit]:
        return documents.hits(self.sql, slots, scores)


@contextlib.contextmanager
def snapshot(index: Index) -> Iterator[Snapshot]:
    if not isinstance(index, Index):
        raise TypeError(
            f"Expected an Index, received {type(index).__name__}. Make one with "
            "Index.create(path, model), and add the texts to it."
        )
    with index._transaction() as (sql, contents):
        yield Snapshot(sql, contents, np.flatnonzero(contents.lengths.read(sql) > 0))


def sample(rows: np.ndarray, size: int, seed: int = 1) -> np.ndarray:
    """At most `size` of `rows`, in their order."""
    if len(rows) <= size:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), size, replace=False))]


def blocks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))
