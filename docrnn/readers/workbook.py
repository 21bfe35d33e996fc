"""Turn a workbook's sheet into CSV, so that it follows the same rules."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

from docrnn.errors import missing_extra
from docrnn.readers.fields import Entry
from docrnn.readers.options import Options, Unreadable, option
from docrnn.readers.table import read_table

# A number format that pads with zeros, such as 00000, 000-0000 or "T-"0000.
_PADDED = re.compile(r'(?:0|"[^"0]*"|\\[^0]|[-() ])+')
_EMPTY_COLUMNS_KEPT = 256  # a formatted cell at the sheet's far edge must not widen every row


def read_workbook(file: str, stream: IO[bytes], options: Options) -> Iterator[Entry]:
    """Read the sheet that was named, or else the one visible sheet that has the fields."""
    try:
        from openpyxl import load_workbook
    except ImportError as error:
        raise missing_extra("Reading Excel", "excel") from error
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
        if not sheets:
            raise Unreadable('is "Strict Open XML". Save it as an ordinary workbook.')
        yield from _chosen_sheet(file, sheets, options)
    except (SyntaxError, KeyError) as error:  # in its XML; a part that is missing
        raise Unreadable(f"is damaged or cut short ({error}).") from None


def _chosen_sheet(file: str, sheets: list[Any], options: Options) -> Iterator[Entry]:
    as_csv, found, errors = replace(options, delimiter=",", quoted=True), [], []
    for sheet in sheets:
        if sheet.title == options.sheet if options.sheet else sheet.sheet_state == "visible":
            try:
                entries = read_table(file, _as_lines(sheet), as_csv, tabs=False)
                found += [chain([first], entries) for first in islice(entries, 1)]
            except ValueError as error:
                errors.append(error)
    names = [sheet.title for sheet in sheets]
    if len(found) > 1 or options.sheet not in (None, *names) or (not found and errors[1:]):
        raise Unreadable(f"has the sheets {names}. Choose with {option('sheet')}.")
    if errors and not found:
        raise errors[0]
    return chain(*found)


def _as_lines(sheet: Any) -> Iterator[str]:
    sheet.reset_dimensions()  # some programs state them wrongly
    width = 0
    for row in sheet.rows:
        cells = ["" if cell.value is None else _as_shown(cell) for cell in row]
        while len(cells) > _EMPTY_COLUMNS_KEPT and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        cells += [""] * (width - len(cells)) * any(cells)
        yield ",".join(cell and '"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"


def _as_shown(cell: Any) -> str:
    """The cell's value; but an id shown as 00007 keeps its zeros, and a day gets no time."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time() and ":" not in cell.number_format:
        return value.date().isoformat()
    shape = cell.number_format if type(value) is int and value >= 0 else ""
    if shape.count("0") > 1 and _PADDED.fullmatch(shape):
        first, *others = re.sub(r'["\\]', "", shape).split("0")
        digits = str(value).zfill(len(others))
        extra = len(digits) - len(others)
        filled = map("".join, zip(digits[extra:], others, strict=True))
        return (first + digits[:extra] + "".join(filled)).strip()
    # Excel writes a carriage return as _x000D_.
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), str(value))
