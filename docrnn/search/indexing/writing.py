"""Add, remove and embed again: every change to an index's documents."""

import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.search import documents, theming
from docrnn.search.documents import Document, Id
from docrnn.search.fields import cell_table
from docrnn.search.indexing.preparing import Cut, cut
from docrnn.search.keywords import fulltext
from docrnn.search.storage import embedding, vector_blocks
from docrnn.search.storage.database import Change
from docrnn.search.storage.embedding import Space, Tokenizer
from docrnn.search.storage.store import Store
from docrnn.search.storage.vector_blocks import UNUSED
from docrnn.utils.replay import Replay
from docrnn.utils.sql import storable

if TYPE_CHECKING:
    from docrnn.model import DocRNN

Embedded = tuple[list[Cut], np.ndarray]  # a batch, and its rows from `Space.embed`


def embedded(batch: Iterable[Document], by: Space) -> Embedded:
    cuts = [cut(document, by.boilerplate) for document in batch]
    return cuts, by.embed(cuts)


def add(store: Store, incoming: Iterable[Document], then: Change | None = None) -> int:
    """Return how many documents were replaced. `then` joins the same transaction."""
    with store.changing(), Replay[Embedded](store.database.path.parent) as ready:
        with store.reading() as (sql, _):
            used = store.space(sql)
        # The slow part, during which others may write.
        ready.extend(embedded(batch, used) for batch in documents.batches(incoming))
        with store.writing() as (sql, _):
            current, replaced = store.space(sql), 0
            for cuts, vectors in ready:
                if current.name != used.name:  # another process has rebuilt the index
                    cuts, vectors = embedded((each.document for each in cuts), current)
                replaced += write(sql, cuts, vectors, current)
            if then:
                then(sql)
    return replaced


def write(sql: sqlite3.Connection, batch: list[Cut], vectors: np.ndarray, by: Space) -> int:
    """Add or replace documents, and return how many were replaced. Those keep their slots."""
    known = [documents.slot_of(sql, each.document.id) for each in batch]
    replaced = [slot for slot in known if slot is not None]
    _delete_passages(sql, replaced)
    unused = _take_slots(sql, len(batch) - len(replaced))
    slots = [next(unused) if slot is None else slot for slot in known]
    theming.assign(sql, slots, batch, vectors, by.encoder)
    rows = [
        (slot, storable(id), json.dumps(metadata), storable(text))
        for slot, ((id, text, metadata), *_) in zip(slots, batch, strict=True)
    ]
    sql.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)", rows)
    cell_table.write(sql, slots, [each.document.metadata for each in batch])
    _write_passages(sql, slots, batch, vectors)
    return len(replaced)


def remove(store: Store, ids: Iterable[Id]) -> int:
    with store.changing():
        wanted = set(map(documents.checked_id, ids))
        with store.writing() as (sql, _):
            slots = [slot for id in wanted if (slot := documents.slot_of(sql, id)) is not None]
            delete(sql, slots)
        store.database.erase_stale_bytes()
    return len(slots)


def delete(sql: sqlite3.Connection, slots: list[int]) -> None:
    if slots:
        _delete_passages(sql, slots)
        cell_table.write(sql, slots, [{}] * len(slots))
        sql.executemany("DELETE FROM documents WHERE slot = ?", zip(slots))
        _free(sql, slots)
    theming.forget(sql, slots)


def rebuild(
    sql: sqlite3.Connection, model: "DocRNN", boilerplate: Cleaner, tokenizer: Tokenizer | None
) -> None:
    """Cut and embed every document again. Each keeps its slot."""
    slots = documents.slots(sql)
    new = embedding.write(sql, model, boilerplate, tokenizer)
    vector_blocks.new_revision(sql)
    for batch in documents.batches(documents.read(sql, slots)):
        own, slots = np.split(slots, [len(batch)])
        _delete_passages(sql, own.tolist())
        _write_passages(sql, own.tolist(), *embedded(batch, new))
    theming.follow_rebuild(sql, new.encoder)
    sql.execute("UPDATE state SET stale = 1")


def _write_passages(
    sql: sqlite3.Connection, slots: list[int], batch: list[Cut], vectors: np.ndarray
) -> None:
    unused = _take_slots(sql, len(vectors) - len(batch))
    owners: dict[int, int] = {}  # in the order of `vectors`
    texts: dict[int, str] = {}
    for slot, each in zip(slots, batch, strict=True):
        owners[slot] = slot
        if not each.passages:
            texts[slot] = each.readable
        for (span, text, _), own in zip(each.passages, unused, strict=False):
            owners[own], texts[own] = slot, text
            sql.execute("INSERT INTO passages VALUES (?, ?, ?, ?)", (own, slot, *span))
    counted = dict(zip(texts, fulltext.insert(sql, [*texts], [*texts.values()]), strict=True))
    lengths = [counted.get(slot, UNUSED) for slot in owners]
    vector_blocks.write(sql, [*owners], lengths, [*owners.values()], vectors)


def _delete_passages(sql: sqlite3.Connection, slots: list[int]) -> None:
    if slots:
        passages = {slot: documents.passages_of(sql, slot) for slot in slots}
        fulltext.delete(sql, [each for slot in slots for each in passages[slot] or [slot]])
        sql.executemany("DELETE FROM passages WHERE document = ?", zip(slots))
        _free(sql, list(itertools.chain.from_iterable(passages.values())))
        sql.execute("UPDATE state SET stale = 1")


def _free(sql: sqlite3.Connection, slots: list[int]) -> None:
    if slots:
        sql.executemany("INSERT INTO free_slots VALUES (?)", zip(slots))
        vector_blocks.clear(sql, slots)


def _take_slots(sql: sqlite3.Connection, count: int) -> Iterator[int]:
    """Freed slots are used again, so that memory does not grow with turnover."""
    last = max(
        sql.execute(f"SELECT coalesce(max(slot), -1) FROM {table}").fetchone()[0]
        for table in ("documents", "passages")
    )
    sql.execute("DELETE FROM free_slots WHERE slot > ?", (last,))
    free = sql.execute("SELECT slot FROM free_slots ORDER BY slot LIMIT ?", (count,)).fetchall()
    sql.executemany("DELETE FROM free_slots WHERE slot = ?", free)
    return itertools.chain((slot for (slot,) in free), itertools.count(last + 1))
