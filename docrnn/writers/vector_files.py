"""`write_vectors`: infer a corpus's vectors, and write them as .npy, CSV, JSON Lines or text."""

import collections
import json
import logging
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

import numpy as np

from docrnn.errors import warn_of_unfamiliar
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus
from docrnn.readers.options import option
from docrnn.readers.sources import extension
from docrnn.text.spool import numbered
from docrnn.utils.files import Folder, Location, replacing
from docrnn.utils.npy import write_npy
from docrnn.utils.progress import progress_bar
from docrnn.writers.tables import as_cell

logger = logging.getLogger(__name__)

FORMATS = ("npy", "csv", "jsonl", "word2vec")
_ALIASES = {"ndjson": "jsonl", "txt": "word2vec", "vec": "word2vec", "w2v": "word2vec"}

Row = tuple[Any, np.ndarray]  # a document's tag, or its list of several, and its vector
# Each document's tags or None, their vectors, and how many of them are mostly unknown words.
_Batch = tuple[list[Any], np.ndarray, int]


def write_vectors(
    model: DocRNN,
    corpus: FileCorpus,
    destination: Location,
    *,
    output_format: str | None = None,
    scheduler: str | None = None,
    temp_dir: Folder = None,
) -> int:
    """Write a vector for each document, in order and in bounded memory. Returns their number.

        write_vectors(model, read_corpus("reviews.csv", tag="id"), "vectors.jsonl.gz")

    Args:
        destination: A path or URL. It changes only once every vector is written.
        output_format: "npy", "csv", "jsonl" or "word2vec". By default the name decides.
        scheduler: The address of a Dask cluster, whose workers then read the files.
    """
    if not isinstance(corpus, FileCorpus):
        raise TypeError(f"Expected a corpus from read_corpus, received {type(corpus).__name__}.")
    format = format_of(destination, output_format)
    if scheduler:
        from docrnn.dask import map_files

        batches = map_files(_infer, model, corpus, scheduler)
    else:
        batches = _infer(model, corpus)
    counts = collections.Counter[str]()
    with replacing(destination, temp_dir) as path:
        write_rows(path, _rows(batches, counts), model.vector_size, format)
    warn_of_unfamiliar(counts["unfamiliar"], counts["documents"], stacklevel=3)
    return counts["documents"]


def format_of(destination: Location, named: str | None = None) -> str:
    format = named or extension(str(destination))[1:]
    if (format := _ALIASES.get(format, format)) not in FORMATS:
        raise ValueError(
            f"Cannot tell the format to write to {destination}. End its name in .npy, .csv, .jsonl "
            f"or .txt (word2vec text), or pass {option('output_format')}: {', '.join(FORMATS)}."
        )
    return format


def _infer(model: DocRNN, corpus: FileCorpus) -> Iterator[_Batch]:
    waiting = collections.deque[Any]()  # the tags of the texts that the encoder has read ahead

    def texts() -> Iterator[list[str]]:
        for words, tags in corpus.unnumbered():
            waiting.append(tags)
            yield words

    for vectors, unfamiliar in model._encoder().blocks(texts()):
        yield [waiting.popleft() for _ in vectors], vectors, unfamiliar


def _rows(batches: Iterable[_Batch], counts: collections.Counter[str]) -> Iterator[Row]:
    """Number the untagged documents, with a progress bar and one warning for all zero vectors."""
    first_zero: list[Any] = []
    with progress_bar(desc="inferring", unit=" documents") as bar:
        for given, vectors, unfamiliar in batches:
            tags = list(numbered(given, counts["documents"]))
            zeros = np.flatnonzero(~vectors.any(axis=1))
            first_zero = first_zero or [tags[row] for row in zeros[:1]]
            counts.update(documents=len(tags), zeros=len(zeros), unfamiliar=unfamiliar)
            bar.update(len(tags))
            yield from zip((own[0] if len(own) == 1 else own for own in tags), vectors, strict=True)
    if not counts["documents"]:
        raise ValueError("The corpus holds no documents, so nothing was written.")
    if counts["zeros"]:
        text = "%d of %d documents have no known word and got a zero vector. The first is %s."
        logger.warning(text, counts["zeros"], counts["documents"], *first_zero)


def write_rows(path: Path, rows: Iterable[Row], size: int, format: str) -> None:
    if format == "npy":
        write_npy(path, (vector[None] for _, vector in rows), size)
        return
    separator = {"csv": ",", "jsonl": ", ", "word2vec": " "}[format]
    template = separator.join(["%#.9g"] * size)  # nine digits give a float32 back exactly
    spelled = ((tag, template % tuple(vector.tolist())) for tag, vector in rows)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if format == "word2vec":
            _write_word2vec(file, spelled, size, path.parent)
        elif format == "jsonl":
            for tag, numbers in spelled:
                file.write(f'{{"tag": {json.dumps(tag)}, "vector": [{numbers}]}}\n')
        else:
            file.write(",".join(["tag", *(f"v{i}" for i in range(size))]) + "\n")
            for tag, numbers in spelled:
                if not isinstance(tag, int):
                    tag = '"' + as_cell(_one_name(tag)).replace('"', '""') + '"'
                file.write(f"{tag},{numbers}\n")


def _write_word2vec(file: TextIO, rows: Iterable[Any], size: int, folder: Path) -> None:
    count = escaped = 0
    # The count comes first in this format, so the rows wait in another file.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors=file.errors, dir=folder) as body:
        for tag, numbers in rows:
            name, changes = re.subn(r"[\s\x00]", lambda m: quote(m[0]), _one_name(tag))
            body.write(f"{name} {numbers}\n")
            count, escaped = count + 1, escaped + bool(changes)
        body.seek(0)
        file.write(f"{count} {size}\n")
        shutil.copyfileobj(body, file)
    if escaped:
        logger.warning("word2vec text has no room for spaces: %d tags now hold %%20.", escaped)


def _one_name(tag: Any) -> str:
    if isinstance(tag, list):
        return json.dumps(tag, ensure_ascii=False, separators=(",", ":"))
    return str(tag)
