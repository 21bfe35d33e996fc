"""A map as one HTML page, which needs no network. `map.html` holds its layout and its script."""

import html
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.analysis.legend import Series
from docrnn.readers.markup import readable
from docrnn.search import Document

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
    points: np.ndarray
    documents: list[Document]
    title: str
    series: list[Series]
    left_out: int  # documents
    themes: Mapping[str, Any] = {}  # for each level, each document's name there
    signs: Sequence[Sign] = ()


def page(map: Map) -> str:
    from plotly.offline import get_plotlyjs

    config = {"scrollZoom": True, "displaylogo": False, "modeBarButtons": [_BUTTONS]}
    data = _records(map) | {"traces": [*_traces(map)], "layout": _LAYOUT, "config": config}
    data |= {"signs": map.signs, "closeUp": CLOSE_UP}
    # With no "<" in it, no text can end the script element that holds it.
    records = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    template = Path(__file__).with_name("map.html").read_text("utf-8")
    start, middle, end = template.replace("$title", map.title).split("$part")
    return start + records + middle + get_plotlyjs() + end


def inert(text: str) -> str:
    """Plotly reads tags and links in its texts."""
    return html.escape(text, quote=False)


def _traces(map: Map) -> Iterator[dict[str, Any]]:
    """The greys come last in the legend, and lie underneath."""
    for rank, each in sorted(enumerate(map.series), key=lambda pair: not pair[1].is_grey):
        x, y = map.points[each.rows].astype(float).round(4).T.tolist()
        marker: dict[str, Any] = {"color": each.colour, "symbol": each.shape}
        if isinstance(each.colour, list):
            marker |= {"colorscale": "Viridis", "showscale": True}
        drawn = {"x": x, "y": y, "customdata": np.flatnonzero(each.rows).tolist(), "marker": marker}
        name = inert(each.counted)
        yield drawn | {"name": name, "showlegend": bool(name), "legendrank": rank}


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
