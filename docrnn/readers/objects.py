"""Read documents from objects with named fields: JSON, JSON Lines and Parquet's rows."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any

from docrnn.readers.fields import Entry, as_tags, as_text, locate, positions, usual_id
from docrnn.readers.options import Options, Unreadable, option

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_SAMPLE_OBJECTS = 200
_ABSENT = object()
_decode = json.JSONDecoder().raw_decode

Numbered = Iterator[tuple[int, Any]]  # (line, value)


def read_json(lines: Iterator[str], options: Options, whole: bool) -> Iterator[Entry]:
    """A record is each top-level value, or each item of a top-level array.

    If the file is one object, it may hold the records. `whole` is False for JSON Lines.
    """
    values = _values(lines)
    start = list(islice(values, 2))
    if len(start) == 1 and isinstance(only := start[0][1], dict):
        field = str(options.text[0]) if options.text else None
        columns = whole and options.tokenizer is not str.split
        records = _inside(only, field, columns)
        if not records and field is None and not positions(None, list(only)):
            records = _tickets_inside(only, columns)
        start = [(start[0][0], record) for record in records or [only]]
    return read_objects(chain(start, values), options)


def read_objects(values: Numbered, options: Options) -> Iterator[Entry]:
    """The fields are those of the first objects. A later one without the text is empty."""
    if any(isinstance(field, int) for field in options.text + options.tag):
        raise Unreadable("has fields by name, not by position. Give text and tag as names.")
    objects = ((line, _as_object(value, line)) for line, value in values)
    if not (sample := list(islice(objects, _SAMPLE_OBJECTS))):
        return
    names, line = list({name: None for _, value in sample for name in value}), sample[0][0]
    texts = tuple(map(str, options.text)) or (names[locate(None, "text", names, line)[0]],)
    tags = tuple(map(str, options.tag))
    for role, field in [*zip(repeat("text"), texts), *zip(repeat("tag"), tags)]:
        if all(_get(value, field, _ABSENT) is _ABSENT for _, value in sample):
            locate(field, role, names, line)
    used = {names[i] for field in texts + tags for i in positions(field, names)}
    for line, value in chain(sample, objects):
        text = as_text([_get(value, field) for field in texts], line)
        found = as_tags([_get(value, field) for field in tags], line)
        others = (item for item in value.items() if item[0] not in used)
        yield Entry(line, text, found, others, texts, tags, list(value), list(value.values()))


def _as_object(value: Any, line: int) -> dict[str, Any]:
    if isinstance(value, dict | str):
        return value if isinstance(value, dict) else {"text": value}
    raise Unreadable(f'expected an object, {{"text": ...}}, not {type(value).__name__}.', line)


def _get(value: dict[str, Any], field: str | None, default: Any = None) -> Any:
    """Look a field up; "meta.id" reaches into a nested object."""
    if field is not None and field in value:
        return value[field]
    if found := positions(field, list(value)):
        return list(value.values())[found[0]] if len(found) == 1 else default
    outer, _, inner = (field or "").partition(".")
    return _get(value[outer], inner, default) if isinstance(value.get(outer), dict) else default


def _inside(value: dict[str, Any], field: str | None, columns: bool) -> list[Any]:
    """The records that one object holds, found by where the text is; none if it is a record."""
    parts, text = list(value.values()), _get(value, field)
    if text and _holds([text, *parts], dict) and all(part.keys() & text.keys() for part in parts):
        index = max([text, *parts], key=len) | text  # columns, as pandas writes them by default
        return [{name: value[name].get(row) for name in value} for row in index]
    if isinstance(text, list) and not any(isinstance(item, dict) for item in text):
        # Lists of one length are columns, but a lone list of words is one document's tokens.
        columns &= len(parts) > 1 or any(" " in str(item) for item in text)
        columns &= all(isinstance(part, list) and len(part) == len(text) for part in parts)
        rows = zip(*parts, strict=True) if columns else ()
        return [dict(zip(value, row, strict=True)) for row in rows]
    if isinstance(text, str | int | float):
        return []
    if isinstance(names := value.get("columns"), list) and _holds(value.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in value["data"]]  # "split"
    lists = [_inside(part, field, columns) if isinstance(part, dict) else part for part in parts]
    lists = [part for part in [*lists, parts] if _holds(part, dict)]  # in a wrapper, or keyed
    lists = [items for items in lists if any(isinstance(_get(i, field), str) for i in items)]
    return lists[0] if len(lists) == 1 else []


def _tickets_inside(value: dict[str, Any], columns: bool) -> list[Any]:
    """A wrapper may have a "description" or a "message" of its own, which is no document."""
    parts = {name: part for name, part in value.items() if isinstance(part, dict | list)}
    if not parts or isinstance(value.get(usual_id(value) or ""), str | int):
        return []
    found = (_inside(parts, name, columns) for name in ("description", "message"))
    return next(filter(None, found), [parts])


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def _values(lines: Iterator[str]) -> Numbered:
    """Yield the top-level values, or those of a top-level array, holding one at a time."""
    number, state = 1, "start"
    for buffer in lines:
        position = counted = 0
        while (position := _BETWEEN_VALUES.match(buffer, position).end()) < len(buffer):  # type: ignore[union-attr]
            number, counted = number + _line_ends(buffer[counted:position]), position
            if state == "end":
                raise Unreadable("more follows the array. Write one object a line.", number)
            if (state, buffer[position]) in (("start", "["), ("array", "]")):
                state, position = "array" if state == "start" else "end", position + 1
                continue
            try:
                value, position = _decode(buffer, position)
            except (ValueError, RecursionError) as error:
                # No JSON token spans lines, so only an error at the very end can mean that the
                # value goes on. Doubling keeps a long value's cost linear.
                goes_on = getattr(error, "pos", 0) >= len(buffer.rstrip())
                more = "".join(islice(lines, goes_on * (1 + _line_ends(buffer[position:]))))
                if not more:
                    reason = getattr(error, "msg", "too large or too deep").removesuffix(" at")
                    fix = f"Repair it, or pass {option('format', 'lines')} if it is plain text."
                    raise Unreadable(f"not valid JSON ({reason}). {fix}", number) from None
                buffer, position, counted = buffer[position:] + more, 0, 0
            else:
                state = "values" if state == "start" else state
                yield number, value
        number += _line_ends(buffer[counted:])
    if state == "array":
        raise Unreadable("the JSON array is never closed: the file is cut short.", number)


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
