"""An index's documents and settings, read from its tables within one transaction."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.readers.markup import readable
from docrnn.search.documents import Document, Hit, Id, checked_id
from docrnn.search.storage.faults import Damage
from docrnn.utils.sql import integers, restored, storable

# Columns without a type keep 7 and "7" apart. Only a long document has rows in `passages`.
SCHEMA = """
    CREATE TABLE IF NOT EXISTS documents (
        slot INTEGER PRIMARY KEY, id UNIQUE NOT NULL, metadata TEXT, text
    );
    CREATE TABLE IF NOT EXISTS free_slots (slot INTEGER PRIMARY KEY);
    CREATE TABLE passages (slot INTEGER PRIMARY KEY, document INTEGER, start, stop);
    CREATE INDEX passages_by_document ON passages (document);
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT)
"""


class Tables:
    """A document's slot is its key here, and its row among the vectors."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self.sql = sql

    def value(self, query: str, *parameters: Any) -> Any:
        """The first value that a query finds, or None."""
        row = self.sql.execute(query, parameters).fetchone()
        return row and row[0]

    def setting(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE name = ?", name)
        return default if stored is None else _parsed(stored)

    def remember(self, name: str, value: Any) -> None:
        self.sql.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def cleaner(self) -> Cleaner:
        if not isinstance(saved := self.setting("boilerplate"), str):
            raise Damage
        return Cleaner.from_json(saved)

    def all_slots(self) -> np.ndarray:
        """Every document's slot, in order."""
        return np.sort(integers(self.sql, "SELECT group_concat(slot) FROM documents"))

    def slot_of(self, id: Id) -> int | None:
        return self.value("SELECT slot FROM documents WHERE id = ?", storable(id))

    def slots_of(self, ids: Iterable[Id]) -> list[int]:
        """Unknown ids are skipped."""
        return [slot for slot in map(self.slot_of, ids) if slot is not None]

    def known_slot(self, id: Any) -> int:
        if (slot := self.slot_of(checked_id(id))) is None:
            raise KeyError(f"The index has no document with the id {id!r}.")
        return slot

    def passages_of(self, slot: int) -> list[int]:
        """The slots of a long document's passages; none for a short one."""
        found = self.sql.execute("SELECT slot FROM passages WHERE document = ?", (slot,))
        return [each for (each,) in found]

    def document(self, slot: int) -> Document:
        query = "SELECT id, text, metadata FROM documents WHERE slot = ?"
        if not (row := self.sql.execute(query, (int(slot),)).fetchone()):
            raise Damage
        return Document(restored(row[0]), restored(row[1]), _parsed(row[2]))

    def read(self, slots: Iterable[int]) -> Iterator[Document]:
        return map(self.document, slots)

    def readable(self, slots: Iterable[int]) -> Iterator[str]:
        return (readable(document.text) for document in self.read(slots))

    def ids(self, slots: Iterable[int]) -> list[Id]:
        query = "SELECT id FROM documents WHERE slot = ?"
        return [restored(self.value(query, int(slot))) for slot in slots]

    def hit(self, slot: int, score: float, words: Sequence[str] = ()) -> Hit:
        """`slot` is a document or a passage."""
        query = "SELECT document, start, stop FROM passages WHERE slot = ?"
        passage = self.sql.execute(query, (int(slot),)).fetchone()
        id, text, metadata = self.document(passage[0] if passage else slot)
        found = Hit(id, float(score), text, metadata)
        found._span, found.words = passage and passage[1:], words
        return found

    def hits(self, slots: np.ndarray, scores: np.ndarray, words: Sequence[str] = ()) -> list[Hit]:
        return [self.hit(*each, words) for each in zip(slots, scores, strict=True)]


def _parsed(stored: str) -> Any:
    try:
        return json.loads(stored)
    except (TypeError, ValueError) as error:
        raise Damage from error
