"""Divide vectors into themes, and those into subthemes.

Subthemes are the communities of the graph of nearest neighbours, which suits many small subjects.
Themes come from k-means, which suits broad ones, and the graph says how many there are.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from docrnn.themes.saved import Group
from docrnn.utils.matrices import blocks, leading_axes, sample, unit

_MOST_FITTED, _MOST_TRIED = 8_000, 2_000  # documents
_CLOSE, _WIDE = 12, 30  # neighbours: for subthemes, and for the links between them
_RESOLUTIONS, _RESOLUTION_STEP = (1, 4), 750  # Leiden's rises by one for so many documents
_SMALLEST, _MOST_SUBTHEMES = 5, 250
_LINKED = 1.3  # times as many links as chance gives make two groups one theme
_MOST_THEMES = 40
_FEW, _LARGEST, _LEAST_SPREAD, _LEAST_CLARITY = 5, 0.85, 0.4, 1.15  # see `_few_subjects`
_PULL = 0.8  # of a theme on its subthemes' centres, which keeps the themes' borders in place
_STARTS, _AXES = 12, 60
_WHITENING_STEP, _MOST_WHITENING = 0.02, 0.4  # the power of the variances: for each theme, at most
# What was there before stays, unless something else is this much better.
_COUNT_MARGIN, _INERTIA_MARGIN = 0.25, 1.01
_LEAST_OVERLAP = 1 / 3  # of the documents in either, for a group to continue another


def fit(
    vectors: np.ndarray,
    slots: np.ndarray,
    count: int | None,
    seed: int,
    earlier: Sequence[Group] = (),
) -> tuple[np.ndarray, np.ndarray]:
    """Return (subthemes, vector_size), their centres, and (subthemes,), the theme of each."""
    slots = sample(slots, max(_MOST_FITTED, count or 0), seed)
    most = min(_MOST_THEMES, len(slots) // _SMALLEST)
    # Copies would be each other's only neighbours, and so a subtheme.
    slots = slots[np.sort(np.unique(vectors[slots], axis=0, return_index=True)[1])]
    rows = vectors[slots]
    near = neighbours(rows, rows, min(_WIDE, len(rows) // 6) + 1)
    graph = _shared_neighbours(near[:, : _CLOSE + 1])
    old_themes, old_subthemes = (labels_of(earlier, slots, fine) for fine in (False, True))
    if count or (themes := _few_subjects(rows, near[:, 1:], most, seed)) is None:
        if not count:
            count = _linked_count(near[:, 1:], _communities(graph, old_subthemes, seed))
            count = max(1, min(count, most))
            before = len(set(old_themes) - {0})
            count = before if abs(count - before) <= _COUNT_MARGIN * before else count
        themes = _broad(rows, min(count, len(rows)), old_themes, seed)
    graph.data *= themes[graph.row] == themes[graph.col]
    subthemes = _communities(graph, old_subthemes, seed)
    sizes = np.bincount(subthemes)
    is_large = sizes[subthemes] >= max(_SMALLEST, np.sort(sizes)[-_MOST_SUBTHEMES:][0])
    is_whole = ~np.isin(themes, themes[is_large])  # such a theme is its own only subtheme
    kept = is_large | is_whole
    labels = np.where(is_whole, -1 - themes, subthemes)[kept]
    parents = themes[kept][np.unique(labels, return_index=True)[1]]
    return centres(rows[kept], labels, parents), parents


def centres(rows: np.ndarray, labels: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Given each row's subtheme, and each subtheme's theme, return the subthemes' centres."""
    sums = _members(labels) @ rows
    return (1 - _PULL) * unit(sums) + _PULL * _members(parents).T @ _means(sums, parents)


def _k_means(rows: np.ndarray, count: int, seed: int, **options: Any) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # It warns when copies leave fewer distinct points than clusters: there are then fewer.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, random_state=seed, **options).fit(rows)


