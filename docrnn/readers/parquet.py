"""Turn Parquet's rows into objects, so that they follow the rules of JSON."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any
from urllib.parse import unquote

from docrnn.errors import missing_extra
from docrnn.readers.options import Unreadable
from docrnn.readers.sources import File

logger = logging.getLogger(__name__)


def parquet_rows(file: File, stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise missing_extra("Reading Parquet", "parquet") from error
    partition = _partition(file.name)
    try:
        for batch in ParquetFile(stream).iter_batches(1024):
            names = batch.schema.names
            columns = [_values(file.location, batch, i) for i in range(len(names))]
            beside = {name: value for name, value in partition.items() if name not in names}
            for row in zip(*columns, strict=True):
                yield dict(zip(names, row, strict=True)) | beside
    except ValueError as error:
        raise Unreadable(f"is damaged or cut short ({error}).") from None


def _partition(path: str) -> dict[str, Any]:
    """A partitioned table keeps some columns in the names of folders: year=2024/part-0.parquet."""
    values: dict[str, Any] = {}
    for name, value in re.findall(r"(?:^|/)([^/=]+)=([^/]*)(?=/)", path):
        value = int(value) if re.fullmatch("0|-?[1-9][0-9]{0,17}", value) else unquote(value)
        values[unquote(name)] = None if value == "__HIVE_DEFAULT_PARTITION__" else value
    return values


def _values(file: str, batch: Any, at: int) -> list[Any]:
    """Python has no type for some times: nanoseconds, or a year beyond 9999. They stay text."""
    if batch[at].type in ("binary", "large_binary"):  # as Impala and Hive write strings
        with suppress(ValueError):
            return list(batch[at].cast("string").to_pylist())
    try:
        return list(batch[at].to_pylist())
    except (ValueError, OverflowError):
        if not batch[at].type.num_fields:
            return list(batch[at].cast("string").to_pylist())
    logger.warning("%s: Python cannot hold the times in %r.", file, batch.schema.names[at])
    return [None] * len(batch)
