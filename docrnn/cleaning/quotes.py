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
    rf"(?:{WROTE}|writes|said|says)(?:.{{0,80}}[:：]|\W{{0,4}})\s*$|(?:{STAMP}).*[:：]\s*$"
    r"|^\W*(?:Quoting|Zitat von) "
)
_FOLDED_ATTRIBUTION = re.compile(r"\W*(?:On|In|At|Am|Le|El|Em|Il|Op|Den) .*[\d<]|.*\w@\w")
_EVIDENCE = re.compile(r"Error\b|Exception\b|ERROR|error:| <- ")
_LONGEST_ATTRIBUTION, _FULL_LINE = 200, 70  # characters


def quotations(text: str) -> list[Mark]:
    if "\n" not in text:
        return []
    lines = text.splitlines(keepends=True)
    reasons = [Reason.QUOTATION if QUOTED.match(line) else None for line in lines]
    filled = [n for n, line in enumerate(lines) if not line.isspace()]
    vouched, is_reply = set[str](), False
    for above, n in itertools.pairwise(filled):
        mark = None if reasons[n] else OTHER_MARK.match(lines[n])
        if (mark or reasons[n]) and (not reasons[above] or mark) and _attributes(lines[above]):
            is_reply = True
            vouched.update(mark.groups() if mark else ())
            reasons[above] = reasons[above] or Reason.HEADER
            if above and not reasons[above - 1] and _is_folded(*lines[above - 1 : above + 1]):
                reasons[above - 1] = Reason.HEADER
        if mark and mark[1] in vouched:
            reasons[n] = Reason.QUOTATION
    if not any(reasons):
        return []
    for n in range(1, len(lines) - 1):
        if reasons[n - 1] is reasons[n + 1] is Reason.QUOTATION and _spills(*lines[n - 1 : n + 1]):
            reasons[n] = Reason.QUOTATION
    edges = itertools.pairwise(itertools.accumulate(map(len, lines), initial=0))
    marks = in_order((*span, why) for span, why in zip(edges, reasons, strict=True) if why)
    return marks if is_reply else [mark for mark in marks if not _is_shown(text, *mark[:2])]


def _attributes(line: str) -> bool:
    return len(line) < _LONGEST_ATTRIBUTION and bool(_ATTRIBUTION.search(line))


def _is_folded(first: str, second: str) -> bool:
    """Whether an attribution started on the line before."""
    is_full = len(first) + len(second) > _FULL_LINE and len(first) < _LONGEST_ATTRIBUTION
    return is_full and bool(_FOLDED_ATTRIBUTION.match(first)) and not re.match("On |In ", second)


def _spills(quoted: str, line: str) -> bool:
    """Whether a line between two quoted ones is blank, or the end of the first, wrapped again."""
    words = line.split()
    if not words:
        return True
    is_open = len(quoted) + len(words[0]) > _FULL_LINE and quoted.rstrip()[-1:] not in ".?!:"
    return is_open and (len(words) < 3 or words[0].islower())


def _is_shown(text: str, start: int, end: int) -> bool:
    """Whether marked lines that nobody is said to have written are an error or a typed command."""
    above, block = text[max(0, start - 80) : start].rstrip(), text[start:end]
    is_announced = above.endswith(":") and above.rpartition("\n")[2].count(" ") > 1
    is_prompt = block.count("\n") == 1 and bool(re.search(r"\w[(|_/]|^>\S+\s*$| -\w|>>> ", block))
    return is_announced or is_prompt or ">>" not in block and bool(_EVIDENCE.search(block))
