"""Read a mail from the top, down to the first message that has something of its own to say."""

import re
from collections.abc import Callable

from docrnn.cleaning import phrases
from docrnn.cleaning.headers import SUBJECT_FIELD, headers
from docrnn.cleaning.marks import Mark, Reason, Span, between, in_order, shifted, without
from docrnn.cleaning.patterns import WORD
from docrnn.cleaning.quotes import OTHER_MARK, QUOTED, quotations
from docrnn.cleaning.signatures import courtesies

_SHORT_NOTE = 30  # words
_DEEPEST_QUOTE = 3
_NEAR = 300  # characters
_SUBJECT_LINE = re.compile(rf"(?i)\s*+(?:(?P<forward>{phrases.FW})|{phrases.RE}) ?[:：].*+\n(?=\s)")
_FORWARDED = re.compile(phrases.FORWARDED, re.IGNORECASE)
_POINTS = re.compile(phrases.POINTS, re.IGNORECASE)
_INDENTED = re.compile(r"\s*\n(?:\t|  ).*\S(?s:.*?)\n\w")  # and answered at the margin
_ONE_LEVEL = re.compile(r"(?m)^([ \t]*+)[>＞]")
_CODE_OR_PATCH = re.compile(
    r"(?s:```.*?(?:```|\Z)|\{(code|noformat)\b.*?(?:\{\1\}|\Z))"
    r"|\n@@ .*(?:\n(?!-- \r?\n)[ +\\-].*)+|\n\d[\d,]*[acd][\d,]+\r?(?:\n[<>-].*)+"
)


def read(text: str, repeated: Callable[[str], list[Mark]], depth: int = 0) -> list[Mark]:
    """Mark all but the writer's own words, and the message that a short note passes on.

    Args:
        repeated: Marks the collection's boilerplate in a stretch of own words.
    """
    text = _CODE_OR_PATCH.sub(lambda block: "\n" + "x" * (len(block[0]) - 1), text)
    subject = _SUBJECT_LINE.match(text)
    start, is_forward = subject.end() if subject else 0, bool(subject and subject["forward"])
    openers, marks = _openers(text)
    for end, following in [*(each for each in openers if each[0] >= start), (len(text),) * 2]:
        message, header = text[start:end], text[end:following]
        quotes = quotations(message)
        found = list(quotes)
        for a, b in between(quotes, len(message)):
            found += courtesies(message, a, b, is_mail=bool(quotes or header or start))
        for a, b in between(in_order(found), len(message)):
            found += shifted(repeated(message[a:b]), a)
        is_forward = is_forward or bool(_FORWARDED.search(header))
        note = without(message, found) if quotes or header else None
        passes_on = note is not None and _passes_on(note, is_forward)
        if passes_on and note and phrases.FOLLOW_UP.issuperset(WORD.findall(note.lower())):
            found += [(*span, Reason.FOLLOW_UP) for span in between(in_order(found), len(message))]
        if passes_on and depth < _DEEPEST_QUOTE:
            for a, b, _ in (mark for mark in quotes if mark[2] is Reason.QUOTATION):
                found += shifted(read(_ONE_LEVEL.sub(r"\1 ", message[a:b]), repeated, depth + 1), a)
            found = list(set(found) - {mark for mark in quotes if mark[2] is Reason.QUOTATION})
        marks += shifted(found, start)
        if not passes_on:
            return [*marks, (end, len(text), Reason.HISTORY)]
        a, b = title.span(1) if (title := SUBJECT_FIELD.search(header)) else (0, 0)
        marks += [(end, end + a, Reason.HEADER), (end + b, following, Reason.HEADER)]
        start, is_forward = following, False
    return marks


def _openers(text: str) -> tuple[list[Span], list[Mark]]:
    """The headers under which all is an earlier message; and those of a marked quotation."""
    openers, marks = [], []
    for start, end in headers(text):
        above, below = text[max(0, start - _NEAR) : start], text[end : end + _NEAR]
        if QUOTED.match(above.rpartition("\n")[2]):
            continue
        is_marked = QUOTED.match(below.lstrip()) or OTHER_MARK.match(below.lstrip())
        is_marked = is_marked or text[end - 1] == ":" and _INDENTED.match(text, end, end + 5000)
        if (is_marked or re.search(r"\n[|<]?>", below)) and not _FORWARDED.search(text, start, end):
            marks.append((start, end, Reason.HEADER))
        else:
            openers.append((start, end))
    return openers, marks


def _passes_on(note: str, is_forward: bool) -> bool:
    """Whether a message's subject matter is in the one below it."""
    words = WORD.findall(note[: 20 * _SHORT_NOTE].lower())
    if len(words) > _SHORT_NOTE:
        return False
    return is_forward or phrases.FOLLOW_UP.issuperset(words) or bool(_POINTS.search(note))
