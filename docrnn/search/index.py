"""`Index`: documents, their vectors and their model in one file."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from docrnn.model import DocRNN
from docrnn.search import answers, documents, ranking
from docrnn.search.database import Database, index_path, remove_logs
from docrnn.search.documents import Document, Hit, Id, check_count, checked_id
from docrnn.search.embedding import embed
from docrnn.search.metadata import Where, passing
from docrnn.search.vector_blocks import UNUSED, Cache, write_model, write_vectors
from docrnn.text.documents import as_tag
from docrnn.utils.files import replacing


class Index:
    """Search documents by keywords and by meaning. Make one with `create`, or `open` a file.

    Each change is committed, whole or not at all, when its call returns. Threads may share an
    index, and other processes may open the same file.

    >>> from docrnn import DocRNN, Index, TaggedDocument, tokenize
    >>> texts = ["Please refund order A-1042", "The app crashes when I log in"]
    >>> model = DocRNN([TaggedDocument(tokenize(t), [t]) for t in texts], min_count=1)
    >>> with Index.create(getfixture("tmp_path") / "tickets.db", model) as index:
    ...     index.add(["t-1", "t-2"], texts, [{"queue": "billing"}, {"queue": "app"}])
    ...     index.search("refnud", where={"queue": "billing"})[0].id
    't-1'
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._database = Database(index_path(path))
        self._cache: Cache | None = None

    @classmethod
    def create(cls, path: str | os.PathLike[str], model: DocRNN) -> Self:
        """Make an empty index, with its own copy of a trained model. `path` must be new."""
        target = index_path(path)
        if target.is_file() and target.stat().st_size:
            message = "The file exists. Open it with Index.open, or choose another name"
            raise FileExistsError(errno.EEXIST, message, str(target))
        with replacing(target) as staged:
            staged.touch()
            database = Database(staged, new=True)
            with contextlib.closing(database), database.transaction(write=True) as sql:
                write_model(sql, model)
            remove_logs(target)
        return cls(target)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Open an index, to search it or change it."""
        return cls(path)

    def add(
        self,
        ids: Iterable[Id],
        texts: Iterable[str],
        metadata: Iterable[Mapping[str, Any] | None] | None = None,
    ) -> None:
        """Add documents, and replace those whose ids are known. The arguments may be streams.

        Args:
            ids: A str or an int for each document.
            texts: A str for each.
            metadata: A dict for each, or a DataFrame. `where` filters on it.
        """
        with self._transaction(write=True) as (sql, cache):
            for batch in documents.batches(documents.checked(ids, texts, metadata)):
                vectors = embed(cache.model(sql), (document.text for document in batch))
                write_vectors(sql, *documents.write(sql, batch), vectors)

    def remove(self, ids: Iterable[Id]) -> int:
        """Erase documents from the file, and return how many there were. Unknown ids are skipped.

        It rewrites the whole file, so remove many in one call. The model's vocabulary may still
        hold the documents' words: `rebuild` with a model that never saw them.
        """
        wanted = {checked_id(id) for id in ([ids] if as_tag(ids) is not None else ids)}
        with self._transaction(write=True) as (sql, cache):
            slots = [slot for id in wanted if (slot := documents.slot_of(sql, id)) is not None]
            if slots:
                documents.remove(sql, slots)
                zeros = np.broadcast_to(np.float32(0), (len(slots), cache.vector_size))
                write_vectors(sql, slots, [UNUSED] * len(slots), zeros)
                sql.execute("UPDATE state SET stale = 1")
        self._database.erase_stale_bytes()
        return len(slots)

    def rebuild(self, model: DocRNN) -> None:
        """Embed every document again with another model, atomically, and erase the old model."""
        with self._transaction(write=True) as (sql, cache):
            lengths = cache.lengths.read(sql)
            slots = np.flatnonzero(lengths != UNUSED)
            write_model(sql, model)
            for batch in documents.batches(documents.read(sql, slots)):
                own, slots = np.split(slots, [len(batch)])
                vectors = embed(model, (document.text for document in batch))
                write_vectors(sql, own, lengths[own], vectors)
            sql.execute("UPDATE state SET stale = 1, revision = revision + 1")
        self._database.erase_stale_bytes()

    def search(
        self, query: str, topn: int = 10, *, where: Where | None = None, mode: str = "hybrid"
    ) -> list[Hit]:
        """Return the documents that match, best first: fewer than `topn` if fewer do.

        Args:
            query: Plain text. No character or word has a special meaning.
            where: Conditions on metadata, which must all hold. Each is a value, a list of values
                or a range: `{"queue": ["billing", "cards"], "priority": {">=": 2}}`.
            mode: "hybrid", or only "keyword" or "vector".
        """
        if not isinstance(query, str):
            raise TypeError(f"Expected a str as the query, received {type(query).__name__}.")
        if mode not in answers.MODES:
            raise ValueError(f"mode must be one of {', '.join(answers.MODES)}, not {mode!r}.")
        check_count("topn", topn)
        with self._transaction() as (sql, cache):
            allowed = passing(sql, where, cache.lengths.read(sql) != UNUSED)
            scores = answers.scores(sql, cache, query, mode, allowed, topn)
            return documents.hits(sql, *ranking.best(scores, topn))

    def similar(self, id: Id, topn: int = 10, *, where: Where | None = None) -> list[Hit]:
        """Return the other documents most like one, with cosines as scores."""
        check_count("topn", topn)
        with self._transaction() as (sql, cache):
            slot, vectors = _slot(sql, id), cache.vectors_for_query(sql)
            allowed = passing(sql, where, cache.lengths.read(sql) != UNUSED)
            allowed[slot] = False
            scores = ranking.cosines(vectors, vectors[np.array([slot])][0], allowed)
            return documents.hits(sql, *ranking.best(scores, topn))

    @property
    def model(self) -> DocRNN:
        """A copy of the index's model. Changing it does not change the index."""
        with self._transaction() as (sql, cache):
            return Cache(cache.space, cache.vector_size).model(sql)

    @property
    def fingerprint(self) -> str:
        """The fingerprint of the model that made the vectors."""
        with self._transaction() as (sql, _):
            return sql.execute("SELECT fingerprint FROM state").fetchone()[0]

    def __len__(self) -> int:
        with self._transaction() as (sql, cache):
            return int(np.count_nonzero(cache.lengths.read(sql) != UNUSED))

    def __contains__(self, id: Any) -> bool:
        with self._transaction() as (sql, _):
            return documents.slot_of(sql, checked_id(id)) is not None

    def __getitem__(self, id: Id) -> Document:
        with self._transaction() as (sql, _):
            return next(documents.read(sql, [_slot(sql, id)]))

    def __iter__(self) -> Iterator[Document]:
        """Yield every document, a page at a time, so that the loop may change the index."""
        page = "SELECT slot FROM documents WHERE slot > ? ORDER BY slot LIMIT 256"
        last = -1
        while True:
            with self._transaction() as (sql, _):
                slots = [slot for (slot,) in sql.execute(page, (last,))]
                found = list(documents.read(sql, slots))
            if not slots:
                return
            yield from found
            last = slots[-1]

    def close(self) -> None:
        """Release the file and the memory. Nothing is waiting to be saved."""
        self._database.close()
        self._cache = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self._database.path,)

    def _replace_with(self, other: "Index") -> None:
        """Take all that `other` holds, atomically: renaming a file is unsafe beside readers."""
        other._database.copy_into(self._database)

    @contextlib.contextmanager
    def _transaction(self, write: bool = False) -> Iterator[tuple[sqlite3.Connection, Cache]]:
        with self._database.transaction(write=write) as sql:
            space, vector_size = sql.execute("SELECT space, vector_size FROM state").fetchone()
            if self._cache is None or self._cache.space != space:
                self._cache = Cache(space, vector_size)
            try:
                yield sql, self._cache
            except BaseException:
                if write:
                    self._cache = None  # it may hold what is now rolled back
                raise


def _slot(sql: sqlite3.Connection, id: Id) -> int:
    slot = documents.slot_of(sql, checked_id(id))
    if slot is None:
        raise KeyError(f"The index has no document with the id {id!r}.")
    return slot
