"""Join keyword scores and cosines into one order. docs/reference.md gives the reasons."""

import numpy as np

from docrnn.search.storage.blocks import Vectors
from docrnn.search.storage.view import Layout, View
from docrnn.utils.matrices import blocks
from docrnn.utils.threads import in_parallel

MODES = ("hybrid", "vector", "keyword")
CANDIDATES = 500  # documents from each method
_FEEDBACK_DOCUMENTS = {0.4: 3, 0.8: 25}  # by the vectors' share: one short text says little
_NEIGHBOURHOOD, _NEIGHBOURS, _PULL = 50, 5, 2
_ROWS_AT_ONCE = 1 << 17


def typical_length(now: View) -> float:
    """The median words of a short document or a passage."""
    lengths = now.lengths
    return float(np.median(lengths[lengths > 0])) if lengths.max(initial=0) > 0 else 1.0


def vector_share(now: View, shares: dict[int, float]) -> float:
    """Short texts on one subject share few words, so their vectors count for more.

    `shares` gives the vectors' share of a score at some lengths, in words.
    """
    length = np.log(now.derived(typical_length))
    return float(np.interp(length, np.log(list(shares)), list(shares.values())))


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """The slots with the highest scores above 0, best first. Ties go to the earlier slot."""
    slots = np.flatnonzero(scores > 0)
    if len(slots) > count:
        # A sample's bar is never above the true one, and spares a partition of everything.
        sample = scores[slots[:: max(1, len(slots) // (32 * count))]]
        slots = slots[scores[slots] >= np.partition(sample, -count)[-count]]
    return slots[np.argsort(-scores[slots], kind="stable")[:count]]


def by_best_passage(scores: np.ndarray, layout: Layout) -> np.ndarray:
    """Return (slots,), in which each long document keeps only the score of its best passage."""
    passages = layout.passages[scores[layout.passages] > 0]
    if not len(passages):
        return scores
    owners, own, top = layout.owners[passages], scores[passages], np.zeros_like(scores)
    np.maximum.at(top, owners, own)
    leading = np.flatnonzero(own == top[owners])
    first = leading[np.unique(owners[leading], return_index=True)[1]]
    result = scores.copy()
    result[passages], result[passages[first]] = 0, own[first]
    return result


def fused(
    keyword: np.ndarray,
    query: np.ndarray,
    vectors: Vectors,
    allowed: np.ndarray,
    layout: Layout,
    count: int,
    share: float,
) -> np.ndarray:
    """Return (slots,): up to 1 for the best by both methods, and 0 for what does not match.

    Args:
        keyword: (slots,), BM25.
        query: (vector_size,), of length 1 or 0.
        vectors: (slots, vector_size).
        allowed: (slots,) of bool.
        count: How many documents are wanted. It does not change their order, so that pages fit.
        share: Of the vectors, in each score.
    """
    # Two random directions rarely come closer than this.
    chance = np.clip(2 / np.sqrt(len(query)), 0.2, 0.6)
    cosine = cosines(vectors, query, allowed)
    cosine *= cosine >= chance
    methods = [keyword, cosine]
    if len(layout.passages):  # one book must not fill every place
        methods += [by_best_passage(each, layout) for each in methods]
    slots = np.unique(np.concatenate([best(each, CANDIDATES) for each in methods]))
    scores = np.zeros(len(allowed), np.float32)
    if not len(slots):
        return scores
    rows, top_keyword = vectors[slots], keyword.max() or 1

    def joined(among: np.ndarray, closeness: np.ndarray) -> np.ndarray:
        by_vector = closeness.clip(0) / max(closeness.max(), chance)
        return (1 - share) * keyword[among] / top_keyword + share * by_vector

    wanted = np.interp(share, list(_FEEDBACK_DOCUMENTS), list(_FEEDBACK_DOCUMENTS.values()))
    leaders = best(joined(slots, products(rows, query)), round(wanted))
    # The best documents say more about the subject than the query's few words do.
    direction = query + np.average(
        rows[leaders], 0, 1 / np.arange(1, len(leaders) + 1, dtype=np.float32)
    )
    own = joined(slots, products(rows, direction))
    top = best(own, _NEIGHBOURHOOD)
    own[top] = _pulled_up(own[top], rows[top])
    scores[slots] = own
    if count > CANDIDATES:  # every other match follows the candidates
        is_other = ((keyword > 0) | (cosine > 0)) & (scores == 0)
        is_other &= ~np.isin(layout.owners, layout.owners[slots])
        if len(others := np.flatnonzero(is_other)):
            lowest = own[own > 0].min(initial=1)
            scores[others] = 0.99 * lowest * joined(others, products(vectors, direction)[others])
    return scores


def cosines(vectors: Vectors, query: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return (slots,), with 0 where a document is not allowed."""
    if np.count_nonzero(allowed) > len(allowed) // 50:
        return products(vectors, query) * allowed
    result = np.zeros(len(allowed), np.float32)
    result[allowed] = vectors[np.flatnonzero(allowed)] @ query
    return result


def products(vectors: Vectors, query: np.ndarray) -> np.ndarray:
    if not isinstance(vectors, np.ndarray):
        return vectors @ query
    # einsum took half the time of OpenBLAS's product, whose threads also hold up other searches.
    parts = blocks(vectors, _ROWS_AT_ONCE)
    return np.concatenate([*in_parallel(lambda rows: np.einsum("ij,j->i", rows, query), parts, -1)])


def _pulled_up(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Like documents answer the same queries: move each towards its better neighbours."""
    likeness = np.einsum("ij,kj->ik", rows, rows).clip(0) ** 2
    np.fill_diagonal(likeness, 0)
    likeness *= _PULL * (likeness >= np.sort(likeness)[:, -min(_NEIGHBOURS, len(rows)), None])
    gaps = (scores - scores[:, None]).clip(0)
    return scores + (likeness * gaps).sum(axis=1) / (1 + likeness.sum(axis=1))
