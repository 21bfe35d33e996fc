"""Write a stream of vectors as .npy, CSV, JSON Lines or word2vec text."""

import json
import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO
from urllib.parse import quote

import numpy as np

from docrnn.readers.sources import extension
from docrnn.utils.files import Folder, replacing
from docrnn.utils.npy import write_npy

logger = logging.getLogger(__name__)

Tags = list[str | int]
Batch = tuple[list[Tags], np.ndarray]  # each document's tags, and (documents, vector_size)

_FORMAT_OF_EXTENSION = {
    ".npy": "npy",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".w2v": "word2vec",
    ".word2vec": "word2vec",
}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_BREAKS_WORD2VEC = re.compile(r"[\s\x00]")


def format_of(destination: str) -> str:
    """The format that a file's name asks for."""
    try:
        return _FORMAT_OF_EXTENSION[extension(destination)]
    except KeyError:
        raise ValueError(
            f"Cannot tell the format to write from the name {destination}. End it in .npy, .csv, "
            ".jsonl or .txt (word2vec text), or pass --output-format."
        ) from None


def as_text_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula, quoted or not."""
    return "'" + text if _FORMULA.match(text) else text


def write_vectors(
    batches: Iterable[Batch], vector_size: int, destination: str, format: str, temp_dir: Folder
) -> None:
    """Write one row for each document. `destination` changes only if all of them arrive."""
    with replacing(destination, temp_dir) as path:
        WRITERS[format](path, batches, vector_size)


def _write_npy(path: Path, batches: Iterable[Batch], size: int) -> None:
    write_npy(path, (vectors for _, vectors in batches), size)


def _write_csv(path: Path, batches: Iterable[Batch], size: int) -> None:
    with _open_text(path) as file:
        file.write(",".join(["tag", *(f"v{i}" for i in range(size))]) + "\n")
        for tags, numbers in _rows(batches, size, ","):
            tag = _one_name(tags)
            if isinstance(tag, str):
                tag = '"' + as_text_cell(tag).replace('"', '""') + '"'
            file.write(f"{tag},{numbers}\n")


def _write_jsonl(path: Path, batches: Iterable[Batch], size: int) -> None:
    with _open_text(path) as file:
        for tags, numbers in _rows(batches, size, ", "):
            tag = json.dumps(tags[0] if len(tags) == 1 else tags)
            file.write(f'{{"tag": {tag}, "vector": [{numbers}]}}\n')


def _write_word2vec(path: Path, batches: Iterable[Batch], size: int) -> None:
    rows = escaped = 0
    # The count comes first in this format, so the rows wait in another file.
    with tempfile.TemporaryFile(dir=path.parent) as body:
        for tags, numbers in _rows(batches, size, " "):
            name, changes = _BREAKS_WORD2VEC.subn(lambda m: quote(m[0]), str(_one_name(tags)))
            body.write(f"{name} {numbers}\n".encode(errors="backslashreplace"))
            rows, escaped = rows + 1, escaped + bool(changes)
        body.seek(0)
        with path.open("wb") as file:
            file.write(f"{rows} {size}\n".encode())
            shutil.copyfileobj(body, file)
    if escaped:
        logger.warning("word2vec text has no room for spaces: %d tags now hold %%20.", escaped)


def _open_text(path: Path) -> IO[str]:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def _rows(batches: Iterable[Batch], size: int, separator: str) -> Iterator[tuple[Tags, str]]:
    template = separator.join(["%#.9g"] * size)  # nine digits give a float32 back exactly
    for tags, vectors in batches:
        for row_tags, vector in zip(tags, vectors, strict=True):
            yield row_tags, template % tuple(vector.tolist())


def _one_name(tags: Tags) -> str | int:
    if len(tags) == 1:
        return tags[0]
    return json.dumps(tags, ensure_ascii=False, separators=(",", ":"))


WRITERS: dict[str, Callable[[Path, Iterable[Batch], int], None]] = {
    "npy": _write_npy,
    "csv": _write_csv,
    "jsonl": _write_jsonl,
    "word2vec": _write_word2vec,
}
