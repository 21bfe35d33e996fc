"""Mark a message's greeting, sign-off, signature and footers."""

import re
from typing import NamedTuple

from docrnn.cleaning import phrases
from docrnn.cleaning.marks import Mark, Reason, Span

_REACH, _LAST_WORDS = 6000, 150  # characters from the end
_LONGEST_SIGNATURE, _LONGEST_DELIMITED = 12, 25  # lines
_NAME = r"[A-ZÀ-ÞА-Я][\w.'’-]*+"
_GREETING = re.compile(
    rf"\s*+(?i:{phrases.HELLO})(?:(?i: (?:{phrases.EVERYONE})\b)++[,.!:]?|[,.!:，！]"
    rf"|(?: {_NAME}){{0,3}}[,!:]?(?=[ \r]*\n)| \w+[,!](?=[ \r]*\n))[,.!]*\s*"
)
_SIGN_OFF = rf"(?i:{phrases.THANKS})(?:[,.!]++(?: ++-?{_NAME}){{0,3}})?"
_SIGN_OFF_LINE = re.compile(rf"\W{{0,3}}{_SIGN_OFF}\W*")
_LAST_COURTESY = re.compile(
    rf"(?:(?<=[.!?])\s++|(?<=[a-z\d]) ++(?=[A-Z])|\n\s*+)(?!Best|Truly|Wishes)"
    rf"(?:{_SIGN_OFF}|{phrases.SENT_FROM})\W*\Z"
)
_NOTICE = re.compile(rf"\W{{0,3}}(?:(?i:{phrases.NOTICE})|(?:{phrases.SENT_FROM})\W*$)")
_THIS_MAIL, _LEGAL = re.compile(phrases.THIS_MAIL), re.compile(phrases.LEGAL)
_ATTACHED = re.compile(
    r"-----BEGIN PGP SIGNED MESSAGE-----(?:\s+Hash:.*)?|-{14} next part -{14}(?:\r?\n.*\S.*)*"
    r"|-----BEGIN PGP SIGNATURE-----[^-]*+(?:-[^-]++)*+-----END PGP SIGNATURE-----"
)
_DELIMITER = re.compile(r"(?:- )?--(?:=20)?")
_RULE = re.compile(r"[-_=*~+#.<>/\\| ]{8,}|---+")
_CONTACT = re.compile(
    r"\w@[\w-]+\.\w|https?://|www\.|\d{3}\)?[ ./-]\d{3,4}[ .-]?\d{4}\b|\+\d[\d ()./-]{8}"
    r"|\b[A-Z]{2},? +\d{5}\b"
    r"|\b(?:(?i:tel|phone|fax|mobile)\b\W*\d|Inc|Ltd|LLC|LLP|GmbH|Corp|Universit)"
)
_PERSON = re.compile(rf"[-–—~*|_ ]*+{_NAME}(?: {_NAME}){{0,3}}(?:\s*+$|,| [-|<(]|\s\s|\t| \S+@)")
_EVIDENCE = re.compile(r"Error|Exception|ERROR|WARN|[{};]$|\d:\d\d:\d\d|^P\.?S\b")
_PLAIN_WORD = re.compile(r"(?<!\S)(?!(?:of|and|for|the|at|de)\b)[a-zß-ÿа-я']{2,}[,.?!]?(?!\S)")
_UNSPACED_SENTENCE = re.compile(r"[。？，]|[\u0590-\u1dff\u3040-\ud7af].{12}")


class _Line(NamedTuple):
    start: int
    end: int
    text: str
    opens: bool  # a paragraph


def courtesies(text: str, own: list[Span]) -> list[Mark]:
    """
    Args:
        own: The stretches between quotations. A signature may stand above the last quotation.
    """
    marks: list[Mark] = [(*each.span(), Reason.FOOTER) for each in _ATTACHED.finditer(text)]
    for start, end, _ in marks[:4]:
        text = text[:start] + "\n" * (end - start) + text[end:]
    own = [span for span in own if not text[slice(*span)].isspace()]
    for start, end in own[:2]:
        if greeting := _GREETING.match(text, start, end):
            marks.append((*greeting.span(), Reason.GREETING))
    for start, end in reversed(own):
        lines = _lines(text, max(start, end - _REACH), end)
        marks += _ending(lines, least=int(start == 0))
        if lines:
            start, end = max(start, lines[-1].end - _LAST_WORDS), lines[-1].end
            while found := _LAST_COURTESY.search(text, start, end):
                marks.append((found.start(), end, Reason.SIGNATURE))
                end = found.start()
            break
    return marks


