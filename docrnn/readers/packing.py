"""Open a file, however it is packed."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from docrnn.readers.options import Unreadable
from docrnn.readers.sources import is_hidden
from docrnn.utils.files import local_path

_ZIP_MAGIC = b"PK\x03\x04"
# By content, not by name: browsers unpack downloads and leave ".gz" on them.
_COMPRESSED = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".lz4": rb"\x04\x22\x4d\x18",
}


@contextmanager
def unpacked(file: str) -> Iterator[tuple[io.BufferedReader, str]]:
    """Open a path or URL. Yields its unpacked bytes, and the name inside if it is a ZIP.

    An `Unreadable` that is raised while the file is open comes out with the file's name.
    """
    import smart_open  # with boto3, it takes half a second

    with ExitStack() as stack:
        raw: Any = smart_open.open(local_path(file) or file, "rb", compression="disable")
        stream, name = stack.enter_context(io.BufferedReader(raw)), ""
        try:
            for suffix in [s for s, start in _COMPRESSED.items() if re.match(start, stream.peek())]:
                raw = smart_open.compression.compression_wrapper(stream, "rb", suffix)
                stream = stack.enter_context(io.BufferedReader(raw))
            if stream.peek().startswith(_ZIP_MAGIC) and not office_format(stream):
                raw = _only_member(stack.enter_context(zipfile.ZipFile(stream)))
                stream, name = stack.enter_context(io.BufferedReader(raw)), raw.name
            yield stream, name
        except Unreadable as error:
            raise ValueError(f"{file}{error.place}{error}") from None
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            # gzip and bz2 report damage as an OSError without an error number.
            if isinstance(error, OSError) and (error.errno is not None or "://" in file):
                raise
            raise ValueError(f"{file} is damaged or cut short ({error}).") from None


def office_format(stream: io.BufferedReader) -> str | None:
    """Workbooks and Word files are ZIP archives too. Returns "xlsx", "docx" or None."""
    if not stream.peek().startswith(_ZIP_MAGIC):
        return None
    names = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    is_word = "[Content_Types].xml" in names and any(n.startswith("word/") for n in names)
    return "docx" if is_word else "xlsx" if "xl/workbook.xml" in names else None


def _only_member(archive: zipfile.ZipFile) -> Any:
    names = [
        n for n in archive.namelist() if n[-1] != "/" and not any(map(is_hidden, n.split("/")))
    ]
    if len(names) != 1:
        fix = f"Unpack it, and name the one to read, such as {names[:3]}."
        raise Unreadable(f"is a ZIP archive of {len(names)} files. {fix}")
    try:
        return archive.open(names[0])
    except RuntimeError:
        cause = "has a password, or uses a method that Python lacks, such as Deflate64"
        raise Unreadable(f"is a ZIP archive that {cause}. Unpack it first.") from None
