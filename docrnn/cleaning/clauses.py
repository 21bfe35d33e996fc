"""Cut a text into clauses, and give each the patterns by which boilerplate is known.

A saved `Cleaner` relies on these rules: a change needs a new version there.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

RUN = 5  # words

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
LETTER = (
    rf"[^\x00-/:-@\[-`{{-\xbf،؛؟।\u2000-\u2bff\u3000-\u303f\ufe00-\ufeff\uff00-\uff0f\uff1a-\uff20"
    rf"{UNSPACED}]"
)
WORD = re.compile(rf"{LETTER}+(?:(?:['’.@/_+-]|://){LETTER}+)*|[{UNSPACED}]")
_END = re.compile(
    r"(?<![.!?,;:…])[.!?,;:…]++[\"'”)\]]*+(?:\s+|\Z)|[\n。！？，；：、،؟।|)\]】）—]\s*"
    r"|[ ][-–/·•~*]+\s+|(?=[(\[【（])|\Z"
)
_CODE = re.compile(r"(?<!\S)[^\s\d@/]*[\d@/]\S*(?: [^\s\d@/]*[\d@/]\S*)*")
_HAS_CODE = re.compile(r"[\d@/]")
_CHARACTER = re.compile(f"[{UNSPACED}]")
_LONGEST_SHAPED, _LONGEST_EDGE, _LEAST_LEFT = 30, 8, 3  # words


class Clause(NamedTuple):
    """
    Attributes:
        text: As written, with the punctuation and spaces after it.
        words: As written. In a script without spaces, each character is one.
        key: The words in lower case, with 0 for any numbers or addresses in a row. Without
            words, the marks.
        size: In words, of which such a character is a half.
    """

    text: str
    words: list[str]
    key: str
    size: float

    @property
    def is_label(self) -> bool:
        """Whether it names a field whose value follows on its line."""
        return self.text.rstrip(" ").endswith((":", "："))

    def cut(self, before: list[int]) -> list["Clause"]:
        """Cut it before the words at these positions."""
        starts = [word.start() for word in WORD.finditer(self.text)]
        edges = [0, *(starts[n] for n in before), len(self.text)]
        return [_clause(self.text[a:b]) for a, b in itertools.pairwise(edges)]

    @property
    def may_be_name(self) -> bool:
        """Whether it is like a line of a signature: a name, a title, a firm or a number."""
        if self.size <= 2 or self.size > 7:
            return 0 < self.size <= 2
        return 3 * sum(not _is_plain(word) for word in self.words) >= 2 * len(self.words)


def clauses(text: str) -> list[Clause]:
    """Cut at line ends and punctuation. The clauses' texts add up to the text."""
    ends = [end.end() for end in _END.finditer(text)]
    return [_clause(text[a:b]) for a, b in itertools.pairwise([0, *ends]) if a < b]


def _clause(text: str) -> Clause:
    words = WORD.findall(text)
    size = len(words) if text.isascii() else len(words) - len(_CHARACTER.findall(text)) / 2
    return Clause(text, words, folded(words) or text.strip(), size)


def is_character(word: str) -> bool:
    """Whether it is of a script without spaces."""
    return _CHARACTER.match(word) is not None


def folded(words: list[str]) -> str:
    key = " ".join(words).lower()
    return _CODE.sub("0", key) if _HAS_CODE.search(key) else key


def patterns(parts: list[Clause], at: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each pattern that a clause fits, with the words that stand for its "*".

    >>> [pattern for pattern, _ in patterns(clauses("Hi, this is Ann Lee from Oslo"), 1)]
    ['this is ann lee from oslo', 'this is * from *']
    """
    clause = parts[at]
    words, before = clause.words, parts[at - 1] if at else None
    if not clause.key:
        return
    is_value = before and before.is_label and clause.may_be_name
    yield f"{before.key}: {clause.key}" if before and is_value else clause.key, []
    if 1 < len(words) <= _LONGEST_SHAPED:
        yield from shapes(words)
    if 1 < clause.size <= 3 and len(words) > (step := 1 if clause.size == len(words) else 2):
        yield folded(words[:step]) + " *", words[step:]
        yield "* " + folded(words[-step:]), words[:-step]
    if clause.may_be_name:
        if before:
            yield f"{before.key}\n*", words
        if at + 1 < len(parts) and parts[at + 1].words:
            yield f"*\n{parts[at + 1].key}", words


def edges(parts: list[Clause], at: int) -> Iterator[tuple[str, int, list[str]]]:
    """Yield the patterns of a text's first words and of a line's last, the longest first.

    With each come the position of the word before which it is cut off, and the words for its "*".

    >>> [key for key, _, _ in edges(clauses("hey it is broken thx"), 0)]
    ['hey it…', 'hey…', '…broken thx', '…broken *', '…thx']
    """
    words = parts[at].words
    lengths = range(min(_LONGEST_EDGE, len(words) - _LEAST_LEFT), 0, -1)
    for length in lengths if at == 0 else ():
        yield folded(words[:length]) + "…", length, []
    for length in lengths if at == len(parts) - 1 or "\n" in parts[at].text else ():
        tail, cut = words[-length:], len(words) - length
        yield "…" + folded(tail), cut, []
        named = dict(shapes(tail)) if length > 1 else {}
        for size in range(1, min(3, length)):
            named.setdefault(folded(tail[:-size]) + " *", tail[-size:])
        yield from (("…" + key, cut, name) for key, name in named.items() if key[0] != "*")


def cut_at_edges(
    parts: list[Clause], is_known: Callable[[str], bool], is_whole: Callable[[int], object]
) -> tuple[list[Clause], dict[int, tuple[str, list[str]]]]:
    """Make clauses of the known edges. Return all clauses, and the edges' patterns by position."""
    result: list[Clause] = []
    found = {}
    for at, clause in enumerate(parts):
        known = [edge for edge in edges(parts, at) if is_known(edge[0])]
        known = [] if known and is_whole(at) else known
        head = next((edge for edge in known if edge[0][-1] == "…"), None)
        start = head[1] if head else 0
        tail = next((edge for edge in known if edge[0][0] == "…" and edge[1] > start), None)
        if head:
            found[len(result)] = head[0], head[2]
        result += clause.cut([edge[1] for edge in (head, tail) if edge]) if known else [clause]
        if tail:
            found[len(result) - 1] = tail[0], tail[2]
    return result, found


def runs(words: list[str], length: int = RUN) -> Iterator[str]:
    """Yield each run of `length` words, in the form of a key."""
    plain = " ".join(words).lower().split(" ")
    if any(map(_HAS_CODE.search, plain)):
        plain = ["0" if _HAS_CODE.search(word) else word for word in plain]
    return map(" ".join, zip(*(plain[n:] for n in range(length)), strict=False))


def shapes(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Capitals mark the names, but the first word has one anyway: it is tried both ways."""
    named = [word[0].isupper() and len(word) > 1 and word[1] not in "'’" for word in words]
    for first in {False, named[0] and len(words) > 3}:
        named[0] = first
        if any(named) and not all(named):
            shape = [
                "*" if named[n] else word
                for n, word in enumerate(words)
                if not (n and named[n] and named[n - 1])
            ]
            yield folded(shape), [word for word, name in zip(words, named, strict=True) if name]


def _is_plain(word: str) -> bool:
    return not (word[0].isupper() or _HAS_CODE.search(word))
