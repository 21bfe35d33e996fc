"""Metadata as typed columns.

A field's type is the one whose readings fit most of its cells. `field_blocks.py` stores every
reading, so the type follows each change without a document being read again.
"""

import difflib
import json
import re
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from docrnn.search.fields import cells, field_blocks
from docrnn.search.fields.cells import WAYS
from docrnn.search.fields.field_blocks import cells_of, hashed, is_blank, spelled
from docrnn.utils.sql import restored, storable

# Ways to write a moment as a number, and how to get microseconds since 1970 from each.
_COUNTS = {
    "unix-time": lambda time: time * np.where(abs(time) < 1e11, 1e6, 1e3),  # s or ms
    "excel-date": lambda days: np.round((days - 25_569) * 86_400) * 1e6,
}
TYPES = ("text", *WAYS["number"], *WAYS["moment"], *_COUNTS)

_SHOWN = 10
_PLURALS = {"number": "numbers", "moment": "dates"}


def names(sql: sqlite3.Connection) -> list[str]:
    stored = sql.execute("SELECT name FROM field_sizes GROUP BY name ORDER BY min(rowid)")
    return [restored(name) for (name,) in stored]


def find(sql: sqlite3.Connection, name: str, loaded: dict | None = None) -> "Field | None":
    """The field of this name, or else the only one that differs from it in case or spaces."""
    if sql.execute("SELECT 1 FROM field_sizes WHERE name = ?", (storable(name),)).fetchone():
        return Field(sql, name, loaded)
    alike = [known for known in names(sql) if known.strip().casefold() == name.strip().casefold()]
    return Field(sql, alike[0], loaded) if len(alike) == 1 else None


def required(sql: sqlite3.Connection, name: str) -> "Field":
    if (field := find(sql, name)) is None:
        raise ValueError(unknown(sql, name))
    return field


def unknown(sql: sqlite3.Connection, name: str) -> str:
    """Say that there is no such field."""
    return f"No document has the field {name!r}. They have: {listed(names(sql), name, 20)}."


def listed(known: list[str], wanted: str, most: int = _SHOWN) -> str:
    """Quote some of `known`, starting with those that look like `wanted`."""
    folded = {each.casefold()[:100]: each for each in known}
    near = difflib.get_close_matches(wanted.casefold()[:100], folded)
    shown = list(dict.fromkeys([*map(folded.__getitem__, near), *known]))[:most]
    quoted = ", ".join(repr(each if len(each) < 50 else each[:47] + "...") for each in shown)
    return (quoted or "none") + ", and more" * (len(known) > most)


def types(sql: sqlite3.Connection) -> dict[str, str]:
    """Say of each field whether it holds a "number", a "moment" or "text"."""
    return {name: Field(sql, name).kind for name in names(sql)}


def doubts(sql: sqlite3.Connection) -> list[str]:
    """A message for each field that could be read in several ways."""
    typed = (field for name in names(sql) if (field := Field(sql, name)).kind != "text")
    return [doubt for field in typed if (doubt := field.doubt(field.kind))]


def declare(sql: sqlite3.Connection, chosen: Mapping[str, str | None]) -> None:
    """Say how fields are written. None leaves it to their cells again."""
    for name, type in chosen.items():
        if type is not None and type not in TYPES:
            raise ValueError(f"The type of {name!r} must be one of {', '.join(TYPES)}: {type!r}.")
        name = storable(required(sql, name).name if names(sql) else name)
        sql.execute("DELETE FROM field_types WHERE name = ?", (name,))
        if type:
            sql.execute("INSERT INTO field_types VALUES (?, ?)", (name, type))


