"""Draw a model's documents on a two-dimensional map."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from docrnn.analysis import legend, maps, picture
from docrnn.analysis.page import Map
from docrnn.search import Document
from docrnn.utils.files import Location
from docrnn.utils.matrices import sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from docrnn.model import DocRNN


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
    picture.require("matplotlib")
    map = _map(model, labels, None, method, max_points, seed, legend.OTHER)
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(9, 6), layout="constrained")
    picture.draw(map, ax, counted=False)
    return ax


def save_plot(
    model: "DocRNN",
    path: Location,
    labels: Any = None,
    texts: Any = None,
    *,
    method: str = "pca",
    max_points: int = 5000,
    seed: int = 1,
) -> None:
    """As `plot`, to a picture or an .html page. That shows the `texts`, given as labels are."""
    maps.write(path, _map(model, labels, texts, method, max_points, seed, legend.UNLABELLED))


def _map(
    model: "DocRNN", labels: Any, texts: Any, method: str, max_points: int, seed: int, missing: str
) -> Map:
    maps.check_options(method, max_points)
    if not (total := len(tags := model.dv.index_to_key)):
        raise ValueError("The model has no document vectors to draw. Train it first.")
    rows = sample(np.arange(total), max_points, seed)
    labels, texts = _of_rows(rows, labels, tags), _of_rows(rows, texts, tags)
    fields = [{} if label is None else {"label": label} for label in labels]
    documents = list(map(Document, [tags[n] for n in rows], [t or "" for t in texts], fields))
    points = maps.project(model.dv.vectors[rows], method, seed)
    title = maps.title_of(method, len(rows), total)
    return Map(points, documents, title, legend.series(labels, missing), total - len(rows))


def _of_rows(rows: np.ndarray, labels: Any, tags: Any) -> list[Any]:
    if labels is None:
        return [None] * len(rows)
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
