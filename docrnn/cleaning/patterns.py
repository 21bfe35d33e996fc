"""Cut a text into clauses, and give the patterns by which boilerplate is known.

A saved `Cleaner` holds digests of patterns: one that is spelled differently here is forgotten.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_SIGNS = r"\x00-/:-@\[-`{-\xbf،؛؟।\u2000-\u2bff\u3000-\u303f\ufe00-\uff0f\uff1a-\uff20"
LETTER = f"[^{_SIGNS}{UNSPACED}]"
WORD = re.compile(rf"{LETTER}+(?:(?:['’.@/_+-]|://){LETTER}+)*|[{UNSPACED}]")
_END = re.compile(
    r"(?<![.!?,;:…])[.!?,;:…]++[\"'”)\]]*+(?:\s+|\Z)|[\n。！？，；：、،؟।|)\]】）—]\s*"
    r"|[ ][-–/·•~*]+\s+|(?=[(\[【（])|\Z"
)
_CODE, _CHARACTER = re.compile(r"[\d@/]"), re.compile(f"[{UNSPACED}]")
_RUN, _LONGEST_SHAPED, _LONGEST_SIGNATURE = 5, 30, 12  # words; words; clauses

Pattern = tuple[str, int, int, str]  # a key, the span that fits it, and what stands for its "*"


class Clause(NamedTuple):
    start: int
    end: int  # after its punctuation
    words: list[str]  # in a script without spaces, each character is one
    size: float  # in words, of which such a character is a half
    may_be_name: bool  # or a title, a firm or a number, as in a signature


def clauses(text: str) -> Iterator[Clause]:
    for start, end in itertools.pairwise([0, *(end.end() for end in _END.finditer(text))]):
        if words := WORD.findall(text, start, end):
            size = len(words) - len(_CHARACTER.findall(text, start, end)) / 2
            named = (word[0].isupper() or bool(_CODE.search(word)) for word in words)
            may_be_name = size <= 2 or size <= 7 and 3 * sum(named) >= 2 * len(words)
            yield Clause(start, end, words, size, may_be_name)


def patterns(text: str) -> Iterator[Pattern]:
    """Yield the patterns that each clause fits, whole, with a name left open, or in part.

    >>> [key for key, *_ in patterns("This is Ann Lee, order 1042")][:2]
    ['this is ann lee', 'this is *']
    """
    parts = list(clauses(text))
    for at, (start, end, words, size, may_be_name) in enumerate(parts):
        if at and may_be_name and text[max(0, start - 3) : start].rstrip(" ").endswith((":", "：")):
            yield f"{_key(parts[at - 1].words)}: {_key(words)}", start, end, ""
            continue  # a form's value is known only with its label
        yield _key(words), start, end, ""
        shape = [w if n == 0 or len(w) < 2 or not w.istitle() else "*" for n, w in enumerate(words)]
        if "*" in shape and len(words) <= _LONGEST_SHAPED:
            yield _key(shape), start, end, " ".join(w for w in words if w not in shape)
        if 1 < size <= 3 and len(words) > (step := 1 if size == len(words) else 2):
            yield _key([*words[:step], "*"]), start, end, " ".join(words[step:])
            yield _key(["*", *words[-step:]]), start, end, " ".join(words[:-step])
        if may_be_name and at:  # a name under a sign-off, with its details
            card = itertools.takewhile(lambda c: c.may_be_name, parts[at : at + _LONGEST_SIGNATURE])
            yield _key(parts[at - 1].words) + "\n*", start, max(card).end, " ".join(words)
        if may_be_name and at + 1 < len(parts):
            yield "*\n" + _key(parts[at + 1].words), start, end, " ".join(words)
        if len(words) >= _RUN:  # chat sets off neither a long phrase nor "cheers ann"
            plain = ["0" if _CODE.search(word) else word.lower() for word in words]
            edges = [*(word.start() for word in WORD.finditer(text, start, end)), end]
            for n in range(len(words) - _RUN + 1):
                yield "~" + " ".join(plain[n : n + _RUN]), edges[n], edges[n + _RUN], ""
            if at + 1 == len(parts) and size == len(words):
                yield "…" + _key(words[-2:]), edges[-3], end, ""
                yield "…" + _key([words[-2], "*"]), edges[-3], end, words[-1]


def _key(words: list[str]) -> str:
    """The words in lower case, with one 0 for numbers or addresses in a row, one * for names."""
    key = " ".join("0" if _CODE.search(word) else word for word in words).lower()
    return re.sub(r"([0*])( \1)+", r"\1", key)
