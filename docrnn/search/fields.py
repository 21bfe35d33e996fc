"""The rows that make metadata searchable."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from docrnn.search.metadata import field_rows

SCHEMA = """
    CREATE TABLE fields (key, value, slot INTEGER, PRIMARY KEY (key, value, slot)) WITHOUT ROWID;
    CREATE INDEX fields_by_slot ON fields (slot)
"""


def write(sql: sqlite3.Connection, slots: Sequence[int], metadata: Iterable[Mapping]) -> None:
    """Replace these documents' fields. An empty dict removes them."""
    sql.executemany("DELETE FROM fields WHERE slot = ?", zip(slots))
    for slot, each in zip(slots, metadata, strict=True):
        rows = field_rows(slot, json.dumps(each))
        sql.executemany("INSERT OR IGNORE INTO fields VALUES (?, ?, ?)", rows)
