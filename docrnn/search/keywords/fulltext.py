"""The full-text index, and BM25 over it.

FTS5 stores where each word occurs, unstemmed, and `words` maps stems to words: the language can
then change without a text being read again. Scoring is done here, which is six times as fast as
FTS5's own `bm25()`, and stays sound for a term that most documents hold.
"""

import itertools
import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.search.keywords.terms import SIGNS, words_of
from docrnn.text import languages
from docrnn.utils.sql import integers

SCHEMA = f"""
CREATE TABLE words (word TEXT, stem TEXT, texts INTEGER, PRIMARY KEY (word, stem)) WITHOUT ROWID;
CREATE INDEX words_by_stem ON words (stem);
CREATE VIRTUAL TABLE keywords
    USING fts5 (words, tokenize = "ascii tokenchars '{SIGNS}'", columnsize = 0);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (keywords, instance);
CREATE TABLE language (name TEXT, is_named INTEGER, stop_words TEXT, texts_seen INTEGER);
INSERT INTO language VALUES ('english', 0, '', 0);
"""

_LIST = "(SELECT value FROM json_each(?))"
_K1, _B = 1.2, 0.75
_LEAD_TERMS, _LEAD_WEIGHT = 15, 0.5  # a text opens with its title or subject
_NEAR_TERMS, _NEAR_WEIGHT = 5, 0.5  # neighbours in the query that are close in the text
_SLOT_SHIFT = 32  # an occurrence is one number: its slot, then its position
# A query reads its rarest terms first. It stops at this many documents in all, or for a large
# index this share of them, since the remaining terms are slow to read and say little.
_BUDGET, _BUDGET_SHARE = 30_000, 0.3
# In a short question, "why" and "not" tell much. So a stop word is dropped only if the share of
# the texts that hold it, times their mean length, is above this.
_STOP_LENGTH = 20


class Term(NamedTuple):
    """The index's words that one word of a query finds, and at most how many texts hold them."""

    words: tuple[str, ...]
    frequency: int


def insert(sql: sqlite3.Connection, slots: Sequence[int], texts: Iterable[str]) -> list[int]:
    """Index texts, and return their lengths in words."""
    rows = list(map(words_of, texts))
    # FTS5 starts a new segment whenever the row number falls.
    in_order = sorted(zip(slots, rows, strict=True))
    sql.executemany("INSERT INTO keywords (rowid, words) VALUES (?, ?)", in_order)
    counts = _texts_by_word(rows)
    known = frequencies(sql, counts)
    _count(sql, ((count, word) for word, count in counts.items() if word in known))
    _add_words(sql, ((word, count) for word, count in counts.items() if word not in known))
    is_named, seen = sql.execute("SELECT is_named, texts_seen FROM language").fetchone()
    sql.execute("UPDATE language SET texts_seen = ?", (seen + len(rows),))
    if not is_named and (seen + len(rows)).bit_length() > seen.bit_length():
        set_language(sql, None)  # the first few texts may not have been typical
    return [row.count(" ") + 1 if row else 0 for row in rows]


def delete(sql: sqlite3.Connection, slots: Sequence[int]) -> None:
    stored = "SELECT words FROM keywords WHERE rowid = ?"
    counts = _texts_by_word(row for slot in slots for (row,) in sql.execute(stored, (slot,)))
    sql.executemany("DELETE FROM words WHERE word = ? AND texts = ?", counts.items())
    _count(sql, ((-count, word) for word, count in counts.items()))
    sql.executemany("DELETE FROM keywords WHERE rowid = ?", zip(sorted(slots)))


def _texts_by_word(rows: Iterable[str]) -> dict[str, int]:
    counts = Counter(itertools.chain.from_iterable(set(row.split()) for row in rows))
    return dict(sorted(counts.items()))


def _count(sql: sqlite3.Connection, changes: Iterable[tuple[int, str]]) -> None:
    sql.executemany("UPDATE words SET texts = texts + ? WHERE word = ?", changes)


def _add_words(sql: sqlite3.Connection, counts: Iterable[tuple[str, int]]) -> None:
    own = language(sql)
    rows = ((word, stem, n) for word, n in counts for stem in sorted(languages.stems(word, own)))
    sql.executemany("INSERT INTO words VALUES (?, ?, ?)", rows)


def language(sql: sqlite3.Connection) -> str:
    return sql.execute("SELECT name FROM language").fetchone()[0]


def set_language(sql: sqlite3.Connection, named: str | None) -> None:
    """Stem in this language, or with None in the one that the texts show."""
    name = languages.checked(named) or _detected(sql)
    has_changed, stops = name != language(sql), " ".join(sorted(languages.stop_words(name)))
    update = "UPDATE language SET name = ?, is_named = ?, stop_words = ?"
    sql.execute(update, (name, named is not None, stops))
    if has_changed:
        counts = sql.execute("SELECT DISTINCT word, texts FROM words").fetchall()
        sql.execute("DELETE FROM words")
        _add_words(sql, counts)


