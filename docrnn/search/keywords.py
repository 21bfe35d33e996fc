"""The full-text index, and BM25 over it.

FTS5 stores where each term occurs. Scoring is done here, which is six times as fast as its own
`bm25()`, and stays sound for a term that most documents hold.
"""

import itertools
import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from docrnn.search.database import integers
from docrnn.search.terms import terms_of

SCHEMA = """
    CREATE TABLE terms (term TEXT PRIMARY KEY, documents INTEGER) WITHOUT ROWID;
    CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = ascii, columnsize = 0);
    CREATE VIRTUAL TABLE occurrences USING fts5vocab (keywords, instance)
"""

_K1, _B = 1.2, 0.75
_LEAD_TERMS, _LEAD_WEIGHT = 15, 0.5  # a text opens with its title or subject
_NEAR_TERMS, _NEAR_WEIGHT = 5, 0.5  # neighbours in the query that are close in the text
_SLOT_SHIFT = 32  # an occurrence is one number: its slot, then its position
# A query reads its rarest terms first. It stops at this many documents in all, or for a large
# index this share of them, since the remaining terms are slow to read and say little.
_BUDGET, _BUDGET_SHARE = 30_000, 0.3


def insert(sql: sqlite3.Connection, slots: list[int], texts: list[str]) -> list[int]:
    """Index texts, and return their lengths in terms."""
    rows = list(map(terms_of, texts))
    # FTS5 starts a new segment whenever the row number falls.
    in_order = sorted(zip(slots, rows, strict=True))
    sql.executemany("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", in_order)
    sql.executemany(
        "INSERT INTO terms VALUES (?1, ?2) ON CONFLICT DO UPDATE SET documents = documents + ?2",
        _documents_by_term(rows),
    )
    return [row.count(" ") + 1 if row else 0 for row in rows]


def delete(sql: sqlite3.Connection, slots: list[int]) -> None:
    stored = "SELECT terms FROM keywords WHERE rowid = ?"
    counts = _documents_by_term(sql.execute(stored, (slot,)).fetchone()[0] for slot in slots)
    sql.executemany("DELETE FROM terms WHERE term = ? AND documents = ?", counts)
    sql.executemany("UPDATE terms SET documents = documents - ?2 WHERE term = ?1", counts)
    sql.executemany("DELETE FROM keywords WHERE rowid = ?", zip(sorted(slots)))


def _documents_by_term(rows: Iterable[str]) -> list[tuple[str, int]]:
    return sorted(Counter(itertools.chain.from_iterable(set(r.split()) for r in rows)).items())


def frequencies(sql: sqlite3.Connection, terms: Iterable[str]) -> Counter[str]:
    """How many documents hold each term."""
    query = "SELECT term, documents FROM terms WHERE term IN (SELECT value FROM json_each(?))"
    return Counter(dict(sql.execute(query, (json.dumps(list(terms), ensure_ascii=False),))))


def holding(sql: sqlite3.Connection, phrase: Sequence[str], most: int) -> np.ndarray:
    """The slots of at most `most` documents that hold these terms in a row."""
    query = "SELECT group_concat(rowid) FROM (SELECT rowid FROM keywords(?) LIMIT ?)"
    # A term has only letters, digits and marks, so none of FTS5's syntax can come in with it.
    return integers(sql, query, '"' + " ".join(phrase) + '"', most)


def bm25(
    sql: sqlite3.Connection,
    weights: dict[str, float],
    leading: Sequence[str],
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
    read: dict[str, tuple[np.ndarray, float]] = {}
    for term, frequency in reversed(frequencies(sql, weights).most_common()):
        budget -= frequency
        if budget < 0 and (term not in is_leading or np.count_nonzero(matched) >= enough):
            continue
        found = _occurrences(sql, term)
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


def _occurrences(sql: sqlite3.Connection, term: str) -> np.ndarray:
    query = f"SELECT group_concat((doc << {_SLOT_SHIFT}) + offset) FROM occurrences WHERE term = ?"
    return np.sort(integers(sql, query, term), kind="stable")  # in order already, but unpromised
