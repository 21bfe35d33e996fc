"""A map of documents: where each point lies, its colour, and the themes' names."""

from typing import Any

import numpy as np

from docrnn.analysis import clustering, legend, picture
from docrnn.analysis.page import CLOSE_UP, Map, Sign, page
from docrnn.search import Index
from docrnn.search.fields import columns
from docrnn.search.fields.filters import Where
from docrnn.search.index import view
from docrnn.themes import partitions
from docrnn.themes.saved import FIELDS, SUBTHEME, THEME, UNASSIGNED, Group
from docrnn.utils.files import Location
from docrnn.utils.matrices import leading_axes, sample, unit

METHODS = {"pca": "PCA", "tsne": "t-SNE"}
MOST_POINTS = 100_000

# A third of the usual steps, and rougher ones. From the PCA start, that separates clusters as well.
_TSNE = {"max_iter": 350, "angle": 0.9, "early_exaggeration": 3.0}
_MOST_LAID_OUT, _NEIGHBOURS = 5_000, 5  # the rest are placed by their neighbours among those
_MOST_SIGNS, _LONGEST_SIGN, _MOST_SPOTS = 300, 36, 500
_CORE = 0.6  # the share of a theme's points on which its name may stand
_LETTER, _LINE = 0.011, 0.032  # a sign's width for each letter, and its height, as shares of a map


def save_map(
    index: Index,
    path: Location,
    label: str | None = None,
    *,
    method: str = "tsne",
    max_points: int = MOST_POINTS,
    seed: int = 1,
    count: int | None = None,
    where: Where | None = None,
) -> None:
    """Write a map of an index as one HTML page, on which documents can be found and read.

        save_map(index, "map.html", label="queue")

    Args:
        path: Ends in .html, or for a picture in .png, .svg or .pdf.
        label: The key of the metadata to colour by. By default each theme has a colour.
        method: "tsne" separates clusters; "pca" is fast and keeps the overall shape.
        max_points: A larger index is drawn from a random sample of this size.
        count: How many themes to find. By default it shows the saved ones, if there are any.
        where: Only these documents, as in `Index.search`.
    """
    picture.figure_for(path)  # fails now, if it is going to
    check_options(method, max_points)
    with view(index, where) as now:
        if not (total := len(now.slots)):
            raise ValueError(f"The index has no documents to draw{' that pass' * bool(where)}.")
        level = (label or THEME).strip().casefold()
        is_theme = label is None or (level in FIELDS and not columns.find(now, label))
        label = None if is_theme else columns.required(now, str(label)).name
        slots = sample(now.slots, max_points, seed)
        groups = clustering.named_groups(now, count, seed)
        vectors, documents = now.vectors[slots], list(now.read(slots))
    points = project(vectors, method, seed)
    groups = [group._replace(slots=np.flatnonzero(np.isin(slots, group.slots))) for group in groups]
    names = {field: np.full(len(slots), UNASSIGNED, object) for field in FIELDS}
    numbered = {field: np.full(len(slots), None) for field in FIELDS}
    for number, name, parent, rows in groups:
        own = SUBTHEME if parent else THEME
        names[own][rows], numbered[own][rows] = name, f"{number:02} {name}"
    if label:
        series = legend.series(_as_labels([each.metadata.get(label) for each in documents]))
    else:
        series = legend.series(numbered[level].tolist(), UNASSIGNED, len(legend.SHAPES))
    title, signs = title_of(method, len(slots), total), _signs(points, groups)
    write(path, Map(points, documents, title, series, total - len(slots), names, signs))


def write(path: Location, map: Map) -> None:
    picture.save(path, lambda: page(map), lambda figure: picture.draw(map, figure.add_subplot()))


def _as_labels(values: list[Any]) -> list[Any]:
    texts = [None if value is None or not str(value).strip() else str(value) for value in values]
    if len(set(texts) - {None}) <= len(legend.COLOURS):
        return texts
    try:  # many numbers get a scale, even from a CSV file, which has only text
        return [None if text is None else float(text) for text in texts]
    except ValueError:
        return texts


def _signs(points: np.ndarray, groups: list[Group]) -> list[Sign]:
    """Each name goes where its theme is densest, or near there if another name is in the way."""
    from scipy.spatial import KDTree

    signs, taken = [], {False: np.zeros((0, 3)), True: np.zeros((0, 3))}
    for _, name, parent, rows in sorted(groups, key=lambda group: -len(group.slots))[:_MOST_SIGNS]:
        if len(rows := sample(rows, _MOST_SPOTS)):
            name, is_fine = legend.shortened(name, _LONGEST_SIGN), bool(parent)
            spots = points[rows] / np.ptp(points, axis=0).clip(1e-9) * (CLOSE_UP if parent else 1)
            reach, _ = KDTree(spots).query(spots, [len(rows) // 4 + 1])
            half, others = _LETTER * (len(name) + 2) / 2, taken[is_fine]
            gaps = abs(spots[:, None] - others[:, :2])
            is_hidden = ((gaps[..., 0] < others[:, 2] + half) & (gaps[..., 1] < _LINE)).any(axis=1)
            is_stray = reach > np.quantile(reach, _CORE)
            best = np.lexsort([reach[:, 0], is_hidden, is_stray[:, 0]])[0]
            taken[is_fine] = np.vstack([others, [*spots[best], half]])
            x, y = points[rows[best]].tolist()
            signs.append(Sign(name, x, y, is_fine))
    return signs


def check_options(method: str, max_points: int) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be 'pca' or 'tsne', not {method!r}.")
    if max_points < 1:
        raise ValueError(f"max_points must be at least 1, not {max_points}.")


def title_of(method: str, shown: int, total: int) -> str:
    count = f"{shown:,} of {total:,}" if shown < total else f"{total:,}"
    return f"{METHODS[method]} map of {count} documents"


def project(vectors: np.ndarray, method: str, seed: int) -> np.ndarray:
    """(documents, vector_size) to (documents, 2), by direction alone, as similarity is."""
    vectors = unit(vectors)
    rows = sample(np.arange(len(vectors)), _MOST_LAID_OUT, seed)
    centred = vectors - vectors[rows].mean(axis=0)
    components = centred @ leading_axes(centred[rows].T @ centred[rows], 50)[1]
    components = np.pad(components, [(0, 0), (0, max(0, 2 - components.shape[1]))])
    # t-SNE needs neighbours, and points that differ.
    if method == "pca" or len(rows) < 4 or np.ptp(components[rows, 0]) < 1e-6:
        return components[:, :2]
    from sklearn.manifold import TSNE

    perplexity = min(20.0, (len(rows) - 1) / 3)
    laid = TSNE(perplexity=perplexity, random_state=seed, **_TSNE).fit_transform(components[rows])
    if len(rows) == len(vectors):
        return laid
    near = laid[partitions.neighbours(components, components[rows], _NEIGHBOURS)]
    # Stay by the nearest, since the middle of neighbours in two clusters is in neither.
    reach = np.ptp(laid, axis=0) / 100
    points = near[:, 0] + (near - near[:, :1]).clip(-reach, reach).mean(axis=1)
    points += np.random.default_rng(seed).normal(0, reach / 4, points.shape)
    points[rows] = laid
    return points
