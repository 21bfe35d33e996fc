"""Draw a model's documents on a two-dimensional map."""

import importlib.util
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from docrnn.model import DocRNN

METHODS = {"pca": "PCA", "tsne": "t-SNE"}

_MOST_COLOURS = 20
_LONGEST_LABEL = 40
_GREY = "0.8"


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
        labels: A label for each row of `dv`, or a mapping from tags to labels. The 20 commonest
            get a colour each, and the rest are grey; more than 20 numbers get a colour scale.
        method: "pca" is fast and keeps the overall shape; "tsne" separates clusters better.
        max_points: A larger model is drawn from a random sample of this size.
        seed: Fixes the sample and t-SNE's layout.
        ax: The axes to draw on; by default those of a new pyplot figure.
    """
    require_matplotlib()
    if method not in METHODS:
        raise ValueError(f"method must be 'pca' or 'tsne', not {method!r}.")
    if max_points < 1:
        raise ValueError(f"max_points must be at least 1, not {max_points}.")
    total = len(model.dv)
    if not total:
        raise ValueError("The model has no document vectors to draw. Train it first.")
    rows = np.sort(np.random.default_rng(seed).choice(total, min(total, max_points), replace=False))
    row_labels = None if labels is None else _labels_of(rows, labels, model.dv.index_to_key)
    points = _project(model.dv.vectors[rows], method, seed)

    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(9, 6), layout="constrained")
    style = {"s": float(np.clip(12_000 / len(rows), 6, 36)), "linewidths": 0, "alpha": 0.85}
    if row_labels is None:
        ax.scatter(*points.T, **style)  # type: ignore[arg-type]
    else:
        _scatter_by_label(ax, points, row_labels, style)
    shown = f"{len(rows):,} of {total:,}" if len(rows) < total else f"{total:,}"
    ax.set(title=f"{METHODS[method]} map of {shown} documents", xticks=[], yticks=[])
    return ax


def require_matplotlib() -> None:
    """Raise an ImportError that names the extra, unless matplotlib is installed."""
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError(
            'Plotting needs the "plot" extra. In a checkout of docrnn, run: pip install ".[plot]"'
        )


def _labels_of(rows: np.ndarray, labels: Any, tags: Any) -> list[Any]:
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


def _project(vectors: np.ndarray, method: str, seed: int) -> np.ndarray:
    """(documents, vector_size) to (documents, 2), by direction alone, as similarity is."""
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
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


def _scatter_by_label(
    ax: "Axes", points: np.ndarray, labels: list[Any], style: dict[str, Any]
) -> None:
    from matplotlib import colormaps

    counts = Counter(label for label in labels if label is not None)
    numeric = all(isinstance(label, Real) for label in counts)
    if numeric and len(counts) > _MOST_COLOURS:
        values = np.array(labels, dtype=float)
        scale = colormaps["viridis"].with_extremes(bad=_GREY)
        x, y = points.T
        dots = ax.scatter(x, y, c=values, cmap=scale, plotnonfinite=True, **style)
        ax.figure.colorbar(dots, ax=ax)
        return

    common = sorted((x for x, _ in counts.most_common(_MOST_COLOURS)), key=None if numeric else str)
    group_of = {label: group for group, label in enumerate(common)}
    groups = np.array([group_of.get(label, -1) for label in labels])
    # tab20 pairs a strong shade with a pale one: use up the strong ones first.
    palette = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])
    handles = [
        ax.scatter(*points[groups == group].T, color=palette[group], zorder=2, **style)
        for group in range(len(common))
    ]
    names = [_legend_text(label) for label in common]
    if (groups < 0).any():
        handles.append(ax.scatter(*points[groups < 0].T, color=_GREY, zorder=1, **style))
        names.append("(other)")
    legend = ax.legend(
        handles, ["-"] * len(names), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    # Set afterwards: matplotlib hides labels that start with "_", and reads "$" as mathematics.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False, usetex=False)


def _legend_text(label: Any) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(label))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
