"""A map of documents as one HTML page, which needs no network."""

import html
import importlib.util
import textwrap
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from docrnn.analysis.clustering import themes
from docrnn.errors import missing_extra
from docrnn.search import Document, Index
from docrnn.search.fields import required
from docrnn.search.view import view
from docrnn.utils.files import Location, replacing
from docrnn.utils.rows import sample, unit

METHODS = {"pca": "PCA", "tsne": "t-SNE"}
MOST_COLOURS = 20

_LONGEST_LABEL, _LONGEST_TEXT, _LINE = 40, 600, 70
_GREY = "#ccc"
# Plotly's own set has one that uploads the chart, texts and all.
_BUTTONS = ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]


def save_map(
    index: Index,
    path: Location,
    label: str | None = None,
    *,
    method: str = "tsne",
    max_points: int = 5000,
    seed: int = 1,
) -> None:
    """Write a map of an index that can be zoomed, and shows a document's text on hover.

        save_map(index, "map.html", label="queue")

    Args:
        label: The key of the metadata to colour by. By default each theme has a colour.
        method: "tsne" separates clusters; "pca" is fast and keeps the overall shape.
        max_points: A larger index is drawn from a random sample of this size.
    """
    require("plotly")
    points, documents, labels, title = lay_out(index, label, method, max_points, seed)
    write_page(path, points, [(d.id, d.text) for d in documents], labels, title)


def lay_out(
    index: Index, label: str | None, method: str, max_points: int, seed: int
) -> tuple[np.ndarray, list[Document], list[Any], str]:
    """Return the points of a sample of documents, those documents, their labels and a title."""
    check_options(method, max_points)
    with view(index) as now:
        if not len(now.slots):
            raise ValueError("The index has no documents to draw. Add some first.")
        label = label and required(now.sql, label).name
        slots, total = sample(now.slots, max_points, seed), len(now.slots)
        vectors, documents = now.vectors[slots], list(now.read(slots))
        if label is None:
            found = enumerate(themes(index, seed=seed), 1)
            names = [(f"{n:02} {', '.join(theme.words[:3])}", theme.ids) for n, theme in found]
            name_of = {id: name for name, ids in names for id in ids}
            labels = [name_of.get(document.id) for document in documents]
        else:
            labels = _as_labels([document.metadata.get(label) for document in documents])
    return project(vectors, method, seed), documents, labels, title_of(method, len(slots), total)


def _as_labels(values: list[Any]) -> list[Any]:
    texts = [None if value in (None, "") else str(value) for value in values]
    if len(set(texts) - {None}) <= MOST_COLOURS:
        return texts
    try:  # many numbers get a scale, even from a CSV file, which has only text
        return [None if text is None else float(text) for text in texts]
    except ValueError:
        return texts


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

    perplexity = min(30.0, (len(vectors) - 1) / 3)
    return TSNE(perplexity=perplexity, random_state=seed).fit_transform(components)


def colour_groups(labels: list[Any]) -> tuple[list[str], np.ndarray] | None:
    """Name the commonest labels, and give each point's place among them, or -1.

    None means that the labels are many numbers, which need a scale.
    """
    counts = Counter(label for label in labels if label is not None)
    numeric = all(isinstance(label, Real) for label in counts)
    if numeric and len(counts) > MOST_COLOURS:
        return None
    common = sorted((x for x, _ in counts.most_common(MOST_COLOURS)), key=None if numeric else str)
    group_of = {label: group for group, label in enumerate(common)}
    names = [_shortened(label, _LONGEST_LABEL) for label in common]
    return names, np.array([group_of.get(label, -1) for label in labels])


def write_page(
    path: Location,
    points: np.ndarray,
    texts: Sequence[tuple[Any, str]],
    labels: list[Any],
    title: str,
) -> None:
    """`texts` has an id and a text for each point."""
    from plotly import colors, graph_objects

    figure = graph_objects.Figure()
    notes = np.array(
        [_note(*pair, label) for pair, label in zip(texts, labels, strict=True)], object
    )

    def draw(rows: Any, name: str, **marker: Any) -> None:
        x, y = points[rows].T
        marker |= {"size": float(np.clip(400 / len(points) ** 0.5, 5, 11)), "opacity": 0.85}
        options = {"hovertext": notes[rows].tolist(), "hoverinfo": "text", "mode": "markers"}
        figure.add_scatter(x=x, y=y, name=_inert(name), marker=marker, **options)

    if (grouped := colour_groups(labels)) is None:
        draw(slice(None), "", color=np.array(labels, float), colorscale="Viridis", showscale=True)
    else:
        names, groups = grouped
        if (groups < 0).any():
            draw(groups < 0, "(other)", color=_GREY if names else colors.qualitative.Dark24[0])
        for group, name in enumerate(names):
            draw(groups == group, name, color=colors.qualitative.Dark24[group])
    hidden = {"visible": False}
    figure.update_layout(title=title, template="plotly_white", xaxis=hidden, yaxis=hidden)
    figure.update_layout(dragmode="pan", hoverlabel_align="left", legend_itemsizing="constant")
    config = {"scrollZoom": True, "displaylogo": False, "modeBarButtons": [_BUTTONS]}
    page = figure.to_html(config=config, div_id="map")
    with replacing(path) as staged:
        staged.write_text(page.replace("<head>", f"<head><title>{title}</title>", 1), "utf-8")


def _note(id: Any, text: str, label: Any) -> str:
    heading = _shortened(id if label is None else f"{id}: {label}", _LINE)
    lines = textwrap.wrap(
        _shortened(" ".join(text[: 4 * _LONGEST_TEXT].split()), _LONGEST_TEXT), _LINE
    )
    return "<br>".join([f"<b>{_inert(heading)}</b>", *map(_inert, lines)])


def _inert(text: str) -> str:
    """Plotly reads tags and links in its texts."""
    return html.escape(text, quote=False)


def _shortened(value: Any, length: int) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(value)[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"
