"""Duplicates: MinHash proposes pairs, and a comparison of their words decides.

Vectors play no part. They put texts on one subject together, which is more than being copies.
"""

import re
import zlib
from collections.abc import Iterable
from numbers import Real

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from docrnn.analysis.wording import Reading, are_copies, read
from docrnn.cleaning import Cleaner
from docrnn.search import Document, Index
from docrnn.search.fields.filters import Where
from docrnn.search.index import view

_HASHES, _ORDERS, _SORTED_BY = 64, 16, 8  # texts are sorted in several ways, each by a few hashes
_LEAST_AGREEMENT = 0.3  # the share of their words that two texts must have in common
_NEAREST = 4  # the pairs of one text that are compared word by word


def duplicates(
    index: Index, threshold: float = 0.95, *, where: Where | None = None
) -> list[list[Document]]:
    """Return groups of near-identical documents, largest first.

    Case, punctuation, greetings, signatures and footers make no difference, nor does a doubled
    letter in a long English word. Another number or a negation always does.

        index.remove(copy.id for group in duplicates(index) for copy in group[1:])

    Args:
        threshold: The share of two texts' words that must be the same, from 0.5 to 1. From 0.95 up,
            only "the" and "please" may differ. Below that, any word may, and a group may be a
            chain of such pairs.
        where: Compare only the documents that pass this filter, as in `Index.search`.
    """
    if not isinstance(threshold, Real) or not 0.5 <= float(threshold) <= 1:
        raise ValueError(f"threshold must be a number from 0.5 to 1, not {threshold!r}.")
    with view(index, where) as now:
        cleaner = now.cleaner | Cleaner.learn(now.readable(now.slots))
        found = groups(now.readable(now.slots), float(threshold), cleaner)
        return [list(now.read(now.slots[group])) for group in found]


def groups(texts: Iterable[str], threshold: float, cleaner: Cleaner) -> list[list[int]]:
    """Return the positions of the texts in each group."""
    same: dict[Reading, list[int]] = {}
    for position, text in enumerate(texts):
        if (reading := read(text, cleaner)).wording:
            same.setdefault(reading, []).append(position)
    wordings = [reading.wording for reading in same]
    # A group's details, those of all its readings, are kept under its root.
    roots, details = DisjointSet(range(len(same))), [dict(reading.details) for reading in same]
    for a, b in _candidates(wordings):
        one, other = details[roots[a]], details[roots[b]]
        if one is other or any(one[key] != other[key] for key in one.keys() & other.keys()):
            continue
        if are_copies(wordings[a], wordings[b], threshold):
            roots.merge(a, b)
            details[roots[a]] |= other if details[roots[a]] is one else one
    positions = list(same.values())
    found = [sorted(at for n in each for at in positions[n]) for each in roots.subsets()]
    return sorted((each for each in found if len(each) > 1), key=lambda g: (-len(g), g[0]))


def _candidates(wordings: list[str]) -> list[list[int]]:
    """The pairs worth comparing, nearest first: a few for each text, however many are alike."""
    count = len(wordings)
    factors = np.random.default_rng(0).integers(2**32, size=(_HASHES, 1), dtype=np.uint32) | 1
    hashes = np.empty((count, _HASHES), np.uint32)
    for row, wording in zip(hashes, wordings, strict=True):
        codes = np.array([_hash(word) for word in set(wording.split())], np.uint32)
        row[:] = (factors * codes).min(axis=1) ^ _hash(" ".join(re.findall(r"\d+", wording)))
    ranks = np.unique(np.array(wordings, object), return_inverse=True)[1]
    found = []
    for start in range(0, _HASHES, _HASHES // _ORDERS):
        order = np.lexsort((ranks, *np.roll(hashes, -start, axis=1)[:, _SORTED_BY::-1].T))
        for a, b in ((order[:-gap], order[gap:]) for gap in (1, 2)):
            agreement = (hashes[a] == hashes[b]).mean(axis=1) + (ranks[a] == ranks[b])
            pairs = np.column_stack((-agreement, np.minimum(a, b), np.maximum(a, b)))
            found.append(pairs[agreement >= _LEAST_AGREEMENT])
    pairs = np.unique(np.concatenate(found), axis=0)[:, 1:].astype(int)
    by_text = np.argsort(pairs.ravel(), kind="stable")
    texts = pairs.ravel()[by_text]
    is_near = np.arange(len(texts)) - np.searchsorted(texts, texts) < _NEAREST
    return pairs[np.unique(by_text[is_near] // 2)].tolist()


def _hash(word: str) -> int:
    return zlib.crc32(word.encode(errors="surrogatepass"))
