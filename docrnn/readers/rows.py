"""Split the lines of a table into rows of cells."""

import importlib.util
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from docrnn.readers.options import option, problem

# A noncharacter that no text holds: with it as the delimiter, a table has one column.
NO_DELIMITER = "\uffff"


def _private_csv() -> Any:
    """Load a second copy of the csv parser, whose limit on a field's length is ours to lift.

    `csv.field_size_limit` would change it for every other user of the module in the process.
    """
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_csv = _private_csv()


class Row(NamedTuple):
    line: int  # where the row starts
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many cells hold something."""
        return sum(1 for cell in self.cells if cell and not cell.isspace())


def sample_rows(lines: list[str], delimiter: str, quoted: bool | None, first: int) -> list[Row]:
    """Split the first lines of a table leniently: the last row may be cut short."""
    return [Row(line, cells) for line, cells, _ in _parse(lines, delimiter, quoted, first)]


def read_rows(
    file: str, lines: Iterator[str], delimiter: str, quoted: bool | None, first: int, width: int
) -> Iterator[Row]:
    """Yield the rows of a table of `width` columns, whose lines are numbered from `first`.

    A stray quote would swallow the lines after it, so rows of several lines are checked.
    """
    for line, cells, raw in _parse(lines, delimiter, quoted, first):
        # Many tab-separated files have no quoting: a quote there is just a character.
        plain = quoted is None and delimiter == "\t" and width > 1
        if plain and (len(raw) > 1 or len(cells) != width):
            plain = all(part.count("\t") == width - 1 for part in raw if part.strip())
        else:
            plain = False
        if len(raw) == 1:
            yield Row(line, _split(raw[0], delimiter) if plain else cells)
        elif not _well_quoted(raw, delimiter):
            if not plain:
                raise problem(
                    file,
                    line,
                    "a quote opens here and is not closed. Repair it, or pass "
                    f"{option('quoted', False)} if quotes in this file are plain characters.",
                )
            swallowed = [part for part in raw if part]
            yield from read_rows(file, iter(swallowed), delimiter, False, line, width)
            yield from read_rows(file, lines, delimiter, False, line + len(swallowed), width)
            return
        elif plain:
            raise problem(
                file,
                line,
                f"the {len(raw)} lines from here may be one row with quoted line breaks, or a row "
                f"each. Pass {option('quoted', True)} or {option('quoted', False)}.",
            )
        else:
            yield Row(line, cells)


def _parse(
    lines: Iterable[str], delimiter: str, quoted: bool | None, line: int
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Yield each row's line number, cells and lines; a last line of "" marks an open quote."""
    if quoted is False:
        for number, text in enumerate(lines, line):
            yield number, _split(text, delimiter), [text]
        return
    raw: list[str] = []

    def recorded() -> Iterator[str]:
        for text in lines:
            raw.append(text)
            yield text
        raw.append("")

    for cells in _csv.reader(recorded(), delimiter=delimiter, skipinitialspace=True):
        yield line, cells, raw
        line, raw = line + len(raw), []


def _split(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _well_quoted(raw: list[str], delimiter: str) -> bool:
    padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|\r|\n|$)')
    trimmed = (padding.sub("", line) for line in raw)
    try:
        next(_csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True))
    except _csv.Error:
        return False
    return True
