"""What a query asks for: its terms, with typing errors repaired, and its codes."""

import itertools
import re
import sqlite3
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from docrnn.search import keywords
from docrnn.search.documents import read
from docrnn.search.terms import STOP_WORDS, parts_of, term_of, unaccented
from docrnn.tokenizer import tokenize

_STOP_WEIGHT = 0.5
_MOST_REPAIRS, _EXAMPLES = 8, 3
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
    frequency = {token: found[term_of(token)] for token in meaningful}
    stand_ins = {token: parts_of(token) for token in frequency if not frequency[token]}
    for typo, repair in _repairs(sql, frequency, is_word).items():
        stand_ins[typo] = [repair]
        if not frequency[typo]:
            text = re.sub(rf"\b{re.escape(typo)}\b", repair, text, flags=re.IGNORECASE)
    for token, others in stand_ins.items():
        for other in others:
            weights.setdefault(term_of(other), 0.5 if frequency[token] else 1.0)
    leading = [term_of(each) for token in meaningful for each in (token, *stand_ins.get(token, []))]
    return Query(text, weights, leading, bool(found or keywords.frequencies(sql, leading)))


def _repairs(
    sql: sqlite3.Connection, frequency: dict[str, int], is_word: Callable[[str], bool]
) -> dict[str, str]:
    """For each token that seems mistyped, the word that was meant."""
    rare = (token for token in sorted(frequency, key=frequency.__getitem__) if frequency[token] < 2)
    strange = (token for token in rare if _is_repairable(token) and not is_word(token))
    suspects = list(itertools.islice(strange, _MOST_REPAIRS))
    tried = ((t, _repair(sql, t, max(1, frequency[t] * _REPAIR_RATIO), is_word)) for t in suspects)
    repairs = {token: repair for token, repair in tried if repair}
    # Among words that all miss, one near hit is chance: the query is about something else.
    return repairs if any(frequency.values()) or 2 * len(repairs) > len(suspects) else {}


def _is_repairable(token: str) -> bool:
    return token.isalpha() and len(token) in _REPAIRABLE_LENGTHS and not parts_of(token)


def _repair(
    sql: sqlite3.Connection, token: str, least: int, is_word: Callable[[str], bool]
) -> str | None:
    """The commonest word one slip away, if at least `least` documents hold it."""
    terms = {word: term_of(word) for word in _slips(unaccented(token))}
    found = keywords.frequencies(sql, terms.values())
    words = [word for word, term in terms.items() if found[term] >= least]
    # Many slips that are no word have the stem of one.
    real = (word for word in words if is_word(word) or _is_written(sql, word))
    return max(real, key=lambda word: found[terms[word]], default=None)


def _is_written(sql: sqlite3.Connection, word: str) -> bool:
    examples = read(sql, keywords.holding(sql, [term_of(word)], _EXAMPLES))
    return any(word in map(unaccented, tokenize(example.text)) for example in examples)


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
