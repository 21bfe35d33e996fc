"""Read word vectors from the files of GloVe, word2vec and fastText.

gensim's reader must be told the format, and fails on GloVe's tokens that hold spaces.
"""

import codecs
import io
import itertools
import os
import re
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np

from docrnn.readers.options import problem
from docrnn.readers.packing import unpacked
from docrnn.utils.files import MODEL_MAGIC, is_compressed

_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)\s*")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_ROW = re.compile(rb"\s*\S.*?(?:[ \t][-+.\deE]+)+[ \t]*[\r\n]")
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_WIDEST = 1 << 16


def read_word_vectors(path: str | os.PathLike[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield (word, vector) from a file, packed or not, with or without a header line."""
    name = os.fspath(path)
    with unpacked(name) as (file, _):
        head = file.peek()[:4096]
        first, _, sample = head.partition(b"\n")
        header = _HEADER.fullmatch(first)
        if head.startswith(MODEL_MAGIC):
            raise ValueError(f"{name} is a docrnn model. Pass pretrained=DocRNN.load(path).")
        if head.startswith(b"\x80"):
            raise ValueError(f"{name} is a pickle. If you trust it, pass KeyedVectors.load(path).")
        if head.startswith(_FASTTEXT_MAGIC):
            yield from _fasttext_rows(name, file)
        elif header and sample and (_CONTROL.search(sample) or not _TEXT_ROW.match(sample + b"\n")):
            file.readline()
            yield from _binary_rows(name, file, int(header[1]), int(header[2]))
        else:
            wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            with io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", "replace") as lines:
                yield from _text_rows(name, lines)


def _fasttext_rows(name: str, file: io.BufferedReader) -> Iterator[tuple[str, np.ndarray]]:
    from gensim.models.fasttext import load_facebook_vectors

    with ExitStack() as stack:
        # gensim reads its matrices past any unpacking, and judges the packing by the name.
        path = name
        if not _is_plain_fasttext(name):
            copy = stack.enter_context(tempfile.NamedTemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            path = copy.name
        try:
            table = load_facebook_vectors(path)
        except NotImplementedError:
            fix = "Pass the .vec file that fastText wrote beside it."
            raise ValueError(f"{name} is a supervised fastText model. {fix}") from None
        except (AssertionError, ValueError, struct.error) as error:
            cause = "is a fastText model that is quantised, damaged or cut short"
            raise ValueError(f"{name} {cause} ({error}). Try its .vec file.") from None
    return zip(table.index_to_key, table.vectors, strict=True)


def _is_plain_fasttext(name: str) -> bool:
    if is_compressed(name.lower()) or not os.path.isfile(name):
        return False
    with open(name, "rb") as file:
        return file.read(4) == _FASTTEXT_MAGIC


def _text_rows(name: str, lines: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
    rows = ((n, line.replace("\t", " ").strip(" \n")) for n, line in enumerate(lines, 1))
    filled = ((number, line) for number, line in rows if line)
    start = list(itertools.islice(filled, 2))
    if not start:
        raise ValueError(f"{name} is empty. Expected word vectors in GloVe's or word2vec's format.")
    header = _HEADER.fullmatch(start[0][1].encode())
    promised = count = 0
    if header and (header[2] != b"1" or int(header[1]) > 0):
        promised, size = int(header[1]), int(header[2])
        del start[0]
    else:
        size = sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, _fields(start[0][1])[:0:-1]))
    for count, (number, line) in enumerate(itertools.chain(start, filled), 1):  # noqa: B007
        fields = _fields(line)
        try:
            vector = np.array(fields[-size:], np.float32)
        except ValueError:
            vector = None
        word = fields[:-size]
        # A word may hold spaces, but then it does not end in a decimal: that is a longer vector.
        too_long = len(word) > 1 and "." in word[-1] and _NUMBER.fullmatch(word[-1])
        if vector is None or not size or not word or too_long:
            cause = f"expected a word and then {size or 'its'} numbers, as in GloVe's format"
            raise problem(name, number, f"{cause}. Is the file whole, and of that kind?")
        yield " ".join(word), vector
    if count < promised:
        raise _ends_early(name, count, promised)


def _fields(line: str) -> list[str]:
    return list(filter(None, line.split(" ")))  # split() would also cut at a no-break space


def _binary_rows(
    name: str, file: IO[bytes], count: int, size: int
) -> Iterator[tuple[str, np.ndarray]]:
    if not 0 < size <= _WIDEST:
        raise ValueError(f"{name} claims vectors of {size} numbers. Is it a word2vec file?")
    buffer, start = b"", 0
    for number in range(count):
        while (space := buffer.find(b" ", start)) < 0 or len(buffer) < space + 1 + 4 * size:
            if not (more := file.read(1 << 20)):
                raise _ends_early(name, number, count)
            buffer, start = buffer[start:] + more, 0
        word = buffer[start:space].lstrip(b"\n").decode(errors="replace")
        yield word, np.frombuffer(buffer, "<f4", size, space + 1).copy()
        start = space + 1 + 4 * size


def _ends_early(name: str, found: int, promised: int) -> ValueError:
    return ValueError(f"{name} ends after {found} of its {promised} vectors. Download it again.")
