"""What a query asks for: its terms, with typing errors repaired, and its codes."""

import re
import sqlite3
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from docrnn.search import keywords
from docrnn.search.terms import STOP_WORDS, parts_of, term_of, unaccented
from docrnn.tokenizer import tokenize

_STOP_WEIGHT = 0.5
_MOST_REPAIRS = 8
_REPAIRABLE_LENGTHS = range(4, 25)
_REPAIR_RATIO = 30  # documents hold typos too: a word this much rarer than its neighbour may be one
_RARE_DOCUMENTS, _RARE_SHARE = 10, 0.001
_MOST_CODES = 32
_COMPOUND = re.compile(r"[A-Za-z0-9]+(?:[-_./:\u2010-\u2015][A-Za-z0-9]+)*")
_QUANTITY = re.compile(r"\d{1,3}-[a-z]{3,}|\d{1,2}\.\d+")  # "10-year", "0.05"


class Query(NamedTuple):
    """A query, read against one index.

    Attributes:
        text: With its typos repaired, for the model.
        weights: The weight of each term.
        leading: Its terms in order, without stop words unless it has nothing else.
        is_found: Whether any document holds a leading term.
    """

    text: str
    weights: dict[str, float]
    leading: list[str]
    is_found: bool


def parse(sql: sqlite3.Connection, text: str, is_word: Callable[[str], bool]) -> Query:
    """Read a query. `is_word` says whether the model knows a token: then it is no typo."""
    tokens = tokenize(text)
    meaningful = [token for token in tokens if token not in STOP_WORDS] or tokens
    found = keywords.frequencies(sql, set(map(term_of, meaningful)))
    counts = Counter(map(term_of, meaningful))
    weights = {term_of(token): _STOP_WEIGHT for token in tokens}
    weights |= {term: count**0.5 for term, count in counts.items()}
    stand_ins: dict[str, list[str]] = {}
    tries = _MOST_REPAIRS
    for token in sorted(dict.fromkeys(meaningful), key=lambda token: found[term_of(token)]):
        frequency = found[term_of(token)]
        if parts := parts_of(token):
            stand_ins[token] = [] if frequency else parts
        elif tries and frequency <= 1 and _is_repairable(token) and not is_word(token):
            tries -= 1
            if repair := _repair(sql, token, max(1, frequency * _REPAIR_RATIO), is_word):
                stand_ins[token] = [repair]
                if not frequency:
                    whole_word = rf"\b{re.escape(token)}\b"
                    text = re.sub(whole_word, repair, text, flags=re.IGNORECASE)
        for other in stand_ins.get(token, []):
            weights.setdefault(term_of(other), 0.5 if frequency else 1.0)
    leading = [term_of(each) for token in meaningful for each in (token, *stand_ins.get(token, []))]
    return Query(text, weights, leading, bool(found or keywords.frequencies(sql, leading)))


def _is_repairable(token: str) -> bool:
    return token.isalpha() and len(token) in _REPAIRABLE_LENGTHS


def _repair(
    sql: sqlite3.Connection, token: str, least: int, is_word: Callable[[str], bool]
) -> str | None:
    """The commonest word one slip away, if at least `least` documents hold it."""
    terms = {word: term_of(word) for word in _slips(unaccented(token))}
    found = keywords.frequencies(sql, terms.values())
    words = [word for word, term in terms.items() if found[term] >= least]
    return max(words, key=lambda word: (is_word(word), found[terms[word]]), default=None)


def _slips(word: str) -> Iterator[str]:
    """A short word is one letter away from many real ones, so fewer of its slips count."""
    block = ord(max(word)) // 128 * 128  # an alphabet's letters lie together in Unicode
    others = (c for c in map(chr, range(block, block + 128)) if c.isalpha() and not c.isupper())
    letters = string.ascii_lowercase if word.isascii() else "".join(others)
    for at in range(len(word) + 1):
        before, after = word[:at], word[at:]
        if len(after) > 1:
            yield before + after[1] + after[0] + after[2:]
        if at or len(word) > 5:
            yield from (before + letter + after for letter in letters)
            if after and len(word) > 4:
                yield from (before + letter + after[1:] for letter in ("", *letters))


def rare_codes(sql: sqlite3.Connection, text: str, documents: int) -> Iterator[np.ndarray]:
    """For each code in the text that few documents hold, yield their slots."""
    most = max(_RARE_DOCUMENTS, int(_RARE_SHARE * documents))
    compounds = _COMPOUND.findall(unicodedata.normalize("NFKC", text))
    shouting = text.isupper() and len(compounds) > 1
    codes = dict.fromkeys(each for each in compounds if _is_code(each, shouting))
    for code in list(codes)[:_MOST_CODES]:
        # As it is written, or failing that with its separators left out or put in.
        tokens = tokenize(code)
        for phrase in (tokens, ["".join(tokens)], re.findall(r"[a-z]+|\d+", code.lower())):
            slots = keywords.holding(sql, list(map(term_of, phrase)), most + 1)
            if len(slots):
                if len(slots) <= most:
                    yield slots
                break


def _is_code(word: str, shouting: bool) -> bool:
    if len(word) < 3 + word.isdigit() or _QUANTITY.fullmatch(word):
        return False
    in_capitals = word.isupper() and len(word) > 4 and not shouting
    return in_capitals or "_" in word or any(map(str.isdigit, word))
