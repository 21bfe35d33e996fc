"""Read word vectors from the files of GloVe, word2vec and fastText.

gensim's reader must be told the format, and fails on GloVe's tokens that hold spaces.
"""

import io
import itertools
import os
import re
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

import numpy as np

from docrnn.readers.options import Unreadable
from docrnn.readers.packing import unpacked
from docrnn.utils.files import MODEL_MAGIC, is_compressed

_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)\s*")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_ROW = re.compile(rb"\s*\S.*?(?:[ \t][-+.\deE]+)+[ \t]*[\r\n]")
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_WIDEST = 1 << 16

Rows = Iterator[tuple[str, np.ndarray]]


def read_word_vectors(path: str | os.PathLike[str]) -> Rows:
    """Yield (word, vector) from a file, packed or not, with or without a header line."""
    with unpacked(name := os.fspath(path)) as (file, _):
        head = file.peek()[:4096]
        first, _, sample = head.partition(b"\n")
        header = _HEADER.fullmatch(first)
        if head.startswith(MODEL_MAGIC):
            raise Unreadable("is a docrnn model. Pass pretrained=DocRNN.load(path).")
        if head.startswith(b"\x80"):
            raise Unreadable("is a pickle. If you trust it, pass KeyedVectors.load(path).")
        if head.startswith(_FASTTEXT_MAGIC):
            rows = _fasttext_rows(name, file)
        elif header and sample and (_CONTROL.search(sample) or not _TEXT_ROW.match(sample + b"\n")):
            rows = itertools.islice(_binary_rows(file, int(header[2])), int(header[1]))
        else:
            wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
            text = io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", "replace")
            rows = _text_rows(text)
        count = 0
        for count, row in enumerate(rows, 1):  # noqa: B007
            yield row
        if count < (int(header[1]) if header else 1):
            raise Unreadable(f"is empty or cut short: it ends after {count} word vectors.")


def _fasttext_rows(name: str, file: io.BufferedReader) -> Rows:
    from gensim.models.fasttext import load_facebook_vectors

    # gensim reads its matrices past any unpacking, and judges the packing by the name.
    is_local = isinstance(getattr(file.raw, "raw", None), io.FileIO) and os.path.isfile(name)
    with tempfile.NamedTemporaryFile() as copy:
        if not (is_plain := is_local and not is_compressed(name.lower())):
            shutil.copyfileobj(file, copy)
            copy.flush()
        try:
            table = load_facebook_vectors(name if is_plain else copy.name)
        except (NotImplementedError, AssertionError, ValueError, struct.error) as error:
            cause = "is a fastText model that is supervised, quantised, damaged or cut short"
            raise Unreadable(f"{cause} ({error}). Try its .vec file.") from None
    return zip(table.index_to_key, table.vectors, strict=True)


def _text_rows(lines: Iterable[str]) -> Rows:
    size = 0
    for number, line in enumerate(lines, 1):
        # `split()` would also cut at a no-break space.
        if not (fields := list(filter(None, line.replace("\t", " ").rstrip("\n").split(" ")))):
            continue
        if not size and (header := _HEADER.fullmatch(line.encode())):
            size = int(header[2])
            continue
        size = size or len(list(itertools.takewhile(_NUMBER.fullmatch, fields[:0:-1])))
        word, vector = fields[:-size], None
        with suppress(ValueError):
            vector = np.array(fields[-size:], np.float32)
        # A word may hold spaces, but then it does not end in a decimal: that is a longer vector.
        too_long = len(word) > 1 and "." in word[-1] and _NUMBER.fullmatch(word[-1])
        if vector is None or not word or too_long:
            cause = f"expected a word and then {size or 'its'} numbers, as in GloVe's format"
            raise Unreadable(f"{cause}. Is the file whole, and of that kind?", number)
        yield " ".join(word), vector


def _binary_rows(file: IO[bytes], size: int) -> Rows:
    if not 0 < size <= _WIDEST:
        raise Unreadable(f"claims vectors of {size} numbers. Is it a word2vec file?")
    file.readline()
    rest = b""
    while more := file.read(1 << 20):
        buffer, start = rest + more, 0
        while 0 <= (space := buffer.find(b" ", start)) < len(buffer) - 4 * size:
            word = buffer[start:space].lstrip(b"\n").decode(errors="replace")
            yield word, np.frombuffer(buffer, "<f4", size, space + 1).copy()
            start = space + 1 + 4 * size
        rest = buffer[start:]
