"""Documents going into an index and coming out of it."""

import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from docrnn.search.fields.metadata import plain
from docrnn.search.snippets import snippet
from docrnn.search.storage.faults import Damage
from docrnn.text.checking import as_tag
from docrnn.text.passages import Span
from docrnn.utils.sql import integers, restored, storable

# Columns without a type keep 7 and "7" apart. Only a long document has rows in `passages`.
SCHEMA = """
    CREATE TABLE IF NOT EXISTS documents (
        slot INTEGER PRIMARY KEY, id UNIQUE NOT NULL, metadata TEXT, text
    );
    CREATE TABLE IF NOT EXISTS free_slots (slot INTEGER PRIMARY KEY);
    CREATE TABLE passages (slot INTEGER PRIMARY KEY, document INTEGER, start, stop);
    CREATE INDEX passages_by_document ON passages (document)
"""

Id = str | int

_BATCH_DOCUMENTS = 4096
_BATCH_CHARACTERS = 4_000_000
_ENDED = object()


class Document(NamedTuple):
    """A document as it was added."""

    id: Id
    text: str
    metadata: dict[str, Any]


class _HitFields(NamedTuple):
    id: Id
    score: float
    text: str
    metadata: dict[str, Any]


class Hit(_HitFields):
    """A document that was found. Its score runs from 0 to 1, and compares across queries.

    It unpacks into `id`, `score`, `text` and `metadata`.
    """

    _span: Span | None = None
    words: Sequence[str] = ()  # of the query or the text, that the document may share

    @property
    def span(self) -> Span:
        """The (start, end) in `text` of the passage that matched best. A short text is one."""
        return self._span or (0, len(self.text))

    @property
    def snippet(self) -> str:
        """A few lines of that passage, around the words that matched."""
        return snippet(self.text[slice(*self.span)], set(self.words))

    @property
    def page(self) -> int | None:
        """That passage's page in a PDF, from 1. None for a text without pages."""
        if "\f" not in self.text and not str(self.id).lower().endswith(".pdf"):
            return None
        start, end = self.span
        return 1 + self.text.count("\f", 0, end - len(self.text[start:end].lstrip()))


def checked_id(id: Any) -> Id:
    tag = as_tag(id)
    if tag is None:
        raise TypeError(f"Expected a str or an int as an id, received {type(id).__name__}.")
    if isinstance(tag, int) and tag.bit_length() > 63:
        raise ValueError("An int id must fit in 64 bits. Give a longer one as a str.")
    return tag


def check_count(name: str, count: Any, least: int = 1) -> None:
    if not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} must be a whole number from {least}, not {count!r}.")


def checked(ids: Any, texts: Any, metadata: Any) -> Iterator[Document]:
    """Read the arguments of `add` side by side."""
    if hasattr(metadata, "itertuples"):  # a DataFrame, whose own iteration gives its column names
        metadata = metadata.convert_dtypes().to_dict("records") or None
    columns = {"ids": ids, "texts": texts} | ({} if metadata is None else {"metadata": metadata})
    for name, column in columns.items():
        single = isinstance(column, str | bytes | Mapping) or hasattr(column, "itertuples")
        if single or not isinstance(column, Iterable):
            raise TypeError(
                f"Expected a list as `{name}`, with an item for each document, received "
                f"{type(column).__name__}."
            )
    for position, row in enumerate(itertools.zip_longest(*columns.values(), fillvalue=_ENDED)):
        for name, item in zip(columns, row, strict=True):
            if item is _ENDED:
                raise ValueError(
                    f"`{name}` ends after {position:,} items, before the others. Give an item for "
                    "each document."
                )
        try:
            yield _document(*row)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Document {position}: {error}") from None


def _document(id: Any, text: Any, metadata: Any = None) -> Document:
    if not isinstance(text, str):
        raise TypeError(f"Expected a str as the text, received {type(text).__name__}.")
    if not isinstance(metadata, Mapping | None):
        raise TypeError(f"Expected a dict as metadata, received {type(metadata).__name__}.")
    return Document(checked_id(id), text, plain(metadata or {}))


def in_lists(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Cut a stream into lists of bounded size."""
    batch: list[Document] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """As `in_lists`, but of two in one list with one id, the later stays."""
    return (list({each.id: each for each in batch}.values()) for batch in in_lists(documents))


def slot_of(sql: sqlite3.Connection, id: Id) -> int | None:
    row = sql.execute("SELECT slot FROM documents WHERE id = ?", (storable(id),)).fetchone()
    return row and row[0]


def known_slot(sql: sqlite3.Connection, id: Any) -> int:
    if (slot := slot_of(sql, checked_id(id))) is None:
        raise KeyError(f"The index has no document with the id {id!r}.")
    return slot


def slots(sql: sqlite3.Connection) -> np.ndarray:
    """Every document's slot, in order."""
    return np.sort(integers(sql, "SELECT group_concat(slot) FROM documents"))


def among(sql: sqlite3.Connection, slots: np.ndarray) -> list[int]:
    """Those of `slots` that hold a document."""
    query = "SELECT slot FROM documents WHERE slot IN (SELECT value FROM json_each(?)) ORDER BY 1"
    return [slot for (slot,) in sql.execute(query, (json.dumps(slots.tolist()),))]


def passages_of(sql: sqlite3.Connection, slot: int) -> list[int]:
    """The slots of a long document's passages; none for a short one."""
    return [each for (each,) in sql.execute("SELECT slot FROM passages WHERE document=?", (slot,))]


def read(sql: sqlite3.Connection, slots: Iterable[int]) -> Iterator[Document]:
    for slot in slots:
        query = "SELECT id, text, metadata FROM documents WHERE slot = ?"
        row = sql.execute(query, (int(slot),)).fetchone()
        try:
            document = Document(restored(row[0]), restored(row[1]), json.loads(row[2]))
        except (TypeError, ValueError) as error:
            raise Damage from error
        yield document


def hit(sql: sqlite3.Connection, slot: int, score: float, words: Sequence[str] = ()) -> Hit:
    """`slot` is a document or a passage."""
    query = "SELECT document, start, stop FROM passages WHERE slot = ?"
    passage = sql.execute(query, (int(slot),)).fetchone()
    id, text, metadata = next(read(sql, [passage[0] if passage else slot]))
    found = Hit(id, float(score), text, metadata)
    found._span, found.words = passage and passage[1:], words
    return found
