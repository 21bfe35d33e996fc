"""k-means on document vectors, and which of its clusters continue earlier ones."""

import warnings
from typing import Any

import numpy as np

from docrnn.utils.matrices import blocks, sample, unit

_MOST_FITTED = 20_000
_MOST_TRIED = 2_000  # documents, when the number of themes is chosen
_COUNTS_TRIED = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
_STARTS = 10
# What was there before stays, unless something else is this much better.
_SEPARATION_MARGIN, _INERTIA_MARGIN = 1.1, 1.01
_LEAST_OVERLAP = 1 / 3  # of the documents in either, for a cluster to continue another


def k_means(rows: np.ndarray, count: int, seed: int, **options: Any) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # It warns when copies leave fewer distinct points than clusters: there are then fewer.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, random_state=seed, **options).fit(rows)


def centres(
    vectors: np.ndarray, slots: np.ndarray, count: int | None, seed: int, earlier: Any = ()
) -> np.ndarray:
    """(count, vector_size), of length 1. `earlier` has the centres of the last time, if any."""
    rows = vectors[sample(slots, max(_MOST_FITTED, count or 0), seed)]
    count = count or _best_count(sample(rows, _MOST_TRIED, seed), seed, len(earlier))
    means = k_means(rows, count, seed, n_init=_STARTS if len(rows) < _MOST_FITTED / 4 else 4)
    if count == len(earlier):
        continued = k_means(rows, count, seed, n_init=1, init=earlier)
        means = continued if continued.inertia_ <= _INERTIA_MARGIN * means.inertia_ else means
    return unit(means.cluster_centers_)


def nearest(
    vectors: np.ndarray, slots: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's nearest centre, and the cosine to it."""
    cosines = (vectors[part] @ centres.T for part in blocks(slots, 8192))
    labels, best = zip(*((each.argmax(axis=1), each.max(axis=1)) for each in cosines), strict=True)
    return np.concatenate(labels), np.concatenate(best)


def survivors(earlier: dict[int, np.ndarray], members: list[np.ndarray]) -> list[int | None]:
    """For each cluster, the number of the earlier one that it continues, if any."""
    pairs = []
    for number, old in earlier.items():
        for at, new in enumerate(members):
            shared = np.isin(old, new).sum()
            pairs.append((shared / (len(old) + len(new) - shared), number, at))
    numbers: list[int | None] = [None] * len(members)
    for overlap, number, at in sorted(pairs, reverse=True):
        if overlap >= _LEAST_OVERLAP and numbers[at] is None and number not in numbers:
            numbers[at] = number
    return numbers


def _best_count(rows: np.ndarray, seed: int, earlier: int) -> int:
    from sklearn.metrics import pairwise_distances, silhouette_score

    distances = pairwise_distances(rows)

    def separation(count: int) -> float:
        labels = k_means(rows, count, seed, n_init=2).labels_
        if len(set(labels)) < 2:
            return -1.0
        score = silhouette_score(distances, labels, metric="precomputed")
        return score * (_SEPARATION_MARGIN if count == earlier else 1)

    possible = [n for n in sorted({*_COUNTS_TRIED, earlier}) if 1 < n <= np.sqrt(len(rows))]
    return max(possible, key=separation, default=1)
