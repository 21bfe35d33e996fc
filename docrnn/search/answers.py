"""Answer a query from one moment of an index: filter documents, score passages, keep the best."""

import sqlite3

import numpy as np

from docrnn.readers.markup import readable
from docrnn.search import documents, ranking
from docrnn.search.documents import Hit
from docrnn.search.keywords import fulltext, query
from docrnn.search.storage.embedding import Space
from docrnn.search.storage.vector_blocks import Cache

MODES = ("hybrid", "vector", "keyword")


def search(
    sql: sqlite3.Connection,
    cache: Cache,
    space: Space,
    text: str,
    mode: str,
    allowed: np.ndarray,
    page: slice,
) -> list[Hit]:
    """`allowed` is (slots,) of bool, true for the documents that may be found."""
    if not allowed.any():
        return []
    layout, lengths, text = cache.layout(sql), cache.lengths.read(sql), readable(text)
    allowed = layout.searched(allowed)
    own = space.boilerplate.strip(text)
    parsed = query.parse(sql, own, lambda word: bool(space.encoder.known_words(word)))
    if mode == "vector":
        scores = ranking.cosines(cache.vectors_for_query(sql), _vector(space, parsed), allowed)
    else:
        enough = max(page.stop, ranking.CANDIDATES)
        scores = fulltext.bm25(sql, parsed.weights, parsed.leading, lengths, allowed, enough)
        if mode == "hybrid":
            vector, vectors = _vector(space, parsed), cache.vectors_for_query(sql)
            scores = ranking.fused(scores, vector, vectors, allowed, layout, page.stop)
        else:
            scores /= scores.max() or 1
        for slots in query.rare_codes(sql, own, int(np.count_nonzero(lengths >= 0))):
            scores[slots] += 2 * allowed[slots]  # clear of every score without it
    slots, best = ranking.best(ranking.by_best_passage(scores, layout), page.stop)
    return documents.hits(sql, slots[page], best[page], parsed.words)


def similar(
    sql: sqlite3.Connection, cache: Cache, slot: int, allowed: np.ndarray, page: slice
) -> list[Hit]:
    """Compare whole documents. A long one's hit shows its nearest passage."""
    vectors, allowed = cache.vectors_for_query(sql), allowed.copy()
    vector, allowed[slot] = vectors[np.array([slot])][0], False
    slots, cosines = ranking.best(ranking.cosines(vectors, vector, allowed), page.stop)
    shown = []
    for document in slots[page].tolist():
        passages = np.array(documents.passages_of(sql, document) or [document])
        shown.append(passages[(vectors[passages] @ vector).argmax()])
    return documents.hits(sql, np.array(shown), cosines[page])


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
    return documents.hits(sql, slots, best.round(6))


def _vector(space: Space, parsed: query.Query) -> np.ndarray:
    """Zero for a query of strange words. A guess from their spelling would find noise."""
    space.check_tokenizer()
    encoder = space.encoder
    if parsed.leading or set(map(str.lower, encoder.known_words(parsed.text))) - parsed.stop_words:
        return encoder.encode([parsed.text], warn=False)[0]
    return np.zeros(encoder.state.config.vector_size, np.float32)
