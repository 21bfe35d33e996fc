"""Cut a text into clauses, and give the patterns by which boilerplate is known.

A saved `Cleaner` holds digests of patterns: one that is spelled differently here is forgotten.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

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
_RUN, _LONGEST_SHAPED = 5, 30  # words
_LONGEST_SIGNATURE = 12  # clauses


class Clause(NamedTuple):
    start: int
    end: int  # after its punctuation
    words: list[str]  # in a script without spaces, each character is one
    key: str
    size: float  # in words, of which such a character is a half
    may_be_name: bool  # or a title, a firm or a number, as in a signature


class Pattern(NamedTuple):
    """The text from `start` to `end` fits `key`, with `name` for its "*"."""

    key: str
    start: int
    end: int
    name: tuple[str, ...] = ()


def clauses(text: str) -> Iterator[Clause]:
    """Cut at line ends and punctuation."""
    for start, end in itertools.pairwise([0, *(end.end() for end in _END.finditer(text))]):
        if words := WORD.findall(part := text[start:end]):
            size = len(words) - (0 if part.isascii() else len(_CHARACTER.findall(part)) / 2)
            named = (word[0].isupper() or bool(_HAS_CODE.search(word)) for word in words)
            may_be_name = size <= 2 or size <= 7 and 3 * sum(named) >= 2 * len(words)
            yield Clause(start, end, words, _folded(words), size, may_be_name)


def patterns(text: str) -> Iterator[Pattern]:
    """Yield the patterns that each clause fits, and those of a text's last words.

    >>> [each.key for each in patterns("This is Ann Lee, order 1042")][:4]
    ['this is ann lee', 'this is *', '* is *', '*\\norder 0']
    """
    parts = list(clauses(text))
    for at, (start, end, words, key, size, may_be_name) in enumerate(parts):
        before, after = parts[at - 1] if at else None, parts[at + 1 : at + _LONGEST_SIGNATURE]
        is_value = before and text[before.start : before.end].rstrip(" ").endswith((":", "："))
        yield Pattern(
            f"{before.key}: {key}" if before and is_value and may_be_name else key, start, end
        )
        if 1 < len(words) <= _LONGEST_SHAPED and not text[start:end].islower():
            yield from (Pattern(shape, start, end, name) for shape, name in _shapes(words))
        if 1 < size <= 3 and len(words) > (step := 1 if size == len(words) else 2):
            yield Pattern(_folded(words[:step]) + " *", start, end, tuple(words[step:]))
            yield Pattern("* " + _folded(words[-step:]), start, end, tuple(words[:-step]))
        if may_be_name and before and not is_value:  # a name under a sign-off, with its details
            *_, last = parts[at], *itertools.takewhile(lambda each: each.may_be_name, after)
            yield Pattern(f"{before.key}\n*", start, last.end, tuple(words))
        if may_be_name and after:
            yield Pattern(f"*\n{after[0].key}", start, end, tuple(words))
        if not after and len(words) == size > 4:  # chat has no punctuation before "cheers ann"
            start = list(WORD.finditer(text, start, end))[-2].start()
            yield Pattern(f"…{_folded(words[-2:])}", start, end)
            yield Pattern(f"…{_folded(words[-2:-1])} *", start, end, (words[-1],))


def runs(text: str) -> Iterator[Pattern]:
    """Yield each run of five words, for the long phrases that no punctuation sets off."""
    for start, end, words, *_ in clauses(text):
        plain = ["0" if _HAS_CODE.search(word) else word.lower() for word in words]
        edges = [*(word.start() for word in WORD.finditer(text, start, end)), end]
        for n in range(len(plain) - _RUN + 1):
            yield Pattern("~" + " ".join(plain[n : n + _RUN]), edges[n], edges[n + _RUN])


def _folded(words: list[str]) -> str:
    """The words in lower case, with 0 for any numbers or addresses in a row."""
    key = " ".join(words).lower()
    return _CODE.sub("0", key) if _HAS_CODE.search(key) else key


def _shapes(words: list[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Capitals mark the names, but the first word has one anyway: it is tried both ways."""
    named = [word[0].isupper() and len(word) > 1 and word[1] not in "'’" for word in words]
    for first in {False, named[0] and len(words) > 3}:
        named[0] = first
        if any(named) and not all(named):
            shape = " ".join(
                "*" if is_name else word for word, is_name in zip(words, named, strict=True)
            )
            yield (
                _folded([re.sub(r"\*( \*)+", "*", shape)]),
                tuple(itertools.compress(words, named)),
            )
