"""Saved themes: their tables, their names, and which documents each holds.

A document belongs to a centre, and a centre to a theme, so a merged theme keeps its shape. Beside
the names, no text is stored.
"""

import sqlite3
from collections.abc import Iterable
from typing import Any

import numpy as np

from docrnn.search.fields import columns
from docrnn.utils.sql import integers, restored, storable

# AUTOINCREMENT, so that a number that someone has noted never comes to mean another theme.
SCHEMA = """
    CREATE TABLE themes (number INTEGER PRIMARY KEY AUTOINCREMENT, name, is_given INTEGER);
    CREATE TABLE theme_centres (centre INTEGER PRIMARY KEY, number INTEGER, vector BLOB);
    CREATE TABLE theme_members (slot INTEGER PRIMARY KEY, centre INTEGER);
    CREATE INDEX theme_members_by_centre ON theme_members (centre)
"""
FIELD, UNASSIGNED = "theme", "unassigned"

_LONGEST_NAME = 200


def names(sql: sqlite3.Connection) -> dict[int, str]:
    """Each saved theme's name, by its number and in that order."""
    rows = sql.execute("SELECT number, name FROM themes ORDER BY number")
    return {number: restored(name) for number, name in rows}


def is_field(sql: sqlite3.Connection, name: str = FIELD) -> bool:
    """Whether a field's name means the saved themes: not if the documents have such a field."""
    return (
        _folded(name) == FIELD
        and bool(names(sql))
        and FIELD not in map(_folded, columns.names(sql))
    )


def members(sql: sqlite3.Connection, number: int) -> np.ndarray:
    query = "SELECT group_concat(slot) FROM theme_centres JOIN theme_members USING (centre)"
    return np.sort(integers(sql, f"{query} WHERE number = ?", number))


def numbers_of(sql: sqlite3.Connection, slots: np.ndarray) -> np.ndarray:
    """The number of each document's theme, or 0."""
    numbers = np.zeros(len(slots), np.int64)
    for number in names(sql):
        numbers[np.isin(slots, members(sql, number))] = number
    return numbers


def name_of(sql: sqlite3.Connection, id: str | int) -> str:
    tables = "documents JOIN theme_members USING (slot) JOIN theme_centres USING (centre)"
    query = f"SELECT name FROM {tables} JOIN themes USING (number) WHERE id = ?"
    row = sql.execute(query, (storable(id),)).fetchone()
    return restored(row[0]) if row else UNASSIGNED


def find(sql: sqlite3.Connection, theme: Any) -> int | None:
    """The number of the theme that a number or a name means. 0 is for the unassigned."""
    if theme is None or _folded(theme) in ("", UNASSIGNED):
        return 0
    meant = (n for n, name in names(sql).items() if _folded(theme) in (str(n), _folded(name)))
    return next(meant, None)


def matching(sql: sqlite3.Connection, wanted: Iterable[Any], size: int) -> np.ndarray:
    """(size,) of bool: the slots that are in one of these themes."""
    numbers = [number for theme in wanted if (number := find(sql, theme)) is not None]
    marks = np.full(size, 0 in numbers)
    for number in names(sql) if 0 in numbers else numbers:
        marks[members(sql, number)] = number in numbers
    return marks


def unknown(sql: sqlite3.Connection, theme: Any) -> str:
    """Say that there is no such theme."""
    known = ", ".join(f"{number} {name!r}" for number, name in names(sql).items())
    if not known:
        return "The index has no saved themes. Keep some first, with save=True (--save)."
    return f"There is no theme {theme!r}. The themes are: {known}."


def rename(sql: sqlite3.Connection, theme: int | str, name: str) -> None:
    number = _required(sql, theme)
    if not isinstance(name, str):
        raise TypeError(f"Expected a str as a theme's name, received {type(name).__name__}.")
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise ValueError(f"A theme's name has 1 to {_LONGEST_NAME} characters.")
    if name.isdecimal() or _folded(name) == UNASSIGNED:
        raise ValueError(f"{name!r} already means something else in a filter. Choose another name.")
    if (other := find(sql, name)) not in (None, number):
        raise ValueError(f"Theme {other} has the name {name!r}. Choose another, or merge the two.")
    set_name(sql, number, name, is_given=True)


def set_name(sql: sqlite3.Connection, number: int, name: str | None, is_given: bool) -> None:
    """A theme with no phrase of its own is called by its number."""
    row = storable(name or f"theme {number}"), is_given, number
    sql.execute("UPDATE themes SET name = ?, is_given = ? WHERE number = ?", row)
    sql.execute("UPDATE state SET stale = 1")  # the old name may quote a text that is removed later


def merge(sql: sqlite3.Connection, themes: Iterable[int | str]) -> None:
    """The first takes in the others."""
    numbers = list(dict.fromkeys(_required(sql, theme) for theme in themes))
    if len(numbers) < 2:
        raise ValueError("Merging needs two or more different themes.")
    for other in numbers[1:]:
        sql.execute("UPDATE theme_centres SET number = ? WHERE number = ?", (numbers[0], other))
    drop_empty(sql)


def drop_empty(sql: sqlite3.Connection) -> None:
    has_members = "EXISTS (SELECT 1 FROM theme_members WHERE centre = theme_centres.centre)"
    sql.execute(f"DELETE FROM theme_centres WHERE NOT {has_members}")
    sql.execute("DELETE FROM themes WHERE number NOT IN (SELECT number FROM theme_centres)")


def _required(sql: sqlite3.Connection, theme: Any) -> int:
    if not (number := find(sql, theme)):
        raise ValueError(unknown(sql, theme))
    return number


def _folded(theme: Any) -> str:
    return " ".join(str(theme).split()).casefold()
