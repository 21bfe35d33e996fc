"""Saved themes: their tables, their names, and which documents each holds.

A document belongs to a centre, a centre to a subtheme, and a subtheme to a theme, so what is merged
keeps its shape; a centre's `origin` is the theme that it was found in. Both levels share one run of
numbers. Beside the names, no text is stored.
"""

import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from docrnn.utils.sql import integers, restored, storable

# AUTOINCREMENT, so that a number that someone has noted never comes to mean another theme.
SCHEMA = """
    CREATE TABLE themes (
        number INTEGER PRIMARY KEY AUTOINCREMENT, name, is_given INTEGER, parent INTEGER
    );
    CREATE TABLE theme_centres (
        centre INTEGER PRIMARY KEY, number INTEGER, vector BLOB, origin INTEGER
    );
    CREATE TABLE theme_members (slot INTEGER PRIMARY KEY, centre INTEGER);
    CREATE INDEX theme_members_by_centre ON theme_members (centre)
"""
FIELDS = THEME, SUBTHEME = "theme", "subtheme"
UNASSIGNED = "unassigned"

_LONGEST_NAME = 200
_MEMBERS = "theme_members JOIN theme_centres USING (centre) JOIN themes USING (number)"


class Group(NamedTuple):
    """A theme, or a subtheme if it has a `parent`, with its documents in order."""

    number: int
    name: str
    parent: int | None
    slots: np.ndarray


def level_of(sql: sqlite3.Connection, field: str) -> str | None:
    """Which of `FIELDS` a field's name means, if it is one and there are saved themes."""
    return _folded(field) if _folded(field) in FIELDS and names(sql) else None


def names(sql: sqlite3.Connection, level: str = THEME) -> dict[int, str]:
    """Each name at one level, by its number and in that order."""
    query = "SELECT number, name FROM themes WHERE (parent IS NULL) = ? ORDER BY number"
    return {number: restored(name) for number, name in sql.execute(query, (level == THEME,))}


def groups(sql: sqlite3.Connection) -> list[Group]:
    """The themes by number, and then the subthemes."""
    query = "SELECT number, name, parent FROM themes ORDER BY parent IS NOT NULL, number"
    rows = sql.execute(query).fetchall()
    return [Group(n, restored(name), parent, members(sql, n)) for n, name, parent in rows]


def members(sql: sqlite3.Connection, number: int) -> np.ndarray:
    centres = "SELECT centre FROM theme_centres JOIN themes USING (number)"
    query = f"SELECT group_concat(slot) FROM theme_members WHERE centre IN ({centres} WHERE ? IN"
    return np.sort(integers(sql, f"{query} (number, parent))", number))


class Centres(NamedTuple):
    """Each field has a row for each centre."""

    keys: np.ndarray
    subthemes: np.ndarray
    themes: np.ndarray
    origins: np.ndarray
    vectors: np.ndarray


def centres(sql: sqlite3.Connection) -> Centres:
    table = "theme_centres JOIN themes USING (number) ORDER BY centre"
    rows = sql.execute(f"SELECT centre, number, parent, origin, vector FROM {table}").fetchall()
    vectors = np.array([np.frombuffer(row[4], "<f4") for row in rows])
    return Centres._make([*np.array([row[:4] for row in rows]).reshape(-1, 4).T, vectors])


def names_of(sql: sqlite3.Connection, slot: int | None) -> dict[str, str]:
    """The name of a document's theme and of its subtheme, under `FIELDS`."""
    above = "(SELECT name FROM themes AS above WHERE above.number = themes.parent)"
    row = sql.execute(f"SELECT {above}, name FROM {_MEMBERS} WHERE slot = ?", (slot,)).fetchone()
    return dict(zip(FIELDS, map(restored, row or [UNASSIGNED] * 2), strict=True))


def find(sql: sqlite3.Connection, theme: Any, level: str) -> int | None:
    """The number that a number or a name means at one level. 0 is for the unassigned."""
    if theme is None or (typed := _folded(theme)) in ("", UNASSIGNED):
        return 0
    known = names(sql, level).items()
    return next((n for n, own in known if typed in (str(n), _folded(own))), None)