def moments(sql: sqlite3.Connection, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The slots that have a moment in this field, in order, and the first of each, as written."""
    slots, values = required(sql, name).read("moment")
    slots, first = np.unique(slots, return_index=True)
    return slots, values[first].astype(np.int64).astype("M8[us]")


def moment(sql: sqlite3.Connection, name: str, text: str) -> np.datetime64:
    """Read the start of a date, in the way that this field's dates are read."""
    found = required(sql, name).reading(text, "moment")
    if found is None:
        raise ValueError(f"Cannot read {text!r} as a date. Write it like 2025-03-31.")
    return np.datetime64(int(found.clock), "us")


class Field:
    """One column, at one moment of the index.

    Attributes:
        kind: "number" or "moment" if at least half of its filled cells are, and else "text".
        declared: The type that the user gave it, if any.
    """

    def __init__(self, sql: sqlite3.Connection, name: str, loaded: dict | None = None) -> None:
        self.name, self._sql = name, sql
        self._loaded = {} if loaded is None else loaded
        sizes = sql.execute("SELECT part, cells FROM field_sizes WHERE name = ?", (storable(name),))
        self._sizes = Counter(dict(sizes))
        named = sql.execute("SELECT type FROM field_types WHERE name = ?", (storable(name),))
        self.declared: str | None = next(named, [None])[0]
        commonest = max(WAYS, key=self.readable)
        if self.declared == "text" or self.declared is None:
            is_typed = 2 * self.readable(commonest) >= max(1, self._sizes["filled"])
            self.kind = commonest if is_typed and not self.declared else "text"
        else:
            self.kind = "number" if self.declared in WAYS["number"] else "moment"

    def ways(self, kind: str) -> list[str]:
        """The ways of writing that fit most cells: one, unless the cells leave it open."""
        if self.declared in (*WAYS[kind], *_COUNTS):
            return [self.declared]
        most = max(self._sizes[way] for way in WAYS[kind])
        best = [way for way in WAYS[kind] if self._sizes[way] == most]
        if len(best) > 1 and "year-first" in best and not (most and "-" in self._example(best[-1])):
            best.remove("year-first")  # few write 25/03/04 so, and those must say so
        return best

    def readable(self, kind: str) -> int:
        """How many cells can be read as numbers, or as moments."""
        if self.declared in _COUNTS:
            return self._sizes["number"] + self._sizes["decimal-point"] if kind == "moment" else 0
        return self._sizes[kind] + self._sizes[self.ways(kind)[0]]

    def doubt(self, kind: str) -> str | None:
        """Ask how the field is written, if that changes what its cells mean."""
        ways = self.ways(kind)
        if len(ways) == 1 or not self._sizes[ways[0]]:
            return None
        (slots, values), *others = (self.load(way) for way in ways)
        differing = [
            np.setxor1d(slots, own)
            if not np.array_equal(slots, own)
            else slots[values[:, 0] != theirs[:, 0]]
            for own, theirs in others
        ]
        if not len(example := np.concatenate(differing)[:1]):
            return None
        options = " or ".join(map(self.declaring, ways))
        return (
            f"The field {self.name!r} has cells such as {self._shown(example[0])}, which can be "
            f"read in several ways, and no other cell settles it. Say which, with {options}."
        )

    def declaring(self, type: str) -> str:
        """The call that gives the field a type. The commands put their own option in its place."""
        return f"index.set_types({json.dumps({self.name: type}, ensure_ascii=False)})"

    def reading(self, value: Any, kind: str) -> Any:
        """Read a value as this field's cells are read: a float, a `Moment` or None."""
        found: dict[str, Any] = {}
        if kind == "number":
            found = cells.numbers(value)
        elif self.kind == "moment" and re.fullmatch("[0-9]{4}", spelled(value)):
            found = cells.year(spelled(value))
        elif isinstance(value, str):
            found = cells.moments(value)
        meant = {found[way] for way in self.ways(kind) if way in found} or set(found.values())
        if len(meant) > 1:
            if kind == "number" and "," not in value:
                return found["decimal-point"]
            plain = "1200 or 1.2" if kind == "number" else "2025-03-31"
            raise ValueError(
                f"{value!r} can be read in two ways. For {self.name!r}, write {plain}."
            )
        return next(iter(meant), None)

    def read(
        self, kind: str, *, in_utc: bool = False, complete: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The slots and values of the cells of a kind. With `complete`, warn of the others."""
        if not self.readable(kind):
            message = f"The field {self.name!r} holds no {_PLURALS[kind]}"
            if self._sizes["filled"]:
                message += f", but cells such as {self._example('filled')}"
            if self.kind == "number":
                message += (
                    f". If they are dates, say so: {' or '.join(map(self.declaring, _COUNTS))}"
                )
            raise ValueError(message + ".")
        if doubt := self.doubt(kind):
            if kind == "moment" or "," in self._example(self.ways(kind)[0]):
                raise ValueError(doubt)
            warnings.warn(f"{doubt} The point is taken as a decimal point.", stacklevel=5)
        if self.declared in _COUNTS:
            slots, values = self.load("number", "decimal-point")
            values = _COUNTS[self.declared](values[:, 0])
        else:
            slots, values = self.load(kind, self.ways(kind)[0])
            values = values[:, int(in_utc)]
        if in_utc:
            slots, values = slots[~np.isnan(values)], values[~np.isnan(values)]
        if complete and len(slots) < self._sizes["filled"]:
            warnings.warn(self._left_out(kind, slots), stacklevel=5)
        return slots, values

    def load(self, *parts: str) -> tuple[np.ndarray, np.ndarray]:
        """The slot of each cell in these parts, and (cells, 1 or 2) what is stored of it."""
        parts = tuple(part for part in parts if self._sizes[part]) or parts[:1]
        if (self.name, parts) not in self._loaded:
            self._loaded[self.name, parts] = field_blocks.read(self._sql, self.name, parts)
        return self._loaded[self.name, parts]

    def values(self) -> Iterator[tuple[float, Any]]:
        """Yield each distinct filled cell after its hash, the commonest first."""
        slots, hashes = self.load("filled")
        distinct, first, counts = np.unique(hashes, return_index=True, return_counts=True)
        for at in np.argsort(-counts, kind="stable").tolist():
            own = self.cells(slots[first[at]])
            yield distinct[at], next(cell for cell in own if hashed(cell) == distinct[at])

    def cells(self, slot: Any) -> list[Any]:
        """One document's cells, as they went in."""
        stored = self._sql.execute("SELECT metadata FROM documents WHERE slot = ?", (int(slot),))
        return cells_of(json.loads(stored.fetchone()[0])[self.name])

    def _left_out(self, kind: str, read: np.ndarray) -> str:
        filled = self.load("filled")[0]
        is_unread = np.bincount(filled) > np.bincount(read, minlength=filled.max() + 1)
        example = self._shown(is_unread.argmax())
        message = (
            f"The field {self.name!r} has {len(filled) - len(read):,} of {len(filled):,} cells "
            f"that cannot be read as {_PLURALS[kind]}, such as {example}. They are left out."
        )
        if kind == "number" and re.search(r"\d\.\d+\.\d", example):
            message += f" If all are versions, say so with {self.declaring('text')}."
        return message

    def _shown(self, slot: Any) -> str:
        return listed([spelled(cell) for cell in self.cells(slot) if not is_blank(cell)], "", 3)

    def _example(self, part: str) -> str:
        return self._shown(field_blocks.first_slot(self._sql, self.name, part))
