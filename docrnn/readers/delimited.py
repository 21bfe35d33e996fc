"""Split the lines of a table into rows of cells."""

import importlib.util
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from docrnn.readers.options import Unreadable, option

# A noncharacter that no text holds: with it as the delimiter, a table has one column.
NO_DELIMITER = "\uffff"

# A second copy of the csv parser: `csv.field_size_limit` would lift the limit on a field's
# length for every other user of the module in the process.
_spec: Any = importlib.util.find_spec("_csv")
_csv: Any = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_csv)
_csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int  # where the row starts
    cells: list[str]
    raw: list[str]  # its lines, then "" if a quote is still open

    @property
    def width(self) -> int:
        """The number of cells up to the last that holds something."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def split_rows(
    lines: Iterable[str], delimiter: str, quoted: bool | None, line: int
) -> Iterator[Row]:
    """Split lines, numbered from `line`, without judging their quotes."""
    raw: list[str] = []

    def recorded() -> Iterator[str]:
        for text in lines:
            raw.append(text)
            yield text
        raw.append("")

    quoting = _csv.QUOTE_NONE if quoted is False else _csv.QUOTE_MINIMAL
    for cells in _csv.reader(
        recorded(), delimiter=delimiter, quoting=quoting, skipinitialspace=True
    ):
        yield Row(line, cells, raw)
        line, raw = line + len(raw), []


def read_rows(
    lines: Iterator[str], delimiter: str, quoted: bool | None, first: int, width: int
) -> Iterator[Row]:
    """Yield the rows of a table of `width` columns, checking that no quote swallows a line.

    Many tab-separated files have no quoting: there, a quote is a plain character if each line
    has the right number of tabs and the quote would upset that.
    """
    may_be_plain = quoted is None and delimiter == "\t" and width > 1
    for row in split_rows(lines, delimiter, quoted, first):
        line, cells, raw = row
        plain = may_be_plain and (len(raw) > 1 or len(cells) != width)
        plain = plain and all(part.count("\t") == width - 1 for part in raw if part.strip())
        if len(raw) == 1:
            yield from split_rows(raw, delimiter, False, line) if plain else [row]
        elif _well_quoted(raw, delimiter) == plain:
            cause = "these lines may be one row with quoted line breaks, or a row each"
            cause = cause if plain else "a quote opens here and is not closed"
            fix = option("quoted", True) + " or " if plain else "a repaired file or "
            raise Unreadable(f"{cause}. Pass {fix}{option('quoted', False)}.", line)
        elif plain:
            yield from split_rows(chain(filter(None, raw), lines), delimiter, False, line)
        else:
            yield row


def _well_quoted(raw: list[str], delimiter: str) -> bool:
    padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|\r|\n|$)')
    trimmed = (padding.sub("", line) for line in raw)
    try:
        next(_csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True))
    except _csv.Error:
        return False
    return True
