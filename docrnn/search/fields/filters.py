"""`where`: which documents meet conditions on their fields."""

import itertools
import operator
import re
import sqlite3
import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from docrnn.search.fields import columns
from docrnn.search.fields.cells import numbers as numbers_in
from docrnn.search.fields.columns import Field
from docrnn.search.fields.field_blocks import hashed, spelled
from docrnn.search.fields.metadata import checked_key, plain
from docrnn.search.storage.vector_blocks import Cache
from docrnn.themes import saved

Where = Mapping[str, Any]

_RANGES = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
OPERATORS = (*_RANGES, "!=", "=")

_RANGE_EXAMPLE = '{"price": {">=": 10, "<": 20}}'
_MOST_COMPARED = 1000  # of a field's values, in search of the one that was meant


def passing(sql: sqlite3.Connection, cache: Cache, where: Where | None) -> np.ndarray:
    """Return (slots,) of bool, true for the documents that meet every condition."""
    used = cache.layout(sql).is_document
    if where is None:
        return used
    if not isinstance(where, Mapping):
        raise TypeError('Expected a dict as `where`, such as {"queue": "billing"}.')
    for name, condition in where.items():
        tests = _tests(checked_key(name), condition)
        bounds = [(sign, bound) for sign in _RANGES for bound in tests.get(sign, [])]
        if saved.is_field(sql, name):
            used = used & _in_themes(sql, tests, len(used))
            continue
        if (field := columns.find(sql, name, cache.fields)) is None:
            if sql.execute("SELECT 1 FROM documents").fetchone():
                warnings.warn(columns.unknown(sql, name), stacklevel=3)
            used = used & (list(tests) == ["!="])
            continue
        if "=" in tests:
            used = used & _marked(_equal(field, tests["="]), len(used))
        if "!=" in tests:
            used = used & ~_marked(_equal(field, tests["!="]), len(used))
        if bounds:
            used = used & _marked(_within(field, bounds), len(used))
    return used


def absent(sql: sqlite3.Connection, name: str, meanings: list[Any]) -> str | None:
    """If no document has a value, in any of its meanings, say which values there are."""
    field = columns.required(sql, name)
    if not meanings or len(_equal(field, meanings)):
        return None
    known = [spelled(cell) for _, cell in itertools.islice(field.values(), _MOST_COMPARED)]
    return (
        f"No document has {meanings[0]!r} as its {field.name!r}. "
        f"They have: {columns.listed(known, spelled(meanings[0]))}."
    )


def _in_themes(sql: sqlite3.Connection, tests: dict[str, list[Any]], size: int) -> np.ndarray:
    if not tests.keys() <= {"=", "!="}:
        raise ValueError("Themes have no order. Give one theme, several, or one to leave out.")
    for theme in itertools.chain(*tests.values()):
        if saved.find(sql, theme) is None:
            warnings.warn(saved.unknown(sql, theme), stacklevel=4)
    wanted = saved.matching(sql, tests["="], size) if "=" in tests else True
    return wanted & ~saved.matching(sql, tests.get("!=", []), size)


def _tests(name: str, condition: Any) -> dict[str, list[Any]]:
    """For each operator, its values."""
    if not isinstance(condition, Mapping):
        condition = {"=": condition}
    if not condition or not all(sign in OPERATORS for sign in condition):
        raise ValueError(
            f"The test of {name!r} needs keys among {', '.join(OPERATORS)}: {_RANGE_EXAMPLE}."
        )
    tests = {}
    for sign, given in condition.items():
        if sign == "=" and isinstance(given, tuple) and len(given) == 2:
            raise ValueError(
                f"The pair given for {name!r} could be two values or a range. Write a list of "
                f"values, or a range such as {_RANGE_EXAMPLE}."
            )
        several = isinstance(given, Collection) and not isinstance(given, str | bytes | Mapping)
        tests[sign] = list(map(plain, given if several else [given]))
        if any(isinstance(value, list | dict) for value in tests[sign]):
            raise TypeError(f"The test of {name!r} may hold only text, numbers, dates and None.")
    return tests


def _marked(slots: np.ndarray, size: int) -> np.ndarray:
    marks = np.zeros(size, bool)
    marks[slots] = True
    return marks


