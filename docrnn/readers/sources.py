"""Turn paths, URLs, patterns and folders into a list of files, each with its format."""

import errno
import glob
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from docrnn.readers.options import DOCUMENT_FORMATS, FORMATS, RECORD_FORMATS, option
from docrnn.utils.files import is_compressed, local_path

Source = str | os.PathLike[str]

_FORMAT_OF_EXTENSION = {f".{format}": format for format in FORMATS[2:]}
_FORMAT_OF_EXTENSION |= {".tab": "tsv", ".ndjson": "jsonl", ".xlsm": "xlsx", ".pq": "parquet"}
_FORMAT_OF_EXTENSION |= {".htm": "html", ".xhtml": "html", ".mbx": "mbox", ".docm": "docx"}
_SKIPPABLE = ("files", "mbox", *DOCUMENT_FORMATS)
_PAGE_PARTS = {".css", ".js", ".mjs", ".map", ".svg", ".download"}  # saved beside a web page
_PARQUET_EXTRA = re.compile(r"(^|/)_(?!delta_log/)[^/=]*(/|$)(?<!\.parquet)")
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "_success"}


class File(NamedTuple):
    location: str
    format: str | None  # None: the name doesn't tell
    name: str  # the tag, where the whole file is one document
    among_others: bool = False
    unwanted: str = ""  # why it is skipped unread

    @property
    def tag(self) -> str:
        return unicodedata.normalize("NFC", self.name)

    @property
    def may_be_skipped(self) -> bool:
        return bool(self.unwanted) or (self.among_others and self.format in _SKIPPABLE)

    @property
    def is_whole(self) -> bool:
        return self.format in ("files", *DOCUMENT_FORMATS)


def find_files(source: Source | Sequence[Source], format: str | None) -> tuple[File, ...]:
    """List the files of a source, in an order that is the same on every system."""
    sources: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ValueError("The list of files to read is empty.")
    if not all(isinstance(item, str | os.PathLike) for item in sources):
        raise TypeError("A corpus is read many times: give paths or URLs, not an open file.")
    files = [f for s in sources for f in _expand(os.fsdecode(s), format, len(sources) > 1)]
    if len(files) == 1:
        return tuple(files)
    # Beside PDFs and the like, a text file is a document too, as it is in a folder.
    plain = "files" if any(file.format in DOCUMENT_FORMATS for file in files) else None
    return tuple(file._replace(format=file.format or plain, among_others=True) for file in files)


def extension(location: str) -> str:
    """The extension of a path or URL, in lower case, before any for compression."""
    path = urlsplit(location).path if location.startswith(("http://", "https://")) else location
    return PurePosixPath(_without_compression(path)).suffix.lower()


def format_of(location: str) -> str | None:
    return _FORMAT_OF_EXTENSION.get(extension(location))


def is_hidden(name: str) -> bool:
    """Whether a system or an editor left the file, as Excel leaves "~$posts.xlsx"."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def _expand(source: str, format: str | None, among_others: bool) -> list[File]:
    if (local := local_path(source)) is None:
        if source.endswith("/") and not source.startswith("http"):
            raise ValueError(f"{source} is a remote folder. Pass a list of its files' URLs.")
        return [_file(source, source, format)]
    path = source and str(local)  # "" is not the working folder
    if os.path.isdir(path):
        # Two folders may both hold a "1.txt", so the folder then becomes part of the tag.
        return _folder(Path(path), format, prefix=Path(source if among_others else ""))
    matches = sorted(filter(os.path.isfile, glob.iglob(path, recursive=True)))
    matches = [path] if os.path.exists(path) else matches
    if not matches:
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", source)
    return [_file(os.path.abspath(match), Path(match).as_posix(), format) for match in matches]


def _folder(folder: Path, format: str | None, prefix: Path) -> list[File]:
    names = sorted(path.relative_to(folder).as_posix() for path in _walk(folder, frozenset()))
    if not names:
        raise ValueError(f"The folder {folder} holds no files to read.")
    files = [_file(os.path.abspath(folder / n), (prefix / n).as_posix(), format) for n in names]
    if any(file.format == "parquet" for file in files):  # _metadata and the like describe them
        files = [f for f, n in zip(files, names, strict=True) if not _PARQUET_EXTRA.search(n)]
    tables = [file for file in files if file.format in RECORD_FORMATS]
    texts = [file for file in files if file.format not in RECORD_FORMATS]
    formats = {format_of(file.location) for file in files}
    if formats.intersection(DOCUMENT_FORMATS) and len(texts) >= len(tables):
        files = [file._replace(unwanted=_why_unwanted(file, "html" in formats)) for file in files]
    elif texts and tables:
        table = tables[0]
        cause = f"The folder {folder} holds both text ({texts[0].name}) and records ({table.name})"
        fix = f"Choose with a pattern such as {folder / '*.txt'}, and {option('format', 'files')}"
        raise ValueError(f"{cause}. {fix} if each file is one document.")
    return [file._replace(format=file.format or "files") for file in files]


def _why_unwanted(file: File, among_pages: bool) -> str:
    if file.format in RECORD_FORMATS:
        return "holds records, among documents. To read its rows, name it as a corpus"
    return "is part of a web page" if among_pages and extension(file.name) in _PAGE_PARTS else ""


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:  # a link back to a folder above
        return
    for path in folder.iterdir():
        if not is_hidden(path.name):
            yield from _walk(path, ancestors | {real}) if path.is_dir() else [path]


def _file(location: str, name: str, format: str | None) -> File:
    named = format_of(location)
    if format is None or (format == "files" and named in (*DOCUMENT_FORMATS, "mbox")):
        format = named
    return File(location, format, _without_compression(name))


def _without_compression(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if is_compressed(name.lower()) or suffix.lower() == ".zip" else name
