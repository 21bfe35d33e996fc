"""A map as one HTML page, which needs no network. `map.html` holds its layout and its script."""

import html
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.analysis.legend import COLOURS, LIGHT_GREY, UNLABELLED, Series
from docrnn.readers.markup import readable
from docrnn.search import Document
from docrnn.utils.files import Location, replacing

CLOSE_UP = 2  # the zoom from which the subthemes' names show

_OPENING = 400  # characters
_MOST_CHARACTERS = 200_000_000  # of all texts; a browser stalls on much more
# Plotly's own set has one that uploads the chart, texts and all.
_BUTTONS = ["pan2d", "select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]
_LAYOUT = {
    "xaxis": {"visible": False},
    "yaxis": {"visible": False},
    "margin": dict.fromkeys("ltrb", 10),
    "legend": {"itemsizing": "constant", "yanchor": "middle", "y": 0.5},
    "hovermode": "closest",
    "dragmode": "pan",
}


class Sign(NamedTuple):
    name: str
    x: float
    y: float
    is_fine: bool


class Map(NamedTuple):
    """Without `series`, the labels are numbers on a scale. `themes` has each level's names."""

    points: np.ndarray
    documents: list[Document]
    title: str
    series: list[Series] | None
    labels: list[Any] | None = None
    themes: Mapping[str, Any] = {}
    signs: Sequence[Sign] = ()
    left_out: int = 0


def write_page(path: Location, map: Map) -> None:
    from plotly.offline import get_plotlyjs

    config = {"scrollZoom": True, "displaylogo": False, "modeBarButtons": [_BUTTONS]}
    data = _records(map) | {"traces": _traces(map), "layout": _LAYOUT, "config": config}
    data |= {"signs": map.signs, "closeUp": CLOSE_UP}
    # With no "<" in it, no text can end the script element that holds it.
    records = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    template = Path(__file__).with_name("map.html").read_text("utf-8")
    start, middle, end = template.replace("$title", map.title).split("$part")
    page = start + records + middle + get_plotlyjs() + end
    with replacing(path) as staged:
        staged.write_text(page, "utf-8", "backslashreplace")


def inert(text: str) -> str:
    """Plotly reads tags and links in its texts."""
    return html.escape(text, quote=False)


def _traces(map: Map) -> list[dict[str, Any]]:
    def trace(rows: np.ndarray, name: str, rank: int, **marker: Any) -> dict[str, Any]:
        x, y = map.points[rows].astype(float).round(4).T.tolist()
        drawn = {"x": x, "y": y, "customdata": np.flatnonzero(rows).tolist(), "marker": marker}
        return drawn | {"name": inert(name), "showlegend": bool(name), "legendrank": rank}

    if map.series is None:
        values = np.array(map.labels, float)
        grey = Series(UNLABELLED, ~np.isfinite(values), LIGHT_GREY)
        scale = {"color": values[~grey.rows].tolist(), "colorscale": "Viridis", "showscale": True}
        under = [trace(grey.rows, grey.counted, 0, color=grey.colour)] if grey.rows.any() else []
        return [*under, trace(~grey.rows, "", 1, **scale)]
    is_named = bool(map.themes) or any(label is not None for label in map.labels or ())
    # The greys come last in the legend, and lie underneath.
    ranked = sorted(enumerate(map.series), key=lambda pair: pair[1].colour in COLOURS)
    return [
        trace(s.rows, s.counted * is_named, n, color=s.colour, symbol=s.shape) for n, s in ranked
    ]


def _records(map: Map) -> dict[str, Any]:
    """The table that the page searches, shows and exports. All is text: a script rounds numbers."""
    keys = list(dict.fromkeys(key for document in map.documents for key in document.metadata))
    levels = [name for name in map.themes if name not in {key.strip().casefold() for key in keys}]
    columns = ["id", "text", *(f"metadata.{key}" if key in ("id", "text") else key for key in keys)]
    lengths = np.array([len(document.text) for document in map.documents])
    longest, rows, openings = _longest(lengths), [], {}
    for row, (id, text, metadata) in enumerate(map.documents):
        cells = [_spelled(metadata.get(key)) for key in keys]
        rows.append([str(id), _cut(text, longest), *cells, *(map.themes[n][row] for n in levels)])
        if (shown := readable(text)) != text:
            openings[row] = shown[:_OPENING]
    gaps = {
        f"{map.left_out:,} more documents are not on this map.": map.left_out,
        f"Texts are cut at {longest:,} characters.": longest < lengths.max(),
    }
    gap = " ".join(filter(gaps.get, gaps))
    return {"columns": columns + levels, "rows": rows, "openings": openings, "gap": gap}


def _longest(lengths: np.ndarray) -> int:
    """How long a text may be, for all to fit. Only the longest are cut."""
    longest = int(lengths.max())
    while lengths.clip(max=longest).sum() > _MOST_CHARACTERS:
        longest = longest * 3 // 4
    return longest


def _cut(text: str, longest: int) -> str:
    rest = len(text) - longest
    return text if rest <= 0 else f"{text[:longest]}\n[{rest:,} more characters are in the index]"


def _spelled(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
