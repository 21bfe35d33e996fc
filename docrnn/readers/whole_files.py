"""Files that are one document each: PDF, Word, a web page, a saved message."""

import io

from docrnn.readers.fields import Entry
from docrnn.readers.mail import read_message
from docrnn.readers.markup import read_saved_page
from docrnn.readers.options import MOST_BYTES, check_size
from docrnn.readers.pdf import read_pdf
from docrnn.readers.sources import File
from docrnn.readers.word import read_word

_LONGEST_TITLE = 200
_NO_TITLE = ("", "untitled", "untitled document", "word document")  # what programs fill in


def read_whole(file: File, stream: io.BufferedReader, format: str, encoding: str | None) -> Entry:
    """A file that states no title gets its first line for one."""
    name, data = file.location, stream.read(MOST_BYTES + 1)
    check_size(name, len(data))
    if format == "eml":
        text, about = read_message(name, data, encoding)
    else:
        reader = {"pdf": read_pdf, "docx": read_word}.get(format)
        text, title = reader(name, data) if reader else read_saved_page(data, encoding)
        first_line = "".join(text.lstrip()[:_LONGEST_TITLE].splitlines()[:1])
        title = first_line if title.strip().lower() in _NO_TITLE else title
        about = {"title": " ".join(title.split())}
    if not text or text.isspace():
        scanned = " If it is scanned, add a text layer with an OCR program." * (format == "pdf")
        raise ValueError(f"{name} holds no text.{scanned}")
    return Entry.whole(1, text, file.tag, about)