def nearest(
    vectors: np.ndarray, slots: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's nearest centre, and its product with it."""
    cosines = (vectors[part] @ centres.T for part in blocks(slots, 8192))
    labels, best = zip(*((each.argmax(axis=1), each.max(axis=1)) for each in cosines), strict=True)
    return np.concatenate(labels), np.concatenate(best)


def neighbours(rows: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """(rows, count): the positions in `among` of the nearest to each row, nearest first."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(among)
    return search.kneighbors(rows, return_distance=False)


def grouped(
    slots: np.ndarray, labels: np.ndarray, parents: np.ndarray
) -> tuple[list[Group], list[int]]:
    """Number the themes, largest first, and then their subthemes. Also return those's labels."""
    themes = parents[labels]
    numbers = {theme: n for n, (theme, _) in enumerate(Counter(themes.tolist()).most_common(), 1)}
    order = [label for label, _ in Counter(labels.tolist()).most_common()]
    order.sort(key=lambda label: numbers[parents[label]])
    found = [Group(n, "", None, slots[themes == theme]) for theme, n in numbers.items()]
    for n, label in enumerate(order, len(found) + 1):
        found.append(Group(n, "", numbers[parents[label]], slots[labels == label]))
    return found, order


def labels_of(groups: Sequence[Group], slots: np.ndarray, fine: bool) -> np.ndarray:
    """The number of each document's theme, or with `fine` its subtheme, or 0."""
    level = [group for group in groups if bool(group.parent) == fine]
    numbers = np.zeros(max([slots.max(initial=0), *(g.slots[-1] for g in level)]) + 1, np.int64)
    for group in level:
        numbers[group.slots] = group.number
    return numbers[slots]


def survivors(earlier: Sequence[Group], found: Sequence[Group]) -> dict[int, int]:
    """For each group that continues an earlier one of its level, that one's number."""
    pairs, sizes = [], {group.number: len(group.slots) for group in earlier}
    for fine in (False, True):
        slots = np.concatenate([group.slots for group in found if bool(group.parent) == fine])
        labels = (labels_of(groups, slots, fine).tolist() for groups in (earlier, found))
        for (old, new), shared in Counter(zip(*labels, strict=True)).items():
            if old:
                pairs.append((shared / (sizes[old] + len(found[new - 1].slots) - shared), old, new))
    numbers: dict[int, int] = {}
    for overlap, old, new in sorted(pairs, reverse=True):
        if overlap >= _LEAST_OVERLAP and old not in numbers.values():
            numbers.setdefault(new, old)
    return numbers


def _broad(rows: np.ndarray, count: int, earlier: np.ndarray, seed: int) -> np.ndarray:
    """Each row's theme. `earlier` has the one that it had, or 0."""
    # The first few axes, such as chat against technique, would drown those that part many subjects.
    centred = rows - rows.mean(axis=0)
    variances, axes = leading_axes(centred.T @ centred, _AXES)
    power = min(_MOST_WHITENING, count * _WHITENING_STEP)
    rows = unit(centred @ axes * (variances + 1e-3).astype(np.float32) ** -power)
    best = _k_means(rows, count, seed, n_init=_STARTS)
    if count == len(start := _means(rows[earlier > 0], earlier[earlier > 0])):
        continued = _k_means(rows, count, seed, n_init=1, init=start)
        best = continued if continued.inertia_ <= _INERTIA_MARGIN * best.inertia_ else best
    return (rows @ unit(best.cluster_centers_).T).argmax(axis=1)


def _members(labels: np.ndarray) -> sparse.csr_array:
    """(distinct labels, rows): 1 where a row has a label."""
    distinct, places = np.unique(labels, return_inverse=True)
    entries = np.ones(len(labels), np.float32), (places, np.arange(len(labels)))
    return sparse.csr_array(entries, (len(distinct), len(labels)))


def _means(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return unit(_members(labels) @ rows)


def _adjacency(near: np.ndarray) -> sparse.csr_array:
    starts = np.arange(len(near) + 1) * near.shape[1]
    return sparse.csr_array((np.ones(near.size), near.ravel(), starts), (len(near), len(near)))


def _shared_neighbours(near: np.ndarray) -> sparse.coo_array:
    """An edge to each neighbour, weighed by the share of their neighbours that its ends share."""
    links = _adjacency(near)
    graph = sparse.triu((links @ links.T) * (links + links.T).sign(), 1, "coo")
    graph.data /= 2 * near.shape[1] - graph.data
    return graph


def _communities(graph: sparse.coo_array, start: np.ndarray, seed: int) -> np.ndarray:
    """Leiden's, from `start`, in which 0 means none. A row without an edge is alone."""
    from graspologic_native import leiden

    labels = np.where(start, start, start.max() + 1 + np.arange(len(start)))
    edges = zip(graph.row.astype(str), graph.col.astype(str), graph.data, strict=True)
    found = {}
    if edges_left := [edge for edge in edges if edge[2]]:
        places = np.unique(labels, return_inverse=True)[1]
        first = {node: int(places[int(node)]) for edge in edges_left for node in edge[:2]}
        resolution = np.clip(len(start) / _RESOLUTION_STEP, *_RESOLUTIONS)
        _, found = leiden(edges_left, first, resolution, iterations=2, seed=seed)
    return np.array([found.get(str(row), len(start) + row) for row in range(len(start))])


def _few_subjects(rows: np.ndarray, near: np.ndarray, most: int, seed: int) -> np.ndarray | None:
    """Each row's subject, if the collection has a few that stand clearly apart.

    They must differ more than anything within them does, and few neighbours may cross over.
    """
    best, found, tried = _LEAST_CLARITY, None, sample(rows, _MOST_TRIED, seed)
    cost = 2 if len(rows) < _MOST_TRIED else 3  # among few documents, neighbours lie further off
    for count in range(2, min(_FEW, most, len(rows) // 3) + 1):
        means = _k_means(tried, count, seed, n_init=2).cluster_centers_
        labels, _ = nearest(rows, np.arange(len(rows)), unit(means))
        shares, rest = np.bincount(labels, minlength=count) / len(rows), rows - means[labels]
        spreads = np.bincount(labels, np.vecdot(rest, rest), count) / shares.clip(1e-9)
        # A heap of form letters stands apart too, but that does not make the rest one subject.
        if shares.max() <= _LARGEST and spreads.min() >= _LEAST_SPREAD * spreads[shares.argmax()]:
            between = np.linalg.svdvals((means - shares @ means) * shares[:, None] ** 0.5)[-2] ** 2
            within = leading_axes(rest.T @ rest / len(rows), 1)[0][0]
            crossing = np.mean(labels[near] != labels[:, None]) / (1 - shares @ shares)
            if (clarity := between / max(within, 1e-9) - cost * crossing) > best:
                best, found = clarity, labels
    return found


def _linked_count(near: np.ndarray, labels: np.ndarray) -> int:
    """Join the two most closely linked groups until none is linked much above chance."""
    members, links = _members(labels), _adjacency(near)
    between = (members @ (links + links.T) @ members.T).toarray()
    while True:
        totals = between.sum(axis=1).clip(1)
        ratios = np.triu(between * totals.sum() / np.outer(totals, totals), 1)
        if ratios.max() < _LINKED:
            return len(between)
        kept, gone = np.unravel_index(ratios.argmax(), ratios.shape)
        between[kept] += between[gone]
        between[:, kept] += between[:, gone]
        between = np.delete(np.delete(between, gone, 0), gone, 1)
