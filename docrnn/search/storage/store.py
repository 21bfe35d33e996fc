"""An open index: its file, and what this process holds of it in memory."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from docrnn.search import documents
from docrnn.search.documents import Document
from docrnn.search.storage import embedding
from docrnn.search.storage.cache import Cache
from docrnn.search.storage.database import Database, Upgrade, check_sqlite
from docrnn.search.storage.embedding import Embedder, Tokenizer
from docrnn.search.storage.faults import Damage
from docrnn.utils.matrices import blocks
from docrnn.utils.threads import Guard

Moment = tuple[sqlite3.Connection, Cache]

_PAGE = 256


class _Thread(threading.local):
    moment: Moment | None = None
    is_changing = False


class Store:
    """Threads read side by side, from one cache. It is updated while none of them is reading."""

    def __init__(self, path: Path, tokenizer: Tokenizer | None, upgrade: Upgrade) -> None:
        check_sqlite()
        if tokenizer is not None and not callable(tokenizer):
            raise TypeError("tokenizer must be a function from a str to a list, like str.split.")
        self.database, self.tokenizer = Database(path, upgrade), tokenizer
        self._guard, self._thread = Guard(), _Thread()
        self._cache, self._revision = Cache(0), None
        self._embedder: Embedder | None = None
        self._loading = threading.Lock()

    @contextlib.contextmanager
    def reading(self) -> Iterator[Moment]:
        """One moment of the index. A read inside another call sees that call's moment."""
        if self._thread.moment:
            yield self._thread.moment
            return
        with self.database.transaction() as sql, contextlib.ExitStack() as stack:
            revision, vector_size = _state(sql)
            with self._guard.lock:
                if revision != self._revision:
                    self._guard.wait_for_readers()
                    if vector_size != self._cache.vector_size:
                        self._cache = Cache(vector_size)
                    self._cache.expire()
                    self._revision = revision
                stack.enter_context(self._guard.reader())
            yield stack.enter_context(self._at(sql, self._cache))

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """The whole of a call that writes, from reading its arguments to its commit."""
        if self._thread.is_changing or self._thread.moment:
            raise RuntimeError(
                "The index cannot be changed from inside another of its calls, as by a generator "
                "given to `add` or `remove`. Make a list first, and change it before or after."
            )
        self.database.check_writable()
        self._thread.is_changing = True
        try:
            yield
        finally:
            self._thread.is_changing = False

    @contextlib.contextmanager
    def writing(self) -> Iterator[Moment]:
        """One transaction. It has its own cache, since what it reads may yet be rolled back."""
        with (
            self.database.transaction(write=True) as sql,
            self._at(sql, Cache(_state(sql)[1])) as moment,
        ):
            yield moment

    def embedder(self, sql: sqlite3.Connection) -> Embedder:
        (name,) = sql.execute("SELECT space FROM state").fetchone()
        with self._loading:
            if self._embedder is None or self._embedder.name != name:
                self._embedder = embedding.read(sql, self.tokenizer)
            return self._embedder

    def documents(self) -> Iterator[Document]:
        """Yield the documents that there are now, a page at a time, so that they may be changed."""
        with self.reading() as (sql, _):
            slots = documents.slots(sql)
        for page in blocks(slots, _PAGE):
            with self.reading() as (sql, _):
                found = list(documents.read(sql, documents.among(sql, page)))
            yield from found

    def close(self) -> None:
        self.database.close()
        with self._guard.lock:
            self._cache, self._revision, self._embedder = Cache(0), None, None

    @contextlib.contextmanager
    def _at(self, sql: sqlite3.Connection, cache: Cache) -> Iterator[Moment]:
        self._thread.moment = moment = sql, cache
        try:
            yield moment
        finally:
            self._thread.moment = None


def _state(sql: sqlite3.Connection) -> tuple:
    row = sql.execute("SELECT revision, vector_size FROM state").fetchone()
    if not row or not all(isinstance(number, int) for number in row):
        raise Damage
    return row
