"""Find the headers that mail programs put above an earlier or a forwarded message."""

import re
from collections.abc import Iterator

from docrnn.cleaning.marks import Span
from docrnn.cleaning.phrases import FORWARDED, FROM, ORIGINAL, SENT, SUBJECT, TO, WROTE

# A time, an address or a date, but no version number.
STAMP = r"\d:\d\d|\w@\w|\d/\d\d?/\d|\d{4}[.-]\d\d?[.-]\d|\d[.-]\d\d?[.-]\d{4}|\d ?[年년]"
SUBJECT_FIELD = re.compile(rf"(?:{SUBJECT})[ \xa0*]*[:：](.*)")

_NEAR, _SHORT_MESSAGE, _LONGEST_FIELD = 300, 2000, 10_000  # characters
_LABEL = re.compile(
    rf"(?<!\S)\*?(?:(?P<from>{FROM}|Author)|(?P<sent>{SENT})|(?P<to>{TO})|(?P<cc>[Cc][Cc])"
    rf"|(?P<date>Dat[aeo]|Datum|Fecha|Дата|日期)|(?P<subject>{SUBJECT}))[ \xa0*]{{0,3}}[:：]"
)
_BODY = re.compile(r"\n\s*\n\s*+[^*]")
_NOTES_SENDER = re.compile(  # Lotus Notes gives a name and a date no labels
    r"(?m)^(?:.{1,60}\n(?:.*Sent by:.*\n)?[ \t]*|.{0,120}\s)\d+/\d+/\d+\s+\d+:\d\d.{0,12}?"
    r"\s*+(?:(?:Please respond|Sent by:).*+\s*+){0,2}\Z"
)
# A text's own header stands under a title or other fields, and a digest prints whole messages.
_OWN_HEADER = re.compile(r"(?m)(?:^[\w-]+: .*\n|\A\S.*\w\s+)\Z")
_DIVIDER = re.compile(
    rf"--(?<!---)-*+ ?(?i:[\w' ]{{0,20}}?(?:{ORIGINAL}|{FORWARDED}))"
    r"(?:[\w ]{0,20}|(?: by| message from) .{1,120}?\s{0,3}.{0,40}?)--+"
    r"|(?<!_)_++ ?Reply Separator ?_+|Begin forwarded message:|>>> .{1,100} \d\d:\d\d.{0,8}>>>"
)
_WROTE = re.compile(rf"(?:{WROTE})[^\n:：]{{0,80}}[:：]([ \t\r]*$)?", re.MULTILINE)
_ON_A_DAY = re.compile(r"\bOn (?=.{0,30}\d)(?:.{0,200}@.*\n|.{0,120}<\r?\n)?.{0,120}\Z")


def headers(text: str) -> list[Span]:
    """Where each stands, in order. A divider and the fields under it are one header."""
    if not re.search("[:：]|--", text) or "\f" in text:  # a document of pages is no reply
        return []
    found = [*(each.span() for each in _DIVIDER.finditer(text)), *_attributions(text)]
    joined: list[Span] = []
    for start, end in sorted([*found, *_fields(text)]):
        if joined and not text[joined[-1][1] : start].strip("\r\n\t *"):
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _fields(text: str) -> Iterator[Span]:
    """A subject and two other fields, however their lines are wrapped or indented."""
    blocks: list[dict[str | None, int]] = []
    end = -_LONGEST_FIELD
    for label in _LABEL.finditer(text) if SUBJECT_FIELD.search(text) else ():
        is_near = label.start() - end < _LONGEST_FIELD and label.lastgroup not in blocks[-1]
        if not is_near or _BODY.search(text, end, label.start()):
            blocks.append({})
        blocks[-1][label.lastgroup], end = label.span()
    for block in (block for block in blocks if "subject" in block and len(block) > 2):
        start, last = min(block.values()), max(block.values())
        end = last + len(text[last : last + _LONGEST_FIELD].partition("\n")[0])
        above, fields = text[max(0, start - _NEAR) : start], text[start:end]
        if "from" not in block and (sender := _NOTES_SENDER.search(above)):
            yield start - len(sender[0]), end
        elif (
            "sent" in block
            or re.match(r"From:.{,99}\d/\d+/\d+ +\d+:\d\d", fields)
            or above.rstrip("\r\n\t *").endswith(("--", "__", "message:"))
            or "to" in block
            and re.search(r"\d:\d\d|\d{4}|\d/\d|\scc:", fields)
            and not (
                _OWN_HEADER.search(text, start - len(above), start)
                or "Message-I" in text[start : end + _NEAR]
            )
        ):
            yield start, end


def _attributions(text: str) -> Iterator[Span]:
    """A book cites a letter in such words too, but with no time of day, and goes on after it."""
    for verb in _WROTE.finditer(text):
        near, end = max(0, verb.start() - _NEAR), verb.end()
        line = text.rfind("\n", near, end) + 1 or near
        is_stamped = re.search(STAMP, text[line:end])
        if re.match(r"\s*\S{0,8}[>|]", text[line:end]):  # it is quoted itself
            continue
        if opening := _ON_A_DAY.search(text, near, end):
            if is_stamped or len(text) - end < _SHORT_MESSAGE:
                yield opening.start(), end
        elif is_stamped and verb[1] is not None and verb.start() - line < _NEAR:
            yield line, end
