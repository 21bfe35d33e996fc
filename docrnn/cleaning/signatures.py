"""Mark a message's greeting, sign-off, signature and footers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docrnn.cleaning import phrases
from docrnn.cleaning.marks import Mark, Reason

_REACH, _LAST_WORDS = 5000, 150  # characters from the end
_LONGEST_SIGNATURE, _LONGEST_DELIMITED, _HIGHEST_RULE = 12, 24, 36  # lines
_LONGEST_ADVERT, _LONGEST_MOTTO = 100, 25  # words
_NAME = r"[A-ZÀ-ÞА-Я](?:[^\W\d_]|[.'’-])*+"
_GREETING = re.compile(  # it may follow a subject line
    rf"(?:.{{1,200}}\n[ \r]*\n)??\s*+((?i:{phrases.HELLO})(?:(?i: (?:{phrases.EVERYONE})\b)++"
    rf"|[,.!:，！]|(?: {_NAME}){{0,3}}(?=[,!:]?[ \r]*\n)| \w+(?=[,!][ \r]*\n))[,.!:]*\s*)"
)
_SIGN_OFF = re.compile(rf"\W{{0,3}}(?i:{phrases.THANKS})(?:[,.!]++(?: ++-?{_NAME}){{0,3}})?\W*\Z")
_LAST_COURTESY = re.compile(
    r"(?:(?<=[.!?])\s++|(?<=[a-z\d]) ++(?=[A-Z]))(?=\w)(?!Best\W*\Z|Truly|Wishes)"
    rf"(?:{_SIGN_OFF.pattern}|(?:{phrases.SENT_FROM})\W*\Z)"
)
_NOTICE = re.compile(rf"\W*?(?:(?i:{phrases.NOTICE})|(?:{phrases.SENT_FROM})\W*$)")
_THIS_MAIL, _LEGAL = re.compile(phrases.THIS_MAIL), re.compile(phrases.LEGAL)
_RULE = re.compile(r"[-_=*~+#.<>/\\|^@ ]{8,}|-+ ?|==+")
_CONTACT = re.compile(
    r"\w@[\w-]+\.\w|https?://|www\.|\d{3}\)?[ ./-]\d{3,4}[ .-]?\d{4}\b|\+\d[\d ()./-]{8}"
    r"|\b(?:[A-Z]{2},? +\d{5}\b|(?i:tel|phone|fax|mobile)\b\W*\d"
    r"|Inc\b|Ltd|LL[CP]|GmbH|Corp|Universit)"
)
_PERSON = re.compile(
    rf"[-–—~*|/_ ]*+{_NAME}(?: {_NAME}| of| &){{0,4}}(?:$|\n|,| [-|<(]|\s\s|\t| \S+@)"
)
_EVIDENCE = re.compile(
    r"(?m)Error|Exception|ERROR|WARN|[{};]$|\d:\d\d:\d\d|^(?:P\.?S\b|(?:Message|Detail)s?:)"
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|me|[Ii]ch|[Mm]eine?|[Jj]e|mon)\b(?![./@-]\w)")
_PLAIN_WORD = re.compile(r"(?<!\S)(?!(?:of|and|for|the|at|de)\b)[a-zß-ÿа-я']{2,}[,.?!]?(?!\S)")
_UNSPACED_SENTENCE = re.compile(r"[。？，]|[\u0590-\u1dff\u3040-\ud7af].{12}")


class _Line(NamedTuple):
    start: int
    end: int
    text: str
    opens: bool  # a paragraph
    is_notice: bool


def courtesies(text: str, start: int, end: int, is_mail: bool) -> Iterator[Mark]:
    """Mark them in a stretch between quotations, working up from its last line."""
    if greeting := _GREETING.match(text, start, end):
        yield *greeting.span(1), Reason.GREETING
        start, is_mail = greeting.end(), True
    lines = list(_lines(text, max(start, end - _REACH), end))
    count = len(lines)
    for first in reversed(range(int(start == 0), count)):
        if (line := lines[first]).is_notice:
            taken, reason = 1, Reason.FOOTER
        elif _RULE.fullmatch(line.text):
            taken = _under_rule(lines, first, is_mail) if count - first < _HIGHEST_RULE else 0
            reason = Reason.SIGNATURE if line.text.strip() == "--" else Reason.FOOTER
        else:
            taken, reason = _signature(lines, first, is_mail), Reason.SIGNATURE
        if taken:
            yield line.start, lines[first + taken - 1].end, reason
            del lines[first : first + taken]
            is_mail = is_mail or not _RULE.fullmatch(line.text)
    if lines:
        end = lines[-1].end
        while found := _LAST_COURTESY.search(text, max(start, lines[-1].end - _LAST_WORDS), end):
            yield found.start(), end, Reason.SIGNATURE
            end = found.start()


def _lines(text: str, start: int, end: int) -> Iterator[_Line]:
    """A notice runs from its first line to the end of its paragraph."""
    for paragraph in re.finditer(r"(?:[^\S\n]*+\S.*\n?)+|\s+", text[start:end]):
        low, at = " ".join(paragraph[0].lower().split()), start + paragraph.start()
        is_legal = _THIS_MAIL.search(low) and len(set(_LEGAL.findall(low))) > 2
        is_notice = "-end pgp sig" in low and "-begin" not in low
        for n, line in enumerate(paragraph[0].splitlines(keepends=True)):
            said = "-- " if line.rstrip("\r\n") in ("-- ", "- -- ", "--=20") else line.strip()
            is_notice = (
                is_notice
                or bool(
                    (_NOTICE.match(said) and not (n and said[:3] == "to "))
                    or (
                        is_legal
                        and (_LEGAL.search(said.lower()) or _THIS_MAIL.search(said.lower()))
                    )
                )
                and not re.search(r"\bI\b", said)
            )
            if said:
                yield _Line(at, at + len(line), said, n == 0, is_notice)
            at += len(line)


def _under_rule(lines: list[_Line], first: int, is_mail: bool) -> int:
    """How many lines go with a rule or with "--": all that are left, or none."""
    rule, *below = lines[first:]
    if not below or rule.text == "-- ":
        return 1 + len(below) if len(below) < _LONGEST_DELIMITED else 0
    above, block = lines[first - 1].text if first else "", "\n".join(line.text for line in below)
    is_underline = not rule.opens and abs(len(above) - len(rule.text)) < 5
    # Under a title, a rule may open what a form or a report has to say.
    is_body = not is_mail and len(block) > rule.start and any(_is_prose(n.text) for n in below)
    if is_underline or is_body or above.endswith(":") or _EVIDENCE.search(block):
        return 0
    words, is_signed = len(block.split()), bool(_PERSON.match(block))
    has_contact = _CONTACT.search(block) and (is_signed or not _PERSONAL.search(block))
    is_dashed = rule.text == "--" and (is_signed or words < _LONGEST_MOTTO or "@" in block)
    is_short = len(below) <= _LONGEST_SIGNATURE and words < _LONGEST_ADVERT
    return 1 + len(below) if is_short and (has_contact or is_dashed) else 0


def _signature(lines: list[_Line], first: int, is_mail: bool) -> int:
    """How many lines go with a sign-off or a name. A postscript or a log is none of them."""
    (line, *below), above = lines[first:], lines[first - 1].text if first else ":"
    if len(line.text) < 60 and _SIGN_OFF.match(line.text):
        return 1 + _terse(below)
    if above[-1] == ":" or not (line.opens or above[-1] in ".?!") or not _PERSON.match(line.text):
        return 0
    block = lines[first : first + _terse(lines[first:])]
    rest, details = lines[first + len(block) :], "\n".join(each.text for each in block)
    if len(rest) < 3 and _CONTACT.search(details if is_mail else details.replace("://", "")):
        is_motto = not any(each.opens or _EVIDENCE.search(each.text) for each in rest)
        return len(block) + len(rest) * is_motto
    is_name = not below and above[-1] in ".?!)" and re.fullmatch(r"[^\d,]{2,24}[^\d.?!]", details)
    return bool(is_name and (is_mail or re.match(r"--|-\w", details)))


def _terse(lines: list[_Line]) -> int:
    """How many of the first lines are like a name and its details."""
    for n, line in enumerate(lines[:_LONGEST_SIGNATURE]):
        if _is_prose(line.text) or (n and line.opens and not _PERSON.match(line.text)):
            return n
    return len(lines[:_LONGEST_SIGNATURE])


def _is_prose(line: str) -> bool:
    plain = len(_PLAIN_WORD.findall(line))
    is_sentence = plain > 3 or plain > 1 and not _CONTACT.search(line) or len(line) > 120
    return is_sentence or bool(_UNSPACED_SENTENCE.search(line) or _EVIDENCE.search(line))
