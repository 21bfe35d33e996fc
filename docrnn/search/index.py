"""`Index`: documents, their vectors and their model in one file."""

import contextlib
import functools
import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from docrnn.readers import FileCorpus
from docrnn.readers.markup import readable
from docrnn.search import documents, matching, searching, sweeping
from docrnn.search.documents import Document, Hit, Id, Pair, check_count, checked_id
from docrnn.search.fields import columns
from docrnn.search.fields.filters import Where, passing
from docrnn.search.indexing import building, erasing, importing, migrations, updating, writing
from docrnn.search.indexing.importing import Types
from docrnn.search.keywords import lexicon
from docrnn.search.ranking import MODES
from docrnn.search.storage import embedding
from docrnn.search.storage.database import Database, index_path
from docrnn.search.storage.embedding import Tokenizer
from docrnn.search.storage.store import Store
from docrnn.search.storage.view import View
from docrnn.text import languages
from docrnn.text.checking import as_tag, text_column
from docrnn.utils.threads import in_parallel

if TYPE_CHECKING:
    from docrnn.model import DocRNN

Location = str | os.PathLike[str]
Metadata = Iterable[Mapping[str, Any] | None] | None

_GROUP = 16  # texts that one thread answers at a time


class Index:
    """Search documents by keywords and by meaning. Make one with `build`, or `open` a file.

    Each change is committed, whole or not at all, when its call returns. Threads may share an
    index, and other processes may open the same file.

    >>> from docrnn import Index
    >>> texts = ["Please refund order A-1042", "The app crashes when I log in"]
    >>> queues = [{"queue": "billing"}, {"queue": "app"}]
    >>> path = getfixture("tmp_path") / "tickets.db"
    >>> with Index.build(path, ["t-1", "t-2"], texts, queues, min_count=1) as index:
    ...     index.search("refnud", where={"queue": "billing"})[0].id
    't-1'
    """

    def __init__(self, path: Location, tokenizer: Tokenizer | None = None) -> None:
        if tokenizer is not None and not callable(tokenizer):
            raise TypeError("tokenizer must be a function from a str to a list, like str.split.")
        upgrade = functools.partial(migrations.next_step, tokenizer)
        self._store = Store(Database(index_path(path), upgrade), tokenizer)

    @classmethod
    def build(
        cls,
        path: Location,
        ids: Iterable[Id],
        texts: Iterable[str],
        metadata: Metadata = None,
        **settings: Any,
    ) -> Self:
        """Learn the texts' boilerplate, train on them and index them, as `docrnn index` does.

        Args:
            path: It must be new.
            ids, texts, metadata: As for `add`. Each is read once.
            settings: Arguments for `DocRNN`, where `vector_size` is 300 if memory allows; and:
                model: Use this trained model, and train none.
                tokenizer: Splits texts for the model, in place of `docrnn.tokenize`.
                keep_boilerplate: Let the model see greetings, signatures and quoted history.
                language: To stem in, such as "german" or "de". By default it is detected.
        """
        recipe = building.Recipe(**settings)
        building.build(index_path(path), documents.checked(ids, texts, metadata), recipe)
        return cls(path, recipe.tokenizer)

    @classmethod
    def from_corpus(
        cls,
        path: Location,
        corpus: FileCorpus,
        *,
        replace: bool = False,
        types: Types = None,
        **settings: Any,
    ) -> Self:
        """Index the files that `read_corpus` found, as `docrnn index` does.

        Ids are the tags, else a column such as "Ticket ID", else row numbers. Other fields become
        metadata. `replace` allows an index at `path` to be replaced, `types` is as for
        `set_types`, and `settings` are as for `build`.
        """
        recipe = building.Recipe(**settings)
        importing.build(index_path(path), corpus, recipe, types, replace)
        with (index := cls(path, recipe.tokenizer))._store.reading() as now:
            columns.warn_of_doubts(now)
        return index

    @classmethod
    def create(cls, path: Location, model: "DocRNN", **settings: Any) -> Self:
        """Make an empty index, with its own copy of a trained model. `path` must be new.

        `settings` are `build`'s `keep_boilerplate`, `language` and `tokenizer`. Give the last if a
        function of your own made the model's words.
        """
        return cls.build(path, [], [], model=model, **settings)

    @classmethod
    def open(cls, path: Location, *, tokenizer: Tokenizer | None = None) -> Self:
        """Open an index, to search it or change it. Give the `tokenizer` that it was made with."""
        return cls(path, tokenizer)

    def add(self, ids: Iterable[Id], texts: Iterable[str], metadata: Metadata = None) -> None:
        """Add documents, and replace those whose ids are known. The arguments may be streams.

        Args:
            ids: A str or an int for each document.
            texts: A str for each.
            metadata: A dict for each, or a DataFrame. `where` filters on it.
        """
        writing.add(self._store, documents.checked(ids, texts, metadata))

    def add_corpus(self, corpus: FileCorpus, *, types: Types = None) -> updating.Changes:
        """Add or replace the files' documents, read as the first were, as `docrnn add` does.

        Returns the counts `added`, `replaced` and `unchanged`.
        """
        return updating.update(self._store, corpus, types)

    def remove(self, ids: Iterable[Id]) -> int:
        """Erase documents from the file, and return how many there were. Unknown ids are skipped.

        Words and field names that only they held go too. It rewrites the whole file, so remove
        many in one call.
        """
        return erasing.remove(self._store, ids if as_tag(ids) is None else [checked_id(ids)])

    def rebuild(self, model: "DocRNN | None" = None, **settings: Any) -> None:
        """Learn the boilerplate, train and embed again, atomically, and erase the old model.

        A given `model` is not trained. `settings` are arguments for `DocRNN`, in place of those
        that the index remembers.
        """
        building.rebuild(self._store, model, settings)

    def search(
        self,
        query: str,
        topn: int = 10,
        *,
        where: Where | None = None,
        mode: str = "hybrid",
        offset: int = 0,
    ) -> list[Hit]:
        """Return the documents that match, best first: fewer than `topn` if fewer do.

        Args:
            query: Plain text. No character or word has a special meaning.
            where: Conditions on metadata, which must all hold. Each is a value, a list of values
                or a dict of tests: `{"queue": ["billing", "cards"], "stars": {">=": 2, "!=": 3}}`.
            mode: "hybrid", or only "keyword" or "vector".
            offset: Skip this many of the best, to get a later page.
        """
        return self._answer(searching.search, _texts([query]), topn, where, mode, offset)[0]

    def search_many(
        self,
        queries: Iterable[str],
        topn: int = 10,
        *,
        where: Where | None = None,
        mode: str = "hybrid",
        offset: int = 0,
    ) -> list[list[Hit]]:
        """Return what `search` would for each query, in order, using every core."""
        return self._answer(searching.search, _texts(queries), topn, where, mode, offset)

    def similar(
        self,
        id: Id,
        topn: int = 10,
        *,
        where: Where | None = None,
        mode: str = "hybrid",
        offset: int = 0,
    ) -> list[Hit]:
        """Return the other documents most like one. The arguments are as for `search`."""
        return self._answer(matching.similar, [id], topn, where, mode, offset)[0]

    def match(
        self,
        texts: Iterable[str],
        topn: int = 3,
        where: Where | None = None,
        *,
        mode: str = "hybrid",
    ) -> list[list[Hit]]:
        """Return the documents most like each text, as `similar` would, without adding it.

        A text's first line counts as its title. Each hit's `words` are those that the two share.
        """
        return self._answer(matching.match, _texts(texts, "texts"), topn, where, mode)

    def pairs(
        self, topn: int = 3, where: Where | None = None, *, most: int | None = None
    ) -> list[Pair]:
        """Pair each document with its `topn` likeliest duplicates: each pair once, strongest first.

        Both documents of a pair meet `where`. `most` limits the pairs in all.
        """
        check_count("topn", topn)
        check_count("most", 1 if most is None else most)
        with self._store.reading() as now:
            return sweeping.strongest(now, passing(now, where), topn, most)

    def chance(self, query: str | None = None, *, mode: str = "hybrid") -> float:
        """The score that a best hit reaches by chance here: for a query, or else for `match`.

        It is what the collection's own words score when they are put together at random.
        """
        with self._store.reading() as now:
            find = matching.match if query is None else searching.search
            found = self._answer(find, searching.jumbles(now, query), 1, None, mode)
        return statistics.median(hits[0].score if hits else 0.0 for hits in found)

    def cleaned(self, id: Id) -> str:
        """A document's text as the model sees it: no markup, quotations or signature."""
        with self._store.reading() as now:
            return now.cleaner.strip(readable(self[id].text))

    def set_aside(self, id: Id) -> list[tuple[str, str | None]]:
        """A document's text in pieces, each with why it is set aside, or None if it is kept."""
        with self._store.reading() as now:
            text, pieces, done = readable(self[id].text), list[tuple[str, str | None]](), 0
            for start, end, reason in now.cleaner.set_aside(text):
                pieces += [(text[done:start], None), (text[start:end], str(reason))]
                done = end
        return [piece for piece in (*pieces, (text[done:], None)) if piece[0]]

    @property
    def model(self) -> "DocRNN":
        """A copy of the index's model, for inferring vectors. The index does not change with it."""
        with self._store.reading() as now:
            return embedding.read_model(now)

    @property
    def fingerprint(self) -> str:
        """The fingerprint of the model that made the vectors."""
        with self._store.reading() as now:
            return now.value("SELECT fingerprint FROM state")

    @property
    def language(self) -> str:
        """The language in which keywords are stemmed. Set it to a name, or None to detect it."""
        with self._store.reading() as now:
            return lexicon.language(now.sql)

    @language.setter
    def language(self, language: str | None) -> None:
        with self._store.changing(), self._store.writing() as now:
            lexicon.set_language(now, languages.checked(language))

    @property
    def fields(self) -> dict[str, str]:
        """The type of each field of the metadata: "number", "moment" or "text"."""
        with self._store.reading() as now:
            return columns.types(now)

    def set_types(self, types: Mapping[str, str | None]) -> None:
        """Say how fields are written, where their cells leave it open. The file remembers it.

        Args:
            types: For each field, "day-first", "month-first", "year-first", "unix-time",
                "decimal-point", "decimal-comma" or "text". None leaves it to the cells again.
        """
        with self._store.changing(), self._store.writing() as now:
            columns.declare(now, types)

    def __len__(self) -> int:
        with self._store.reading() as now:
            return int(np.count_nonzero(now.layout.is_document))

    def __contains__(self, id: Any) -> bool:
        with self._store.reading() as now:
            return now.slot_of(checked_id(id)) is not None

    def __getitem__(self, id: Id) -> Document:
        with self._store.reading() as now:
            return now.document(now.known_slot(id))

    def __iter__(self) -> Iterator[Document]:
        """Yield the documents that there are now. The loop may change the index."""
        return self._store.documents()

    def close(self) -> None:
        """Release the file and the memory. Nothing is waiting to be saved."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self._store.database.path, self._store.tokenizer)

    def _answer(
        self, find: Callable, asked: list, topn: int, where: Any, mode: str, offset: int = 0
    ) -> list[list[Hit]]:
        check_count("topn", topn)
        check_count("offset", offset, least=0)
        if mode not in MODES:
            raise ValueError(f"mode must be one of {', '.join(MODES)}, not {mode!r}.")
        page = slice(int(offset), int(offset) + int(topn))

        def answer(start: int) -> list[list[Hit]]:
            with self._store.reading() as now:
                return find(now, asked[start : start + _GROUP], mode, passing(now, where), page)

        groups = in_parallel(answer, range(0, len(asked) or 1, _GROUP), -1)
        return [hits for group in groups for hits in group]


@contextlib.contextmanager
def view(index: Index, where: Where | None = None, write: bool = False) -> Iterator[View]:
    """An index at one moment. Its `slots` are the documents that pass `where` and hold any word.

    With `write`, it is one transaction that keeps other writers out.
    """
    if not isinstance(index, Index):
        raise TypeError(
            f"Expected an Index, received {type(index).__name__}. Make one with "
            "Index.build(path, ids, texts), or Index.create."
        )
    store = index._store
    with (
        store.changing() if write else contextlib.nullcontext(),
        store.writing() if write else store.reading() as now,
    ):
        own = View(now.sql, now.cache)  # an outer call may have selected others
        own.slots = np.flatnonzero(passing(now, where) & (now.lengths != 0))
        yield own


def _texts(texts: Iterable[str], name: str = "queries") -> list[str]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise TypeError(f"Expected a list of {name}, received {type(texts).__name__}.")
    for text in (texts := list(text_column(texts))):
        if not isinstance(text, str):
            raise TypeError(f"Expected a str as the query, received {type(text).__name__}.")
    return texts
