"""Draw a model's documents on a two-dimensional map."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from docrnn.analysis import legend, maps
from docrnn.analysis.page import Map
from docrnn.utils.matrices import sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from docrnn.model import DocRNN

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # or "$" would start mathematics


def plot(
    model: "DocRNN",
    labels: Iterable[Any] | Mapping[Any, Any] | None = None,
    *,
    method: str = "pca",
    max_points: int = 5000,
    seed: int = 1,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the vectors of `model.dv` as a scatter plot, and return its matplotlib axes.

    Args:
        labels: A label for each row of `dv`, or a mapping or Series from tags to labels. The 20
            commonest get a colour each, and the rest are grey; more than 20 numbers get a scale.
        method: "pca" is fast and keeps the overall shape; "tsne" separates clusters better.
        max_points: A larger model is drawn from a random sample of this size.
        seed: Fixes the sample and t-SNE's layout.
        ax: The axes to draw on; by default those of a new pyplot figure.
    """
    maps.require("matplotlib")
    points, _, row_labels, title = lay_out(model, labels, method, max_points, seed)
    series = None if row_labels is None else legend.series(row_labels, missing=legend.OTHER)
    return draw(Map(points, [], title, series, row_labels), ax, counted=False)


def lay_out(
    model: "DocRNN", labels: Any, method: str, max_points: int, seed: int
) -> tuple[np.ndarray, np.ndarray, list[Any] | None, str]:
    """Return the points of a sample of `dv`'s rows, those rows, their labels and a title."""
    maps.check_options(method, max_points)
    total = len(model.dv)
    if not total:
        raise ValueError("The model has no document vectors to draw. Train it first.")
    rows = sample(np.arange(total), max_points, seed)
    row_labels = None if labels is None else labels_of(rows, labels, model.dv.index_to_key)
    points = maps.project(model.dv.vectors[rows], method, seed)
    return points, rows, row_labels, maps.title_of(method, len(rows), total)


def draw(map: Map, ax: "Axes | None", counted: bool = True) -> "Axes":
    """With `counted`, the legend says how many points each of its entries has."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(9, 6), layout="constrained")
    size = float(np.clip(12_000 / len(map.points), 6, 36))
    style: dict[str, Any] = {"s": size, "linewidths": 0, "alpha": 0.85}
    x, y = map.points.T
    if map.labels is None and map.themes is None:
        ax.scatter(x, y, **style)
    elif map.series is None:
        from matplotlib import colormaps

        scale = colormaps["viridis"].with_extremes(bad=legend.LIGHT_GREY)
        values = np.array(map.labels, dtype=float)
        dots = ax.scatter(x, y, c=values, cmap=scale, plotnonfinite=True, **style)
        ax.figure.colorbar(dots, ax=ax)
    else:
        handles = []
        for _, rows, colour, shape in map.series:
            style |= {"marker": legend.SHAPES[shape], "zorder": 1 + (colour in legend.COLOURS)}
            handles.append(ax.scatter(x[rows], y[rows], color=colour, **style))
        placing: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        placing |= {"ncols": 1 + len(handles) // 33, "fontsize": 8 if counted else None}
        entries = ax.legend(handles, ["-"] * len(handles), markerscale=6 / size**0.5, **placing)
        # Set afterwards: matplotlib hides labels that start with "_".
        for text, each in zip(entries.get_texts(), map.series, strict=True):
            text.set(text=each.counted if counted else each.name, **_PLAIN)
    for sign in map.signs:
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        ax.text(sign.x, sign.y, sign.name, ha="center", va="center", size=7, bbox=box, **_PLAIN)
    ax.set(title=map.title, xticks=[], yticks=[])
    return ax


def labels_of(rows: np.ndarray, labels: Any, tags: Any) -> list[Any]:
    if hasattr(labels, "iloc") and hasattr(labels, "name"):
        labels = _from_series(labels, tags)
    if isinstance(labels, Mapping):
        if not any(tag in labels for tag in tags):
            raise ValueError(f"No key of `labels` is a tag of the model, such as {tags[0]!r}.")
        chosen = [labels.get(tags[row]) for row in rows]
    elif isinstance(labels, str):
        raise TypeError("Expected a label for each document, received one str.")
    else:
        labels = list(labels)
        if len(labels) != len(tags):
            raise ValueError(
                f"Expected {len(tags):,} labels, one for each tag of the model, received "
                f"{len(labels):,}. To label only some documents, give labels by tag."
            )
        chosen = [labels[row] for row in rows]
    return [None if isinstance(x, Real) and x != x else x for x in chosen]  # NaN is no label


def _from_series(series: Any, tags: Any) -> dict[Any, Any] | list[Any]:
    """A Series is matched by its index, unless that only numbers rows and is not the tags."""
    values = series.astype(object).where(series.notna(), None).tolist()
    keys = series.index.tolist()
    shared = len(set(keys) & set(tags))
    only_numbers = series.index.dtype.kind == "i" and series.index.name is None
    if len(keys) == len(tags) and shared < len(tags) and (only_numbers or not shared):
        return values
    by_key = dict(zip(keys, values, strict=True))
    if len(by_key) < len(keys):
        if len(keys) == len(tags):
            return values
        raise ValueError("The index of `labels` repeats a tag. Give one label for each.")
    return by_key
