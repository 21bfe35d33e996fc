"""Find the headers that mail programs put above an earlier or a forwarded message."""

import re
from collections.abc import Iterator

from docrnn.cleaning.marks import Span
from docrnn.cleaning.phrases import FORWARDED, FROM, ORIGINAL, SENT_TO, SUBJECT, WROTE

STAMP = r"\d:\d\d|\w@\w|\d[./-]\d\d?[./-]\d|\d ?[年년]"  # a time, an address or a date
SUBJECT_FIELD = re.compile(rf"(?:{SUBJECT})[ \xa0*]*[:：](.*)")

_NEAR, _SHORT_MESSAGE = 300, 2000  # characters
_MARGIN = r"(?:[^>\n]{1,60}?  )?[ \t*]*+"  # Lotus Notes may put the sender in a column of its own
_FIELDS = re.compile(
    rf"^{_MARGIN}(?:{FROM}|To)[ \xa0*]*[:：].*\n(?:[ \t]*+\S.*\n|\s*+(?=[\w*]+ ?:)){{0,60}}?"
    rf"{_MARGIN}{SUBJECT_FIELD.pattern}(?:\n[ \t*]*+(?:{SENT_TO}|Date|Reply-To|Importance):.*)*",
    re.MULTILINE,
)
_NOTES_SENDER = re.compile(
    r"^(?:.{1,60}\n(?:.*Sent by:.*\n)?[ \t]*|.{1,100} on |[ \t]*From:.*)"
    r"\d+/\d+/\d+ +\d+:\d\d.{0,12}\s*+(?:(?:Please respond to|Sent by:).*+\s*+)?\Z",
    re.MULTILINE,
)
_ADDRESSED = re.compile(rf"\b(?:{SENT_TO})[ \xa0*]*[:：]")
_DATED = re.compile(r"\d:\d\d|\d{4}|\d/\d|\scc:")
# A text's own header stands under other fields, and a digest prints whole messages.
_FIELD_ABOVE = re.compile(r"(?m)^[\w-]+: .*\n\Z")
_PRINTED = re.compile(r"(?im)^(?:Message-ID|Received|Content-Type):")
_DIVIDER = re.compile(
    rf"--(?<!---)-*+ ?(?i:[\w' ]{{0,20}}?(?:{ORIGINAL}|{FORWARDED}))"
    r"(?:[\w ]{0,20}|(?: by| message from) .{1,120}?\s{0,3}.{0,40}?)--+"
    r"|Begin forwarded message:|>>> .{1,100} \d\d:\d\d.{0,8}>>>"
)
_WROTE = re.compile(rf"(?:{WROTE})[^\n:：]{{0,80}}[:：]([ \t\r]*$)?", re.MULTILINE)
_ON_A_DAY = re.compile(r"\bOn (?=.{0,30}\d)(?:.{0,200}@.*\n|.{0,120}<\r?\n)?.{0,120}\Z")


def headers(text: str) -> list[Span]:
    """Where each stands, in order. A divider and the fields under it are one header."""
    found = [each.span() for each in _DIVIDER.finditer(text)] if "--" in text or ":" in text else []
    joined: list[Span] = []
    for start, end in sorted([*found, *_fields(text), *_attributions(text)]):
        if joined and not text[joined[-1][1] : start].strip():
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _fields(text: str) -> Iterator[Span]:
    for block in _FIELDS.finditer(text) if SUBJECT_FIELD.search(text) else ():
        start, end = block.span()
        near = max(0, start - _NEAR)
        if sender := _NOTES_SENDER.search(text, near, start):
            yield sender.start(), end
        elif text[near:start].rstrip().endswith("--") or (
            _ADDRESSED.search(block[0])
            and _DATED.search(block[0])
            and not (_FIELD_ABOVE.search(text, near, start) or _PRINTED.search(block[0]))
        ):
            yield start, end


def _attributions(text: str) -> Iterator[Span]:
    """A book cites a letter in such words too, but with no time of day, and goes on after it."""
    for verb in _WROTE.finditer(text):
        near, end = max(0, verb.start() - _NEAR), verb.end()
        line = text.rfind("\n", near, end) + 1 or near
        is_stamped = re.search(STAMP, text[line:end])
        if opening := _ON_A_DAY.search(text, near, end):
            if is_stamped or len(text) - end < _SHORT_MESSAGE:
                yield opening.start(), end
        elif is_stamped and verb[1] is not None and verb.start() - line < _NEAR:
            yield line, end
