"""Write documents into an index's tables, and delete them."""

import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from docrnn.readers.markup import readable
from docrnn.search import documents, theming
from docrnn.search.documents import Document
from docrnn.search.fields import cell_table
from docrnn.search.indexing.preparing import Prepared, prepare, texts_to_embed
from docrnn.search.keywords import lexicon
from docrnn.search.storage import blocks, settings
from docrnn.search.storage.blocks import SET_ASIDE, UNUSED, ZONE_BITS, ZONES
from docrnn.search.storage.database import Change
from docrnn.search.storage.embedding import Embedder
from docrnn.search.storage.store import Store
from docrnn.utils.matrices import sample
from docrnn.utils.replay import Replay
from docrnn.utils.sql import storable

_LANGUAGE_SAMPLE = 100  # documents


class Embedded(NamedTuple):
    """`vectors` has a row for each document, followed by the rows of its passages."""

    batch: list[Prepared]
    vectors: np.ndarray


def embedded(incoming: Iterable[Document], by: Embedder) -> Embedded:
    batch = [prepare(document, by.cleaner) for document in incoming]
    return Embedded(batch, by.embed(texts_to_embed(batch)))


def add(store: Store, incoming: Iterable[Document], then: Change | None = None) -> None:
    """`then` joins the same transaction."""
    with store.changing(), Replay[Embedded](store.database.path.parent) as ready:
        with store.reading() as (sql, _):
            used = store.embedder(sql)
        # The slow part, during which others may write.
        ready.extend(embedded(batch, used) for batch in documents.batches(incoming))
        with store.writing() as (sql, _):
            current = store.embedder(sql)
            for batch, vectors in ready:
                if current.name != used.name:  # another process has changed the model
                    batch, vectors = embedded((each.document for each in batch), current)
                write(sql, batch, vectors, current)
            if then:
                then(sql)


def write(
    sql: sqlite3.Connection, batch: list[Prepared], vectors: np.ndarray, by: Embedder
) -> None:
    """Add or replace documents. Those that are replaced keep their slots."""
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
    write_passages(sql, slots, batch, vectors)
    lexicon.follow_language(sql, len(batch), lambda: language_sample(sql))


def delete(sql: sqlite3.Connection, slots: list[int]) -> None:
    if slots:
        _delete_passages(sql, slots)
        cell_table.write(sql, slots, [{}] * len(slots))
        sql.executemany("DELETE FROM documents WHERE slot = ?", zip(slots))
        _free(sql, slots)
    theming.forget(sql, slots)


def embed_again(sql: sqlite3.Connection, by: Embedder) -> None:
    """Clean, cut and embed every document again. Each keeps its slot."""
    sql.execute("DELETE FROM blocks")
    sql.execute("INSERT INTO free_slots SELECT slot FROM passages")
    sql.execute("DELETE FROM passages")
    sql.execute("UPDATE state SET stale = 1")
    lexicon.clear_counts(sql)
    blocks.new_revision(sql)
    for slots, batch in stored_batches(sql):
        write_passages(sql, slots, *embedded(batch, by))
    settings.put(sql, "awaits_tokenizer", False)
    theming.follow_rebuild(sql, by.encoder)


def stored_batches(sql: sqlite3.Connection) -> Iterator[tuple[list[int], list[Document]]]:
    """Every document, some at a time, with their slots."""
    slots = documents.slots(sql)
    for batch in documents.in_lists(documents.read(sql, slots)):
        own, slots = np.split(slots, [len(batch)])
        yield own.tolist(), batch


def language_sample(sql: sqlite3.Connection) -> list[str]:
    chosen = sample(documents.slots(sql), _LANGUAGE_SAMPLE)
    return [readable(document.text) for document in documents.read(sql, chosen)]


def write_passages(
    sql: sqlite3.Connection, slots: list[int], batch: list[Prepared], vectors: np.ndarray
) -> None:
    """Write the words and vectors of documents that have none."""
    zones = [[part.zones() for part in each.searched] for each in batch]
    numbers = lexicon.add(sql, [itertools.chain(*part) for parts in zones for part in parts])
    unused = _take_slots(sql, len(vectors) - len(batch))
    rows = []  # slot, length, owner and words, in the order of `vectors`
    for slot, each, parts in zip(slots, batch, zones, strict=True):
        words = [_numbered(part, numbers) for part in parts]
        own = [slot]
        if each.passages:  # to be compared whole, it holds their words too
            joined = np.concatenate(words)
            rows.append((slot, UNUSED, slot, joined[joined & ZONES != SET_ASIDE]))
            own = list(itertools.islice(unused, len(parts)))
            places = [(at, slot, *p.span) for at, p in zip(own, each.passages, strict=True)]
            sql.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", places)
        lengths = [len(title) + len(body) for title, body, _ in parts]
        rows += zip(own, lengths, itertools.repeat(slot), words, strict=False)
    blocks.write(sql, *zip(*rows, strict=True), vectors)  # type: ignore[call-arg]


def _delete_passages(sql: sqlite3.Connection, slots: list[int]) -> None:
    if slots:
        passages = {slot: documents.passages_of(sql, slot) for slot in slots}
        searched = [each for slot in slots for each in passages[slot] or [slot]]
        lexicon.subtract(sql, blocks.words_of(sql, searched))
        sql.executemany("DELETE FROM passages WHERE document = ?", zip(slots))
        _free(sql, list(itertools.chain.from_iterable(passages.values())))
        sql.execute("UPDATE state SET stale = 1")


def _numbered(zones: list[list[str]], numbers: Mapping[str, int]) -> np.ndarray:
    found = [
        numbers[word] << ZONE_BITS | zone for zone, words in enumerate(zones) for word in words
    ]
    return np.array(found, np.uint32)


def _free(sql: sqlite3.Connection, slots: list[int]) -> None:
    if slots:
        sql.executemany("INSERT INTO free_slots VALUES (?)", zip(slots))
        blocks.clear(sql, slots)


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
