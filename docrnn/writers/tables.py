"""Write rows as CSV, TSV, JSON or JSON Lines, so that users' text stays text."""

import collections
import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from docrnn.readers import FileCorpus
from docrnn.readers.corpus import Record
from docrnn.readers.fields import Entry, by_name, plain, usual_id
from docrnn.readers.sources import extension
from docrnn.utils.files import replacing
from docrnn.utils.progress import progress_bar
from docrnn.utils.replay import Replay

FORMATS = ("csv", "tsv", "json", "jsonl")

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NEGATIVE_NUMBER = re.compile(r"-\d*\.?\d+")

Cells = dict[tuple[str, int], Any]  # by name, and by how many earlier columns have that name


class Annotated(NamedTuple):
    """A row of the user's file, with the columns that were worked out for it."""

    record: Record
    cells: Cells
    added: Mapping[str, Any]


def annotate(
    corpus: FileCorpus,
    answer: Callable[[Iterator[Any]], Iterable[Mapping[str, Any]]],
    as_tokens: bool = False,
) -> Iterator[Annotated]:
    """Pair each row with the columns that `answer` yields for its text, with a progress bar.

    `answer` takes all the texts and yields a dict for each. Only the rows that it reads ahead,
    such as one batch, are in memory.
    """
    ahead, behind = itertools.tee(with_cells(corpus))
    answers = answer(corpus.words(entry) if as_tokens else own.text for own, _, entry in ahead)
    with progress_bar(unit=" rows") as bar:
        for added, (record, cells, _) in zip(answers, behind, strict=True):
            bar.update()
            yield Annotated(record, cells, added)


def with_cells(corpus: FileCorpus) -> Iterator[tuple[Record, Cells, Entry]]:
    """Each record, known by its ticket number if it was given no id, its cells and its entry."""
    for record, entry in corpus.described():
        names = entry.names
        pairs = list(itertools.zip_longest(names, entry.cells[: len(names)], fillvalue=""))
        if not entry.text_fields:  # a line, or a whole file
            pairs = [("id", record.id), *pairs, ("text", record.text)]
        repeats = collections.defaultdict[str, Any](itertools.count)
        cells = {(name, next(repeats[name])): cell for name, cell in pairs}
        column = usual_id(record.fields) if entry.tags is None else None
        yield record._replace(id=record.fields[column]) if column else record, cells, entry


def annotated_lines(rows: Iterable[Annotated], format: str, prefix: str) -> Iterator[str]:
    """The user's columns, then the added ones, with `prefix` before a name that is taken."""
    theirs, ours = Cells(), dict[str, Any]()
    # The rows wait in a file, since the last may bring a column that the header needs.
    with Replay[tuple[Cells, Mapping[str, Any]]](None) as waiting:
        for _, cells, added in rows:
            theirs.update(cells)
            ours.update(added)
            waiting.extend([(cells, added)])
        names = [name for name, _ in theirs]
        free = {name: _unused(name, names, prefix) for name in ours}
        if format in ("json", "jsonl"):
            objects = (_object(c) | {free[name]: a[name] for name in a} for c, a in waiting)
            yield from _json_lines(objects, format)
        else:
            table = ([*map(c.get, theirs), *map(joined, map(a.get, ours))] for c, a in waiting)
            yield from _table_lines([*names, *free.values()], table, format)


def result_lines(
    rows: list[dict[str, Any]], format: str, columns: Sequence[str], last: Sequence[str] = ()
) -> Iterator[str]:
    """A table has `columns`, then one for each key of the rows' "metadata", then `last`."""
    if format in ("json", "jsonl"):
        return _json_lines(rows, format)
    keys = list(dict.fromkeys(key for row in rows for key in row.get("metadata", {})))
    names = [*columns, *(f"metadata.{key}" if key in columns else key for key in keys)]
    names += [f"hit.{name}" if name in keys else name for name in last]
    cells = (
        [*map(row.get, columns), *map(row.get("metadata", {}).get, keys), *map(row.get, last)]
        for row in rows
    )
    return _table_lines(names, cells, format)


def _unused(name: str, taken: Iterable[str], prefix: str) -> str:
    """Prefix a name until it is free. Readers ignore case, so "Label" takes "label" too."""
    folded = {each.strip().casefold() for each in taken}
    while name.casefold() in folded:
        name = prefix + name
    return name


def _object(cells: Cells) -> dict[str, Any]:
    """Columns of one name become a list."""
    values = by_name((name, cell) for (name, _), cell in cells.items())
    return {name: own if own[1:] else own[0] for name, own in values.items()}


def joined(value: Any) -> Any:
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def _json_lines(objects: Iterable[Mapping[str, Any]], format: str) -> Iterator[str]:
    """One object a line: bare for "jsonl", and in an array for "json"."""
    lines = map(as_json, objects)
    if format == "jsonl":
        yield from (line + "\n" for line in lines)
    elif first := next(lines, None):
        pairs = itertools.pairwise(itertools.chain(["[", first], lines, ["]"]))
        yield from (a + "," * (a != "[" and b != "]") + "\n" for a, b in pairs)
        yield "]\n"
    else:
        yield "[]\n"


def _table_lines(names: Sequence[str], rows: Iterable[Iterable[Any]], format: str) -> Iterator[str]:
    """A header and rows, as "csv" or "tsv"."""
    for row in itertools.chain([names], rows):
        writer = csv.writer(text := io.StringIO(), delimiter="\t" if format == "tsv" else ",")
        writer.writerow(map(as_cell, row))
        yield text.getvalue()


def format_of(destination: str) -> str:
    """The format that a table's name asks for."""
    if (format := extension(destination)[1:]) not in FORMATS:
        raise ValueError(
            f"Cannot tell the format of {destination}. End it in .csv, .tsv, .json or .jsonl."
        )
    return format


def write_lines(lines: Iterable[str], destination: str) -> None:
    """Write UTF-8 to a path or URL, which changes only if every line arrives."""
    with (
        replacing(destination) as path,
        path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(lines)


def as_json(value: Any) -> str:
    return json.dumps(plain(value))


def as_cell(value: Any) -> Any:
    """Put an apostrophe before what a spreadsheet would run as a formula, quoted or not."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    is_formula = isinstance(value, str) and _FORMULA.match(value)
    return "'" + value if is_formula and not _NEGATIVE_NUMBER.fullmatch(value) else value
