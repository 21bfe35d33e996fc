"""Answer a query from one moment of an index."""

import sqlite3

import numpy as np

from docrnn.search import keywords, query, ranking
from docrnn.search.embedding import embed_one, known_words
from docrnn.search.terms import STOP_WORDS
from docrnn.search.vector_blocks import Cache

MODES = ("hybrid", "vector", "keyword")

_ENOUGH_MATCHES = 100


def scores(
    sql: sqlite3.Connection,
    cache: Cache,
    text: str,
    mode: str,
    allowed: np.ndarray,
    count: int,
) -> np.ndarray:
    """Return (slots,), above 0 for the allowed documents that match."""
    if not allowed.any():
        return np.zeros(len(allowed), np.float32)
    parsed = query.parse(sql, text, lambda word: bool(known_words(cache.model(sql), word)))
    if mode == "vector":
        vector = _vector(sql, cache, parsed)
        return ranking.cosines(cache.vectors_for_query(sql), vector, allowed)
    lengths, enough = cache.lengths.read(sql), max(count, _ENOUGH_MATCHES)
    result = keywords.bm25(sql, parsed.weights, parsed.leading, lengths, allowed, enough)
    if mode == "hybrid":
        vector = _vector(sql, cache, parsed)
        result = ranking.fused(result, vector, cache.vectors_for_query(sql), allowed, count)
    else:
        result /= result.max() or 1
    for slots in query.rare_codes(sql, text, int(np.count_nonzero(lengths >= 0))):
        result[slots] += 2 * allowed[slots]  # clear of every score without it
    return result


def _vector(sql: sqlite3.Connection, cache: Cache, parsed: query.Query) -> np.ndarray:
    """Zero for a query of strange words. A guess from their spelling would find noise."""
    model = cache.model(sql)
    if parsed.is_found or set(map(str.lower, known_words(model, parsed.text))) - STOP_WORDS:
        return embed_one(model, parsed.text)
    return np.zeros(cache.vector_size, np.float32)
