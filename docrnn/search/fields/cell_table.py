"""How the file holds metadata for filters: a row for each cell, with every reading of it."""

import functools
import hashlib
import json
import sqlite3
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from docrnn.search.fields import cells
from docrnn.utils.sql import storable

# `type` is the one that the user named. A cell's `text` is 0 for None, so that `text > ''` finds
# the filled ones. `offset` is its time zone's.
SCHEMA = """
    CREATE TABLE field_names (field INTEGER PRIMARY KEY, name UNIQUE, type TEXT);
    CREATE TABLE field_cells (
        field INTEGER, text, slot INTEGER,
        number, "decimal-point", "decimal-comma",
        moment, "day-first", "month-first", "year-first", offset,
        PRIMARY KEY (field, text, slot)
    ) WITHOUT ROWID;
    CREATE INDEX field_cells_by_slot ON field_cells (slot)
"""
READINGS = [name for kind, ways in cells.WAYS.items() for name in (kind, *ways)]
_COLUMNS = ("field", "slot", "text", *READINGS, "offset")


def write(sql: sqlite3.Connection, slots: Sequence[int], metadata: Iterable[Mapping]) -> None:
    """Replace these documents' fields. A field that no document holds any more is forgotten."""
    theirs = "FROM field_cells WHERE slot IN (SELECT value FROM json_each(?))"
    touched = sql.execute(f"SELECT DISTINCT +field {theirs}", (json.dumps(slots),)).fetchall()
    sql.execute(f"DELETE {theirs}", (json.dumps(slots),))
    field_of, rows = functools.cache(lambda name: number_of(sql, name)), []
    columns_of = functools.lru_cache(None, typed=True)(_columns)  # most fields repeat their values
    for slot, fields in zip(slots, metadata, strict=True):
        for name, value in fields.items():
            for cell in value if isinstance(value, list) else [value]:
                if not isinstance(cell, list | dict):
                    rows.append((field_of(name), slot, *columns_of(cell)))
    sql.executemany(f"INSERT OR IGNORE INTO field_cells {_COLUMNS} VALUES (?{', ?' * 10})", rows)
    held = "SELECT 1 FROM field_cells WHERE field = field_names.field"
    sql.executemany(f"DELETE FROM field_names WHERE field = ? AND NOT EXISTS ({held})", touched)


def number_of(sql: sqlite3.Connection, name: str) -> int:
    """The field's number. A new name gets one."""
    sql.execute("INSERT OR IGNORE INTO field_names (name) VALUES (?)", (storable(name),))
    query = "SELECT field FROM field_names WHERE name = ?"
    return sql.execute(query, (storable(name),)).fetchone()[0]


def key(cell: Any) -> Any:
    """A cell as it is looked up. 5, 5.0 and " 5" are one, and a long text ends in a digest."""
    text = unicodedata.normalize("NFC", spelled(cell).strip())
    if len(text) > cells.LONGEST:
        digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8)
        text = text[: cells.LONGEST] + digest.hexdigest()
    return 0 if cell is None else storable(text)


def spelled(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _columns(cell: Any) -> tuple[Any, ...]:
    found: dict[str, Any] = {} if cell is None else cells.numbers(cell)
    offset = None
    if not found or len(spelled(cell)) == 8:  # 20250331 is both
        for way, moment in cells.moments(spelled(cell)).items():
            found[way], offset = moment.clock, moment.offset
    return key(cell), *map(found.get, READINGS), offset
