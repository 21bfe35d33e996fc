"""A model's state with its `dv` and `wv`, kept in step with one another."""

import threading
from collections.abc import Callable, Iterable

import numpy as np

from docrnn.persistence.storage import Rows
from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.documents import Tag
from docrnn.training.consolidation import consolidated
from docrnn.utils.files import Folder, folder_of
from docrnn.utils.threads import capped
from docrnn.vectors import word_table
from docrnn.vectors.document_table import Table, add_rows
from docrnn.vectors.table import Vectors
from docrnn.vectors.word_table import Edits


class Holdings:
    """Hands out a state, `dv` and `wv` that belong together.

    Stage two reads the whole corpus, and most epochs' vectors are never looked at. So training
    only *offers* each epoch's state, and the first look at any of the three completes it.
    """

    def __init__(
        self, state: State | None, make_dv: Callable[[], Vectors], word_edits: Edits
    ) -> None:
        self._state = state
        self._make_dv: Callable[[], Vectors] | None = make_dv
        self._dv: Vectors | None = None
        self._added = False  # rows are put in order when they are next read, not at each addition
        self._wv: Vectors | None = None
        self._word_edits = word_edits
        self._offer: tuple[State, EncodedCorpus, float, Folder] | None = None
        self._lock = threading.RLock()

    @classmethod
    def empty(cls, size: int) -> "Holdings":
        return cls(None, lambda: Vectors(size), Edits([], np.zeros((0, size), np.float32)))

    @property
    def latest(self) -> State | None:
        """The newest state, perhaps without its readout: enough for its history and counts."""
        offer = self._offer
        return offer[0] if offer else self._state

    @property
    def state(self) -> State | None:
        self.settle()
        return self._state

    @property
    def dv(self) -> Vectors:
        self.settle()
        with self._lock:
            dv = self._document_vectors()
            if self._added:
                dv.keep_ints_at_their_rows()
                self._added = False
            return dv

    @property
    def wv(self) -> Vectors:
        self.settle()
        with self._lock:
            if self._wv is None:
                wv = Vectors.of(list(self._word_edits.keys), self._word_edits.vectors)
                if self._state:
                    word_table.show(wv, self._state, self._word_edits)
                self._wv = wv
            return self._wv

    @property
    def word_edits(self) -> Edits:
        self.settle()
        return self._word_edits if self._wv is None else word_table.edits_of(self._wv, self._state)

    def replace_dv(self, dv: Vectors) -> None:
        self.settle()
        self._dv, self._make_dv = dv, None

    def replace_wv(self, wv: Vectors) -> None:
        self.settle()
        self._wv = wv

    def add(self, tags: list[list[Tag]], vectors: Rows, path: Folder) -> None:
        with self._lock:
            self.settle()
            self._added = True
            add_rows(self._document_vectors(), tags, vectors, path)

    def prepare(
        self, state: State, tags: Iterable[list[Tag]], keep: bool, temp_dir: Folder, path: Folder
    ) -> None:
        """Take an untrained or grown state. New tags get random rows; `keep` keeps the old ones."""
        dv = self.dv
        size = state.config.vector_size
        # The file at `path` is left alone until there are trained vectors to put in it.
        folder = temp_dir if path is None else folder_of(path)
        with self._lock, Table(dv if keep else Vectors(size), tags, folder) as table:
            table.fill_untrained(state.config)
            table.install(dv, in_memory=path is None)
            if not keep:
                self._word_edits = Edits([], np.zeros((0, size), np.float32))
                if self._wv is not None:
                    word_table.show(self._wv, state, self._word_edits)
            elif self._wv is not None:
                word_table.refresh(self._wv, self._state, state, trained=False)
            self._state = state

    def offer(self, state: State, corpus: EncodedCorpus, effort: float, path: Folder) -> None:
        self._offer = (state, corpus, effort, path)

    def withdraw(self) -> None:
        self._offer = None

    @property
    def has_offer(self) -> bool:
        return self._offer is not None

    def settle(self) -> None:
        """Complete the state on offer. If this is interrupted, the offer still stands."""
        if self._offer is None:
            return
        with self._lock:
            offer = self._offer
            if offer is None:  # another thread was first
                return
            state, corpus, effort, path = offer
            dv = self._document_vectors()
            table = Table(dv, corpus.spool.tags(), corpus.spool.folder)
            with table, capped(state.config.workers):
                state = table.fill_trained(consolidated(state, corpus, effort), corpus)
                if path is None or not table.keys:
                    table.install(dv, in_memory=True)
                else:
                    table.install_at(dv, path)
            if self._wv is None:
                self._word_edits = word_table.of_other_words(self._word_edits, state)
            else:
                word_table.refresh(self._wv, self._state, state, trained=True)
            self._state = state
            if self._offer is offer:
                self._offer = None

    def _document_vectors(self) -> Vectors:
        with self._lock:
            if self._make_dv is not None:
                self._dv, self._make_dv = self._make_dv(), None
            return self._dv  # type: ignore[return-value]
