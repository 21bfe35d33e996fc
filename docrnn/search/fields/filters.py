"""`where`: which documents meet conditions on their fields."""

import operator
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from docrnn.search.documents import checked_key, plain
from docrnn.search.fields import cells, columns
from docrnn.search.fields.cell_table import spelled
from docrnn.search.fields.columns import Field
from docrnn.search.storage.view import View
from docrnn.themes import saved
from docrnn.utils.sql import restored

Where = Mapping[str, Any]

_RANGES = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
OPERATORS = (*_RANGES, "!=", "=")

_RANGE_EXAMPLE = '{"price": {">=": 10, "<": 20}}'
_MOST_COMPARED = 1000  # of a field's values, in search of the one that was meant
_TYPED = {"": None, "null": None, "true": True, "false": False}


def passing(now: View, where: Where | None) -> np.ndarray:
    """Return (slots,) of bool, true for the documents that meet every condition."""
    if not isinstance(where, Mapping | None):
        raise TypeError('Expected a dict as `where`, such as {"queue": "billing"}.')
    allowed = now.layout.is_document.copy()
    for name, condition in (where or {}).items():
        tests = _tests(checked_key(name), condition)
        bounds = [(sign, bound) for sign in _RANGES for bound in tests.get(sign, [])]
        if field := columns.find(now, name):
            if "=" in tests:
                allowed &= _marked(_equal(field, tests["="]), len(allowed))
            allowed &= ~_marked(_equal(field, tests.get("!=", [])), len(allowed))
            if bounds:
                allowed &= _marked(_within(field, bounds), len(allowed))
        elif level := saved.level_of(now.sql, name):
            allowed &= _in_themes(now, tests, level, len(allowed))
        else:
            if now.layout.is_document.any():
                warnings.warn(columns.unknown(columns.fields(now), name), stacklevel=3)
            allowed &= list(tests) == ["!="]
    return allowed


def typed(now: View, tests: list[tuple[str, str, str]]) -> Where:
    """Make a `where` of tests that a person typed, each as (field, operator, text).

    "true" also stands for True, and "" for None. An unknown field is an error, and a value that
    no document has gets a warning.
    """
    where: dict[str, dict[str, list[Any]]] = {}
    for name, sign, text in tests:
        meanings: list[Any] = [text]
        if columns.find(now, name) or not saved.level_of(now.sql, name):
            field = columns.required(now, name)
            name = field.name
            if sign in ("=", "!="):
                meanings += [_TYPED[text.lower()]] if text.lower() in _TYPED else []
                _warn_if_absent(field, meanings)
        where.setdefault(name, {}).setdefault(sign, []).extend(meanings)
    return where


def _in_themes(now: View, tests: dict[str, list[Any]], level: str, size: int) -> np.ndarray:
    if not tests.keys() <= {"=", "!="}:
        raise ValueError("Themes have no order. Give one theme, several, or one to leave out.")
    for theme in [*tests.get("=", []), *tests.get("!=", [])]:
        if saved.find(now.sql, theme, level) is None:
            warnings.warn(saved.unknown(now.sql, theme, level), stacklevel=4)
    wanted = saved.matching(now.sql, tests["="], level, size) if "=" in tests else True
    return wanted & ~saved.matching(now.sql, tests.get("!=", []), level, size)


def _warn_if_absent(field: Field, meanings: list[Any]) -> None:
    if not any(map(len, _equal(field, meanings))):
        commonest = f"GROUP BY text ORDER BY count(*) DESC LIMIT {_MOST_COMPARED}"
        known = [restored(text) for (text,) in field.select("text", commonest)]
        warnings.warn(
            f"No document has {meanings[0]!r} as its {field.name!r}. "
            f"They have: {columns.listed(known, meanings[0])}.",
            stacklevel=3,
        )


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


def _marked(slots: Iterable[np.ndarray], size: int) -> np.ndarray:
    marks = np.zeros(size, bool)
    for some in slots:
        marks[some] = True
    return marks


