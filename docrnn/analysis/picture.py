"""A map as a picture, by matplotlib; and a figure's file, which is a picture or a page."""

import importlib.util
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from docrnn.analysis import legend
from docrnn.analysis.page import Map
from docrnn.errors import missing_extra
from docrnn.readers.sources import extension
from docrnn.utils.files import Location, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # or "$" would start mathematics


def draw(map: Map, ax: "Axes", counted: bool = True) -> None:
    """With `counted`, the legend says how many points each of its entries has."""
    size, named = float(np.clip(30_000 / len(map.points), 1, 36)), {}
    style: dict[str, Any] = {"s": size, "linewidths": 0, "alpha": 0.85}
    for each in map.series:
        style |= {"c": each.colour, "marker": legend.SHAPES[each.shape], "zorder": 2 - each.is_grey}
        dots = ax.scatter(*map.points[each.rows].T, **style)
        if isinstance(each.colour, list):
            ax.figure.colorbar(dots, ax=ax)
        elif each.name:
            named[dots] = each.counted if counted else each.name
    if named:
        placing: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        placing |= {"ncols": 1 + len(named) // 33, "fontsize": 8 if counted else None}
        entries = ax.legend(list(named), ["-"] * len(named), markerscale=6 / size**0.5, **placing)
        # Set afterwards: matplotlib hides labels that start with "_".
        for text, name in zip(entries.get_texts(), named.values(), strict=True):
            text.set(text=name, **_PLAIN)
    for sign in (sign for sign in map.signs if not sign.is_fine):
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        ax.text(sign.x, sign.y, sign.name, ha="center", va="center", size=7, bbox=box, **_PLAIN)
    ax.set(title=map.title, xticks=[], yticks=[])


def save(path: Location, page: Callable[[], str], picture: Callable[[Any], None]) -> None:
    """Write the `page`, or what `picture` draws on a matplotlib figure, as the name asks."""
    with replacing(path) as staged:
        if (figure := figure_for(path)) is None:
            staged.write_text(page(), "utf-8", "backslashreplace")
        else:
            picture(figure)
            figure.savefig(staged, format=extension(str(path))[1:])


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
