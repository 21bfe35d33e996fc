"""An index's documents and vectors, as they stand at one moment."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from docrnn.search import documents
from docrnn.search.documents import Document, Hit
from docrnn.search.index import Index
from docrnn.search.vector_blocks import Cache


class View(NamedTuple):
    """`slots` lists the documents that hold any word."""

    sql: sqlite3.Connection
    cache: Cache
    slots: np.ndarray

    @property
    def vectors(self) -> np.ndarray:
        """(slots of the index, vector_size): not a copy, so leave it unchanged."""
        return self.cache.vectors.read(self.sql)

    def read(self, slots: Any) -> Iterator[Document]:
        return documents.read(self.sql, slots)

    def hits(self, slots: np.ndarray, scores: np.ndarray) -> list[Hit]:
        return documents.hits(self.sql, slots, scores)


@contextlib.contextmanager
def view(index: Index) -> Iterator[View]:
    if not isinstance(index, Index):
        raise TypeError(
            f"Expected an Index, received {type(index).__name__}. Make one with "
            "Index.create(path, model), and add the texts to it."
        )
    with index._transaction() as (sql, cache):
        yield View(sql, cache, np.flatnonzero(cache.lengths.read(sql) > 0))
