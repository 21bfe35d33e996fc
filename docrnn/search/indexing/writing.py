"""Write documents into an index's tables, and delete them."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from docrnn.search import documents
from docrnn.search.documents import Document
from docrnn.search.fields import cell_table
from docrnn.search.indexing import theming
from docrnn.search.indexing.preparing import Prepared, prepare, zones
from docrnn.search.keywords import lexicon
from docrnn.search.storage import blocks
from docrnn.search.storage.blocks import SET_ASIDE, UNUSED, ZONE_BITS, ZONES, Row
from docrnn.search.storage.embedding import Embedder
from docrnn.search.storage.store import Store
from docrnn.search.storage.view import View
from docrnn.utils.replay import Replay
from docrnn.utils.sql import storable

Change = Callable[[View], None]


def add(store: Store, incoming: Iterable[Document], then: Change = lambda _: None) -> None:
    """`then` joins the same transaction."""
    with store.changing(), Replay[tuple](store.database.path.parent) as ready:
        with store.reading() as now:
            used = now.embedder
        # The slow part, during which others may write.
        ready.extend(_embedded(batch, used) for batch in documents.batches(incoming))
        with store.writing() as now:
            for batch, vectors in ready:
                if now.embedder.name != used.name:  # another process has changed the model
                    batch, vectors = _embedded((each.document for each in batch), now.embedder)
                write(now, batch, vectors)
            then(now)


def vectors_of(batch: list[Prepared], by: Embedder, warn: bool = True) -> np.ndarray:
    """A row for each document, followed by the rows of its passages if it is long."""
    return by.embed((text for each in batch for text in each.embedded), warn)


def write(now: View, batch: list[Prepared], vectors: np.ndarray) -> None:
    """Add or replace documents. Those that are replaced keep their slots."""
    known = [now.slot_of(each.document.id) for each in batch]
    replaced = [slot for slot in known if slot is not None]
    _delete_passages(now, replaced)
    unused = _take_slots(now, len(batch) - len(replaced))
    slots = [next(unused) if slot is None else slot for slot in known]
    theming.assign(now, slots, batch, vectors)
    rows = [
        (slot, storable(id), json.dumps(metadata), storable(text))
        for slot, ((id, text, metadata), *_) in zip(slots, batch, strict=True)
    ]
    now.sql.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)", rows)
    cell_table.write(now.sql, slots, [each.document.metadata for each in batch])
    write_passages(now, slots, batch, vectors)
    lexicon.follow_language(now, len(batch))


def delete(now: View, slots: list[int]) -> None:
    _delete_passages(now, slots)
    cell_table.write(now.sql, slots, [{}] * len(slots))
    now.sql.executemany("DELETE FROM documents WHERE slot = ?", zip(slots))
    _free(now, slots)
    theming.forget(now, slots)


def embed_again(now: View) -> None:
    """Clean, cut and embed every document again. Each keeps its slot."""
    now.sql.execute("DELETE FROM blocks")
    now.sql.execute("INSERT INTO free_slots SELECT slot FROM passages")
    now.sql.execute("DELETE FROM passages")
    now.sql.execute("UPDATE words SET texts = 0")
    now.sql.execute("UPDATE state SET revision = random(), stale = 1")
    for slots, batch in stored_batches(now):
        write_passages(now, slots, *_embedded(batch, now.embedder))
    now.remember("awaits_tokenizer", False)
    theming.follow_rebuild(now)


def stored_batches(now: View) -> Iterator[tuple[list[int], list[Document]]]:
    """Every document, some at a time, with their slots."""
    slots = now.all_slots()
    for batch in documents.in_lists(now.read(slots)):
        own, slots = np.split(slots, [len(batch)])
        yield own.tolist(), batch


def write_passages(now: View, slots: list[int], batch: list[Prepared], vectors: np.ndarray) -> None:
    """Write the words and vectors of documents that have none."""
    texts = [[zones(*passage[1:]) for passage in each.passages] for each in batch]
    numbers = lexicon.add(now.sql, [itertools.chain(*part) for parts in texts for part in parts])
    unused, vector, rows = _take_slots(now, len(vectors) - len(batch)), iter(vectors), []
    for slot, each, parts in zip(slots, batch, texts, strict=True):
        words, own = [_numbered(part, numbers) for part in parts], [slot]
        if len(parts) > 1:  # to be compared whole, it holds its passages' words too
            joined = np.concatenate(words)
            rows.append(Row(slot, slot, UNUSED, joined[joined & ZONES != SET_ASIDE], next(vector)))
            own = list(itertools.islice(unused, len(parts)))
            places = [(at, slot, *p.span) for at, p in zip(own, each.passages, strict=True)]
            now.sql.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", places)
        for at, (title, body, _), numbered in zip(own, parts, words, strict=True):
            rows.append(Row(at, slot, len(title) + len(body), numbered, next(vector)))
    blocks.write(now.sql, rows)


def _embedded(incoming: Iterable[Document], by: Embedder) -> tuple[list[Prepared], np.ndarray]:
    batch = [prepare(document, by.cleaner) for document in incoming]
    return batch, vectors_of(batch, by)


def _delete_passages(now: View, slots: list[int]) -> None:
    if slots:
        passages = {slot: now.passages_of(slot) for slot in slots}
        searched = [each for slot in slots for each in passages[slot] or [slot]]
        lexicon.subtract(now.sql, blocks.words_of(now.sql, searched))
        now.sql.executemany("DELETE FROM passages WHERE document = ?", zip(slots))
        _free(now, list(itertools.chain.from_iterable(passages.values())))
        now.sql.execute("UPDATE state SET stale = 1")


def _numbered(text: list[list[str]], numbers: Mapping[str, int]) -> np.ndarray:
    found = [numbers[word] << ZONE_BITS | zone for zone, words in enumerate(text) for word in words]
    return np.array(found, np.uint32)


def _free(now: View, slots: list[int]) -> None:
    if slots:
        now.sql.executemany("INSERT INTO free_slots VALUES (?)", zip(slots))
        blocks.write(now.sql, map(Row, slots))


def _take_slots(now: View, count: int) -> Iterator[int]:
    """Freed slots are used again, so that memory does not grow with turnover."""
    sql, query = now.sql, "SELECT coalesce(max(slot), -1) FROM "
    last = max(now.value(query + "documents"), now.value(query + "passages"))
    sql.execute("DELETE FROM free_slots WHERE slot > ?", (last,))
    free = sql.execute("SELECT slot FROM free_slots ORDER BY slot LIMIT ?", (count,)).fetchall()
    sql.executemany("DELETE FROM free_slots WHERE slot = ?", free)
    return itertools.chain((slot for (slot,) in free), itertools.count(last + 1))
