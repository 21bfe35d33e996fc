"""Draw findings and themes over time: a small panel for each, with its share of every period."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from docrnn.analysis import legend, picture
from docrnn.analysis.page import inert
from docrnn.analysis.periods import Dated
from docrnn.utils.files import Location

_MOST_PERIODS, _MOST_PANELS, _COLUMNS, _LONGEST_TITLE = 60, 60, 4, 34
_COLOURS = {"new": "#d21e1e", "rising": "#f08700", "falling": "#965af0", "theme": "#1e69d2"}


class _Line(NamedTuple):
    title: str
    colour: str
    counts: np.ndarray
    shares: np.ndarray  # in percent; NaN for a period without documents


def draw(path: Location, dated: Dated, panels: list[tuple[str, str, np.ndarray]]) -> None:
    """Each panel is a kind of finding or "theme", a title, and the slots of its documents."""
    starts = dated.starts(_MOST_PERIODS)
    period = np.searchsorted(starts.astype(dated.moments.dtype), dated.moments, "right")
    starts = starts if dated.is_month else starts.astype("M8[D]")

    def counted(periods: np.ndarray) -> np.ndarray:
        return np.bincount(periods, minlength=len(starts) + 1)[1:]

    totals, lines = counted(period), []
    for kind, title, slots in panels[:_MOST_PANELS]:
        counts = counted(period[np.isin(dated.slots, slots)])
        shares = 100 * counts / np.where(totals, totals, np.nan)
        lines.append(_Line(legend.shortened(title, _LONGEST_TITLE), _COLOURS[kind], counts, shares))
    title = f"Percent of each period's documents. The latest: {dated}"
    page = functools.partial(_page, title, starts, totals, lines)
    picture.save(path, page, functools.partial(_plot, title, starts, lines))


def _shape(lines: list[_Line]) -> tuple[int, int]:
    return max(1, math.ceil(len(lines) / _COLUMNS)), int(np.clip(len(lines), 1, _COLUMNS))


def _page(title: str, starts: np.ndarray, totals: np.ndarray, lines: list[_Line]) -> str:
    from plotly.subplots import make_subplots

    rows, columns = _shape(lines)
    titles = [inert(line.title) for line in lines]
    figure = make_subplots(rows, columns, subplot_titles=titles, vertical_spacing=0.4 / rows)
    for at, line in enumerate(lines):
        notes = zip(starts, line.counts, totals, strict=True)
        figure.add_scatter(
            x=starts.astype(str).tolist(),
            y=line.shares.round(2).tolist(),
            name=titles[at],
            mode="lines+markers",
            line_color=line.colour,
            row=at // columns + 1,
            col=at % columns + 1,
            hoverinfo="text",
            hovertext=[f"From {start}: {count:,} of {total:,}" for start, count, total in notes],
        )
    figure.update_layout(title=title, template="plotly_white", showlegend=False)
    figure.update_layout(height=150 + 190 * rows).update_annotations(font_size=13)
    figure.update_yaxes(rangemode="tozero").update_xaxes(nticks=4)
    page = figure.to_html(config={"displaylogo": False, "modeBarButtons": [["toImage"]]})
    return page.replace("<head>", "<head><title>Themes over time</title>", 1)


def _plot(title: str, starts: np.ndarray, lines: list[_Line], figure: Any) -> None:
    rows, columns = _shape(lines)
    figure.set_size_inches(max(8, 3 * columns), 0.6 + 1.7 * rows)
    figure.suptitle(title)
    ticks = starts[np.unique([0, len(starts) // 2, len(starts) - 1])]
    for at, line in enumerate(lines, 1):
        axes = figure.add_subplot(rows, columns, at)
        axes.plot(starts, line.shares, ".-", color=line.colour, clip_on=False)
        axes.set_title(line.title, fontsize=9, parse_math=False, usetex=False)
        axes.set_xticks(ticks, ticks.astype(str))
        axes.set_ylim(bottom=0)
        axes.tick_params(labelsize=7)
        axes.spines[["top", "right"]].set_visible(False)
