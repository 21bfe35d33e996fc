"""The small things that an index remembers, by name, as JSON."""

import json
import sqlite3
from typing import Any

from docrnn.search.storage.faults import Damage

SCHEMA = "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT)"


def get(sql: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = sql.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    try:
        return json.loads(row[0]) if row else default
    except (TypeError, ValueError) as error:
        raise Damage from error


def put(sql: sqlite3.Connection, name: str, value: Any) -> None:
    sql.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
