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

from docrnn.search.keywords import lexicon
from docrnn.search.keywords.lexicon import Term
from docrnn.search.keywords.postings import Postings
from docrnn.search.keywords.terms import RUN, parts_of, piece_of
from docrnn.text.languages import unaccented

_MINOR_WEIGHT = 0.5  # of a stop word, and of a part of a word that is found whole
_MOST_REPAIRS = 8
_REPAIRABLE_LENGTHS = range(4, 25)
_REPAIR_RATIO = 30  # documents hold typos too: a word this much rarer than its neighbour may be one
_RARE_DOCUMENTS, _RARE_SHARE = 10, 0.001
_MOST_CODES = 32
_COMPOUND = re.compile(
    rf"(?<![A-Za-z0-9])[A-Za-z](?:\+\+|#)|\.?{RUN}(?:[-_./:@+\u2010-\u2015]{RUN})*"
)
_QUANTITY = re.compile(r"\d{1,3}-[a-z]{3,}|\d{1,2}\.\d+|\.\d+")  # "10-year", "0.05"
_ADDRESS = re.compile(r"@|\w\w\.[a-z]{2}|\+\+|#")


class Query(NamedTuple):
    """A query, read against one index.

    Attributes:
        text: With its typos repaired, for the model.
        weights: The weight of each term that the index holds.
        leading: Those terms in order, without stop words unless it has nothing else.
        missing: How many of its words, other than stop words, the index lacks.
        known: About the share of its words that the model knows. Those decide its whole vector,
            so its cosines count for only this much.
        stop_words: The index's.
    """

    text: str
    weights: dict[Term, float]
    leading: list[Term]
    missing: int
    known: float
    stop_words: frozenset[str]

    @property
    def words(self) -> tuple[str, ...]:
        """The index's words that it matches, for a snippet to show."""
        return tuple(dict.fromkeys(word for term in self.leading for word in term.words))


def parse(sql: sqlite3.Connection, text: str, is_word: Callable[[str], bool]) -> Query:
    """Read a query. `is_word` says whether the model knows a token: then it is no typo."""
    pieces, stop_words = list(map(piece_of, text.split())), lexicon.stop_words(sql)
    tokens = [token for piece in pieces for token in piece.tokens]
    wholes = [whole for piece in pieces for whole in (*piece.literals, *piece.hyphenated)]
    humps = [hump for piece in pieces for hump in piece.humps if hump not in stop_words]
    terms = lexicon.terms(sql, [*tokens, *wholes, *humps])
    # A hyphenated word that nobody joins is only its parts, however they are written.
    wholes = [w for w in wholes if any("." in f or "-" not in f for f in terms[w].words)]
    meaningful = [token for token in tokens if token not in stop_words]
    if not meaningful and not wholes:
        meaningful = tokens
    frequency = {token: terms[token].frequency for token in meaningful}
    stand_ins = {token: parts_of(token) for token in frequency if not frequency[token]}
    parts = {part for whole in wholes for part in piece_of(whole).tokens}
    names = {token for piece in pieces if piece.humps for token in piece.tokens}
    suspects = _repairs(
        sql, frequency, lambda word: word in parts or word in names or is_word(word)
    )
    for typo, repair in suspects.items():
        stand_ins[typo] = [repair]
        if not frequency[typo]:
            text = re.sub(rf"\b{re.escape(typo)}\b", repair, text, flags=re.IGNORECASE)
    terms |= lexicon.terms(sql, itertools.chain(*stand_ins.values()))
    weights = {terms[word]: _MINOR_WEIGHT for word in (*tokens, *humps)}
    counts = Counter(terms[word] for word in (*meaningful, *wholes) if word not in parts)
    weights |= {term: count**0.5 for term, count in counts.items()}
    for token, others in stand_ins.items():
        for other in others:
            weights.setdefault(terms[other], _MINOR_WEIGHT if frequency[token] else 1.0)
    in_order = (each for token in meaningful for each in (token, *stand_ins.get(token, [])))
    leading = [terms[word] for word in (*in_order, *wholes, *humps) if terms[word].words]
    missing = [t for t in frequency if not any(terms[w].words for w in (t, *stand_ins.get(t, [])))]
    meant = (token if frequency[token] else suspects.get(token, token) for token in frequency)
    known = (1 + sum(map(is_word, meant))) / (1 + len(frequency))
    weights = {term: weight for term, weight in weights.items() if term.words}
    return Query(text, weights, leading, len(missing), known, stop_words)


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
    terms = lexicon.terms(sql, dict.fromkeys(_slips(unaccented(token))))
    # Many slips that are no word have the stem of one.
    real = (
        word
        for word, term in terms.items()
        if term.frequency >= least and (word in map(unaccented, term.words) or is_word(word))
    )
    return max(real, key=lambda word: terms[word].frequency, default=None)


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


def rare_codes(
    sql: sqlite3.Connection, postings: Postings, text: str, documents: int
) -> Iterator[np.ndarray]:
    """For each code in the text that few documents hold, yield their slots.

    As the whole query, a code with signs in it or in camel case counts however many hold it.
    """
    most = max(_RARE_DOCUMENTS, int(_RARE_SHARE * documents))
    text = unicodedata.normalize("NFKC", text)
    compounds = _COMPOUND.findall(text)
    is_alone, shouting = len(text.split()) == 1, text.isupper() and len(compounds) > 1
    for code in list(dict.fromkeys(compounds))[:_MOST_CODES]:
        tokens, literals, _, humps = piece_of(code)
        is_code = _is_code(code, shouting) or len(humps) > 2
        is_typed = is_alone and bool(literals or humps or (is_code and not code.isalnum()))
        if not is_typed and not is_code:
            continue
        # As it is written, or failing that with other separators, or none, or some put in.
        phrases = [tokens, ["".join(tokens)], re.findall(r"[^\W\d_]+[+#]*|\d+", code.lower())]
        if literals:
            whole = literals[0]
            phrases = [[whole[1:] if re.fullmatch(r"v[\d.]+", whole) else whole], tokens]
        limit = documents if is_typed else most
        for phrase in phrases:
            numbers = lexicon.numbers(sql, phrase)
            if {*phrase} - {*numbers}:
                continue
            if len(phrase) == 1 and lexicon.frequency(sql, phrase[0]) > limit:
                break  # no need to read a common word's many places
            if len(slots := postings.holding([numbers[word] for word in phrase])):
                if len(slots) <= limit:
                    yield slots
                break


def _is_code(word: str, shouting: bool) -> bool:
    if _ADDRESS.search(word):
        return True
    if len(word) < 3 + word.isdigit() or _QUANTITY.fullmatch(word):
        return False
    in_capitals = word.isupper() and len(word) > 4 and not shouting
    return in_capitals or "_" in word or any(map(str.isdigit, word))
