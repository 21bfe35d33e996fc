"""Show rows of results: for a person to read, or as CSV or JSON."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from docrnn.cli.outputs import check_output, force_argument
from docrnn.cli.stderr import printable
from docrnn.search import Document, Hit, Index, documents
from docrnn.search.fields import columns
from docrnn.themes import saved
from docrnn.writers import tables
from docrnn.writers.tables import as_cell, as_json  # noqa: F401

Row = dict[str, Any]


def report_arguments(parser: ArgumentParser, files: str = ".csv, .tsv, .json or .jsonl") -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON")
    add("--csv", action="store_true", help="print CSV")
    add("-o", "--output", metavar="FILE", help=f"write {files}")
    force_argument(parser)


def check_report(args: Namespace, *inputs: str | None) -> None:
    if args.output:
        check_output(args, *inputs)
        tables.format_of(args.output)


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
    if (format := _format(args)) in ("json", "jsonl"):
        _write(args, tables.json_lines(rows, format))
    elif format:
        _write(args, _table(columns, rows, last, format))
    else:
        _write(args, (f"{each}\n" for each in lines()))


def report_annotated(
    args: Namespace,
    rows: Iterable[tables.Annotated],
    prefix: str,
    shown: Callable[[tables.Annotated], str],
) -> None:
    """Write the user's rows with the added columns, or else print `shown(row)` for each."""
    if format := _format(args):
        _write(args, tables.annotated_lines(rows, format, prefix))
    else:
        _write(args, (f"{shown(row)}\n" for row in rows))


def _format(args: Namespace) -> str | None:
    if args.output:
        return tables.format_of(args.output)
    return "json" if args.json else "csv" if args.csv else None


def _write(args: Namespace, lines: Iterable[str]) -> None:
    if args.output:
        return tables.write_lines(lines, args.output)
    is_escaped = sys.stdout.isatty() and (args.json or args.csv)
    for text in lines:
        sys.stdout.write(printable(text.rstrip("\r\n")) + "\n" if is_escaped else text)


def _table(
    columns: Sequence[str], rows: list[Row], last: Sequence[str], format: str
) -> Iterator[str]:
    """Each key of the metadata is a column, as it was in the file that was indexed."""
    keys = list(dict.fromkeys(key for row in rows for key in row.get("metadata", {})))
    names = [*columns, *(f"metadata.{key}" if key in columns else key for key in keys)]
    names += [f"hit.{name}" if name in keys else name for name in last]
    cells = (
        [*map(row.get, columns), *map(row.get("metadata", {}).get, keys), *map(row.get, last)]
        for row in rows
    )
    return tables.table_lines(names, cells, format)


def add_themes(index: Index, found: Iterable[Document | Hit]) -> None:
    """Put each document's saved theme and subtheme among its metadata, for an export."""
    with index._store.reading() as (sql, _):
        levels = [n for n in saved.FIELDS if saved.level_of(sql, n) and not columns.find(sql, n)]
        for document in found if levels else ():
            names = saved.names_of(sql, documents.slot_of(sql, document.id))
            document.metadata.update((level, names[level]) for level in levels)


def line(*cells: Any) -> str:
    """Join cells by tabs. The last is a text: on one line, and cut only to fit a terminal."""
    start = "".join(printable(str(tables.joined(cell))) + "\t" for cell in cells[:-1])
    text = " ".join(cells[-1].split())
    room = max(40, shutil.get_terminal_size().columns - len(start.expandtabs()) - 1)
    is_cut = sys.stdout.isatty() and len(text) > room
    return start + printable(text[: room - 3] + "..." if is_cut else text)
