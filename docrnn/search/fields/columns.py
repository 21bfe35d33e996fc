"""Metadata as typed columns.

A field's type is the one whose readings fit most of its cells. `cell_table.py` stores every
reading, so the type follows each change without a document being read again.
"""

import difflib
import functools
import json
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from docrnn.search.fields import cell_table, cells
from docrnn.search.fields.cell_table import READINGS, spelled
from docrnn.search.fields.cells import WAYS
from docrnn.search.storage.view import View
from docrnn.utils.sql import integers, restored

# Ways to write a moment as a number, and the SQL that gives microseconds since 1970 from each.
_NUMBER = 'coalesce(number, "decimal-point")'
_COUNTS = {
    "unix-time": f"round({_NUMBER} * CASE WHEN abs({_NUMBER}) < 1e11 THEN 1e6 ELSE 1e3 END)",
    "excel-date": f"round(({_NUMBER} - 25569) * 86400) * 1e6",
}
TYPES = ("text", *WAYS["number"], *WAYS["moment"], *_COUNTS)

_PLURALS = {"number": "numbers", "moment": "dates"}


def fields(now: View) -> dict[str, "Field"]:
    held = "EXISTS (SELECT 1 FROM field_cells WHERE field = field_names.field)"
    rows = now.sql.execute(f"SELECT field, name, type FROM field_names WHERE {held} ORDER BY 1")
    return {restored(name): Field(now, number, restored(name), type) for number, name, type in rows}


def find(now: View, name: str) -> "Field | None":
    known = fields(now)
    return known.get(_spelling(name, known))


def required(now: View, name: str) -> "Field":
    if (field := find(now, name)) is None:
        raise ValueError(unknown(fields(now), name))
    return field


def _spelling(name: str, known: Collection[str]) -> str:
    """The only known name that differs from this one in case or spaces; or else itself."""
    alike = {each for each in known if each.strip().casefold() == name.strip().casefold()}
    return alike.pop() if len(alike) == 1 else name


def unknown(known: Collection[str], name: str) -> str:
    """Say that there is no such field."""
    return f"No document has the field {name!r}. They have: {listed(known, name, 20)}."


def listed(known: Collection[str], wanted: str, most: int = 10) -> str:
    """Quote some of `known`, starting with those that look like `wanted`."""
    folded = {each.casefold()[:100]: each for each in known}
    near = difflib.get_close_matches(wanted.casefold()[:100], folded)
    shown = list(dict.fromkeys([*map(folded.__getitem__, near), *known]))[:most]
    quoted = ", ".join(repr(each if len(each) < 50 else each[:47] + "...") for each in shown)
    return (quoted or "none") + ", and more" * (len(known) > most)


def types(now: View) -> dict[str, str]:
    """Say of each field whether it holds a "number", a "moment" or "text"."""
    return {name: field.kind for name, field in fields(now).items()}


def warn_of_doubts(now: View) -> None:
    """Tell of each field that could be read in several ways."""
    for field in fields(now).values():
        if field.kind != "text" and (doubt := field.doubt(field.kind)):
            warnings.warn(doubt, stacklevel=4)


def checked_types(chosen: Mapping[str, str | None] | None, known: Collection[str]) -> dict:
    """The types, by the names that the fields have among `known`."""
    checked = {}
    for name, type in (chosen or {}).items():
        if type is not None and type not in TYPES:
            raise ValueError(f"The type of {name!r} must be one of {', '.join(TYPES)}: {type!r}.")
        if (own := _spelling(name, known)) not in known:
            raise ValueError(unknown(known, name))
        checked[own] = type
    return checked


def declare(now: View, chosen: Mapping[str, str | None]) -> None:
    """Say how fields are written. None leaves it to their cells again."""
    for name, type in checked_types(chosen, fields(now) or chosen).items():
        field = cell_table.number_of(now.sql, name)
        now.sql.execute("UPDATE field_names SET type = ? WHERE field = ?", (type, field))


