"""Files that are one document each: PDF, Word, a web page, a saved message."""

import io
import logging
import re
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from docrnn.errors import missing_extra
from docrnn.readers.fields import Entry
from docrnn.readers.lines import is_word, read_lines
from docrnn.readers.mail import read_message
from docrnn.readers.markup import read_page
from docrnn.readers.options import DOCUMENT_FORMATS, is_encoding
from docrnn.readers.sources import File

logger = logging.getLogger(__name__)

MOST_BYTES = 100_000_000  # of a document, unpacked
_LONGEST_TITLE = 200
_NO_TITLE = ("", "untitled", "untitled document", "word document")  # what programs fill in

_PDFIUM = threading.Lock()  # PDFium serves one thread at a time, even for different files
_PDF_STREAM = re.compile(rb">>\s{0,9}stream\r?\n?")
_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Not read: a second copy of each text box, and the place that a tracked change moved text from.
_WORD_COPIES = ("{*}Fallback", f"{_WORD}moveFrom")
_WORD_MARGINS = ("/footnotes", "/endnotes", "/header", "/footer")


def document_format(stream: io.BufferedReader, named: str | None) -> str | None:
    """The format of a file that is one document, by its content or else its name."""
    if stream.peek().startswith(b"%PDF-"):
        return "pdf"
    if stream.peek().startswith(b"PK\x03\x04"):
        members = zipfile.ZipFile(stream).namelist()
        stream.seek(0)
        return "docx" if is_word(members) else None
    return named if named in DOCUMENT_FORMATS else None


def read_document(
    file: File, stream: io.BufferedReader, format: str, encoding: str | None
) -> Entry:
    """A file that states no title gets its first line for one."""
    name, data = file.location, stream.read(MOST_BYTES + 1)
    _check_size(name, len(data))
    if format == "eml":
        text, about = read_message(data, encoding)
        if not any(about.values()) and b"\0" in data:
            raise ValueError(f"{name} is damaged, or no mail message.")
    else:
        reader = {"pdf": _pdf, "docx": _word}.get(format)
        text, title = reader(name, data) if reader else _web_page(name, data, encoding)
        first_line = "".join(text.lstrip()[:_LONGEST_TITLE].splitlines()[:1])
        title = first_line if title.strip().lower() in _NO_TITLE else title
        about = {"title": " ".join(title.split())}
    if not text or text.isspace():
        scanned = " If it is scanned, add a text layer with an OCR program." * (format == "pdf")
        raise ValueError(f"{name} holds no text.{scanned}")
    return Entry.whole(1, text, file.tag, about)


def _check_size(file: str, size: int) -> None:
    if size > MOST_BYTES:
        limit = f"the limit for one document, {MOST_BYTES // 10**6} MB unpacked"
        raise ValueError(f"{file} is larger than {limit}. Split it, or save its text as .txt.")


def _web_page(file: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    declared = found[1].decode() if (found := _CHARSET.search(data, 0, 4096)) else ""
    # Pages that claim UTF-8, Latin-1 or ASCII are often Windows-1252, which `read_lines` allows.
    if not re.fullmatch("(?i)utf.*|iso-8859-1|latin-?1|.*ascii", declared) and is_encoding(
        declared
    ):
        encoding = encoding or declared
    return read_page("".join(read_lines(file, io.BufferedReader(io.BytesIO(data)), encoding)))


def _pdf(file: str, data: bytes) -> tuple[str, str]:
    """A form feed stands between pages, so that a place in the text tells its page."""
    try:
        import pypdfium2 as pdfium
    except ImportError as error:
        raise missing_extra("Reading PDF", "documents") from error
    _check_pdf_streams(file, data)
    pages, size, title = [], 0, ""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            with suppress(UnicodeError):
                title = pdf.get_metadata_value("Title")
            for page in pdf:
                with closing(page):
                    text = page.get_textpage().get_text_range()
                # U+FFFE stands for a hyphen that splits a word at the end of a line.
                pages.append(re.sub("\r\n?|\f", "\n", text).replace("\ufffe", ""))
                _check_size(file, size := size + len(text))
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise ValueError(
                f"{file} is locked with a password. Save a copy without one."
            ) from None
        raise ValueError(f"{file} is damaged, or no PDF ({str(error).rstrip('.')}).") from None
    if len(pages) / 2 <= (blank := sum(not page.strip() for page in pages)) < len(pages):
        logger.warning(
            "%s: %d of %d pages hold no text. Are they scanned?", file, blank, len(pages)
        )
    return "\f".join(pages), title


def _check_pdf_streams(file: str, data: bytes) -> None:
    """PDFium unpacks a page whole, however large. Pictures don't count: it never unpacks them."""
    size = end = 0
    for stream in _PDF_STREAM.finditer(data):
        if stream.start() < end:
            continue
        about = data[max(end, stream.start() - 1000) : stream.start()].rpartition(b"obj")[2]
        end = data.find(b"endstream", stream.end()) % (len(data) + 1)
        if not re.search(rb"/Subtype\s*/Image", about):
            with suppress(zlib.error):
                size += len(zlib.decompressobj().decompress(data[stream.end() : end], MOST_BYTES))
            _check_size(file, size + 1)


def _word(file: str, data: bytes) -> tuple[str, str]:
    """The body, with its tables and text boxes; then notes, headers and footers."""
    try:
        import docx
        from docx.oxml.parser import parse_xml
    except ImportError as error:
        raise missing_extra("Reading Word", "documents") from error
    if not zipfile.is_zipfile(io.BytesIO(data)):
        cause = "is damaged, locked with a password, or in the old .doc format"
        raise ValueError(f"{file} {cause}. Save it again as .docx, without a password.")
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_size(file, sum(member.file_size for member in archive.infolist()))
    try:
        if part := archive.testzip():  # so the sizes are true
            raise zipfile.BadZipFile(f"in {part}")
        document = docx.Document(io.BytesIO(data))
        links = [
            link for link in document.part.rels.values() if link.reltype.endswith(_WORD_MARGINS)
        ]
        parts = [document.element, *(parse_xml(link.target_part.blob) for link in links)]
        text = "\n\n".join(paragraph for part in parts for paragraph in _paragraphs(part))
        title = document.core_properties.title
    except Exception as error:  # python-docx passes on whatever its parsers raise
        cause = f"is damaged, or no ordinary Word document ({type(error).__name__})"
        raise ValueError(f'{file} {cause}. Save it again as a "Word Document".') from None
    return text, title


def _paragraphs(part: Any) -> Iterator[str]:
    """`document.paragraphs` would miss tables, text boxes, form fields and tracked insertions."""
    for copy in list(part.iter(*_WORD_COPIES)):
        copy.clear()
    runs: dict[Any, list[str]] = {}
    for run in part.iter(f"{_WORD}r"):
        runs.setdefault(next(run.iterancestors(f"{_WORD}p"), None), []).append(run.text)
    return filter(None, ("".join(texts).strip() for texts in runs.values()))
