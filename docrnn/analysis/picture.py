"""A map as a picture, by matplotlib."""

import importlib.util
from typing import TYPE_CHECKING, Any

import numpy as np

from docrnn.analysis import legend
from docrnn.analysis.page import Map
from docrnn.errors import missing_extra
from docrnn.readers.sources import extension
from docrnn.utils.files import Location

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # or "$" would start mathematics


def draw(map: Map, ax: "Axes | None", counted: bool = True) -> "Axes":
    """With `counted`, the legend says how many points each of its entries has."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(9, 6), layout="constrained")
    size = float(np.clip(30_000 / len(map.points), 1, 36))
    style: dict[str, Any] = {"s": size, "linewidths": 0, "alpha": 0.85}
    x, y = map.points.T
    if map.labels is None and not map.themes:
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
    for sign in (sign for sign in map.signs if not sign.is_fine):
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        ax.text(sign.x, sign.y, sign.name, ha="center", va="center", size=7, bbox=box, **_PLAIN)
    ax.set(title=map.title, xticks=[], yticks=[])
    return ax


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