def _equal(field: Field, values: list[Any]) -> Iterator[np.ndarray]:
    """Yield the slots with a cell that is spelled as one of the values, or means the same."""
    truths = [str(value) for value in values if isinstance(value, bool)]  # as files write them
    numbers = []
    for value in [*values, *truths, *map(str.upper, truths)]:
        yield (same := field.holding(value))
        if not isinstance(value, str):
            if value is not None and field.readable("number"):
                numbers.append(field.reading(value, "number"))
        elif cells.numbers(value) and field.kind == "number":
            is_code = re.match(r"-?0\d", value)  # such as "007"
            is_version = len(same) and not value.lstrip("-").isdigit()  # "1.10" is not "1.1"
            numbers += [] if is_code or is_version else [field.reading(value, "number")]
        elif (value.isdecimal() or cells.moments(value)) and field.readable("moment"):
            is_literal = field.declared == "text" or (len(same) and field.doubt("moment"))
            if not is_literal and field.reading(value, "moment"):
                yield from _within(field, [(">=", value), ("<=", value)], "moment")
    if wanted := [number for number in numbers if number is not None and abs(number) < 2**63]:
        yield _equal_numbers(field, columns.exact(wanted))


def _equal_numbers(field: Field, numbers: np.ndarray) -> np.ndarray:
    marked = (field.array(f'"{way}"')[1] for way in cells.WAYS["number"])
    mark_matters = any(np.isin(values, numbers).any() for values in marked)
    value = field.values("number", warn=False) if mark_matters else "number"
    slots, values = field.array(value, "AND text NOT GLOB '0[0-9]*'")
    return slots[np.isin(values, numbers)]


def _within(field: Field, bounds: list[tuple[str, Any]], *kinds: str) -> Iterator[Any]:
    """Yield the slots with a cell that keeps to every bound, read as one of `kinds` or as fits."""
    values = [bound for _, bound in bounds]
    if None in values:
        raise TypeError(f"The bounds for {field.name!r} must be all numbers, dates or text.")
    likely = sorted(cells.WAYS, key=lambda kind: kind != field.kind)
    for kind in [] if field.declared == "text" else kinds or likely:
        if None in (read := [field.reading(value, kind) for value in values]):
            continue
        in_utc = kind == "moment" and any(span.has_zone for span in read)
        if kind == "moment":
            read = [_limit(sign, span) for (sign, _), span in zip(bounds, read, strict=True)]
        value = field.values(kind, in_utc=in_utc, warn=not kinds or field.kind == kind)
        slots, held = field.array(value)
        keeps = (_RANGES[sign](held, limit) for (sign, _), limit in zip(bounds, read, strict=True))
        yield slots[np.logical_and.reduce([*keeps])]
        return
    if field.kind != "text":
        example = "dates, like 2025-03-31" if field.kind == "moment" else "numbers, like 1250.5"
        shown = ", ".join(map(repr, values))
        raise TypeError(f"The bounds for {field.name!r} must be all {example}; received {shown}.")
    yield from _within_text(field, bounds)


def _limit(sign: str, span: cells.Moment) -> int:
    """Up to a day is up to its end, and after it is after its end."""
    if span.offset is None:
        raise ValueError("That name stands for several time zones. Give an offset, like +05:30.")
    return span.clock - span.offset + (span.length - 1) * (sign in ("<=", ">"))


def _within_text(field: Field, bounds: list[tuple[str, Any]]) -> Iterator[np.ndarray]:
    limits = [(_RANGES[sign], _in_order(spelled(bound))) for sign, bound in bounds]
    if not field.declared and any(re.search(r"\d", limit) for _, limit in limits):
        warnings.warn(
            f"The field {field.name!r} holds neither numbers nor dates that can be read, so it is "
            f"compared as text. If that is meant, say so with {field.declaring('text')}.",
            stacklevel=5,
        )
    for text, slots in field.select("text, group_concat(slot)", "GROUP BY text"):
        if all(holds(_in_order(restored(text)), limit) for holds, limit in limits):
            yield np.fromstring(slots, np.int64, sep=",")


def _in_order(text: str) -> str:
    """Pad digits, so that P2 comes before P10, and 1.9 before 1.10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(30), text)
