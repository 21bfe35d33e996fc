"""BM25, which suits a short query: each of its words counts, whatever else a text says."""

import itertools
import math

import numpy as np

from docrnn.search.keywords.lexicon import Term
from docrnn.search.keywords.postings import Occurrences, Postings
from docrnn.search.keywords.query import Query

_K1, _B = 1.2, 0.75
_ZONE_WEIGHTS = np.array([1.5, 1, 0.25])  # a title, the body, and what the cleaning set aside
_LEAD_TERMS, _LEAD_WEIGHT = 15, 0.5  # a text opens with its subject
_NEAR_TERMS, _NEAR_WEIGHT = 5, 0.5  # neighbours in the query that are close in the text
# A query reads its rarest terms first. It stops at this many documents in all, or for a large
# index this share of them, since the remaining terms are slow to read and say little.
_BUDGET, _BUDGET_SHARE = 30_000, 0.3
# In a short question, "why" and "not" tell much. So a stop word is dropped only if the share of
# the texts that hold it, times their mean length, is above this.
_STOP_LENGTH = 20


def bm25(
    postings: Postings, query: Query, lengths: np.ndarray, allowed: np.ndarray, enough: int
) -> tuple[np.ndarray, float]:
    """Score every slot. Only an allowed one that holds a leading term gets more than 0.

    Args:
        lengths: (slots,), in words; negative where there is no text to search.
        allowed: (slots,) of bool.
        enough: Frequent terms are skipped only once this many slots match.

    Returns:
        (slots,), and the weight of the whole query, in which a missing word counts as the rarest.
    """
    texts = np.count_nonzero(lengths >= 0)
    mean_length = max(1, (lengths.sum(dtype=np.int64) + len(lengths) - texts) / texts)
    scores, matched = np.zeros(len(lengths), np.float32), np.zeros(len(lengths), bool)

    def idf(frequency: int) -> float:
        return math.log(1 + (texts - frequency + 0.5) / (frequency + 0.5))

    def add(owners: np.ndarray, counts: np.ndarray, weight: float) -> np.ndarray:
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        slots, tf = owners[starts], np.add.reduceat(counts, starts)
        scores[slots] += weight * tf / (tf + _K1 * (1 - _B + _B * lengths[slots] / mean_length))
        return slots

    budget, is_leading = _BUDGET + _BUDGET_SHARE * texts, set(query.leading)
    whole = query.missing * idf(0)
    read: dict[Term, tuple[Occurrences, float]] = {}
    for term in sorted(query.weights, key=lambda term: term.frequency):
        if term not in is_leading and term.frequency * mean_length > _STOP_LENGTH * texts:
            continue
        budget -= term.frequency
        if budget < 0 and (term not in is_leading or np.count_nonzero(matched) >= enough):
            continue
        found = postings.find(term.numbers)
        rarity = idf(int(np.count_nonzero(np.diff(found.slots, prepend=-1))))
        found = found.only(allowed[found.slots])
        counts = _ZONE_WEIGHTS[found.zones] * (1 + _LEAD_WEIGHT * (found.positions < _LEAD_TERMS))
        slots = add(found.slots, counts, query.weights[term] * rarity)
        whole += query.weights[term] * rarity
        if term in is_leading:
            matched[slots] = True
            read[term] = found, rarity
    for first, second in dict.fromkeys(itertools.pairwise(t for t in query.leading if t in read)):
        if first != second:
            (a, rarity_a), ((b, _), rarity_b) = read[first], read[second]
            after = b.searchsorted(a.places + _NEAR_TERMS)
            near = a.only(after > b.searchsorted(a.places - _NEAR_TERMS, "right"))
            counts = _ZONE_WEIGHTS[near.zones].clip(max=1)
            add(near.slots, counts, _NEAR_WEIGHT * min(rarity_a, rarity_b))
    return scores * matched, whole
