"""Read records from JSON Lines, and from JSON arrays of the same objects."""

import json
import logging
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from docrnn.readers.fields import Record, locate, missing_tag, positions
from docrnn.readers.options import Field, Options, option, problem

logger = logging.getLogger(__name__)

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_decode = json.JSONDecoder().raw_decode


def read_jsonl(file: str, lines: Iterator[str], options: Options) -> Iterator[Record]:
    """Yield a record for each object; a bare string counts as {"text": string}."""
    text_fields = options.text
    if any(isinstance(field, int) for field in options.text + options.tag):
        raise ValueError(f"{file}: JSON fields have no positions. Give text and tag as names.")
    for line, value in _values(file, lines):
        if isinstance(value, str):
            value = {"text": value}
        if not isinstance(value, dict):
            raise problem(
                file,
                line,
                f'expected an object such as {{"text": "..."}}, found {type(value).__name__}.',
            )
        if not text_fields:
            names = list(value)
            text_fields = (names[locate(None, "text", names, file, line)],)
        texts = [_get(value, field, "text", file, line) for field in text_fields]
        passages = [passage for text in texts for passage in _passages(text, file, line)]
        tags = [
            tag
            for field in options.tag
            for tag in _tags(_get(value, field, "tag", file, line), file, line)
        ]
        yield Record(
            passages if all(isinstance(text, list) for text in texts) else "\n".join(passages),
            tags if options.tag else None,
        )


def _values(file: str, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """Yield (line number, value) for the top-level values, or those of a top-level array."""
    number, blank, in_array, started, ended = 1, 0, False, False, False
    for buffer in lines:
        blank += buffer.isspace()
        position = counted = 0
        while (position := _skip(buffer, position)) < len(buffer):
            number += _line_ends(buffer, counted, position)
            counted = position
            if ended:
                raise problem(
                    file, number, 'more follows the array. Write one {"text": ...} object a line.'
                )
            if buffer[position] == "[" and not started:
                in_array, position = True, position + 1
            elif buffer[position] == "]" and in_array:
                in_array, ended, position = False, True, position + 1
            else:
                try:
                    value, position = _decode(buffer, position)
                except (ValueError, RecursionError) as error:
                    # No JSON token spans lines, so only an error at the very end can mean
                    # that the value goes on. Doubling keeps a long value's cost linear.
                    more = ""
                    if getattr(error, "pos", 0) >= len(buffer.rstrip()):
                        more = "".join(islice(lines, 1 + _line_ends(buffer, position, len(buffer))))
                    if not more:
                        raise _invalid(file, number, error) from None
                    buffer, position, counted = buffer[position:] + more, 0, 0
                    continue
                yield number, value
            started = True
        number += _line_ends(buffer, counted, len(buffer))
    if in_array:
        raise problem(file, number, "the JSON array is never closed: the file is cut short.")
    if blank:
        logger.info("%s: skipped %d empty lines", file, blank)


def _skip(buffer: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(buffer, position)
    return match.end() if match else position


def _line_ends(text: str, start: int, end: int) -> int:
    count = text.count
    return count("\n", start, end) + count("\r", start, end) - count("\r\n", start, end)


def _invalid(file: str, line: int, error: Exception) -> ValueError:
    reason = getattr(error, "msg", "too large or too deeply nested").removesuffix(" at")
    return problem(
        file,
        line,
        f"not valid JSON ({reason}). Repair it, or pass {option('format', 'lines')} if the file "
        "is plain text.",
    )


def _get(value: dict[str, Any], field: Field, role: str, file: str, line: int) -> Any:
    """Look a field up; "meta.id" reaches into a nested object."""
    name = str(field)
    if name in value:
        return value[name]
    names = list(value)
    outer, dot, inner = name.partition(".")
    if dot and not positions(name, names) and isinstance(value.get(outer), dict):
        return _get(value[outer], inner, role, file, line)
    return value[names[locate(name, role, names, file, line)]]


def _passages(text: Any, file: str, line: int) -> list[str]:
    if text is None or text != text:  # null, or the NaN that pandas leaves for a missing text
        return []
    items = text if isinstance(text, list) else [text]
    if not all(isinstance(item, str | int | float) for item in items):
        raise problem(
            file,
            line,
            f"the text is not a string or a list of strings. Choose a field with {option('text')}, "
            "such as 'post.body' for a nested one.",
        )
    return [str(item) for item in items]


def _tags(value: Any, file: str, line: int) -> Iterator[str | int]:
    for tag in value if isinstance(value, list) else [value]:
        if tag is None or tag == "" or tag != tag:
            raise missing_tag(file, line)
        if isinstance(tag, dict | list):
            raise problem(
                file, line, f"the tag is not a string or a number. Choose with {option('tag')}."
            )
        if isinstance(tag, float) and tag.is_integer():
            tag = int(tag)  # pandas writes 7 as 7.0 once its column has had a gap
        yield json.dumps(tag) if isinstance(tag, bool | float) else tag
