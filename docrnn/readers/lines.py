"""Open a file, however it is compressed and encoded, as lines of text."""

import codecs
import io
import logging
import lzma
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import Any

import smart_open
from smart_open.compression import compression_wrapper

from docrnn.readers.options import option, problem

logger = logging.getLogger(__name__)

_HEAD_BYTES = 4096
# By content, not by name: browsers unpack downloads and leave ".gz" on them.
_COMPRESSED = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".lz4": rb"\x04\x22\x4d\x18",
}
_NOT_TEXT = {
    "a ZIP archive or an Office file": rb"PK\x03\x04",
    "an Office file": rb"\xd0\xcf\x11\xe0",
    "a tar archive": rb"(?s).{257}ustar(\x00|  \x00)",
    "a PDF": rb"%PDF-\d",
    "a Parquet file": rb"PAR1\x15",
    "a model or an HDF5 file": rb"\x89(DOCRNN|HDF)",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
}
# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL_BYTE = re.compile(rb"[\x01-\x07\x0e-\x19]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\x00-\x7f\udc80-\udcff]")
# Western words never have five accented letters in a row; Cyrillic or Chinese read as
# Windows-1252 nearly always do.
_FOREIGN_RUN = re.compile("[^\x00-\x7f\xa0]{5,}")
_PUNCTUATION = str.maketrans("", "", "«»“”„‘’…–—•")


def read_lines(file: str, encoding: str | None) -> Generator[str, None, None]:
    """Yield the lines of a path or URL, with their line ends and without byte-order marks."""
    number = 0
    with ExitStack() as stack:
        try:
            stream = _open(file, stack)
            encoding = encoding or _detect_encoding(file, stream.peek(_HEAD_BYTES)[:_HEAD_BYTES])
            # Bad bytes are let through as surrogates, so that their line can be named.
            text = io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape", newline="")
            lines = _checked(file, stack.enter_context(text), encoding)
            for line in lines:
                number += 1
                if line := line.removeprefix("\ufeff"):
                    yield line
        except UnicodeError:
            raise problem(file, number + 1, f"from here on, {_not_valid(encoding)}") from None
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            # gzip and bz2 report damage as an OSError without an error number.
            if isinstance(error, OSError) and (error.errno is not None or "://" in file):
                raise
            raise problem(
                file, number + 1, f"the compressed data is damaged or cut short ({error})."
            ) from None


def _open(file: str, stack: ExitStack) -> io.BufferedReader:
    raw: Any = stack.enter_context(smart_open.open(file, "rb", compression="disable"))
    stream = stack.enter_context(io.BufferedReader(raw))
    head = stream.peek(_HEAD_BYTES)
    for extension, signature in _COMPRESSED.items():
        if re.match(signature, head):
            try:
                unpacked: Any = compression_wrapper(stream, "rb", extension)
            except ImportError:
                raise ValueError(
                    f"{file} is compressed as {extension}, which needs another package: "
                    f'pip install "smart_open[{extension[1:]}]"'
                ) from None
            return stack.enter_context(io.BufferedReader(unpacked))
    return stream


def _detect_encoding(file: str, head: bytes) -> str | None:
    """Name a 16- or 32-bit encoding; None stands for UTF-8 or Windows-1252."""
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    for kind, signature in _NOT_TEXT.items():
        if re.match(signature, head):
            raise ValueError(f"{file} is {kind}, not text. Unpack it, or export text or CSV.")
    # Spaces, line ends and Latin letters put UTF-16's zero bytes all on one side.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(1, len(head) / 40, 10 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(_CONTROL_BYTE.findall(head)) > 2 + len(head) / 50 or head.count(0) > 2 + len(head) / 2:
        raise problem(
            file, 1, f"this looks like binary data. If it is text, pass {option('encoding')}."
        )
    return None


def _checked(file: str, lines: Iterator[str], encoding: str | None) -> Iterator[str]:
    warned = False
    for number, line in enumerate(lines, 1):
        if line.isascii() or not _UNDECODED.search(line):
            yield line
            continue
        western = None if encoding else _as_windows_1252(line)
        if western is None:
            raise problem(file, number, _not_valid(encoding))
        if not warned:
            warned = True
            logger.warning(
                "%s, line %d: not UTF-8, so read as Windows-1252. If that is wrong, pass %s.",
                file,
                number,
                option("encoding"),
            )
        yield western


def _as_windows_1252(line: str) -> str | None:
    """Decode again a line that is not UTF-8, unless the result is plainly nonsense."""
    if len(_DECODED.findall(line)) > len(_UNDECODED.findall(line)):
        return None  # UTF-8 with a damaged character
    try:
        western = line.encode("utf-8", "surrogateescape").decode("cp1252")
    except UnicodeDecodeError:
        return None
    runs = _FOREIGN_RUN.findall(western.translate(_PUNCTUATION))
    return None if any(len(set(run)) > 3 for run in runs) else western


def _not_valid(encoding: str | None) -> str:
    return (
        f"the text is not valid {encoding or 'UTF-8 or Windows-1252'}. Repair it, or name the "
        f"file's encoding, as in {option('encoding', 'cp1251')}."
    )
