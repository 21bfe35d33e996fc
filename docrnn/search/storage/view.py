"""An index at one moment: its tables, and what this process holds of them in memory."""

import sqlite3
import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docrnn.search.storage import embedding
from docrnn.search.storage.blocks import UNUSED, Column, UnloadedVectors, Vectors
from docrnn.search.storage.embedding import Embedder, Tokenizer
from docrnn.search.storage.faults import Damage
from docrnn.search.storage.tables import Tables

_MOST_LOADED_AT_FIRST = 1 << 26  # bytes

_Derived = TypeVar("_Derived")


class Cache:
    """`derived` is true of one `revision` of the file. The rest follows the file's changes."""

    def __init__(self, tokenizer: Tokenizer | None, embedder: Embedder | None = None) -> None:
        self.tokenizer, self.embedder, self.lock = tokenizer, embedder, threading.RLock()
        self.columns = {name: Column(name) for name in ("lengths", "owners", "vectors")}
        self.sorted_words: dict[tuple, np.ndarray] = {}  # see `Postings`
        self.derived: dict[tuple, Any] = {}
        self.revision, self.has_searched = None, False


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


class View(Tables):
    """Each part is loaded when it is first needed. The arrays are shared, so leave them alone."""

    slots: np.ndarray  # the documents that `index.view` selected

    def __init__(self, sql: sqlite3.Connection, cache: Cache) -> None:
        self.sql, self.cache = sql, cache

    def derived(self, make: Callable[..., _Derived], *arguments: Hashable) -> _Derived:
        """What `make(view, *arguments)` returns, made once for each revision of the file."""
        with self.cache.lock:
            if (key := (make, *arguments)) not in self.cache.derived:
                self.cache.derived[key] = make(self, *arguments)
            return self.cache.derived[key]

    @property
    def embedder(self) -> Embedder:
        name, cache = self.value("SELECT space FROM state"), self.cache
        with cache.lock:
            if cache.embedder is None or cache.embedder.name != name:
                cache.embedder = embedding.read(self, cache.tokenizer)
            return cache.embedder

    @property
    def layout(self) -> Layout:
        return self.derived(_layout)

    @property
    def lengths(self) -> np.ndarray:
        """(slots,), in words; negative where there is no text to search."""
        return self.derived(_column, "lengths")

    @property
    def vectors(self) -> np.ndarray:
        """(slots, vector_size)."""
        return self.derived(_column, "vectors")

    def vectors_for_query(self) -> Vectors:
        """A process's first query may be its only one, for which loading much does not pay."""
        is_first, self.cache.has_searched = not self.cache.has_searched, True
        if is_first and (stored := UnloadedVectors(self.sql)).nbytes > _MOST_LOADED_AT_FIRST:
            return stored
        return self.vectors


def _column(now: View, name: str) -> np.ndarray:
    return now.cache.columns[name].refreshed(now.sql)


def _layout(now: View) -> Layout:
    owners = _column(now, "owners")
    is_document = owners == np.arange(len(owners), dtype=owners.dtype)
    passages = np.flatnonzero((owners != UNUSED) & ~is_document)
    if owners.max(initial=-1) >= len(owners) or not is_document[owners[passages]].all():
        raise Damage
    return Layout(owners, is_document, passages)
