"""Open a file, however it is packed and encoded."""

import io
import logging
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from docrnn.readers.options import option, problem
from docrnn.readers.sources import is_hidden
from docrnn.utils.files import MODEL_MAGIC, local_path

logger = logging.getLogger(__name__)

# By content, not by name: browsers unpack downloads and leave ".gz" on them.
_COMPRESSED = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".lz4": rb"\x04\x22\x4d\x18",
}
_NOT_UTF8 = re.compile(rb"[\x00\xfe\xff]|^%PDF-")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a .docx or .xlsx with a password
_UNDECODED, _DECODED = re.compile("[\udc80-\udcff]"), re.compile("[^\x00-\x7f\udc80-\udcff]")
_CODE_PAGES = ["cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "cp874", "koi8-r"]
_CODE_PAGES += ["cp932", "euc-jp", "gb18030", "big5", "cp949"]
_LINES_JUDGED = 20
_LEAST_CONFIDENCE = 0.06  # below it, chardet's verdicts on a short line are noise


@contextmanager
def unpacked(file: str) -> Iterator[tuple[io.BufferedReader, str]]:
    """Open a path or URL. Yields its unpacked bytes, and the name inside if it is a ZIP."""
    import smart_open  # with boto3, it takes half a second

    with ExitStack() as stack:
        raw: Any = smart_open.open(local_path(file) or file, "rb", compression="disable")
        stream, name = stack.enter_context(io.BufferedReader(raw)), ""
        try:
            for suffix in [s for s, start in _COMPRESSED.items() if re.match(start, stream.peek())]:
                raw = smart_open.compression.compression_wrapper(stream, "rb", suffix)
                stream = stack.enter_context(io.BufferedReader(raw))
            if stream.peek().startswith(b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(stream))
                if name := _only_member(file, archive.namelist()):
                    raw = _open_member(file, archive, name)
                    stream = stack.enter_context(io.BufferedReader(raw))
                stream.seek(0)
            yield stream, name
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            # gzip and bz2 report damage as an OSError without an error number.
            if isinstance(error, OSError) and (error.errno is not None or "://" in file):
                raise
            raise ValueError(f"{file} is damaged or cut short ({error}).") from None


def _only_member(file: str, names: list[str]) -> str:
    """The one file in an archive; "" for a workbook or a Word file, which are archives too."""
    if "xl/workbook.xml" in names or is_word(names):
        return ""
    names = [n for n in names if not n.endswith("/") and not any(map(is_hidden, n.split("/")))]
    if len(names) != 1:
        fix = f"Unpack it, and name the one to read, such as {names[:3]}."
        raise ValueError(f"{file} is a ZIP archive of {len(names)} files. {fix}")
    return names[0]


def is_word(members: list[str]) -> bool:
    return "[Content_Types].xml" in members and any(n.startswith("word/") for n in members)


def _open_member(file: str, archive: zipfile.ZipFile, name: str) -> Any:
    try:
        return archive.open(name)
    except RuntimeError as error:  # NotImplementedError is one
        packed = isinstance(error, NotImplementedError)
        cause = "uses a method that Python lacks, such as Deflate64" if packed else "has a password"
        raise ValueError(f"{file} is a ZIP archive that {cause}. Unpack {name} first.") from None


def read_lines(file: str, stream: io.BufferedReader, encoding: str | None) -> Iterator[str]:
    """Yield a stream's lines, with their line ends and without byte-order marks.

    Unless the encoding is given or is a wide one, a line is UTF-8, or else Windows-1252.
    """
    head = stream.peek()[:4096]
    if head.startswith(MODEL_MAGIC):
        raise ValueError(f"{file} is a model, not text. Open it with DocRNN.load.")
    if head.startswith(_OLD_OFFICE):
        cause = "is locked with a password, or in an old Office format (.doc, .xls, .msg)"
        raise ValueError(f"{file} {cause}. Save it as .docx, .xlsx or .eml, without a password.")
    if not encoding and _NOT_UTF8.search(head):
        found = _detect(head)
        if not found["encoding"]:
            kind = f"{file} holds binary data ({found['mime_type']})"
            raise ValueError(f"{kind}. Export text, CSV or .xlsx, or pass {option('encoding')}.")
        wide = re.fullmatch("utf-(16|32).*", found["encoding"].lower())
        encoding = wide[0] if wide else None
    number = western = 0
    # Bad bytes are let through as surrogates, so that their line can be named.
    with io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape", newline="") as text:
        try:
            for line in text:
                if not line.isascii() and _UNDECODED.search(line):
                    line = _as_western(line, bool(encoding), judge=western < _LINES_JUDGED)
                    if (western := western + 1) == 1:
                        message = "%s, line %d: not UTF-8, so read as Windows-1252. See %s."
                        logger.warning(message, file, number + 1, option("encoding"))
                number += 1
                if line := line.removeprefix("\ufeff"):
                    yield line
        except UnicodeError:
            cause = f"the text is not valid {encoding or 'UTF-8 or Windows-1252'}"
            fix = f"Repair it, or name its encoding, as in {option('encoding', 'cp1251')}"
            raise problem(file, number + 1, f"{cause}. {fix}.") from None


def _as_western(line: str, encoding_known: bool, judge: bool) -> str:
    if encoding_known or len(_DECODED.findall(line)) > len(_UNDECODED.findall(line)):
        raise UnicodeError  # a damaged character
    raw = line.encode("utf-8", "surrogateescape")
    found = judge and _detect(raw, include_encodings=_CODE_PAGES)
    if found and found["encoding"] != "Windows-1252" and found["confidence"] > _LEAST_CONFIDENCE:
        raise UnicodeError
    return raw.decode("cp1252")


def _detect(sample: bytes, **options: Any) -> Any:
    import chardet  # slow to load, and UTF-8 never needs it

    return chardet.detect(sample, **options)
