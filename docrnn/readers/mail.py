"""Mail: one saved message, or an mbox file of many."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from email import errors, header, message_from_bytes, utils
from hashlib import sha256
from itertools import chain, pairwise
from typing import Any

from docrnn.readers.decoding import decode
from docrnn.readers.fields import Entry
from docrnn.readers.markup import read_page
from docrnn.readers.options import Unreadable, option
from docrnn.readers.sources import File

_POSTMARK = re.compile(rb"(?:\xef\xbb\xbf)?From \S*.{0,200} \d\d?:\d\d.{0,40}\r?\n")
# Some programs leave a body's "From Monday at 10:00" unescaped. It has no seconds, and no header.
_STARTS = re.compile(rb"\A.*:\d\d:\d\d.*\d{4}|\n[\w-]+:")
# Deleted mail stays in the file until the folder is compacted. Thunderbird sets bit 8.
_DELETED = re.compile(
    rb"(?:[^\r\n].*\n)*?X-(?:Mozilla-Status: \w{3}[89a-fA-F]|Status: *[AFT]*D[AFT]*)\s*\n"
)
_HEADERS = ("subject", "from", "to", "date", "message-id")
_FIELDS = ("title", "from", "to", "date", "message_id")


def count_messages(data: bytes) -> int:
    """0 unless it starts like an mbox file, which mail programs name "Inbox" and the like."""
    start = _POSTMARK.pattern + rb"[\w-]+: "
    return len(re.findall(b"(?m)^" + start, data)) if re.match(start, data) else 0


def read_mailbox(file: File, stream: io.BufferedReader, encoding: str | None) -> Iterator[Entry]:
    """A message is tagged with its Message-ID, or else a checksum, so its tag never moves."""
    for line, data in _messages(stream):
        if line and not _DELETED.match(data):
            try:
                text, about = read_message(data, encoding)
            except Unreadable as error:
                raise Unreadable(f"this message {error}", line) from None
            tag = about.pop("message_id").strip("<>") or sha256(data.strip()).hexdigest()[:16]
            yield Entry.whole(line, text, tag, about | {"mailbox": file.name})


def _messages(stream: io.BufferedReader) -> Iterator[tuple[int, bytes]]:
    """`mailbox.mbox` needs a plain local file; this may be packed, remote or a pipe."""
    start, lines = 0, [b""]
    for number, (line, below) in enumerate(pairwise(chain(stream, [b""])), 1):
        if _POSTMARK.fullmatch(line) and _STARTS.search(line + below):
            yield start, b"".join(lines)
            start, lines = number, []
        elif start:
            lines.append(line[1:] if line.startswith(b">From ") else line)
        elif line.strip():
            fix = f"Pass {option('format', 'eml')} if it is one message."
            raise Unreadable(f'an mbox file starts with "From " and a date. {fix}', number)
    yield start, b"".join(lines)


def read_message(data: bytes, encoding: str | None) -> tuple[str, dict[str, str]]:
    """The subject and the body, without attached files; and the main headers."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decode(data, None).encode()
    try:  # the modern policy is slower, and raises for some malformed addresses and ids
        message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"))
        body = _body(message, encoding)
    except RecursionError:
        raise Unreadable("is damaged: its parts are nested too deeply.") from None
    raw = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    if not raw and b"\0" in data:
        raise Unreadable("is damaged, or no mail message.")
    charset = next(filter(None, message.get_charsets()), None)
    values = (_header(raw.get(name, ""), charset, encoding) for name in _HEADERS)
    about = dict(zip(_FIELDS, values, strict=True))
    with suppress(ValueError, OverflowError):
        about["date"] = utils.parsedate_to_datetime(about["date"]).isoformat()
    return f"{about['title']}\n\n{body}".strip(), about


def _header(raw: str, charset: str | None, encoding: str | None) -> str:
    """Letters outside encoded words are in the body's charset."""
    data = re.sub(rb"\s+", b" ", raw.encode("ascii", "surrogateescape"))
    words: list[Any] = [(data, None)]
    with suppress(errors.HeaderParseError):
        words = header.decode_header(data.decode("latin-1")) if b"=?" in data else words
    decoded = (
        decode(word, own or charset, encoding) if isinstance(word, bytes) else word
        for word, own in words
    )
    return " ".join("".join(decoded).split())


def _body(part: Any, encoding: str | None) -> str:
    if part.is_multipart():
        if part.get_content_subtype() == "alternative":  # the best comes last
            return next(filter(None, (_body(p, encoding) for p in part.get_payload()[::-1])), "")
        return "\n\n".join(filter(None, (_body(p, encoding) for p in part.get_payload())))
    kind = part.get_content_type()
    is_text = kind.startswith(("text/plain", "text/html", "multipart/"))
    if not is_text or part.get_content_disposition() == "attachment":
        return ""
    if transfer := re.search(r"[\w-]+", str(part.get("Content-Transfer-Encoding", ""))):
        part.replace_header("Content-Transfer-Encoding", transfer[0])  # `email` minds a space
    data = part.get_payload(decode=True)
    if "multipart" in kind and (used := re.search(rb"(?m)^--(\S+)\s*\n(?i:content-)", data)):
        head = b'Content-Type: %s; boundary="%s"\n\n' % (kind.encode(errors="replace"), used[1])
        if (repaired := message_from_bytes(head + data)).is_multipart():  # it named another one
            return _body(repaired, encoding)
    text = decode(data, part.get_content_charset(), encoding).replace("\r\n", "\n")
    if kind.startswith("text/html"):
        return read_page(text)[0]
    if str(part.get_param("format")).lower() == "flowed":
        text = _unflowed(text, str(part.get_param("delsp")).lower() == "yes")
    return text.strip()


def _unflowed(text: str, delete_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next, if that is quoted as deeply."""
    pieces, open_quotes = [], None
    for quotes, line in re.findall("(?m)^(>*) ?(.*)", text):
        if quotes != open_quotes or line == "-- ":
            pieces.append(f"\n{quotes} " if quotes and line else f"\n{quotes}")
        open_quotes = quotes if line.endswith(" ") and line != "-- " else None
        pieces.append(line[:-1] if delete_space and open_quotes is not None else line)
    return "".join(pieces)
