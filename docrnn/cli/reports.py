"""Show rows of results: for a person to read, or as CSV or JSON."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tqdm import tqdm

from docrnn.cli.outputs import check_output, force_argument
from docrnn.cli.stderr import printable
from docrnn.writers import tables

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
    """Write `rows` in the format that was asked for, or else print `lines()`."""
    if format := _format(args):
        _write(args, tables.result_lines(rows, format, columns, last))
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
        tables.write_lines(lines, args.output)
    elif sys.stdout.isatty():
        for text in (each.rstrip("\r\n") for each in lines):  # tqdm moves its bar out of the way
            tqdm.write(printable(text) if args.json or args.csv else text)
    else:
        sys.stdout.writelines(lines)


def line(*cells: Any) -> str:
    """Join cells by tabs. The last is a text: on one line, and cut only to fit a terminal."""
    start = "".join(printable(str(tables.joined(cell))) + "\t" for cell in cells[:-1])
    text = " ".join(cells[-1].split())
    room = max(40, shutil.get_terminal_size().columns - len(start.expandtabs()) - 1)
    is_cut = sys.stdout.isatty() and len(text) > room
    return start + printable(text[: room - 3] + "..." if is_cut else text)
