"""Documents going into an index and coming out of it, and the tables that hold them."""

import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from docrnn.search import keywords
from docrnn.search.database import restored, storable
from docrnn.search.metadata import field_rows, plain
from docrnn.text.documents import as_tag

Id = str | int

_BATCH_DOCUMENTS = 4096
_BATCH_CHARACTERS = 4_000_000
_ENDED = object()


class Document(NamedTuple):
    """A document as it was added."""

    id: Id
    text: str
    metadata: dict[str, Any]


class Hit(NamedTuple):
    """A document that was found. A higher score is better, among the hits of one query."""

    id: Id
    score: float
    text: str
    metadata: dict[str, Any]


def checked_id(id: Any) -> Id:
    tag = as_tag(id)
    if tag is None:
        raise TypeError(f"Expected a str or an int as an id, received {type(id).__name__}.")
    if isinstance(tag, int) and tag.bit_length() > 63:
        raise ValueError("An int id must fit in 64 bits. Give a longer one as a str.")
    return tag


def check_count(name: str, count: Any) -> None:
    if not isinstance(count, int | np.integer) or count < 1:
        raise ValueError(f"{name} must be a whole number from 1, not {count!r}.")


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


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Cut a stream into lists of bounded size. Of two with one id, the later stays."""
    batch: dict[Id, Document] = {}
    characters = 0
    for document in documents:
        batch[document.id] = document
        characters += len(document.text)
        if len(batch) == _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
            yield list(batch.values())
            batch, characters = {}, 0
    if batch:
        yield list(batch.values())


def slot_of(sql: sqlite3.Connection, id: Id) -> int | None:
    row = sql.execute("SELECT slot FROM documents WHERE id = ?", (storable(id),)).fetchone()
    return row and row[0]


def read(sql: sqlite3.Connection, slots: Iterable[int]) -> Iterator[Document]:
    for slot in slots:
        query = "SELECT id, text, metadata FROM documents WHERE slot = ?"
        id, text, metadata = sql.execute(query, (int(slot),)).fetchone()
        yield Document(restored(id), restored(text), json.loads(metadata))


def hits(sql: sqlite3.Connection, slots: np.ndarray, scores: np.ndarray) -> list[Hit]:
    found = zip(read(sql, slots), scores.tolist(), strict=True)
    return [Hit(id, score, text, metadata) for (id, text, metadata), score in found]


def write(sql: sqlite3.Connection, batch: list[Document]) -> tuple[list[int], list[int]]:
    """Add or replace documents. Returns their slots, and their lengths in terms."""
    known = [slot_of(sql, document.id) for document in batch]
    unused = _take_slots(sql, known.count(None))
    _delete(sql, [slot for slot in known if slot is not None])
    slots = [next(unused) if slot is None else slot for slot in known]
    rows = [
        (slot, storable(id), json.dumps(metadata), storable(text))
        for slot, (id, text, metadata) in zip(slots, batch, strict=True)
    ]
    sql.executemany("INSERT INTO documents VALUES (?, ?, ?, ?)", rows)
    fields = (field for slot, _, metadata, _ in rows for field in field_rows(slot, metadata))
    sql.executemany("INSERT OR IGNORE INTO fields VALUES (?, ?, ?)", fields)
    return slots, keywords.insert(sql, slots, [document.text for document in batch])


def remove(sql: sqlite3.Connection, slots: list[int]) -> None:
    _delete(sql, slots)
    sql.executemany("INSERT INTO free_slots VALUES (?)", zip(slots))


def _delete(sql: sqlite3.Connection, slots: list[int]) -> None:
    for slot in slots:
        (metadata,) = sql.execute("SELECT metadata FROM documents WHERE slot=?", (slot,)).fetchone()
        query = "DELETE FROM fields WHERE key = ? AND value = ? AND slot = ?"
        sql.executemany(query, field_rows(slot, metadata))
    sql.executemany("DELETE FROM documents WHERE slot = ?", zip(slots))
    keywords.delete(sql, slots)


def _take_slots(sql: sqlite3.Connection, count: int) -> Iterator[int]:
    """Removed documents' slots are used again, so that memory does not grow with turnover."""
    (last,) = sql.execute("SELECT coalesce(max(slot), -1) FROM documents").fetchone()
    sql.execute("DELETE FROM free_slots WHERE slot > ?", (last,))
    free = sql.execute("SELECT slot FROM free_slots ORDER BY slot LIMIT ?", (count,)).fetchall()
    sql.executemany("DELETE FROM free_slots WHERE slot = ?", free)
    return itertools.chain((slot for (slot,) in free), itertools.count(last + 1))
