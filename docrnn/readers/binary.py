"""Turn Parquet into objects and a workbook into CSV, so that each follows the same rules."""

from collections.abc import Iterator
from typing import IO, Any

from docrnn.errors import missing_extra
from docrnn.readers.options import option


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


def sheet_lines(file: str, stream: IO[bytes], name: str | None) -> Iterator[str]:
    """The rows of the sheet that was named, or else of the one visible sheet with any."""
    try:
        from openpyxl import load_workbook
        from openpyxl.utils.escape import unescape  # Excel writes a carriage return as _x000D_
    except ImportError as error:
        raise missing_extra("Reading Excel", "excel") from error
    sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    filled = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))]
    chosen = [s for s in sheets if s.title == name] if name else filled or sheets[:1]
    if len(chosen) != 1:
        names = [sheet.title for sheet in sheets]
        raise ValueError(f"{file} has the sheets {names}. Choose with {option('sheet')}.")
    width = 0
    for row in chosen[0].values:
        width = max(width, len(row))
        cells = ["" if value is None else unescape(str(value)) for value in row]
        cells += [""] * (width - len(row))
        yield ",".join(cell and '"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"
