"""The one owner of a model's config, state, `dv` and `wv`.

A change is built aside and swapped in under one lock; a reader takes one snapshot. The tables stay
plain until their first use: they import gensim and index every key, and inference needs neither.
"""

import contextlib
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docrnn.config import Config
from docrnn.errors import warn_of_empty
from docrnn.inference.encoder import Encoder
from docrnn.network.weights import network_bytes
from docrnn.state import History, State, check_has_words
from docrnn.text.checking import Tag, tagged_documents
from docrnn.text.spool import Spool, numbered
from docrnn.utils.files import Folder
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.threads import Guard
from docrnn.vectors import word_table
from docrnn.vectors.contents import Contents, Table, columns_of
from docrnn.vectors.document_table import NextTable, add_rows

if TYPE_CHECKING:
    from docrnn.vectors.keyed_vectors import Vectors

Finish = Callable[[], tuple[State, Generator[np.ndarray, None, None]]]  # and the corpus's vectors


class Draft(NamedTuple):
    """A finished epoch. Its vectors take a reading of the corpus, so they wait to be asked for."""

    history: History
    swap_in: Callable[[], None]


class Holdings:
    """
    Attributes:
        settled: the state that was last swapped in, which is enough for its words and counts.
        chosen: the epochs and passes of the latest plan.
    """

    def __init__(self, contents: Contents) -> None:
        self.config, self.settled, self._shared = contents.config, contents.state, contents.shared
        self.chosen: dict[str, Any] = dict(contents.attributes["chosen"])
        self._dv: Table | Vectors = contents.dv
        self._wv: Table | Vectors = contents.wv
        self._guard = Guard()
        self._draft: Draft | None = None
        self._reserved = 0

    @property
    def state(self) -> State | None:
        self._catch_up()
        return self.settled

    @property
    def history(self) -> History:
        newest = self._draft or self.settled
        return newest.history if newest else ()

    @property
    def dv(self) -> "Vectors":
        self._catch_up()
        return self._documents()

    @property
    def wv(self) -> "Vectors":
        self._catch_up()
        with self._guard.lock:
            if isinstance(self._wv, Table):
                word_table.show(wv := self._table(), self.settled, self._wv)
                self._wv = wv
            return self._wv

    def ready(self) -> State:
        """The current state, which has words."""
        return check_has_words(self.state, self.config)

    def configure(self, config: Config) -> None:
        if config.vector_size != self.config.vector_size:
            self._dv = self._wv = Contents.without_rows(config).dv
        self.config = config

    def bytes_by_part(self, words: int | None) -> dict[str, int]:
        """An estimate, under Doc2Vec's names. `words` stands in for the vocabulary's size."""
        state, tags, row = self.settled, len(self.dv), 4 * self.config.vector_size
        words = words or (len(state.vocabulary.words) if state else 0)
        network = network_bytes(self.config, words, len(state.vocabulary.keys) if state else 0)
        parts = {"vocab": 200 * words, "vectors": row * words, "network": network}
        return parts | {"doctag_lookup": 120 * tags, "doctag_syn0": row * tags}

    @contextlib.contextmanager
    def snapshot(self, **attributes: Any) -> Iterator[Contents]:
        """Rows may be added meanwhile; other changes wait."""
        self._catch_up()
        with contextlib.ExitStack() as stack:
            with self._guard.lock:
                stack.enter_context(self._guard.reader())
                if not isinstance(dv := self._dv, Table):
                    keys, count = dv.index_to_key, len(dv)
                    dv = Table(lambda: keys[:count], dv._rows, columns_of(dv))
                parts = self.settled, dv, self._word_edits(), self._shared
            yield Contents(self.config, *parts, {**attributes, "chosen": dict(self.chosen)})

    def replace(self, name: str, given: Any) -> None:
        """Make "dv" or "wv" a new table, with a copy of what the `given` one holds."""
        from gensim.models import KeyedVectors

        if not isinstance(given, KeyedVectors) or given.vector_size != self.config.vector_size:
            raise ValueError(f"Expected KeyedVectors with vector_size={self.config.vector_size}.")
        self._catch_up()
        table, rows = self._table(), np.array(given.vectors, np.float32)
        table._reset(list(given.index_to_key), rows, columns_of(given))
        with self._guard.lock:
            setattr(self, f"_{name}", table)
            if name == "dv":
                self._shared = {tag: n for tag, n in self._shared.items() if tag in table}

    def add(self, documents: Any, encoder: Encoder, folder: Folder, path: Path | None) -> None:
        """Their vectors wait in a file until all are inferred, so a late fault changes nothing."""
        tags, empty = list[list[Tag] | None](), 0

        def texts() -> Iterator[Sequence[str]]:
            for words, own in tagged_documents(documents, encoder.tokens):
                tags.append(own)
                yield words

        with contextlib.closing(ScratchArray(np.float32, self.config.vector_size, folder)) as rows:
            for block, _ in encoder.blocks(texts()):
                rows.append(block)
                empty += int((~block.any(1)).sum())
            warn_of_empty(empty, len(rows), stacklevel=4)
            with self._guard.lock:
                own = list(numbered(tags, max(self.dv._next_number, self._reserved)))
                self._shared = add_rows(self.dv, own, rows, path, self._shared)

    # For training

    @contextlib.contextmanager
    def numbering(self, spool: Spool) -> Iterator[None]:
        """Give untagged texts that join the documents the numbers that they had, or free ones.

        Additions leave those alone meanwhile.
        """
        corpora = self.settled.corpora if self.settled else {}
        seen = corpora.get(spool.fingerprint)
        if seen and seen.first_number >= 0:
            spool.first_number = seen.first_number
        elif spool.untagged:
            if any(not c.passes and c.documents > spool.documents for c in corpora.values()):
                warnings.warn(
                    "These untagged texts get new numbers, and the rows from build_vocab stay "
                    "untrained. To train on a part at a time, tag the texts, as in a dict from "
                    "tags to texts.",
                    stacklevel=7,
                )
            with self._guard.lock:
                spool.first_number = self._documents()._next_number
                self._reserved = spool.first_number + spool.documents
        try:
            yield
        finally:
            self._reserved = 0

    def swap_in_untrained(
        self, state: State, tags: Iterable[list[Tag]], keep: bool, folder: Folder, path: Path | None
    ) -> None:
        """Take a fresh or grown state. New tags get random rows; `keep` keeps the old ones."""
        # The file at `path` is left alone until there are trained vectors to put in it.
        folder = folder if path is None else path.parent
        old = self.dv if keep else self._table()
        with self._guard.lock, contextlib.closing(NextTable(old, tags, folder)) as table:
            table.fill_untrained(state.config)
            edits = self._word_edits() if keep else Contents.without_rows(self.config).wv
            table.install(self.dv, None, mapped=path is not None)
            self._shared = self._shared if keep else {}
            self._swap(state, edits)

    def draft(self, history: History, finish: Finish, spool: Spool, path: Path | None) -> Draft:
        """Its vectors are inferred into a file first, so that readers wait only for the swap."""

        def swap_in() -> None:
            if self.settled is not None and self.settled.history is history:
                return
            state, blocks = finish()
            rows = ScratchArray(np.float32, self.config.vector_size, spool.folder)
            with contextlib.closing(rows), contextlib.closing(blocks):
                for block in blocks:
                    rows.append(block)
                self._swap_in_trained(state, spool, rows, path)

        return Draft(history, swap_in)

    @contextlib.contextmanager
    def showing(self, draft: Draft | None) -> Iterator[None]:
        """While callbacks run, the first look at the state or a table swaps the draft in."""
        self._draft = draft
        try:
            yield
        finally:
            with self._guard.lock:
                self._draft = None

    def _catch_up(self) -> None:
        if self._draft is not None:
            with self._guard.lock:
                if self._draft is not None:
                    self._draft.swap_in()
                    self._draft = None

    def _swap_in_trained(
        self, state: State, spool: Spool, vectors: ScratchArray, path: Path | None
    ) -> None:
        with self._guard.lock:
            dv = self._documents()
            with contextlib.closing(NextTable(dv, spool.tags(), spool.folder)) as table:
                shared = table.fill_trained(spool, vectors, self._shared, self.settled)
                edits = word_table.after_training(self._word_edits(), state)
                table.install(dv, path)
                self._shared = shared
                self._swap(state, edits)

    def _swap(self, state: State, edits: Table) -> None:
        self.settled = state
        if isinstance(self._wv, Table):
            self._wv = edits
        else:
            word_table.show(self._wv, state, edits)

    def _word_edits(self) -> Table:
        wv = self._wv
        return wv if isinstance(wv, Table) else word_table.edits_of(wv, self.settled)

    def _documents(self) -> "Vectors":
        with self._guard.lock:
            if isinstance(self._dv, Table):
                (dv := self._table())._reset(self._dv.keys(), self._dv.vectors, self._dv.columns)
                self._dv = dv
            return self._dv

    def _table(self) -> "Vectors":
        from docrnn.vectors.keyed_vectors import Vectors

        table = Vectors(self.config.vector_size)
        table._guard = self._guard
        return table
