"""`Index`: documents, their vectors and their model in one file."""

import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from docrnn.model import DocRNN
from docrnn.readers import FileCorpus
from docrnn.readers.markup import readable
from docrnn.search import answers, documents
from docrnn.search.chance import jumbles
from docrnn.search.documents import Document, Hit, Id, check_count, checked_id
from docrnn.search.fields import columns
from docrnn.search.fields.filters import Where, passing
from docrnn.search.indexing import building, erasing, importing, updating, writing
from docrnn.search.indexing.preparing import whole
from docrnn.search.keywords import lexicon
from docrnn.search.matching import Matcher
from docrnn.search.migrations import Upgrade
from docrnn.search.ranking import MODES
from docrnn.search.storage import embedding
from docrnn.search.storage.database import Change, index_path
from docrnn.search.storage.embedding import Tokenizer
from docrnn.search.storage.store import Store
from docrnn.search.sweeping import Pair, strongest
from docrnn.text import languages
from docrnn.text.checking import as_tag
from docrnn.utils.threads import in_parallel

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
        self._store = Store(index_path(path), tokenizer, Upgrade(tokenizer))

    @classmethod
    def build(
        cls,
        path: Location,
        ids: Iterable[Id],
        texts: Iterable[str],
        metadata: Metadata = None,
        *,
        model: DocRNN | None = None,
        tokenizer: Tokenizer | None = None,
        keep_boilerplate: bool = False,
        language: str | None = None,
        **settings: Any,
    ) -> Self:
        """Learn the texts' boilerplate, train on them and index them, as `docrnn index` does.

        Args:
            path: It must be new.
            ids, texts, metadata: As for `add`. Each is read once.
            model: Use this trained model, and train none.
            tokenizer: Splits texts for the model, in place of `docrnn.tokenize`.
            keep_boilerplate: Let the model see greetings, signatures and quoted history.
            language: The language to stem in, such as "german" or "de". None detects it.
            settings: Arguments for `DocRNN`. `vector_size` is 300 where memory allows.
        """
        recipe = building.Recipe(model, settings, tokenizer, keep_boilerplate)
        incoming = documents.checked(ids, texts, metadata)
        building.build(index_path(path), incoming, recipe, first=_naming(language))
        return cls(path, tokenizer)

    @classmethod
    def from_corpus(
        cls,
        path: Location,
        corpus: FileCorpus,
        *,
        replace: bool = False,
        model: DocRNN | None = None,
        keep_boilerplate: bool = False,
        language: str | None = None,
        types: Mapping[str, str | None] | None = None,
        **settings: Any,
    ) -> Self:
        """Index the files that `read_corpus` found, as `docrnn index` does.

        Ids are the tags, else a column such as "Ticket ID", else row numbers. Other fields become
        metadata. `replace` allows an index at `path` to be replaced, `types` is as for
        `set_types`, and the rest is as for `build`.
        """
        recipe = building.Recipe(model, settings, None, keep_boilerplate)
        split = importing.build(index_path(path), corpus, recipe, types, replace, _naming(language))
        return cls(path, split)._warning_of_doubts()

    @classmethod
    def create(
        cls,
        path: Location,
        model: DocRNN,
        *,
        tokenizer: Tokenizer | None = None,
        keep_boilerplate: bool = False,
        language: str | None = None,
    ) -> Self:
        """Make an empty index, with its own copy of a trained model. `path` must be new.

        `tokenizer` is the function that made the model's words, if it was your own. The other
        arguments are as for `build`.
        """
        options: Any = {"tokenizer": tokenizer, "keep_boilerplate": keep_boilerplate}
        return cls.build(path, [], [], model=model, language=language, **options)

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

    def add_corpus(
        self, corpus: FileCorpus, *, types: Mapping[str, str | None] | None = None
    ) -> updating.Changes:
        """Add or replace the files' documents, read as the first were, as `docrnn add` does.

        Returns the counts `added`, `replaced` and `unchanged`.
        """
        changes = updating.update(self._store, corpus, types)
        self._warning_of_doubts()
        return changes

    def remove(self, ids: Iterable[Id]) -> int:
        """Erase documents from the file, and return how many there were. Unknown ids are skipped.

        Words and field names that only they held go too. It rewrites the whole file, so remove
        many in one call.
        """
        return erasing.remove(self._store, ids if as_tag(ids) is None else [checked_id(ids)])

    def rebuild(self, model: DocRNN | None = None, **settings: Any) -> None:
        """Learn the boilerplate, train and embed again, atomically, and erase the old model.

        A given `model` is not trained. `settings` are arguments for `DocRNN`, in place of those
        that the index remembers.
        """
        building.rebuild(self._store, model, settings, settings.pop("keep_boilerplate", None))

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
        return self._search([query], _page(topn, offset), where, mode)[0]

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
        page = _page(topn, offset)
        return _in_groups(lambda group: self._search(group, page, where, mode), queries, "queries")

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
        page = _page(topn, offset)
        _check_mode(mode)
        with self._store.reading() as (sql, cache):
            slot, matcher = documents.known_slot(sql, id), Matcher(sql, cache, mode)
            allowed = passing(sql, cache, where).copy()
            allowed[slot] = False
            text = whole(self[id].text, embedding.read_cleaner(sql))
            return next(matcher.matches([text], matcher.vectors[[slot]], allowed, page))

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
        page = _page(topn, 0)
        return _in_groups(lambda group: self._match(group, page, where, mode), texts, "texts")

    def pairs(
        self, topn: int = 3, where: Where | None = None, *, most: int | None = None
    ) -> list[Pair]:
        """Pair each document with its `topn` likeliest duplicates: each pair once, strongest first.

        Both documents of a pair meet `where`. `most` limits the pairs in all.
        """
        check_count("topn", topn)
        check_count("most", 1 if most is None else most)
        with self._store.reading() as (sql, cache):
            return strongest(sql, cache, passing(sql, cache, where), topn, most)

    def chance(self, query: str | None = None, *, mode: str = "hybrid") -> float:
        """The score that a best hit reaches by chance here: for a query, or else for `match`.

        It is what the collection's own words score when they are put together at random.
        """
        with self._store.reading() as (sql, cache):
            find = self._match if query is None else self._search
            found = find(jumbles(sql, cache, query), _page(1, 0), None, mode)
        return statistics.median(hits[0].score if hits else 0.0 for hits in found)

    def cleaned(self, id: Id) -> str:
        """A document's text as the model sees it: no markup, quotations or signature."""
        with self._store.reading() as (sql, _):
            return embedding.read_cleaner(sql).strip(readable(self[id].text))

    def set_aside(self, id: Id) -> list[tuple[str, str | None]]:
        """A document's text in pieces, each with why it is set aside, or None if it is kept."""
        with self._store.reading() as (sql, _):
            text, pieces, done = readable(self[id].text), list[tuple[str, str | None]](), 0
            for start, end, reason in embedding.read_cleaner(sql).set_aside(text):
                pieces += [(text[done:start], None), (text[start:end], str(reason))]
                done = end
        return [piece for piece in (*pieces, (text[done:], None)) if piece[0]]

    @property
    def model(self) -> DocRNN:
        """A copy of the index's model, for inferring vectors. The index does not change with it."""
        with self._store.reading() as (sql, _):
            return embedding.read_model(sql, DocRNN.load)

    @property
    def fingerprint(self) -> str:
        """The fingerprint of the model that made the vectors."""
        with self._store.reading() as (sql, _):
            return sql.execute("SELECT fingerprint FROM state").fetchone()[0]

    @property
    def language(self) -> str:
        """The language in which keywords are stemmed. Set it to a name, or None to detect it."""
        with self._store.reading() as (sql, _):
            return lexicon.language(sql)

    @language.setter
    def language(self, language: str | None) -> None:
        name = languages.checked(language)
        with self._store.changing(), self._store.writing() as (sql, _):
            chosen = name or languages.detected(writing.language_sample(sql))
            lexicon.set_language(sql, chosen, is_named=bool(name))

    @property
    def fields(self) -> dict[str, str]:
        """The type of each field of the metadata: "number", "moment" or "text"."""
        with self._store.reading() as (sql, _):
            return columns.types(sql)

    def set_types(self, types: Mapping[str, str | None]) -> None:
        """Say how fields are written, where their cells leave it open. The file remembers it.

        Args:
            types: For each field, "day-first", "month-first", "year-first", "unix-time",
                "decimal-point", "decimal-comma" or "text". None leaves it to the cells again.
        """
        with self._store.changing(), self._store.writing() as (sql, _):
            columns.declare(sql, types)

    def __len__(self) -> int:
        with self._store.reading() as (sql, cache):
            return int(np.count_nonzero(cache.layout(sql).is_document))

    def __contains__(self, id: Any) -> bool:
        with self._store.reading() as (sql, _):
            return documents.slot_of(sql, checked_id(id)) is not None

    def __getitem__(self, id: Id) -> Document:
        with self._store.reading() as (sql, _):
            return next(documents.read(sql, [documents.known_slot(sql, id)]))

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

    def _warning_of_doubts(self) -> Self:
        with self._store.reading() as (sql, _):
            columns.warn_of_doubts(sql)
        return self

    def _search(
        self, queries: list[str], page: slice, where: Where | None, mode: str
    ) -> list[list[Hit]]:
        _check_texts(queries, mode)
        with self._store.reading() as (sql, cache):
            allowed, used = passing(sql, cache, where), self._store.embedder(sql)
            return [answers.search(sql, cache, used, q, mode, allowed, page) for q in queries]

    def _match(
        self, texts: list[str], page: slice, where: Where | None, mode: str
    ) -> list[list[Hit]]:
        _check_texts(texts, mode)
        with self._store.reading() as (sql, cache):
            allowed, used = passing(sql, cache, where), self._store.embedder(sql)
            read = [whole(text, used.cleaner) for text in texts]
            vectors = used.embed((each.cleaned for each in read), warn=False)
            return list(Matcher(sql, cache, mode).matches(read, vectors, allowed, page))


def _in_groups(
    find: Callable[[list[str]], list[list[Hit]]], texts: Iterable[str], name: str
) -> list[list[Hit]]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise TypeError(f"Expected a list of {name}, received {type(texts).__name__}.")
    texts = list(texts)
    groups = [texts[at : at + _GROUP] for at in range(0, len(texts) or 1, _GROUP)]
    return [hits for group in in_parallel(find, groups, -1) for hits in group]


def _check_texts(texts: list[str], mode: str) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"Expected a str as the query, received {type(text).__name__}.")
    _check_mode(mode)


def _check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ValueError(f"mode must be one of {', '.join(MODES)}, not {mode!r}.")


def _naming(language: str | None) -> Change:
    name = languages.checked(language)  # before any training
    return lambda sql: lexicon.set_language(sql, name, is_named=True) if name else None


def _page(topn: int, offset: int) -> slice:
    check_count("topn", topn)
    check_count("offset", offset, least=0)
    return slice(int(offset), int(offset) + int(topn))
