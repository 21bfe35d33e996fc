"""A map as one HTML page, which needs no network. `map.html` holds its layout and its script."""

import html
import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.analysis.legend import COLOURS, LIGHT_GREY, UNLABELLED, Series, shortened
from docrnn.readers.markup import readable
from docrnn.search import Document
from docrnn.utils.files import Location, replacing

_LONGEST_NOTE, _LINE = 400, 70
_MOST_CHARACTERS = 50_000_000  # of all texts; a browser stalls on much more
# Plotly's own set has one that uploads the chart, texts and all.
_BUTTONS = ["pan2d", "select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]
_SIGN = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.8)", "font": {"color": "black"}}
_LAYOUT = {
    "template": "none",
    "xaxis": {"visible": False},
    "yaxis": {"visible": False},
    "margin": dict.fromkeys("ltrb", 10),
    "legend": {"itemsizing": "constant", "yanchor": "middle", "y": 0.5},
    "hoverlabel": {"align": "left"},
    "dragmode": "pan",
}


class Sign(NamedTuple):
    name: str
    x: float
    y: float


class Map(NamedTuple):
    """Without `series`, the labels are numbers on a scale. `themes` names each point's."""

    points: np.ndarray
    documents: list[Document]
    title: str
    series: list[Series] | None
    labels: list[Any] | None = None
    themes: list[str] | None = None
    signs: Sequence[Sign] = ()


def write_page(path: Location, map: Map) -> None:
    config = {"scrollZoom": True, "displaylogo": False, "modeBarButtons": [_BUTTONS]}
    plot = _figure(map).to_html(config=config, div_id="map", full_html=False)
    # With no "<" in it, no text can end the script element that holds it.
    records = json.dumps(_records(map), separators=(",", ":")).replace("<", "\\u003c")
    template = Path(__file__).with_name("map.html").read_text("utf-8")
    start, middle, end = template.replace("$title", map.title).split("$part")
    with replacing(path) as staged:
        staged.write_text(start + records + middle + plot + end, "utf-8")


def inert(text: str) -> str:
    """Plotly reads tags and links in its texts."""
    return html.escape(text, quote=False)


def _figure(map: Map) -> Any:
    from plotly import graph_objects

    labels = map.labels or map.themes or [None] * len(map.points)
    notes = np.array([_note(*pair) for pair in zip(map.documents, labels, strict=True)], object)
    size = float(np.clip(400 / len(map.points) ** 0.5, 5, 11))
    figure = graph_objects.Figure(layout=_LAYOUT)

    def draw(rows: np.ndarray, name: str, rank: int, **marker: Any) -> None:
        figure.add_scatter(
            x=map.points[rows, 0],
            y=map.points[rows, 1],
            mode="markers",
            name=inert(name),
            showlegend=bool(name),
            legendrank=rank,
            hovertext=notes[rows].tolist(),
            hoverinfo="text",
            customdata=np.flatnonzero(rows).tolist(),
            marker=marker | {"size": size, "opacity": 0.85},
            selected_marker={"size": size + 3, "opacity": 1},
            unselected_marker={"opacity": 0.1},
        )

    if map.series is None:
        values = np.array(labels, float)
        grey = Series(UNLABELLED, np.isnan(values), LIGHT_GREY)
        if grey.rows.any():
            draw(grey.rows, grey.counted, 0, color=grey.colour)
        draw(~grey.rows, "", 1, color=values[~grey.rows], colorscale="Viridis", showscale=True)
        figure.update_layout(legend={"orientation": "h", "y": 0})
    else:
        is_named = any(label is not None for label in labels)
        # The greys come last in the legend, and lie underneath.
        for rank, each in sorted(enumerate(map.series), key=lambda pair: pair[1].colour in COLOURS):
            draw(each.rows, each.counted * is_named, rank, color=each.colour, symbol=each.shape)
    signs = [{"text": inert(name), "x": x, "y": y} | _SIGN for name, x, y in map.signs]
    return figure.update_layout(annotations=signs)


def _note(document: Document, label: Any) -> str:
    heading = shortened(document.id if label is None else f"{document.id}: {label}", _LINE)
    start = " ".join(readable(document.text)[: 4 * _LONGEST_NOTE].split())
    lines = textwrap.wrap(shortened(start, _LONGEST_NOTE), _LINE)
    return "<br>".join([f"<b>{inert(heading)}</b>", *map(inert, lines)])


def _records(map: Map) -> dict[str, Any]:
    """The table that the page searches, shows and exports. All is text: a script rounds numbers."""
    keys = list(dict.fromkeys(key for document in map.documents for key in document.metadata))
    has_own = any(key.strip().casefold() == "theme" for key in keys)
    columns = ["id", "text", *(f"metadata.{key}" if key in ("id", "text") else key for key in keys)]
    longest = _longest(np.array([len(document.text) for document in map.documents]))
    rows = [
        [str(id), _cut(text, longest), *(_spelled(metadata.get(key)) for key in keys)]
        for id, text, metadata in map.documents
    ]
    if map.themes and not has_own:
        columns.append("theme")
        rows = [[*row, theme] for row, theme in zip(rows, map.themes, strict=True)]
    return {"columns": columns, "rows": rows}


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
