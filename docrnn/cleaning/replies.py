"""Read a mail from the top, down to the first message that has something of its own to say."""

import itertools
import re
from collections.abc import Callable

from docrnn.cleaning.marks import Mark, between, in_order, shifted, without
from docrnn.cleaning.patterns import WORD
from docrnn.cleaning.phrases import FOLLOW_UP, FORWARDED, FW, POINTS, RE
from docrnn.cleaning.quotes import MARK, SUBJECT_FIELD, headers, quotations
from docrnn.cleaning.signatures import courtesies

_SHORT_NOTE, _DEEPEST_QUOTE, _NEAR = 30, 3, 3000  # words; levels; characters
_SUBJECT_LINE = re.compile(rf"(?i)\s*+(?:({FW})|{RE}) ?[:：].*+\n(?=\s)|")
# What follows a header is marked as quoted, or is indented and then answered at the margin.
_MARKED = re.compile(rf"\s*+{MARK}|(?s:.{{0,300}}?)\n[|<]?>|(?<=:)\s*\n(?:\t|  ).*\S(?s:.*?)\n\w")
_CODE_OR_PATCH = re.compile(
    r"(?s:```.*?(?:```|\Z)|\{(code|noformat)\b.*?(?:\{\1\}|\Z))"
    r"|\n@@ .*(?:\n(?!-- \r?\n)[ +\\-].*)+|\n\d[\d,]*[acd][\d,]+\r?(?:\n[<>-].*)+"
)


def read(text: str, repeated: Callable[[str], list[Mark]], depth: int = 0) -> list[Mark]:
    """Mark all but the writer's own words, and the message that a short note passes on.

    `repeated` marks the collection's boilerplate in a stretch of own words.
    """
    text = _CODE_OR_PATCH.sub(lambda block: "\n" + "x" * (len(block[0]) - 1), text)
    subject = next(_SUBJECT_LINE.finditer(text))
    start, is_forward, marks = subject.end(), bool(subject[1]), list[Mark]()
    above = [] if "\f" in text else in_order(headers(text))  # a document of pages is no reply
    last = (len(text), len(text), "")
    for (end, below, _), (_, further, _) in itertools.pairwise([*above, last, last]):
        header, line = text[end:below], text[max(0, end - _NEAR) : end].rpartition("\n")[2]
        if header and (end < start or re.match(r"\s*\S{0,8}[>|]", line)):  # it is quoted itself
            continue
        forwards = re.search(FORWARDED, header, re.IGNORECASE)
        title = SUBJECT_FIELD.search(header)  # if so, the next header's marks are not its own
        reach = min(further, below + _NEAR) if title else below + _NEAR
        if _MARKED.match(text, below, reach) and not forwards:
            marks.append((end, below, "header"))
            continue
        found = list(quotes := quotations(message := text[start:end]))
        for a, b in between(quotes, len(message)):
            found += courtesies(message, a, b, is_mail=bool(quotes or header or start))
        for a, b in between(found, len(message)):
            found += shifted(repeated(message[a:b]), a)
        words = WORD.findall((note := without(message, found))[:_NEAR].lower())
        is_short = (quotes or header) and len(words) <= _SHORT_NOTE
        if is_short and all(re.fullmatch(FOLLOW_UP, word) for word in words):
            found += [(*span, "follow-up") for span in between(found, len(message)) if words]
        elif not (is_short and (is_forward or forwards or re.search(POINTS, note, re.IGNORECASE))):
            return [*marks, *shifted(found, start), (end, len(text), "earlier message")]
        passed_on = {mark for mark in quotes if mark[2] == "quotation" and depth < _DEEPEST_QUOTE}
        for a, b, _ in passed_on:
            unquoted = re.sub(r"(?m)^([ \t\xa0]*+)[>＞]", r"\1 ", message[a:b])
            marks += shifted(read(unquoted, repeated, depth + 1), start + a)
        a, b = title.span(1) if title else (0, 0)
        marks += [(end, end + a, "header"), (end + b, below, "header")]
        marks += shifted(set(found) - passed_on, start)
        start, is_forward = below, False
    return marks
