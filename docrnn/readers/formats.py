"""Tell a file's format, and hand the file to that format's reader."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from docrnn.readers.decoding import read_lines
from docrnn.readers.fields import Entry
from docrnn.readers.mail import count_messages, read_mailbox, read_message
from docrnn.readers.markup import read_saved_page
from docrnn.readers.objects import read_json, read_objects
from docrnn.readers.options import (
    DOCUMENT_FORMATS,
    MOST_BYTES,
    Options,
    Unreadable,
    check_size,
    option,
)
from docrnn.readers.packing import office_format, unpacked
from docrnn.readers.parquet import parquet_rows
from docrnn.readers.pdf import read_pdf
from docrnn.readers.sources import File, format_of
from docrnn.readers.table import read_table
from docrnn.readers.word import read_word
from docrnn.readers.workbook import read_workbook
from docrnn.utils.files import MODEL_MAGIC

_MAGIC = {b"%PDF-": "pdf", b"PAR1\x15": "parquet"}
_NOT_TEXT = {
    MODEL_MAGIC: "is a model, not text. Open it with DocRNN.load",
    b"{\\rtf": "is Rich Text. Save it as .docx or plain text",
    b"\xd0\xcf\x11\xe0": "is locked with a password, or in an old format (.doc, .xls, .msg). "
    "Save it as .docx, .xlsx or .eml, without a password",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')
_HEADER_START = re.compile(r'(\S*[,;\t|]"?text"?([,;\t|]\S*)?|"?text"?[,;\t|]\S+)\s*', re.I)
_LONGEST_TITLE = 200
_NO_TITLE = ("", "untitled", "untitled document", "word document")  # what programs fill in


def read_file(file: File, options: Options) -> Iterator[Entry]:
    """The format is that of the content if it is binary, or else that of the name."""
    if file.unwanted:
        raise ValueError(f"{file.location} {file.unwanted}.")
    with unpacked(file.location) as (stream, inner_name):  # once a pass, so that a pipe works too
        for magic, cause in _NOT_TEXT.items():
            if stream.peek().startswith(magic):
                raise Unreadable(f"{cause}.")
        by_content = _MAGIC.get(stream.peek()[:5]) or office_format(stream)
        format = by_content or (not options.format and format_of(inner_name)) or file.format
        if format == "parquet":
            yield from read_objects(enumerate(parquet_rows(file, stream), 1), options)
        elif format in DOCUMENT_FORMATS:
            yield _read_document(file, stream, format, options.encoding)
        elif by_content == "xlsx":
            yield from read_workbook(file.location, stream, options)
        elif format == "mbox" or (format is None and count_messages(stream.peek())):
            yield from read_mailbox(file, stream, options.encoding)
        else:
            yield from _read_text(file, stream, format, options)


def _read_document(
    file: File, stream: io.BufferedReader, format: str, encoding: str | None
) -> Entry:
    """A PDF, a Word file, a page or a message. One that states no title gets its first line."""
    check_size(len(data := stream.read(MOST_BYTES + 1)))
    if format == "eml":
        text, about = read_message(data, encoding)
    else:
        if format == "pdf":
            text, title = read_pdf(file.location, data)
        else:
            text, title = read_word(data) if format == "docx" else read_saved_page(data, encoding)
        if title.strip().lower() in _NO_TITLE:
            title = "".join(text.lstrip()[:_LONGEST_TITLE].splitlines()[:1])
        about = {"title": " ".join(title.split())}
    if not text or text.isspace():
        scanned = " If it is scanned, add a text layer with an OCR program." * (format == "pdf")
        raise Unreadable(f"holds no text.{scanned}")
    return Entry.whole(1, text, file.tag, about)


def _read_text(
    file: File, stream: io.BufferedReader, format: str | None, options: Options
) -> Iterable[Entry]:
    lines = read_lines(file.location, stream, options.encoding)
    if format is None and (first := next(lines, "")):
        format, lines = _guess_format(first[:1000], options), chain([first], lines)
    if format == "files":
        if count_messages((text := "".join(lines)).encode()) > 1:
            raise Unreadable("is a mailbox. Name it as a corpus, or add .mbox.")
        return [Entry(1, text, [file.tag])]
    if format in ("lines", None):
        return (Entry(number, line.rstrip("\r\n")) for number, line in enumerate(lines, 1))
    if format in ("json", "jsonl"):
        return read_json(lines, options, whole=format == "json")
    return read_table(file.location, lines, options, tabs=format == "tsv")


def _guess_format(first_line: str, options: Options) -> str:
    """A name that tells nothing means lines, unless the options speak of fields."""
    is_json = _JSON_START.match(first_line)
    if options.has_fields:
        return "jsonl" if is_json else "csv"
    if is_json or _HEADER_START.fullmatch(first_line):
        kind, format = ("JSON", "jsonl") if is_json else ("a table's header", "csv")
        fix = f"Pass {option('format', format)}, or {option('format', 'lines')} for plain text."
        raise Unreadable(f"this looks like {kind}. {fix}", 1)
    return "lines"
