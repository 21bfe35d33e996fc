"""Find groups of documents that the latest period holds too many or too few of.

Groups are chosen without a look at the dates: the holders of a word or pair, each document's
nearest neighbours, and clusters. If nothing has changed, the number of a group's documents in the
period is hypergeometric, however busy or short the period is.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docrnn.utils.matrices import blocks, sample

# A bound on the chance of a false finding from each sort of group: a loose one, as groups overlap.
_ALARMS = {True: 0.02, False: 0.005}  # of a rise, and of a fall
_TESTS = [("neighbours", True), *itertools.product(["terms", "clusters"], [True, False])]
_FEWEST, _LEAST_RATIO, _MOST_FOUND = 5, 1.5, 20
_NEIGHBOURS = (6, 10, 14, 20, 30, 50, 80)  # clusters serve larger topics better
_MOST_CENTRES, _CLOSEST = 2_000, 3
_LEAST_LIKE = 0.3  # of the median member's likeness to its group
_INSIDE = 0.8  # of a group's documents
_SAME_TOPIC = 0.5  # the similarity of two findings' centres


class Change(NamedTuple):
    rises: bool
    members: np.ndarray  # of both periods: a mask, which `find` turns to rows, typical first
    strength: float  # -log10 of the chance, after allowing for the number of groups tried


class _Tfidf:
    """Documents by their words.

    The model's vectors would not do: they miss a new topic's words, and texts that were added
    after training lie closer to each other than to the rest, which looks like a trend.
    """

    def __init__(self, words: sparse.csr_array) -> None:
        holders = words.sum(axis=0)
        # A word of one text makes it like no other, and would only shorten the rest of its row.
        weighted = words * (np.log(words.shape[0] / holders.clip(1)) * (holders > 1))
        lengths = np.sqrt(weighted.power(2).sum(axis=1))
        self._rows = sparse.csr_array(weighted / lengths.clip(1e-9)[:, None], dtype=np.float32)
        self._by_word, self._own = self._rows.T.tocsr(), lengths > 0

    def nearest(self, rows: np.ndarray, count: int) -> np.ndarray:
        """(rows, count): the other documents most like each and its closest few, nearest first."""
        found = []
        for part in blocks(rows, max(1, 4_000_000 // len(self._own))):
            words = self._rows[part]
            # One short text holds few of its topic's words; with its closest it holds more.
            for closest in self._ranked(part, words, _CLOSEST).T:
                words = words + self._rows[closest]
            found.append(self._ranked(part, words, count))
        return np.concatenate(found)

    def _ranked(self, rows: np.ndarray, words: sparse.csr_array, count: int) -> np.ndarray:
        far = -(words @ self._by_word).toarray()
        far[np.arange(len(rows)), rows] = np.inf
        near = np.argpartition(far, count - 1, axis=1)[:, :count]
        return np.take_along_axis(near, np.take_along_axis(far, near, 1).argsort(axis=1), 1)

    def likeness(self, group: np.ndarray) -> np.ndarray:
        """Each document's mean similarity to the group's other documents."""
        weights = group.astype(np.float32)
        total = self._rows @ (self._by_word @ weights)
        return (total - weights * self._own) / (weights.sum() - weights).clip(1)

    def cosine(self, first: np.ndarray, second: np.ndarray) -> float:
        to_first, to_second = self.likeness(first), self.likeness(second)
        spread = to_first[first].mean() * to_second[second].mean()
        return to_first[second].mean() / max(spread, 1e-12) ** 0.5


def find(
    words: sparse.csr_array,
    pairs: sparse.csr_array,
    clusterings: Iterable[np.ndarray],
    latest: np.ndarray,
) -> list[Change]:
    """Return the changes, strongest first. Give the documents in a random order: it breaks ties.

    Args:
        words, pairs: (documents, terms), 1 where a document holds a term.
        clusterings: Each (documents,), a cluster's number from 0.
        latest: (documents,) of bool, true for those of the latest period.
    """
    tfidf = _Tfidf(words)
    terms = sparse.vstack([words.T, pairs.T], "csr")
    clusters = [sparse.eye_array(c.max() + 1, format="csr")[c].T for c in clusterings]
    sorts = {
        "neighbours": _neighbourhoods(tfidf, latest),
        "terms": terms[terms.sum(axis=1) >= _FEWEST],
        "clusters": sparse.vstack(clusters, "csr"),
    }
    texts = np.array([hash(row.tobytes()) for row in np.split(words.indices, words.indptr[1:-1])])
    left, found = np.ones(len(latest), bool), list[Change]()
    # What is found is set aside, or one large incident would make everything else seem to fall.
    for _ in range(2 * _MOST_FOUND):
        weights = _weights(texts, latest, left)
        seeds = {test: _seed(sorts[test[0]], test[1], latest, weights) for test in _TESTS}
        if not (seed := max(filter(None, seeds.values()), key=lambda s: s.strength, default=None)):
            break
        # Topics in unknown words all fall into one cluster, so start from a word's group inside it.
        word = seeds["terms", True] if seed is seeds["clusters", True] else None
        if word and seed.members[word.members].mean() > _INSIDE:
            seed = seed._replace(members=word.members)
        members = _grown(tfidf, seed, latest, left)
        left &= ~members
        side = latest == seed.rises
        for at, other in enumerate(found):
            same_way = other.rises == seed.rises
            if same_way and tfidf.cosine(members & side, other.members & side) > _SAME_TOPIC:
                found[at] = other._replace(members=other.members | members)
                break
        else:
            found.append(seed._replace(members=members))
    found = sorted(found, key=lambda change: -change.strength)[:_MOST_FOUND]
    return [_typical_first(tfidf, change, latest) for change in found]


def _typical_first(tfidf: _Tfidf, change: Change, latest: np.ndarray) -> Change:
    rows = np.flatnonzero(change.members)
    likeness = tfidf.likeness(change.members & (latest == change.rises))[rows]
    return change._replace(members=rows[np.argsort(-likeness, kind="stable")])


def _neighbourhoods(tfidf: _Tfidf, latest: np.ndarray) -> sparse.csr_array:
    """A centre is not in its own group, since it was chosen for its date."""
    sizes = [size for size in _NEIGHBOURS if size < len(latest) / 2]
    if not sizes:
        return sparse.csr_array((0, len(latest)))
    nearest = tfidf.nearest(sample(np.flatnonzero(latest), _MOST_CENTRES), sizes[-1])
    columns = np.concatenate([nearest[:, :size].ravel() for size in sizes])
    starts = np.append(0, np.cumsum(np.repeat(sizes, len(nearest))))
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts), shape=(len(starts) - 1, len(latest)))


def _weights(texts: np.ndarray, latest: np.ndarray, left: np.ndarray) -> np.ndarray:
    """What each document counts for: less in a period where texts are repeated more than usual.

    A ticket that was sent or imported three times is one piece of evidence, not three.
    """
    sides = texts[left & latest], texts[left & ~latest]
    distinct = [len(np.unique(side[: min(map(len, sides))])) for side in sides]
    return left * np.where(latest, *distinct) / max(1, *distinct)


def _seed(
    groups: sparse.csr_array, rises: bool, latest: np.ndarray, weights: np.ndarray
) -> Change | None:
    """The group that has most surely risen, or fallen, if that is beyond chance."""
    if not groups.shape[0]:
        return None
    side, other = weights * (latest == rises), weights * (latest != rises)
    surprise = _surprise(groups @ side, groups @ other, side.sum(), other.sum())
    strength = float(surprise.max() - np.log10(groups.shape[0]))
    members = weights * groups[[surprise.argmax()]].toarray()[0] > 0
    return Change(rises, members, strength) if strength > -np.log10(_ALARMS[rises]) else None


def _surprise(here: np.ndarray, there: np.ndarray, all_here: float, all_there: float) -> np.ndarray:
    """-log10 of the chance that so many of a group are on one side, or 0 for a small excess."""
    from scipy import special

    def ways(count: float, chosen: np.ndarray) -> np.ndarray:
        return -special.betaln(count - chosen + 1, chosen + 1) - np.log(count + 1)

    large = (here >= _FEWEST) & (here * all_there > _LEAST_RATIO * there * all_here)
    here, there, surprise = here[large], there[large], np.zeros(len(large))
    exactly = ways(all_here, here) + ways(all_there, there)
    exactly -= ways(all_here + all_there, here + there)
    # Each further term of the tail shrinks by at least this ratio, so a geometric series bounds it.
    ratio = (all_here - here) * there / ((here + 1) * (all_there - there + 1))
    surprise[large] = (np.log1p(-ratio) - exactly) / np.log(10)
    return surprise


def _grown(tfidf: _Tfidf, seed: Change, latest: np.ndarray, left: np.ndarray) -> np.ndarray:
    """A word or a neighbourhood is only part of its topic: find where the excess ends."""
    side = left & (latest == seed.rises)
    totals = side.sum(), (left & ~side).sum()
    members = seed.members
    best = _surprise(np.cumsum(side[members]), np.cumsum(~side[members]), *totals)[-1]
    for _ in range(3):
        likeness = tfidf.likeness(members & side)
        # Past the topic's edge, chance alone would add the next few documents of the period.
        near = np.flatnonzero(
            left & (likeness >= _LEAST_LIKE * np.median(likeness[members & side]))
        )
        order = near[np.argsort(-likeness[near])]
        surprise = _surprise(np.cumsum(side[order]), np.cumsum(~side[order]), *totals)
        if surprise.max() <= best:
            break
        best, members = surprise.max(), np.zeros_like(left)
        members[order[: surprise.argmax() + 1]] = True
    return members
