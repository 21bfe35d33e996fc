"""The one owner of a model's state, `dv` and `wv`.

A change is built aside and swapped in under one lock; a reader takes one snapshot. The tables are
made on first use: they import gensim and index every tag, and inference needs neither.
"""

import contextlib
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docrnn.state import History, State
from docrnn.text.checking import Tag
from docrnn.text.spool import Spool
from docrnn.text.tags import Shared, numbered
from docrnn.utils.files import Folder
from docrnn.utils.matrices import Rows
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.threads import Guard
from docrnn.vectors.document_table import NextTable, add_rows
from docrnn.vectors.word_table import Edits, edits_of, show

if TYPE_CHECKING:
    from docrnn.vectors.keyed_vectors import Vectors

Finish = Callable[[], tuple[State, Generator[np.ndarray, None, None]]]  # and the corpus's vectors


class Contents(NamedTuple):
    """All that a model holds, at one moment."""

    state: State | None
    tags: Callable[[], list[Any]]
    vectors: np.ndarray
    word_edits: Edits
    shared: Shared

    @classmethod
    def of(cls, state: State | None, size: int) -> "Contents":
        return cls(state, list, np.zeros((0, size), np.float32), Edits.none(size), {})

    def copy(self) -> "Contents":
        """Share only what never changes."""
        return self._replace(tags=self.tags().copy, vectors=np.array(self.vectors))


class Draft(NamedTuple):
    """A finished epoch. Its vectors take a reading of the corpus, so they wait to be asked for."""

    history: History
    swap_in: Callable[[], None]


