"""An index's documents and vectors, as they stand at one moment."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.inference.encoder import Encoder
from docrnn.readers.markup import readable
from docrnn.search import documents
from docrnn.search.documents import Document, Hit, Id
from docrnn.search.fields.filters import Where, passing
from docrnn.search.index import Index
from docrnn.search.keywords import lexicon
from docrnn.search.storage import embedding
from docrnn.search.storage.cache import Cache
from docrnn.search.storage.store import Store
from docrnn.utils.sql import restored


class View(NamedTuple):
    """`slots` lists the documents that pass the filter and hold any word. No passage is seen."""

    sql: sqlite3.Connection
    cache: Cache
    slots: np.ndarray
    store: Store

    @property
    def vectors(self) -> np.ndarray:
        """(slots of the index, vector_size): not a copy, so leave it unchanged."""
        return self.cache.vectors.read(self.sql)

    @property
    def cleaner(self) -> Cleaner:
        return embedding.read_cleaner(self.sql)

    @property
    def language(self) -> str:
        return lexicon.language(self.sql)

    @property
    def stop_words(self) -> frozenset[str]:
        return lexicon.stop_words(self.sql)

    @property
    def encoder(self) -> Encoder:
        return self.store.embedder(self.sql).encoder

    def read(self, slots: Any) -> Iterator[Document]:
        return documents.read(self.sql, slots)

    def ids(self, slots: Any) -> list[Id]:
        query = "SELECT id FROM documents WHERE slot = ?"
        return [restored(self.sql.execute(query, (int(s),)).fetchone()[0]) for s in slots]

    def readable(self, slots: Any) -> Iterator[str]:
        return (readable(document.text) for document in self.read(slots))

    def cleaned(self, slots: Any) -> Iterator[str]:
        return map(self.cleaner.strip, self.readable(slots))

    def hits(self, slots: np.ndarray, scores: np.ndarray) -> list[Hit]:
        return [documents.hit(self.sql, *each) for each in zip(slots, scores, strict=True)]


@contextlib.contextmanager
def view(index: Index, where: Where | None = None, write: bool = False) -> Iterator[View]:
    """With `write`, it is one transaction that keeps other writers out."""
    if not isinstance(index, Index):
        raise TypeError(
            f"Expected an Index, received {type(index).__name__}. Make one with "
            "Index.build(path, ids, texts), or Index.create."
        )
    store = index._store
    with (
        store.changing() if write else contextlib.nullcontext(),
        store.writing() if write else store.reading() as (sql, cache),
    ):
        allowed = passing(sql, cache, where)
        yield View(sql, cache, np.flatnonzero(allowed & (cache.lengths.read(sql) != 0)), store)
