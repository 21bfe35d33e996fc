"""Documents' metadata: its JSON form, the rows that make it searchable, and `where`."""

import datetime
import json
import math
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from docrnn.search.database import integers, storable

Where = Mapping[str, Any]

_OPERATORS = (">=", ">", "<=", "<")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")  # "007" is a name
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_NULL = b""  # a key column cannot hold NULL
_RANGE_EXAMPLE = '{"price": {">=": 10, "<": 20}}'


def plain(value: Any) -> Any:
    """Return `value` as JSON holds it. Dates become ISO text, which sorts as they do."""
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]") if "ns" in value.dtype.name else value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat() if value == value else None  # pandas' NaT differs from itself
    if isinstance(value, Mapping):
        return {_checked_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(plain, value))
    raise TypeError(
        f"Metadata holds text, numbers, dates, None, lists and dicts, not {type(value).__name__}."
    )


def field_rows(slot: int, metadata: str) -> Iterator[tuple[Any, Any, int]]:
    """Yield the rows of `fields`: one for each value, or for each item of a list."""
    for key, values in json.loads(metadata).items():
        for value in values if isinstance(values, list) else [values]:
            if not isinstance(value, list | dict):
                yield storable(key), _cell(value), slot
            if isinstance(value, str) and _NUMBER.fullmatch(value):  # a CSV file has only text
                yield storable(key), float(value), slot


def passing(sql: sqlite3.Connection, where: Where | None, used: np.ndarray) -> np.ndarray:
    """Narrow `used`, (slots,) of bool, to the documents that meet every condition."""
    if where is None:
        return used
    if not isinstance(where, Mapping):
        raise TypeError('Expected a dict as `where`, such as {"queue": "billing"}.')
    for key, condition in where.items():
        meets = np.zeros_like(used)
        for clause, values in _alternatives(_checked_key(key), condition):
            query = f"SELECT group_concat(slot) FROM fields WHERE key = ? AND {clause}"
            meets[integers(sql, query, storable(key), *values)] = True
        used = used & meets
    return used


def check_keys(sql: sqlite3.Connection, keys: Iterable[str]) -> None:
    """Refuse a key that no document has: it is more likely a slip than a wish for nothing."""
    for key in keys:
        if not sql.execute("SELECT 1 FROM fields WHERE key = ?", (storable(key),)).fetchone():
            known = [repr(k) for (k,) in sql.execute("SELECT DISTINCT key FROM fields LIMIT 20")]
            raise ValueError(
                f"No document has the field {key!r}. They have: {', '.join(known) or 'none'}."
            )


def _alternatives(key: str, condition: Any) -> list[tuple[str, list[Any]]]:
    if isinstance(condition, Mapping):
        return [_range(key, condition)]
    if isinstance(condition, tuple) and len(condition) == 2:
        raise ValueError(
            f"The pair given for {key!r} could be two values or a range. Write a list of values, "
            f"or a range such as {_RANGE_EXAMPLE}."
        )
    several = isinstance(condition, Collection) and not isinstance(condition, str | bytes)
    values = list(map(plain, condition if several else [condition]))
    if any(isinstance(value, list | dict) for value in values):
        raise TypeError(f"The list given for {key!r} may hold only text, numbers, dates and None.")
    return [("value = ?", [_cell(value)]) for value in values]


def _range(key: str, condition: Mapping[Any, Any]) -> tuple[str, list[Any]]:
    if not condition or not all(operator in _OPERATORS for operator in condition):
        raise ValueError(
            f"The range for {key!r} needs keys among {', '.join(_OPERATORS)}: {_RANGE_EXAMPLE}."
        )
    bounds = {operator: plain(bound) for operator, bound in condition.items()}
    if all(isinstance(bound, str) for bound in bounds.values()):
        kind = "typeof(value) = 'text' AND value != ''"  # an empty cell is no early date
    elif all(isinstance(bound, int | float) for bound in bounds.values()):
        kind = "typeof(value) IN ('integer', 'real')"
    else:
        raise TypeError(f"The bounds for {key!r} must be all numbers, or all text or dates.")
    clauses = [kind, *(f"value {operator} ?" for operator in bounds)]
    return " AND ".join(clauses), list(map(_cell, bounds.values()))


def _cell(value: Any) -> Any:
    if isinstance(value, int) and value.bit_length() > 63:
        return b"#%d" % value  # too long for SQLite, and a float would equal its neighbours
    if isinstance(value, str) and _MOMENT.match(value):  # one spelling, so that moments compare
        value = f"{value[:10]}T{value[11:]}".removesuffix("T00:00:00")
    return _NULL if value is None else storable(value)


def _checked_key(key: Any) -> str:
    if not isinstance(key, str):
        raise TypeError(f"Expected a str as a key of metadata, received {type(key).__name__}.")
    return key
