"""Mark quoted lines, and the lines that say who wrote them."""

import itertools
import re

from docrnn.cleaning.headers import STAMP
from docrnn.cleaning.marks import Mark, Reason, in_order
from docrnn.cleaning.phrases import WROTE

QUOTED = re.compile(r"[ \t]{0,8}(?:[|:] ?)?[>＞]")
# Tables, prompts and comments start like this too, so an attribution must vouch for the mark.
OTHER_MARK = re.compile(r"[ \t]{0,8}([|:}#%]|[\w.-]{1,16}>)")
_ATTRIBUTION = re.compile(
    rf"(?<!I )(?:{WROTE})(?:.{{0,80}}[:：]|\W{{0,4}})\s*$|(?:{STAMP}).*[:：]\s*$"
    r"|^\W*(?:Quoting|Zitat von) |^(?:On|In article|\*) .*(?:\w@\w|\d:\d\d).*[]>),]\s*$"
)
_OPENING = re.compile(r"\W*(?:On|In|At|Am|Le|El|Em|Il|Op|Den) .*[\d<]")
_SHOWN = re.compile(
    r"Error\b|Exception\b|ERROR|error:| <- |\A>>> \w|\A>(?=.*+\s*\Z).*(?:\w[(|_/]| -\w)"
)
_ANNOUNCES = re.compile(r"(?: \S+ \S+|says|get|shows|rror)(?<!said):\s*\Z")
_CITED = 0.1  # of a text
_LONGEST_LINE, _FULL_LINE = 200, 70  # characters


def quotations(text: str) -> list[Mark]:
    if not re.search(r"\n[ \t]*[|:}#%]|[>＞]", text) or "\n" not in text:
        return []
    lines = ["", *text.splitlines(keepends=True)]
    reasons = [Reason.QUOTATION if QUOTED.match(line) else None for line in lines]
    filled, vouched = [n for n, line in enumerate(lines) if line.strip()], set[str]()
    for above, n in itertools.pairwise(filled):
        mark = None if reasons[n] else OTHER_MARK.match(lines[n])
        if (mark or reasons[n]) and (mark or not reasons[above]):
            count = _attribution("" if reasons[above - 1] else lines[above - 1], lines[above])
            reasons[above + 1 - count : above + 1] = [Reason.HEADER] * count
            vouched.update(mark.groups() if mark and count else ())
        if mark and mark[1] in vouched:
            reasons[n] = Reason.QUOTATION
    for n in range(1, len(lines) - 1):
        if reasons[n - 1] is reasons[n + 1] is Reason.QUOTATION and _spills(*lines[n - 1 : n + 1]):
            reasons[n] = Reason.QUOTATION
    edges = itertools.pairwise(itertools.accumulate(map(len, lines), initial=0))
    marks = in_order((*span, why) for span, why in zip(edges, reasons, strict=True) if why)
    if Reason.HEADER in reasons:
        return marks
    # Where nobody is said to have written them, they may be a citation, an error or a command.
    is_inside = not (reasons[filled[0]] or reasons[filled[-1]])
    if is_inside and sum(b - a for a, b, _ in marks) < _CITED * len(text):
        return []
    return [mark for mark in marks if not _is_shown(text, *mark[:2])]


def _attribution(first: str, second: str) -> int:
    """How many of the two lines above a quotation say who wrote it."""
    if len(second) > _LONGEST_LINE:
        return 0
    is_full = len(first + second) > _FULL_LINE and len(first) < _LONGEST_LINE
    opens = _OPENING.match(first) or re.search(r"\w@\w", first) and not re.search(STAMP, second)
    is_wrapped = is_full and opens and not _OPENING.match(second)
    if is_wrapped and _ATTRIBUTION.search(f"{first.strip()} {second}"):
        return 2
    return int(bool(_ATTRIBUTION.search(second)))


def _spills(quoted: str, line: str) -> bool:
    """Whether a line between two quoted ones is blank, or the end of the first, wrapped again."""
    if not (words := line.split()):
        return True
    is_open = len(quoted) + len(words[0]) > _FULL_LINE and quoted.rstrip()[-1:] not in ".?!:"
    return is_open and (len(words) < 3 or words[0].islower())


def _is_shown(text: str, start: int, end: int) -> bool:
    is_announced = _ANNOUNCES.search(text, max(0, start - 80), start)
    return bool(is_announced or "\n>>" not in text[start:end] and _SHOWN.search(text[start:end]))