def _detected(sql: sqlite3.Connection) -> str:
    query = "SELECT total(texts) FROM (SELECT texts FROM words GROUP BY word)"
    (total,) = sql.execute(query).fetchone()
    return languages.detected(lambda words: frequencies(sql, words), total)


def stop_words(sql: sqlite3.Connection) -> frozenset[str]:
    return frozenset(sql.execute("SELECT stop_words FROM language").fetchone()[0].split())


def frequencies(sql: sqlite3.Connection, words: Iterable[str]) -> dict[str, int]:
    """How many texts hold each of these words, if any does."""
    return dict(sql.execute(f"SELECT word, texts FROM words WHERE word IN {_LIST}", _list(words)))


def terms(sql: sqlite3.Connection, stems: Mapping[str, Collection[str]]) -> dict[str, Term]:
    """For each word, the term of all that share one of its stems."""
    by_stem = defaultdict(list)
    query = f"SELECT stem, word, texts FROM words WHERE stem IN {_LIST}"
    for stem, *count in sql.execute(query, _list(set().union(*stems.values()))):
        by_stem[stem].append(count)
    result = {}
    for word, own in stems.items():
        counts = dict(count for stem in own for count in by_stem.get(stem, ()))
        result[word] = Term(tuple(sorted(counts)), sum(counts.values()))
    # A later release of Snowball may stem a word differently. It is still found as it is typed.
    missed = [word for word, term in result.items() if word not in term.words]
    for word, count in frequencies(sql, missed).items():
        result[word] = Term((*result[word].words, word), result[word].frequency + count)
    return result


def _list(words: Iterable[str]) -> tuple[str]:
    return (json.dumps(list(words), ensure_ascii=False),)


def holding(sql: sqlite3.Connection, phrase: Sequence[str], most: int) -> np.ndarray:
    """The slots of at most `most` documents that hold these words in a row."""
    query = "SELECT group_concat(rowid) FROM (SELECT rowid FROM keywords(?) LIMIT ?)"
    # A word holds no quotes, so none of FTS5's syntax can come in with it.
    return integers(sql, query, '"' + " ".join(phrase) + '"', most)


def bm25(
    sql: sqlite3.Connection,
    weights: Mapping[Term, float],
    leading: Sequence[Term],
    lengths: np.ndarray,
    allowed: np.ndarray,
    enough: int,
) -> np.ndarray:
    """Score every slot. Only an allowed document that holds a leading term gets more than 0.

    Args:
        weights: The weight of each term of the query.
        leading: The terms that carry its meaning, in order.
        lengths: (slots,), in terms; negative where there is no document.
        allowed: (slots,) of bool.
        enough: Frequent terms are skipped only once this many documents match.
    """
    documents = np.count_nonzero(lengths >= 0)
    mean_length = (lengths.sum(dtype=np.int64) + len(lengths) - documents) / documents
    scores, matched = np.zeros(len(lengths), np.float32), np.zeros(len(lengths), bool)

    def add(found: np.ndarray, counts: np.ndarray, weight: float) -> np.ndarray:
        owners = found >> _SLOT_SHIFT
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        slots, tf = owners[starts], np.add.reduceat(counts, starts)
        scores[slots] += weight * tf / (tf + _K1 * (1 - _B + _B * lengths[slots] / mean_length))
        return slots

    budget, is_leading = _BUDGET + _BUDGET_SHARE * documents, set(leading)
    read: dict[Term, tuple[np.ndarray, float]] = {}
    for term in sorted(weights, key=lambda term: term.frequency):
        if term not in is_leading and term.frequency * mean_length > _STOP_LENGTH * documents:
            continue
        budget -= term.frequency
        if budget < 0 and (term not in is_leading or np.count_nonzero(matched) >= enough):
            continue
        found = _occurrences(sql, term)
        frequency = np.count_nonzero(np.diff(found >> _SLOT_SHIFT, prepend=-1))
        found = found[allowed[found >> _SLOT_SHIFT]]
        idf = math.log(1 + (documents - frequency + 0.5) / (frequency + 0.5))
        early = found & ((1 << _SLOT_SHIFT) - 1) < _LEAD_TERMS
        slots = add(found, 1 + _LEAD_WEIGHT * early, weights[term] * idf)
        if term in is_leading:
            matched[slots] = True
            read[term] = found, idf
    for first, second in dict.fromkeys(itertools.pairwise(t for t in leading if t in read)):
        if first != second:
            (a, idf_a), (b, idf_b) = read[first], read[second]
            near = a[b.searchsorted(a + _NEAR_TERMS) > b.searchsorted(a - _NEAR_TERMS, "right")]
            add(near, np.ones(len(near)), _NEAR_WEIGHT * min(idf_a, idf_b))
    return scores * matched


def _occurrences(sql: sqlite3.Connection, term: Term) -> np.ndarray:
    query = f"SELECT group_concat((doc << {_SLOT_SHIFT}) + offset) FROM occurrences WHERE term = ?"
    return np.sort(np.concatenate([integers(sql, query, w) for w in term.words]), kind="stable")
