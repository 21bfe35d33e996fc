"""Values to and from SQLite."""

import sqlite3
from typing import Any

import numpy as np


def storable(value: Any) -> Any:
    """SQLite refuses text with half an emoji in it, as JSON may hold: that is kept as bytes."""
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode(errors="surrogatepass")
    return value


def restored(value: Any) -> Any:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value


def integers(sql: sqlite3.Connection, query: str, *parameters: Any) -> np.ndarray:
    """Run a query for one `group_concat` of integers: several times faster than fetching rows."""
    (joined,) = sql.execute(query, parameters).fetchone()
    return np.fromstring(joined or "", np.int64, sep=",")
