"""The text that a PDF shows, with the answers in its forms and the notes written on its pages."""

import logging
import re
import threading
import zlib
from contextlib import closing, suppress
from itertools import groupby
from typing import Any

from docrnn.errors import missing_extra
from docrnn.readers.options import MOST_BYTES, Unreadable, check_size

logger = logging.getLogger(__name__)

_PDFIUM = threading.Lock()  # PDFium serves one thread at a time, even for different files
_STREAM = re.compile(rb">>\s{0,9}stream\r?\n?")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)\x02(?=(\w*))")  # \x02 is a hyphen at a line's end
_IS_COMPOUND = re.compile(
    r"(non|self|third|well)-.*|.*-(based|free|friendly|known|level|related|specific|term)"
).fullmatch


def read_pdf(file: str, data: bytes) -> tuple[str, str]:
    """The text, with a form feed between pages so that a place tells its page; and the title."""
    try:
        import pypdfium2 as pdfium
    except ImportError as error:
        raise missing_extra("Reading PDF", "documents") from error
    _check_streams(data)
    pages, size, title = [], 0, ""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            pdf.init_forms()
            with suppress(UnicodeError):
                title = pdf.get_metadata_value("Title")
            for number in range(len(pdf)):
                with closing(pdf[number]) as page:  # fields and notes join the page's content
                    pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
                with closing(pdf[number]) as page:
                    pages.append(_text(page.get_textpage(), pdfium.raw.FPDFText_GetUnicode))
                check_size(size := size + len(pages[-1]))
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable("is locked with a password. Save it without one.") from None
        raise Unreadable("is damaged, or no PDF.") from None
    if len(pages) / 2 <= (blank := sum(not page.strip() for page in pages)) < len(pages):
        logger.warning("%s: %d of %d pages hold no text. Are they scans?", file, blank, len(pages))
    return _rejoined("\f".join(pages)), title


def _text(page: Any, code_at: Any) -> str:
    """By character, since `get_text_range` overflows the stack on many control characters."""
    text = "".join(chr(min(code_at(page.raw, at), 0x10FFFF)) for at in range(page.count_chars()))
    if _RIGHT_TO_LEFT.search(text):
        # PDFium reverses such a line letter by letter, and so also the letters of one ligature.
        glyphs = groupby(range(len(text)), page.get_charbox)
        letters = ("".join(text[at] for at in glyph) for _, glyph in glyphs)
        text = "".join(g[::-1] if all(map(_RIGHT_TO_LEFT.match, g)) else g for g in letters)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return re.sub("[\0\1\3-\x08]", "", re.sub("\r\n?|\f", "\n", text))


def _rejoined(text: str) -> str:
    """Drop the hyphen in "main-tenance", but not in "COVID-19", "e-mail" or "self-service"."""
    words = set(re.findall(r"[\w\x02-]+", text.lower()))

    def rejoin(broken: re.Match[str]) -> str:
        start, end = broken.groups()
        is_word = (start + end).isalpha() and min(len(start), len(end)) > 1
        is_word = is_word and start[-1].isupper() == end[0].isupper()
        pair = f"{start}-{end}".lower()
        is_pair = pair in words or _IS_COMPOUND(pair) or set(pair.split("-")) <= words
        return start if (start + end).lower() in words or (is_word and not is_pair) else start + "-"

    return _BROKEN_WORD.sub(rejoin, text)


def _check_streams(data: bytes) -> None:
    """PDFium unpacks a page whole, however large. Pictures don't count: it never unpacks them."""
    size = end = 0
    while stream := _STREAM.search(data, end):
        about = data[max(end, stream.start() - 1000) : stream.start()].rpartition(b"obj")[2]
        end = data.find(b"endstream", stream.end()) % (len(data) + 1)
        if not re.search(rb"/Subtype\s*/Image", about):
            with suppress(zlib.error):
                size += len(zlib.decompressobj().decompress(data[stream.end() : end], MOST_BYTES))
            check_size(size + 1)
