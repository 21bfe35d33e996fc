"""Mail: one saved message, or an mbox file of many."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.utils import parsedate_to_datetime
from typing import Any

from docrnn.readers.fields import Entry
from docrnn.readers.markup import read_page
from docrnn.readers.options import is_encoding, option, problem
from docrnn.readers.sources import File

# It must hold a time of day: some programs leave a body's "From here on" unescaped.
_POSTMARK = re.compile(rb"(?:\xef\xbb\xbf)?From \S*.{0,200} \d\d?:\d\d.{0,40}\r?\n")
_HEADERS = {
    "title": "Subject",
    "from": "From",
    "to": "To",
    "date": "Date",
    "message_id": "Message-ID",
}


def count_messages(data: bytes) -> int:
    """0 unless it starts like an mbox file, which mail programs name "Inbox" and the like."""
    start = _POSTMARK.pattern + rb"[\w-]+: "
    return len(re.findall(b"(?m)^" + start, data)) if re.match(start, data) else 0


def read_mailbox(file: File, stream: io.BufferedReader, encoding: str | None) -> Iterator[Entry]:
    """A message is tagged with its Message-ID, or else a checksum, so its tag never moves.

    `mailbox.mbox` needs a plain local file; this may be packed, remote or a pipe.
    """
    start, lines = 0, [b""]
    for number, line in enumerate(stream, 1):
        if _POSTMARK.fullmatch(line):
            if start:
                yield _entry(file, start, b"".join(lines), encoding)
            start, lines = number, []
        elif start:
            lines.append(line[1:] if line.startswith(b">From ") else line)
        elif line.strip():
            fix = f"Pass {option('format', 'eml')} if it is one message."
            raise problem(
                file.location, number, f'an mbox file starts with "From " and a date. {fix}'
            )
    if start:
        yield _entry(file, start, b"".join(lines), encoding)


def _entry(file: File, line: int, data: bytes, encoding: str | None) -> Entry:
    text, about = read_message(data, encoding)
    tag = about.pop("message_id").strip("<>") or hashlib.sha256(data.strip()).hexdigest()[:16]
    return Entry.whole(line, text, tag, about | {"mailbox": file.name})


def read_message(data: bytes, encoding: str | None) -> tuple[str, dict[str, str]]:
    """The subject and the body, without attachments; and the main headers."""
    # The modern policy is slower, and raises for some malformed addresses and ids.
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"))
    raw = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    about = {field: _header(raw.get(name.lower(), "")) for field, name in _HEADERS.items()}
    with suppress(ValueError, OverflowError):
        about["date"] = parsedate_to_datetime(about["date"]).isoformat()
    return f"{about['title']}\n\n{_body(message, encoding)}".strip(), about


def _header(raw: str) -> str:
    return " ".join(policy.default.header_fetch_parse("Subject", raw).split())  # as free text


def _body(part: Any, encoding: str | None) -> str:
    if part.get_content_disposition() == "attachment":
        return ""
    if isinstance(inner := part.get_payload(), list):
        texts = filter(None, (_body(child, encoding) for child in inner))
        alternatives = part.get_content_subtype() == "alternative"  # the plainest comes first
        return next(texts, "") if alternatives else "\n\n".join(texts)
    if part.get_content_type() not in ("text/plain", "text/html"):
        return ""
    charset = part.get_content_charset("")
    charset = charset if is_encoding(charset) and "ascii" not in charset else encoding or "utf-8"
    text = part.get_payload(decode=True).decode(charset, "replace").replace("\r\n", "\n")
    return read_page(text)[0] if part.get_content_subtype() == "html" else text.strip()
