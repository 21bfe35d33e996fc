"""Answer a query from one moment of an index: filter documents, score passages, keep the best."""

import random

import numpy as np

from docrnn.readers.markup import readable
from docrnn.search import ranking
from docrnn.search.documents import Hit
from docrnn.search.keywords import query
from docrnn.search.keywords.bm25 import bm25
from docrnn.search.keywords.postings import Postings
from docrnn.search.storage.embedding import Embedder
from docrnn.search.storage.view import View
from docrnn.tokenizer import tokenize
from docrnn.utils.matrices import sample

_VECTOR_SHARES = {8: 0.95, 10: 0.6, 60: 0.4}  # by the words of a typical text
_MOST_SHARE = 1.25  # less the share of the query that a text spells out, which then must lead
_LEAST = 0.01  # so that a hit never scores 0, and a code's holder can rise above any other
_JUMBLES, _JUMBLED_DOCUMENTS, _OPENING = 5, 100, 2000
_FEWEST_WORDS, _MOST_WORDS = 8, 60  # in a jumble: fewer random words may well make sense


def search(
    now: View, texts: list[str], mode: str, allowed: np.ndarray, page: slice
) -> list[list[Hit]]:
    """`allowed` is (slots,) of bool, true for the documents that may be found."""
    allowed = now.layout.searched(allowed)
    return [_answer(now, text, mode, allowed, page) if allowed.any() else [] for text in texts]


def _answer(now: View, text: str, mode: str, allowed: np.ndarray, page: slice) -> list[Hit]:
    embedder = now.embedder
    own = embedder.cleaner.strip(readable(text))
    parsed = query.parse(now.sql, own, lambda word: bool(embedder.encoder.known_words(word)))
    if mode == "vector":
        vector = _vector(embedder, parsed)
        scores = parsed.known * ranking.cosines(now.vectors_for_query(), vector, allowed)
        return _hits(now, scores, page, parsed.words)
    postings, enough = now.derived(Postings), max(page.stop, ranking.CANDIDATES)
    scores, whole = bm25(postings, parsed, now.lengths, allowed, enough)
    # How good the best hit is: the share of the query that it meets.
    quality = min(1, scores.max() / whole) if whole else 0
    if mode == "hybrid":
        vector, vectors = _vector(embedder, parsed), now.vectors_for_query()
        share = parsed.known * min(ranking.vector_share(now, _VECTOR_SHARES), _MOST_SHARE - quality)
        scores = ranking.fused(scores, vector, vectors, allowed, now.layout, page.stop, share)
        if vector.any():
            cosine = (vectors[scores.argmax(0, keepdims=True)] @ vector).item()
            quality = (quality + parsed.known * max(cosine, _LEAST)) / 2
    scores *= min(quality, 1 - _LEAST) / (scores.max() or 1)
    codes = query.rare_codes(now.sql, postings, own, int(np.count_nonzero(now.lengths >= 0)))
    scores = _codes_first(scores, [slots[allowed[slots]] for slots in codes], len(own.split()))
    return _hits(now, scores, page, parsed.words)


def _codes_first(scores: np.ndarray, holders: list[np.ndarray], words: int) -> np.ndarray:
    """Lift the holders of a query's codes above all others: the less else it asks, the higher."""
    if not holders:
        return scores
    slots, held = np.unique(np.concatenate(holders), return_counts=True)
    scores, top = scores.astype(np.float64), float(scores.max())
    lift = (3 * held + scores[slots]) / (3 * len(holders) + 1) / words**0.5
    scores[slots] = top + (1 - top) * lift
    return scores


def nearest(now: View, vector: np.ndarray, allowed: np.ndarray, count: int) -> list[Hit]:
    """Search by a vector alone. Documents that do not match fill the list, with a score of 0."""
    allowed = now.layout.searched(allowed)
    scores = allowed * np.finfo(np.float32).tiny
    if vector.any():
        vector = vector / np.linalg.norm(vector)
        scores += ranking.cosines(now.vectors_for_query(), vector, allowed).clip(0)
    slots = ranking.best(ranking.by_best_passage(scores, now.layout), count)
    return now.hits(slots, scores[slots].round(6))


def jumbles(now: View, text: str | None) -> list[str]:
    """The collection's words at random: as many as the text has, or else a typical document."""
    length = now.derived(ranking.typical_length) if text is None else len(tokenize(text))
    count = min(max(round(length), _FEWEST_WORDS), _MOST_WORDS)
    chosen, strip = now.read(sample(now.all_slots(), _JUMBLED_DOCUMENTS)), now.cleaner.strip
    texts = (strip(readable(each.text[:_OPENING])) for each in chosen)
    words = [word for text in texts for word in tokenize(text) if word.isalpha()] or [""]
    rng = random.Random(0)
    return [" ".join(rng.choices(words, k=count)) for _ in range(_JUMBLES)]


def _hits(now: View, scores: np.ndarray, page: slice, words: tuple[str, ...]) -> list[Hit]:
    slots = ranking.best(ranking.by_best_passage(scores, now.layout), page.stop)[page]
    return now.hits(slots, scores[slots].clip(max=1), words)


def _vector(embedder: Embedder, parsed: query.Query) -> np.ndarray:
    """Zero for a query of strange words. A guess from their spelling would find noise."""
    known = set(map(str.lower, embedder.encoder.known_words(parsed.text))) - parsed.stop_words
    return embedder.embed([parsed.text if parsed.leading or known else ""])[0]
