"""Show rows of results: for a person to read, or as CSV or JSON."""

import csv
import io
import json
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from docrnn.cli.checks import check_output
from docrnn.cli.stderr import printable
from docrnn.cli.writers import as_text_cell
from docrnn.readers.sources import extension
from docrnn.search import Document, Hit, Index
from docrnn.themes import saved
from docrnn.utils.files import replacing

Row = dict[str, Any]

_FORMATS = ("csv", "json", "jsonl")


def report_arguments(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON")
    add("--csv", action="store_true", help="print CSV")
    add("-o", "--output", metavar="FILE", help="write .csv, .json or .jsonl")


def check_report(args: Namespace, *inputs: str) -> None:
    if args.output:
        check_output(args.output, inputs)
        if extension(args.output)[1:] not in _FORMATS:
            raise ValueError(
                f"Cannot tell the format of {args.output}. End it in .csv, .json or .jsonl."
            )


def report(
    args: Namespace,
    columns: Sequence[str],
    rows: list[Row],
    lines: Callable[[], Iterable[str]],
    last: Sequence[str] = (),
) -> None:
    """Write `rows` in the format that was asked for, or else print `lines()`.

    A table has `columns`, then the metadata, then the `last` columns.
    """
    if args.output:
        text = _formatted(extension(args.output)[1:], columns, rows, last)
        with replacing(args.output) as path:
            path.write_bytes(text.encode(errors="backslashreplace"))
    elif args.json or args.csv:
        text = _formatted("json" if args.json else "csv", columns, rows, last)
        if sys.stdout.isatty():
            text = "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))
        print(text, end="")
    else:
        for line in lines():
            print(line)


def add_themes(index: Index, found: Iterable[Document | Hit]) -> None:
    """Put each document's saved theme among its metadata, for an export."""
    with index._store.reading() as (sql, _):
        for document in found if saved.is_field(sql) else ():
            document.metadata[saved.FIELD] = saved.name_of(sql, document.id)


def line(*cells: Any) -> str:
    """Join cells by tabs. The last is a text: on one line, and cut to fit a terminal."""
    start = "".join(printable(str(cell)) + "\t" for cell in cells[:-1])
    text = " ".join(cells[-1].split())
    room = max(40, shutil.get_terminal_size().columns - len(start.expandtabs()) - 1)
    if sys.stdout.isatty() and len(text) > room:
        text = text[: room - 3] + "..."
    return start + printable(text)


def _formatted(format: str, columns: Sequence[str], rows: list[Row], last: Sequence[str]) -> str:
    if format == "json":
        return as_json(rows, indent=2) + "\n"
    if format == "jsonl":
        return "".join(as_json(row) + "\n" for row in rows)
    # Each key of the metadata is a column, as it was in the file that was indexed.
    keys = list(dict.fromkeys(key for row in rows for key in row.get("metadata", {})))
    table = io.StringIO()
    writer = csv.writer(table)
    names = [*columns, *(f"metadata.{key}" if key in columns else key for key in keys)]
    names += [f"hit.{name}" if name in keys else name for name in last]
    writer.writerow(map(as_cell, names))
    for row in rows:
        cells = [*map(row.get, columns), *(row["metadata"].get(key) for key in keys)]
        writer.writerow(map(as_cell, [*cells, *map(row.get, last)]))
    return table.getvalue()


def as_json(value: Any, indent: int | None = None) -> str:
    """JSON has no Infinity and no NaN, so they become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=indent)


def as_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str) or value.removeprefix("-").replace(".", "", 1).isdecimal():
        return value
    return as_text_cell(value)
