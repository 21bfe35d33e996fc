"""Answer a query from one moment of an index: filter documents, score passages, keep the best."""

import sqlite3

import numpy as np

from docrnn.readers.markup import readable
from docrnn.search import documents, ranking
from docrnn.search.documents import Hit
from docrnn.search.keywords import query
from docrnn.search.keywords.bm25 import bm25
from docrnn.search.keywords.postings import Postings
from docrnn.search.storage.cache import Cache
from docrnn.search.storage.embedding import Embedder

_VECTOR_SHARES = {8: 0.95, 10: 0.6, 60: 0.4}  # by the words of a typical text
_MOST_SHARE = 1.25  # less the share of the query that a text spells out, which then must lead
_LEAST = 0.01  # so that a hit never scores 0, and a code's holder can rise above any other


def search(
    sql: sqlite3.Connection,
    cache: Cache,
    embedder: Embedder,
    text: str,
    mode: str,
    allowed: np.ndarray,
    page: slice,
) -> list[Hit]:
    """`allowed` is (slots,) of bool, true for the documents that may be found."""
    if not allowed.any():
        return []
    layout, lengths = cache.layout(sql), cache.lengths.read(sql)
    allowed, own = layout.searched(allowed), embedder.cleaner.strip(readable(text))
    parsed = query.parse(sql, own, lambda word: bool(embedder.encoder.known_words(word)))
    if mode == "vector":
        vector = _vector(embedder, parsed)
        scores = parsed.known * ranking.cosines(cache.vectors_for_query(sql), vector, allowed)
    else:
        postings, enough = cache.derived(sql, Postings), max(page.stop, ranking.CANDIDATES)
        scores, whole = bm25(postings, parsed, lengths, allowed, enough)
        # How good the best hit is: the share of the query that it meets.
        quality = min(1, scores.max() / whole) if whole else 0
        if mode == "hybrid":
            vector, vectors = _vector(embedder, parsed), cache.vectors_for_query(sql)
            share = ranking.vector_share(sql, cache, _VECTOR_SHARES)
            share = parsed.known * min(share, _MOST_SHARE - quality)
            scores = ranking.fused(scores, vector, vectors, allowed, layout, page.stop, share)
            if vector.any():
                cosine = (vectors[scores.argmax(0, keepdims=True)] @ vector).item()
                quality = (quality + parsed.known * max(cosine, _LEAST)) / 2
        scores *= min(quality, 1 - _LEAST) / (scores.max() or 1)
        codes = query.rare_codes(sql, postings, own, int(np.count_nonzero(lengths >= 0)))
        scores = _codes_first(scores, [slots[allowed[slots]] for slots in codes], len(own.split()))
    slots, best = ranking.best(ranking.by_best_passage(scores, layout), page.stop)
    found = zip(slots[page], best[page].clip(max=1), strict=True)
    return [documents.hit(sql, slot, score, parsed.words) for slot, score in found]


def _codes_first(scores: np.ndarray, holders: list[np.ndarray], words: int) -> np.ndarray:
    """Lift the holders of a query's codes above all others: the less else it asks, the higher."""
    if not holders:
        return scores
    slots, held = np.unique(np.concatenate(holders), return_counts=True)
    scores, top = scores.astype(np.float64), float(scores.max())
    lift = (3 * held + scores[slots]) / (3 * len(holders) + 1) / words**0.5
    scores[slots] = top + (1 - top) * lift
    return scores


def nearest(
    sql: sqlite3.Connection, cache: Cache, vector: np.ndarray, allowed: np.ndarray, count: int
) -> list[Hit]:
    """Search by a vector alone. Documents that do not match fill the list, with a score of 0."""
    layout = cache.layout(sql)
    allowed = layout.searched(allowed)
    scores = allowed * np.finfo(np.float32).tiny
    if vector.any():
        vector = vector / np.linalg.norm(vector)
        scores += ranking.cosines(cache.vectors_for_query(sql), vector, allowed).clip(0)
    slots, best = ranking.best(ranking.by_best_passage(scores, layout), count)
    return [documents.hit(sql, *each) for each in zip(slots, best.round(6), strict=True)]


def _vector(embedder: Embedder, parsed: query.Query) -> np.ndarray:
    """Zero for a query of strange words. A guess from their spelling would find noise."""
    known = set(map(str.lower, embedder.encoder.known_words(parsed.text))) - parsed.stop_words
    return embedder.embed([parsed.text if parsed.leading or known else ""], warn=False)[0]