def moments(now: View, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The slots that have a moment in this field, in order, and the earliest in each."""
    field = required(now, name)
    slots, times = field.array(field.values("moment"))
    by_time = np.argsort(times)
    slots, first = np.unique(slots[by_time], return_index=True)
    return slots, times[by_time][first].astype(np.int64).astype("M8[us]")


def moment(now: View, name: str, text: str) -> np.datetime64:
    """Read the start of a date, in the way that this field's dates are read."""
    found = required(now, name).reading(text, "moment")
    if found is None:
        raise ValueError(f"Cannot read {text!r} as a date. Write it like 2025-03-31.")
    return np.datetime64(found.clock, "us")


def exact(numbers: Sequence[float]) -> np.ndarray:
    """An array in which a long id still differs from its neighbours, also beside fractions."""
    array = np.array(numbers)
    is_rounded = array.dtype == float and (abs(array) >= 2**53).any()
    return np.array(numbers, object) if is_rounded else array


class Field:
    """One column, at one moment of the index. `declared` is the type that the user named."""

    def __init__(self, now: View, number: int, name: str, declared: Any) -> None:
        self._now, self.name, self.declared = now, name, declared
        self._cells = f"FROM field_cells WHERE field = {number}"

    def select(self, what: str, condition: str) -> Iterable[tuple]:
        """Query its filled cells."""
        return self._now.sql.execute(f"SELECT {what} {self._cells} AND text > '' {condition}")

    def first(self, what: str, condition: str = "1") -> Any:
        """The first row of a query about its filled cells, or None."""
        query = f"SELECT {what} {self._cells} AND text > '' AND ({condition}) LIMIT 1"
        return self._now.derived(_first_row, query)

    def holding(self, text: Any) -> np.ndarray:
        """The slots with a cell that is spelled like this."""
        query = f"SELECT group_concat(slot) {self._cells} AND text = ?"
        return integers(self._now.sql, query, cell_table.key(text))

    def array(self, value: str, condition: str = "") -> tuple[np.ndarray, np.ndarray]:
        """The slot and the value of each cell that has one. NumPy compares them faster than SQL."""
        query = f"SELECT slot, {value} {self._cells} AND {value} NOTNULL {condition}"
        return self._now.derived(_arrays, query)

    @functools.cached_property
    def _counts(self) -> dict[str, int]:
        """How many cells are filled, have each reading, and have either of a kind's usual two."""
        counted = {"filled": "*", **{name: f'"{name}"' for name in READINGS}}
        counted |= {f"usual {kind}": _first_of(*ways[:2]) for kind, ways in WAYS.items()}
        counts = self.first(", ".join(f"count({each})" for each in counted.values()))
        return dict(zip(counted, counts, strict=True))

    @property
    def kind(self) -> str:
        """It is "number" or "moment" if at least half of its filled cells are, and else "text"."""
        if self.declared in (None, "text"):
            commonest = max(WAYS, key=self.readable)
            is_typed = 2 * self.readable(commonest) >= max(1, self._counts["filled"])
            return commonest if is_typed and not self.declared else "text"
        return "number" if self.declared in WAYS["number"] else "moment"

    def ways(self, kind: str) -> list[str]:
        """The ways of writing that fit the cells: one, unless they leave it open or disagree."""
        if self.declared in (*WAYS[kind], *_COUNTS):
            return [self.declared]
        one, other, *_ = WAYS[kind]
        counts, either = self._counts, self._counts[f"usual {kind}"]
        if kind == "moment" and counts["year-first"] > either:
            return ["year-first"]
        # The cells that only one way reads speak for it, unless they are as rare as slips.
        votes = {one: either - counts[other], other: either - counts[one]}
        ways = [way for way in votes if 10 * votes[way] >= max(votes.values())]
        is_open = kind == "moment" and counts["year-first"] == either > 0
        return ways + ["year-first"] * (is_open and self._may_be_year_first(ways[0]))

    def _may_be_year_first(self, other: str) -> bool:
        """Whether dates such as 25/03/04 may start with the year, which few people write."""
        spans = (f'max("{way}") - min("{way}")' for way in ("year-first", other))
        # Days that are taken for years spread the dates over three decades.
        return self.first(" < ".join(spans))[0] or "-" in self._example('"year-first" NOTNULL')

    def _readings(self, kind: str) -> list[str]:
        """Unless the user named a way, a cell that can be read in only one is read in that one."""
        way = self.ways(kind)[0]
        return [way] if way in (self.declared, "year-first") else [way, *WAYS[kind][:2]]

    def readable(self, kind: str) -> int:
        """How many cells can be read as numbers, or as moments."""
        if self.declared in _COUNTS:
            return (self._counts["number"] + self._counts["decimal-point"]) * (kind == "moment")
        way, *others = self._readings(kind)
        return self._counts[kind] + self._counts[f"usual {kind}" if others else way]

    def doubt(self, kind: str) -> str | None:
        """Ask how the field is written, if that changes what its cells mean."""
        first, *others = ways = self.ways(kind)
        differs = " OR ".join(f'"{first}" != "{way}"' for way in others)
        if not (others and self._counts[first] and (example := self._example(differs))):
            return None
        return (
            f"The field {self.name!r} has cells such as {example}, which can be read in several "
            f"ways, and its other cells do not settle it. Say which, with {self.declaring(*ways)}."
        )

    def declaring(self, *types: str) -> str:
        """The calls that give the field a type. The commands put their own option in its place."""
        given = (json.dumps({self.name: type}, ensure_ascii=False) for type in types)
        return " or ".join(f"index.set_types({each})" for each in given)

    def reading(self, value: Any, kind: str) -> Any:
        """Read a value as this field's cells are read: a number, a `Moment` or None."""
        if kind == "moment" and self.kind == kind and re.fullmatch("[12][0-9]{3}", spelled(value)):
            return cells.whole_year(int(value))
        found: dict = cells.numbers(value) if kind == "number" else cells.moments(spelled(value))
        meant = {found[way] for way in self.ways(kind) if way in found} or set(found.values())
        if len(meant) > 1:
            if kind == "number" and "," not in value:  # typed as in a program
                return found["decimal-point"]
            plain = "1200 or 1.2" if kind == "number" else "2025-03-31"
            raise ValueError(
                f"{value!r} can be read in two ways. For {self.name!r}, write {plain}."
            )
        return next(iter(meant), None)

    def values(self, kind: str, *, in_utc: bool = False, warn: bool = True) -> str:
        """The SQL for each cell as a number or a moment. Warns of cells that cannot be read so."""
        filled, plural = self._counts["filled"], _PLURALS[kind]
        if not self.readable(kind):
            cells_held = f", but cells such as {self._example()}" if filled else ""
            counted = f" If they are dates, say so: {self.declaring(*_COUNTS)}."
            hint = counted if self.kind == "number" else ""
            raise ValueError(f"The field {self.name!r} holds no {plural}{cells_held}.{hint}")
        if doubt := self.doubt(kind):
            raise ValueError(doubt)
        value = _first_of(kind, *self._readings(kind)) + " - offset" * in_utc
        value = _COUNTS.get(self.declared, value)
        may_miss = warn and (in_utc or self.readable(kind) < filled)
        if may_miss and (example := self._example(f"{value} ISNULL")):
            (unread,) = self.first("count(*)", f"{value} ISNULL")
            is_version = kind == "number" and re.search(r"\d\.\d+\.\d", example)
            hint = f" If all are versions, say so: {self.declaring('text')}." if is_version else ""
            warnings.warn(
                f"The field {self.name!r} has {unread:,} of {filled:,} cells that cannot be read "
                f"as {plural}, such as {example}. They are left out.{hint}",
                stacklevel=5,
            )
        return value

    def _example(self, condition: str = "1") -> str:
        """A filled cell that meets the condition, quoted, or "" if none does."""
        found = self.first("text", condition)
        return listed([restored(found[0])], "") if found else ""


def _first_row(now: View, query: str) -> Any:
    return now.sql.execute(query).fetchone()


def _arrays(now: View, query: str) -> tuple[np.ndarray, np.ndarray]:
    rows = now.sql.execute(query).fetchall()
    return np.array([slot for slot, _ in rows], np.int64), exact([value for _, value in rows])


def _first_of(*readings: str) -> str:
    return "coalesce({})".format(", ".join(f'"{name}"' for name in readings))