def _equal(field: Field, values: list[Any]) -> np.ndarray:
    """The slots with a cell that is spelled as one of the values, or means the same."""
    slots, hashes = field.load("filled", "blank")
    truths = [str(value) for value in values if isinstance(value, bool)]  # as files write them
    is_same = np.isin(hashes[:, 0], list(map(hashed, [*values, *truths, *map(str.upper, truths)])))
    found, written = [slots[is_same]], hashes[is_same, 0]
    has_dates = field.declared != "text" and field.readable("moment")
    numbers, spans = [], []
    for value in values:
        if (
            isinstance(value, str)
            and has_dates
            and not (field.kind == "number" and numbers_in(value))
        ):
            if hashed(value) not in written or not field.doubt("moment"):
                spans.append(field.reading(value, "moment"))
        elif isinstance(value, str) and field.kind == "number" and not re.match(r"-?0\d", value):
            # Where both are written, "1.10" and "1.1" are more likely two versions than one number.
            if value.lstrip("-").isdigit() or hashed(value) not in written:
                numbers.append(field.reading(value, "number"))
        elif isinstance(value, int | float) and field.readable("number"):
            numbers.append(field.reading(value, "number"))
    if numbers := [number for number in numbers if number is not None]:
        found.append(_equal_numbers(field, numbers))
    for in_utc in {span.has_zone for span in spans if span}:
        slots, cells = field.read("moment", in_utc=in_utc, complete=field.kind == "moment")
        for span in spans:
            if span and span.has_zone == in_utc:
                found.append(slots[(cells >= span.utc) & (cells < span.utc + span.length)])
    return np.concatenate(found)


def _equal_numbers(field: Field, numbers: list[float]) -> np.ndarray:
    def holding(slots: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return slots[np.isin(cells.ravel(), numbers)]

    found = holding(*field.load("number"))
    if len(holding(*field.load(*columns.WAYS["number"]))):  # only then does the way matter
        found = holding(*field.read("number", complete=False))
    return found[~np.isin(found, holding(*field.load("code")))]


def _within(field: Field, bounds: list[tuple[str, Any]]) -> np.ndarray:
    """The slots with a cell that keeps to every bound."""
    values = [bound for _, bound in bounds]
    if None in values:
        raise TypeError(f"The bounds for {field.name!r} must be all numbers, dates or text.")
    if field.declared == "text":
        return _within_text(field, bounds)
    for kind in sorted(columns.WAYS, key=lambda kind: kind != field.kind):
        read = [field.reading(value, kind) for value in values]
        if None not in read:
            break
    else:
        if field.kind == "text" and all(isinstance(value, str) for value in values):
            return _within_text(field, bounds)
        example = "dates, like 2025-03-31" if field.kind == "moment" else "numbers, like 1250.5"
        shown = ", ".join(map(repr, values))
        raise TypeError(f"The bounds for {field.name!r} must be all {example}; received {shown}.")
    in_utc = kind == "moment" and any(span.has_zone for span in read)
    slots, cells = field.read(kind, in_utc=in_utc)
    inside = np.ones(len(slots), bool)
    for (sign, given), bound in zip(bounds, read, strict=True):
        if kind == "moment":  # up to a day is up to its end, and after it is after its end
            bound = bound.utc + (bound.length - 1) * (sign in ("<=", ">"))
        holds = _RANGES[sign](cells, bound)
        if kind == "number" and abs(bound) >= 2**53:  # where neighbours are one float
            for at in np.flatnonzero(cells == bound):
                exact = list(map(spelled, [given, *field.cells(slots[at])]))
                if len(exact) == 2 and all(re.fullmatch("-?[0-9]+", each) for each in exact):
                    holds[at] = _RANGES[sign](int(exact[1]), int(exact[0]))
        inside &= holds
    return slots[inside]


def _within_text(field: Field, bounds: list[tuple[str, Any]]) -> np.ndarray:
    limits = [(_RANGES[sign], _in_order(bound)) for sign, bound in bounds]
    if not field.declared and any(re.search(r"\d", bound) for _, bound in bounds):
        warnings.warn(
            f"The field {field.name!r} holds neither numbers nor dates that can be read, so it is "
            f"compared as text. If that is meant, say so with {field.declaring('text')}.",
            stacklevel=4,
        )
    inside = [
        hash
        for hash, cell in field.values()
        if all(holds(_in_order(cell), limit) for holds, limit in limits)
    ]
    slots, hashes = field.load("filled")
    return slots[np.isin(hashes[:, 0], inside)]


def _in_order(value: Any) -> str:
    """Pad digits, so that P2 comes before P10, and 1.9 before 1.10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(30), spelled(value))
