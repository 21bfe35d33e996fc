"""Join keyword scores and cosines into one order. docs/search.md gives the reasons."""

import numpy as np

from docrnn.search.vector_blocks import Vectors

Ranking = tuple[np.ndarray, np.ndarray]  # slots and their scores, best first

_VECTOR_WEIGHT = 0.4
_CANDIDATES = 500  # from each method
_FEEDBACK_DOCUMENTS = 3
_NEIGHBOURHOOD, _NEIGHBOURS, _PULL = 50, 5, 1.5


def best(scores: np.ndarray, count: int) -> Ranking:
    """The highest scores above 0. Ties go to the earlier slot."""
    slots = np.flatnonzero(scores > 0)
    if len(slots) > count:
        # A sample's bar is never above the true one, and spares a partition of everything.
        sample = scores[slots[:: max(1, len(slots) // (32 * count))]]
        slots = slots[scores[slots] >= np.partition(sample, -count)[-count]]
    slots = slots[np.argsort(-scores[slots], kind="stable")[:count]]
    return slots, scores[slots]


def fused(
    keyword: np.ndarray, query: np.ndarray, vectors: Vectors, allowed: np.ndarray, count: int
) -> np.ndarray:
    """Return (slots,): from 0 to 1, and 0 for a document that does not match.

    Args:
        keyword: (slots,), BM25.
        query: (vector_size,), of length 1 or 0.
        vectors: (slots, vector_size).
        allowed: (slots,) of bool.
        count: How many results are wanted.
    """
    # Two random directions rarely come closer than this.
    chance = np.clip(2 / np.sqrt(len(query)), 0.2, 0.6)
    cosine = cosines(vectors, query, allowed)
    depth = max(count, _CANDIDATES)
    slots = np.union1d(best(keyword, depth)[0], best(cosine * (cosine >= chance), depth)[0])
    scores = np.zeros(len(vectors), np.float32)
    if not len(slots):
        return scores
    rows, by_keyword = vectors[slots], keyword[slots] / (keyword.max() or 1)

    def joined(direction: np.ndarray) -> np.ndarray:
        # einsum, since for so small a product BLAS only waits for its threads on a busy machine.
        closeness = np.einsum("ij,j->i", rows, direction).clip(0)
        closeness /= max(closeness.max(), chance)
        return (1 - _VECTOR_WEIGHT) * by_keyword + _VECTOR_WEIGHT * closeness

    # The best documents say more about the subject than the query's few words do.
    leaders, _ = best(joined(query), _FEEDBACK_DOCUMENTS)
    own = joined(query + rows[leaders].mean(axis=0))
    top, _ = best(own, _NEIGHBOURHOOD)
    own[top] = _pulled_up(own[top], rows[top])
    scores[slots] = own
    return scores


def cosines(vectors: Vectors, query: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return (slots,), with 0 where a document is not allowed."""
    if np.count_nonzero(allowed) > len(allowed) // 50:
        return (vectors @ query) * allowed
    result = np.zeros(len(vectors), np.float32)
    result[allowed] = vectors[np.flatnonzero(allowed)] @ query
    return result


def _pulled_up(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Like documents answer the same queries: move each towards its better neighbours."""
    likeness = np.einsum("ij,kj->ik", rows, rows).clip(0) ** 2
    np.fill_diagonal(likeness, 0)
    likeness *= _PULL * (likeness >= np.sort(likeness)[:, -min(_NEIGHBOURS, len(rows)), None])
    gaps = (scores - scores[:, None]).clip(0)
    return scores + (likeness * gaps).sum(axis=1) / (1 + likeness.sum(axis=1))
