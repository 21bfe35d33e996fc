"""A map of documents: where each point lies, its colour, and the themes' names."""

import importlib.util
from typing import Any

import numpy as np

from docrnn.analysis import clustering, legend
from docrnn.analysis.page import Map, Sign, write_page
from docrnn.errors import missing_extra
from docrnn.readers.sources import extension
from docrnn.search import Index
from docrnn.search.documents import check_count
from docrnn.search.fields import columns
from docrnn.search.fields.filters import Where
from docrnn.search.view import view
from docrnn.themes.saved import FIELD, UNASSIGNED
from docrnn.utils.files import Location
from docrnn.utils.matrices import sample, unit

METHODS = {"pca": "PCA", "tsne": "t-SNE"}

# A third of the usual steps, and rougher ones. From the PCA start, that separates clusters as well.
_TSNE = {"max_iter": 350, "angle": 0.9, "early_exaggeration": 3.0}
_MOST_SIGNS, _LONGEST_SIGN = 60, 30
_LETTER, _LINE = 0.011, 0.032  # a sign's width for each letter, and its height, as shares of a map


def save_map(
    index: Index,
    path: Location,
    label: str | None = None,
    *,
    method: str = "tsne",
    max_points: int = 5000,
    seed: int = 1,
    count: int | None = None,
    where: Where | None = None,
) -> None:
    """Write a map of an index as one HTML page, on which documents can be found and read.

        save_map(index, "map.html", label="queue")

    Args:
        label: The key of the metadata to colour by. By default each theme has a colour.
        method: "tsne" separates clusters; "pca" is fast and keeps the overall shape.
        max_points: A larger index is drawn from a random sample of this size.
        count: How many themes to find. By default it shows the saved ones, if there are any.
        where: Only these documents, as in `Index.search`.
    """
    require("plotly")
    write_page(path, lay_out(index, label, method, max_points, seed, count, where))


def lay_out(
    index: Index,
    label: str | None,
    method: str,
    max_points: int,
    seed: int,
    count: int | None,
    where: Where | None,
) -> Map:
    check_options(method, max_points)
    if count is not None:
        check_count("count", count)
    with view(index, where) as now:
        if not len(now.slots):
            raise ValueError(f"The index has no documents to draw{' that pass' * bool(where)}.")
        if label is not None:
            by_theme = label.strip().casefold() == FIELD and not columns.find(now.sql, label)
            label = None if by_theme else columns.required(now.sql, label).name
        slots, total = sample(now.slots, max_points, seed), len(now.slots)
        vectors, documents = now.vectors[slots], list(now.read(slots))
        themes = clustering.groups(now, count, seed)
    points = project(vectors, method, seed)
    themes = [theme._replace(slots=np.flatnonzero(np.isin(slots, theme.slots))) for theme in themes]
    names, numbered = np.full(len(slots), UNASSIGNED, object), np.full(len(slots), None)
    for number, name, rows in themes:
        names[rows], numbered[rows] = name, f"{number:02} {name}"
    if label is None:
        labels, series = None, legend.series(numbered.tolist(), UNASSIGNED, len(legend.SHAPES))
    else:
        labels = _as_labels([document.metadata.get(label) for document in documents])
        series = legend.series(labels)
    title = title_of(method, len(slots), total)
    return Map(points, documents, title, series, labels, names.tolist(), _signs(points, themes))


def _as_labels(values: list[Any]) -> list[Any]:
    texts = [None if value is None or not str(value).strip() else str(value) for value in values]
    if len(set(texts) - {None}) <= len(legend.COLOURS):
        return texts
    try:  # many numbers get a scale, even from a CSV file, which has only text
        return [None if text is None else float(text) for text in texts]
    except ValueError:
        return texts


def _signs(points: np.ndarray, themes: list[clustering.Group]) -> list[Sign]:
    """Each name goes where its theme is densest, or near there if another name is in the way."""
    from scipy.spatial import KDTree

    scaled = points / np.ptp(points, axis=0).clip(1e-9)
    signs, taken = [], np.zeros((0, 3))
    for _, name, rows in sorted(themes, key=lambda theme: -len(theme.slots))[:_MOST_SIGNS]:
        if len(rows):
            name = legend.shortened(name, _LONGEST_SIGN)
            reach, _ = KDTree(scaled[rows]).query(scaled[rows], [len(rows) // 4 + 1])
            rows, half = rows[reach[:, 0].argsort()], _LETTER * (len(name) + 2) / 2
            gaps = abs(scaled[rows, None] - taken[:, :2])
            is_hidden = ((gaps[..., 0] < taken[:, 2] + half) & (gaps[..., 1] < _LINE)).any(axis=1)
            row = rows[is_hidden.argmin()]
            taken = np.vstack([taken, [*scaled[row], half]])
            signs.append(Sign(name, *points[row].tolist()))
    return signs


def figure_for(path: Location) -> Any:
    """An empty matplotlib figure if `path` names a picture, and None if it names a page."""
    format = extension(str(path))[1:]
    if format in ("html", "htm"):
        require("plotly")
        return None
    require("matplotlib")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), dpi=150, layout="constrained")
    if format not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"Cannot tell the format of {path}. End it in .html, .png, .svg or .pdf.")
    return figure


def require(package: str) -> None:
    if importlib.util.find_spec(package) is None:
        raise missing_extra("Plotting", "plot")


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
    centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
    _, axes = np.linalg.eigh(centred.T @ centred)
    components = centred @ axes[:, ::-1][:, :50]
    components = np.pad(components, [(0, 0), (0, max(0, 2 - components.shape[1]))])
    # t-SNE needs neighbours, and points that differ.
    if method == "pca" or len(vectors) < 4 or np.ptp(components[:, 0]) < 1e-6:
        return components[:, :2]
    from sklearn.manifold import TSNE

    perplexity = min(20.0, (len(vectors) - 1) / 3)
    return TSNE(perplexity=perplexity, random_state=seed, **_TSNE).fit_transform(components)
