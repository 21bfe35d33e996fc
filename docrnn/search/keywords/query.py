"""What a query asks for: its terms, with typing errors repaired, and its codes."""

import itertools
import re
import sqlite3
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from docrnn.search.keywords import fulltext
from docrnn.search.keywords.fulltext import Term
from docrnn.search.keywords.terms import RUN, parts_of, piece_of
from docrnn.text import languages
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
        stop_words: The index's.
    """

    text: str
    weights: dict[Term, float]
    leading: list[Term]
    stop_words: frozenset[str]

    @property
    def words(self) -> frozenset[str]:
        """The index's words that it matches, for a snippet to show."""
        return frozenset(word for term in self.leading for word in term.words)


def parse(sql: sqlite3.Connection, text: str, is_word: Callable[[str], bool]) -> Query:
    """Read a query. `is_word` says whether the model knows a token: then it is no typo."""
    pieces, stop_words = list(map(piece_of, text.split())), fulltext.stop_words(sql)
    tokens = [token for piece in pieces for token in piece.tokens]
    wholes = [whole for piece in pieces for whole in (*piece.literals, *piece.hyphenated)]
    terms = _terms(sql, [*tokens, *wholes])
    # A hyphenated word that nobody joins is only its parts, however they are written.
    wholes = [w for w in wholes if any("." in f or "-" not in f for f in terms[w].words)]
    meaningful = [token for token in tokens if token not in stop_words]
    if not meaningful and not wholes:
        meaningful = tokens
    frequency = {token: terms[token].frequency for token in meaningful}
    stand_ins = {token: parts_of(token) for token in frequency if not frequency[token]}
    parts = {part for whole in wholes for part in piece_of(whole).tokens}
    suspects = _repairs(sql, frequency, lambda word: word in parts or is_word(word))
    for typo, repair in suspects.items():
        stand_ins[typo] = [repair]
        if not frequency[typo]:
            text = re.sub(rf"\b{re.escape(typo)}\b", repair, text, flags=re.IGNORECASE)
    terms |= _terms(sql, itertools.chain(*stand_ins.values()))
    weights = {terms[token]: _MINOR_WEIGHT for token in tokens}
    counts = Counter(terms[word] for word in (*meaningful, *wholes) if word not in parts)
    weights |= {term: count**0.5 for term, count in counts.items()}
    for token, others in stand_ins.items():
        for other in others:
            weights.setdefault(terms[other], _MINOR_WEIGHT if frequency[token] else 1.0)
    in_order = (each for token in meaningful for each in (token, *stand_ins.get(token, [])))
    leading = [terms[word] for word in (*in_order, *wholes) if terms[word].words]
    return Query(text, {t: weight for t, weight in weights.items() if t.words}, leading, stop_words)


def _terms(sql: sqlite3.Connection, words: Iterable[str]) -> dict[str, Term]:
    language = fulltext.language(sql)
    terms = fulltext.terms(sql, {word: languages.query_stems(word, language) for word in words})
    others = {w: languages.other_stems(w, language) for w, term in terms.items() if not term.words}
    return terms | fulltext.terms(sql, {word: stems for word, stems in others.items() if stems})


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
    terms = _terms(sql, dict.fromkeys(_slips(unaccented(token))))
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


def rare_codes(sql: sqlite3.Connection, text: str, documents: int) -> Iterator[np.ndarray]:
    """For each code in the text that few documents hold, yield their slots.

    A code with signs in it that is the whole query counts however many hold it.
    """
    most = max(_RARE_DOCUMENTS, int(_RARE_SHARE * documents))
    text = unicodedata.normalize("NFKC", text)
    compounds = _COMPOUND.findall(text)
    is_alone, shouting = len(text.split()) == 1, text.isupper() and len(compounds) > 1
    for code in list(dict.fromkeys(compounds))[:_MOST_CODES]:
        tokens, literals, _ = piece_of(code)
        is_code = _is_code(code, shouting)
        is_typed = is_alone and bool(literals or (is_code and not code.isalnum()))
        if not is_typed and not is_code:
            continue
        # As it is written, or failing that with other separators, or none, or some put in.
        phrases = [tokens, ["".join(tokens)], re.findall(r"[^\W\d_]+[+#]*|\d+", code.lower())]
        if literals:
            whole = literals[0]
            phrases = [[whole[1:] if re.fullmatch(r"v[\d.]+", whole) else whole], tokens]
        limit = documents if is_typed else most
        for phrase in phrases:
            slots = fulltext.holding(sql, phrase, limit + 1)
            if len(slots):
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