class Holdings:
    def __init__(self, contents: Contents) -> None:
        self._guard = Guard()
        self._state, self._word_edits = contents.state, contents.word_edits
        self._shared = contents.shared
        self._size = contents.vectors.shape[1]
        self._stored: Contents | None = contents._replace(state=None)  # until `dv` is made
        self._dv: Vectors | None = None
        self._wv: Vectors | None = None
        self._draft: Draft | None = None
        self._reserved = 0

    @property
    def state(self) -> State | None:
        self._catch_up()
        return self._state

    @property
    def settled(self) -> State | None:
        """The state that was last swapped in: enough for its words and counts."""
        return self._state

    @property
    def history(self) -> History:
        newest = self._draft or self._state
        return newest.history if newest else ()

    @property
    def dv(self) -> "Vectors":
        self._catch_up()
        return self._documents()

    @property
    def wv(self) -> "Vectors":
        self._catch_up()
        with self._guard.lock:
            if self._wv is None:
                show(wv := self._table(), self._state, self._word_edits)
                self._wv = wv
            return self._wv

    @contextlib.contextmanager
    def numbering(self, spool: Spool, joins: bool) -> Iterator[int]:
        """Yield the tag of a corpus's first untagged text: 0, unless it `joins` the documents.

        Then they get the numbers that they had before, or else free ones, which additions leave
        alone meanwhile.
        """
        corpora = self._state.corpora if self._state else {}
        seen = corpora.get(spool.fingerprint)
        if not (joins and spool.untagged):
            yield 0
        elif seen and seen.first_number >= 0:
            yield seen.first_number
        else:
            if any(not c.passes and c.documents > spool.documents for c in corpora.values()):
                warnings.warn(
                    "These untagged texts get new numbers, and the rows from build_vocab stay "
                    "untrained. To train on a part at a time, tag the texts, as in a dict from "
                    "tags to texts.",
                    stacklevel=6,
                )
            with self._guard.lock:
                first = self._documents()._next_number
                self._reserved = first + spool.documents
            try:
                yield first
            finally:
                self._reserved = 0

    def draft(self, history: History, finish: Finish, spool: Spool, path: Path | None) -> Draft:
        """Its vectors are inferred into a file first, so that readers wait only for the swap."""

        def swap_in() -> None:
            if self._state is not None and self._state.history is history:
                return
            trained, blocks = finish()
            rows = ScratchArray(np.float32, self._size, spool.folder)
            with contextlib.closing(rows), contextlib.closing(blocks):
                for block in blocks:
                    rows.append(block)
                self._swap_in_trained(trained, spool, rows, path)

        return Draft(history, swap_in)

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Contents]:
        self._catch_up()
        with contextlib.ExitStack() as stack:
            with self._guard.lock:
                if self._stored is not None:
                    tags, rows = self._stored.tags, self._stored.vectors
                    stack.enter_context(self._guard.reader())
                else:
                    dv = stack.enter_context(self._documents()._snapshot())
                    count, rows = len(dv.index_to_key), dv.vectors
                    tags = lambda: dv.index_to_key[:count]  # noqa: E731
                contents = Contents(self._state, tags, rows, self._edits(), self._shared)
            yield contents

    @contextlib.contextmanager
    def showing(self, draft: Draft | None) -> Iterator[None]:
        """While callbacks run, the first look at the state or a table swaps the draft in."""
        self._draft = draft
        try:
            yield
        finally:
            with self._guard.lock:
                self._draft = None

    def replace(self, name: str, given: Any) -> None:
        """Make "dv" or "wv" a new table, with a copy of the `given` one's rows."""
        from gensim.models import KeyedVectors

        if not isinstance(given, KeyedVectors) or given.vector_size != self._size:
            raise ValueError(f"Expected KeyedVectors with vector_size={self._size}.")
        self._catch_up()
        table = self._table()
        table._reset(list(given.index_to_key), np.array(given.vectors, np.float32))
        with self._guard.lock:
            setattr(self, f"_{name}", table)
            if name == "dv":
                self._stored = None
                self._shared = {tag: n for tag, n in self._shared.items() if tag in table}

    def add(self, tags: list[list[Tag] | None], vectors: Rows, path: Path | None) -> None:
        with self._guard.lock:
            first = max(self.dv._next_number, self._reserved)
            own = list(numbered(tags, first))
            self._shared = add_rows(self.dv, own, vectors, path, self._shared)

    def swap_in_untrained(
        self, state: State, tags: Iterable[list[Tag]], keep: bool, folder: Folder, path: Path | None
    ) -> None:
        """Take a fresh or grown state. New tags get random rows; `keep` keeps the old ones."""
        # The file at `path` is left alone until there are trained vectors to put in it.
        folder = folder if path is None else path.parent
        old = self.dv if keep else self._table()
        with self._guard.lock, contextlib.closing(NextTable(old, tags, folder)) as table:
            table.fill_untrained(state.config)
            edits = self._edits() if keep else Edits.none(self._size)
            table.install(self.dv, None, mapped=path is not None)
            self._shared = self._shared if keep else {}
            self._swap(state, edits)

    def _swap_in_trained(
        self, state: State, spool: Spool, vectors: Rows, path: Path | None
    ) -> None:
        with self._guard.lock:
            dv = self._documents()
            with contextlib.closing(NextTable(dv, spool.tags(), spool.folder)) as table:
                shared = table.fill_trained(spool, vectors, self._shared, self._state)
                edits = self._edits().of_other_words(state)
                table.install(dv, path)
                self._shared = shared
                self._swap(state, edits)

    def _swap(self, state: State, edits: Edits) -> None:
        self._state, self._word_edits = state, edits
        if self._wv is not None:
            show(self._wv, state, edits)

    def _catch_up(self) -> None:
        if self._draft is not None:
            with self._guard.lock:
                if self._draft is not None:
                    self._draft.swap_in()
                    self._draft = None

    def _edits(self) -> Edits:
        return self._word_edits if self._wv is None else edits_of(self._wv, self._state)

    def _documents(self) -> "Vectors":
        with self._guard.lock:
            if self._stored is not None:
                self._dv = self._table()
                self._dv._reset(self._stored.tags(), self._stored.vectors)
                self._stored = None
            assert self._dv is not None
            return self._dv

    def _table(self) -> "Vectors":
        from docrnn.vectors.keyed_vectors import Vectors

        table = Vectors(self._size)
        table._guard = self._guard
        return table