def _lines(text: str, start: int, end: int) -> list[_Line]:
    lines, opens = [], True
    for line in text[start:end].splitlines(keepends=True):
        if stripped := line.strip():
            lines.append(_Line(start, start + len(line), stripped, opens))
        start, opens = start + len(line), not stripped
    return lines


def _ending(lines: list[_Line], least: int) -> list[Mark]:
    """Take footers and signatures out of `lines`, but for the first `least`."""
    marks = []

    def take(first: int, last: int, reason: Reason) -> None:
        marks.append((lines[first].start, lines[last - 1].end, reason))
        del lines[first:last]

    last = len(lines)
    for first in reversed(range(least, last)):
        if lines[first].opens or first == least or _RULE.fullmatch(lines[first - 1].text):
            if (notice := _notice(lines, first, last)) is not None:
                take(notice, last, Reason.FOOTER)
            last = first
    while len(lines) > least and (found := _last_block(lines, least)):
        take(found[0], len(lines), found[1])
    for first in reversed(range(max(least, len(lines) - 2 * _LONGEST_SIGNATURE), len(lines))):
        if len(lines[first].text) < 60 and _SIGN_OFF_LINE.fullmatch(lines[first].text):
            take(first, _end_of_signature(lines, first + 1), Reason.SIGNATURE)
    return marks


def _notice(lines: list[_Line], first: int, last: int) -> int | None:
    """The line at which a list's notice or a legal one starts in a paragraph."""
    paragraph = " ".join(line.text for line in lines[first:last]).lower()
    is_legal = _THIS_MAIL.search(paragraph) and len(set(_LEGAL.findall(paragraph))) > 1
    for n in range(first, last):
        if is_legal and (_LEGAL.search(low := lines[n].text.lower()) or _THIS_MAIL.search(low)):
            return n if re.search("confidential|privileged|recipient|vertraul", paragraph) else None
        if _NOTICE.match(lines[n].text) and (n == first or not lines[n].text[0].islower()):
            return n
    return None


def _last_block(lines: list[_Line], least: int) -> tuple[int, Reason] | None:
    """Where the last lines start that a delimiter, a rule or contact details set apart."""
    count = len(lines)
    if _RULE.fullmatch(lines[-1].text):
        return count - 1, Reason.FOOTER
    for n in reversed(range(max(least, count - _LONGEST_DELIMITED), count)):
        if _EVIDENCE.search(lines[n].text):
            break
        if _DELIMITER.fullmatch(lines[n].text):
            return n, Reason.SIGNATURE
    found, has_contact, is_terse = None, False, True
    for n in reversed(range(max(least, count - _LONGEST_SIGNATURE), count)):
        line, is_announced = lines[n].text, n > 0 and lines[n - 1].text.endswith(":")
        if _EVIDENCE.search(line) or is_announced:
            break
        if _RULE.fullmatch(line):
            is_underline = not lines[n].opens and abs(len(lines[n - 1].text) - len(line)) < 3
            return (n, Reason.FOOTER) if has_contact and not is_underline else found
        has_contact = has_contact or bool(_CONTACT.search(line))
        is_terse = is_terse and not _is_prose(line)
        if has_contact and is_terse and _PERSON.match(line):
            found = n, Reason.SIGNATURE
        is_terse = is_terse and not (found and lines[n].opens)
    return found


def _end_of_signature(lines: list[_Line], first: int) -> int:
    """Under a sign-off stand a name and its details. A postscript or a pasted log is neither."""
    for n in range(first, min(first + _LONGEST_SIGNATURE, len(lines))):
        line = lines[n]
        if _is_prose(line.text) or _EVIDENCE.search(line.text) or (line.opens and n > first):
            return n
    return min(first + _LONGEST_SIGNATURE, len(lines))


def _is_prose(line: str) -> bool:
    plain = len(_PLAIN_WORD.findall(line))
    is_sentence = plain > 3 or plain > 1 and not _CONTACT.search(line)
    return is_sentence or len(line) > 120 or bool(_UNSPACED_SENTENCE.search(line))
