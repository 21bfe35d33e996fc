"""Turn Parquet into objects and a workbook into CSV, so that each follows the same rules."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import IO, Any

from docrnn.errors import missing_extra
from docrnn.readers.fields import Entry
from docrnn.readers.options import Options, option
from docrnn.readers.table import read_table


def parquet_rows(file: str, stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise missing_extra("Reading Parquet", "parquet") from error
    try:
        for batch in ParquetFile(stream).iter_batches(1024):
            yield from batch.to_pylist()
    except ValueError as error:
        raise ValueError(f"{file} is damaged or cut short ({error}).") from None


def read_workbook(file: str, stream: IO[bytes], options: Options) -> Iterator[Entry]:
    """Read the sheet that was named, or else the one visible sheet that has the fields."""
    try:
        from openpyxl import load_workbook
    except ImportError as error:
        raise missing_extra("Reading Excel", "excel") from error
    sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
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
        raise ValueError(f"{file} has the sheets {names}. Choose with {option('sheet')}.")
    if errors and not found:
        raise errors[0]
    return chain(*found)


def _as_lines(sheet: Any) -> Iterator[str]:
    from openpyxl.utils.escape import unescape  # Excel writes a carriage return as _x000D_

    sheet.reset_dimensions()  # some programs state them wrongly
    width = 0
    for row in sheet.values:
        width = max(width, len(row))
        cells = ["" if value is None else unescape(str(value)) for value in row]
        cells += [""] * (width - len(row))
        yield ",".join(cell and '"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"
