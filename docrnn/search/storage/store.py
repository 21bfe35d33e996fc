"""An open index, which its threads see through views that share one cache."""

import contextlib
import json
import threading
from collections.abc import Iterator

from docrnn.search.documents import Document
from docrnn.search.storage.database import Database
from docrnn.search.storage.embedding import Tokenizer
from docrnn.search.storage.view import Cache, View
from docrnn.utils.matrices import blocks
from docrnn.utils.threads import Guard

_PAGE = 256


class _Thread(threading.local):
    view: View | None = None
    is_changing = False


class Store:
    """Threads read side by side. The cache moves to another revision while none is reading."""

    def __init__(self, database: Database, tokenizer: Tokenizer | None) -> None:
        self.database, self.tokenizer = database, tokenizer
        self._guard, self._thread, self._cache = Guard(), _Thread(), Cache(tokenizer)

    @contextlib.contextmanager
    def reading(self) -> Iterator[View]:
        """One moment of the index. A read inside another call sees that call's moment."""
        if self._thread.view:
            yield self._thread.view
            return
        with self.database.transaction() as sql, contextlib.ExitStack() as stack:
            now = stack.enter_context(self._seeing(View(sql, self._cache)))
            revision = now.value("SELECT revision FROM state")
            with self._guard.lock:
                if revision != now.cache.revision:
                    self._guard.wait_for_readers()
                    now.cache.revision, now.cache.derived = revision, {}
                stack.enter_context(self._guard.reader())
            yield now

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """The whole of a call that writes, from reading its arguments to its commit."""
        if self._thread.is_changing or self._thread.view:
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
    def writing(self) -> Iterator[View]:
        """One transaction. It has its own cache, since what it reads may yet be rolled back."""
        cache = Cache(self.tokenizer, self._cache.embedder)
        with self.database.transaction(write=True) as sql, self._seeing(View(sql, cache)) as now:
            yield now

    def documents(self) -> Iterator[Document]:
        """Yield the documents that there are now, a page at a time, so that they may be changed."""
        with self.reading() as now:
            slots = now.all_slots()
        query = "SELECT slot FROM documents WHERE slot IN (SELECT value FROM json_each(?))"
        for page in blocks(slots, _PAGE):
            with self.reading() as now:
                remaining = sorted(now.sql.execute(query, (json.dumps(page.tolist()),)))
                found = [now.document(slot) for (slot,) in remaining]
            yield from found

    def close(self) -> None:
        self.database.close()
        self._cache = Cache(self.tokenizer)

    @contextlib.contextmanager
    def _seeing(self, now: View) -> Iterator[View]:
        self._thread.view = now
        try:
            yield now
        finally:
            self._thread.view = None