def matching(sql: sqlite3.Connection, wanted: Iterable[Any], level: str, size: int) -> np.ndarray:
    """(size,) of bool: the slots that are in one of these."""
    numbers = {find(sql, theme, level) for theme in wanted}
    marks = np.full(size, 0 in numbers)
    for number in names(sql, level):
        if (number in numbers) != (0 in numbers):
            marks[members(sql, number)] = number in numbers
    return marks


def unknown(sql: sqlite3.Connection, theme: Any, level: str = THEME) -> str:
    """Say that there is no such theme."""
    if not (known := ", ".join(f"{n} {name!r}" for n, name in names(sql, level).items())):
        return "The index has no saved themes. Keep some first, with save=True (--save)."
    return f"There is no {level} {theme!r}. The {level}s are: {known}."


def replace(
    sql: sqlite3.Connection, found: list[Group], survivors: dict[int, int], vectors: np.ndarray
) -> None:
    """Save other themes, and a centre for each subtheme. `survivors` has some's old numbers."""
    sql.execute("DELETE FROM theme_members")
    sql.execute("DELETE FROM theme_centres")
    numbers: dict[int | None, int | None] = {None: None}
    for number, _, parent, _ in found:
        insert = "INSERT INTO themes (name, is_given) VALUES ('', 0)"
        numbers[number] = survivors.get(number) or sql.execute(insert).lastrowid
        row = numbers[parent], numbers[number]
        sql.execute("UPDATE themes SET parent = ? WHERE number = ?", row)
    for key, (number, _, parent, slots) in enumerate(each for each in found if each.parent):
        centre = key, numbers[number], vectors[key].astype("<f4").tobytes(), numbers[parent]
        sql.execute("INSERT INTO theme_centres VALUES (?, ?, ?, ?)", centre)
        sql.executemany(f"INSERT INTO theme_members VALUES (?, {key})", zip(slots.tolist()))
    drop_empty(sql)


def rename(sql: sqlite3.Connection, theme: int | str, name: str) -> None:
    level, (number,) = _required(sql, [theme])
    if not isinstance(name, str):
        raise TypeError(f"Expected a str as a theme's name, received {type(name).__name__}.")
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise ValueError(f"A theme's name has 1 to {_LONGEST_NAME} characters.")
    if name.isdecimal() or _folded(name) == UNASSIGNED:
        raise ValueError(f"{name!r} already means something else in a filter. Choose another name.")
    if (other := find(sql, name, level)) not in (None, number):
        raise ValueError(
            f"{level.title()} {other} has the name {name!r}. Choose another, or merge the two."
        )
    set_name(sql, number, name, is_given=True)


def set_name(sql: sqlite3.Connection, number: int, name: str, is_given: bool) -> None:
    row = storable(name), is_given, number
    sql.execute("UPDATE themes SET name = ?, is_given = ? WHERE number = ?", row)
    sql.execute("UPDATE state SET stale = 1")  # the old name may quote a text that is removed later


def merge(sql: sqlite3.Connection, themes: Iterable[int | str]) -> None:
    """The first takes in the others."""
    level, numbers = _required(sql, list(themes))
    if len(set(numbers)) < 2:
        raise ValueError("Merging needs two or more different themes.")
    table, column = ("themes", "parent") if level == THEME else ("theme_centres", "number")
    for other in numbers[1:]:
        sql.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (numbers[0], other))
    drop_empty(sql)


def drop_empty(sql: sqlite3.Connection) -> None:
    has_members = "EXISTS (SELECT 1 FROM theme_members WHERE centre = theme_centres.centre)"
    sql.execute(f"DELETE FROM theme_centres WHERE NOT {has_members}")
    parents = "SELECT parent FROM themes JOIN theme_centres USING (number)"
    kept = f"SELECT number FROM theme_centres UNION {parents}"
    sql.execute(f"DELETE FROM themes WHERE number NOT IN ({kept})")


def _required(sql: sqlite3.Connection, themes: list[Any]) -> tuple[str, list[Any]]:
    """The level that has them all, and their numbers there."""
    for level in FIELDS:
        if all(numbers := [find(sql, theme, level) for theme in themes]):
            return level, numbers
    for theme in themes:
        if not any(find(sql, theme, level) for level in FIELDS):
            raise ValueError(unknown(sql, theme))
    raise ValueError("A theme and a subtheme cannot be merged. Give several of one level.")


def _folded(theme: Any) -> str:
    return " ".join(str(theme).split()).casefold()
