"""Cut a text into clauses, and give the patterns by which boilerplate is known.

A saved `Cleaner` holds digests of patterns: one that is spelled differently here is forgotten.
"""

import itertools
import re
from collections.abc import Iterator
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
_LONGEST_SHAPED = 30  # words


class Clause(NamedTuple):
    """
    Attributes:
        text: As written, with the punctuation and spaces after it.
        words: As written. In a script without spaces, each character is one.
        key: The words in lower case, with 0 for any numbers or addresses in a row.
        size: In words, of which such a character is a half.
    """

    start: int
    text: str
    words: list[str]
    key: str
    size: float

    @property
    def may_be_name(self) -> bool:
        """Whether it is like a line of a signature: a name, a title, a firm or a number."""
        if self.size <= 2 or self.size > 7:
            return 0 < self.size <= 2
        named = sum(word[0].isupper() or bool(_HAS_CODE.search(word)) for word in self.words)
        return 3 * named >= 2 * len(self.words)

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Where some of its words stand in the text, with what follows them."""
        starts = [0, *(word.start() for word in WORD.finditer(self.text)), len(self.text)]
        return self.start + starts[first and first + 1], self.start + starts[last + 1]


class Pattern(NamedTuple):
    """The words from `first` to `last` of a clause fit `key`, with `name` for its "*"."""

    key: str
    first: int
    last: int
    name: list[str]


def clauses(text: str) -> list[Clause]:
    """Cut at line ends and punctuation."""
    found = []
    for start, end in itertools.pairwise([0, *(end.end() for end in _END.finditer(text))]):
        if words := WORD.findall(part := text[start:end]):
            size = len(words) - (0 if part.isascii() else len(_CHARACTER.findall(part)) / 2)
            found.append(Clause(start, part, words, _folded(words), size))
    return found


def patterns(parts: list[Clause], at: int) -> Iterator[Pattern]:
    """Yield the patterns that a clause fits as a whole, and those of a text's last words.

    >>> [each.key for each in patterns(clauses("Hi, this is Ann Lee from Oslo. Help"), 1)]
    ['this is ann lee from oslo', 'this is * from *']
    """
    clause, before = parts[at], parts[at - 1] if at else None
    words, count, may_be_name = clause.words, len(clause.words), clause.may_be_name
    label = before.key if before and before.text.rstrip(" ").endswith((":", "：")) else ""
    yield Pattern(f"{label}: {clause.key}" if label and may_be_name else clause.key, 0, count, [])
    if 1 < count <= _LONGEST_SHAPED and not clause.text.islower():
        yield from (Pattern(key, 0, count, name) for key, name in _shapes(words))
    if 1 < clause.size <= 3 and count > (step := 1 if clause.size == count else 2):
        yield Pattern(_folded(words[:step]) + " *", 0, count, words[step:])
        yield Pattern("* " + _folded(words[-step:]), 0, count, words[:-step])
    if may_be_name and before and not label:
        yield Pattern(f"{before.key}\n*", 0, count, words)
    if at + 1 < len(parts):
        if may_be_name:
            yield Pattern(f"*\n{parts[at + 1].key}", 0, count, words)
    elif count == clause.size > 4:  # chat has no punctuation before "cheers ann"
        yield Pattern(f"…{_folded(words[-2:])}", count - 2, count, [])
        yield Pattern(f"…{_folded(words[-2:-1])} *", count - 2, count, words[-1:])


def runs(clause: Clause) -> Iterator[Pattern]:
    """Yield each run of five words, for the long phrases that no punctuation sets off."""
    plain = ["0" if _HAS_CODE.search(word) else word.lower() for word in clause.words]
    for n in range(len(plain) - RUN + 1):
        yield Pattern(" ".join(plain[n : n + RUN]), n, n + RUN, [])


def _folded(words: list[str]) -> str:
    key = " ".join(words).lower()
    return _CODE.sub("0", key) if _HAS_CODE.search(key) else key


def _shapes(words: list[str]) -> Iterator[tuple[str, list[str]]]:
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
            yield _folded(shape), [word for word, name in zip(words, named, strict=True) if name]
