"""Draw the figures: quality against training time, and the paper's PCA plot."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator
from matplotlib.transforms import Bbox

from benchmarks.embedders import Doc2VecEmbedder
from benchmarks.methods import METHODS
from benchmarks.summary import Entry, Summary

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#333333")  # safe for colour blindness
_MARKERS = "os^Dv"


def draw(summary: Summary, folder: Path) -> list[Path]:
    """Draw the first corpus with labels, which is 20 Newsgroups if it was measured."""
    entries = next((e for e in summary.by_corpus().values() if e[0].scores("f1")), None)
    if not entries:
        return []
    # The GloVe start has its own table, and its point would hide DocRNN's.
    entries = [entry for entry in entries if entry.job.method != "docrnn-glove"] or entries
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for name, figure in (("quality-time.png", _quality(entries)), ("pca.png", _pca(entries))):
        if figure:
            figure.savefig(folder / name, dpi=110)
            paths.append(folder / name)
    return paths


def _plain(markdown: str) -> str:
    return markdown.replace("`", "").replace("\\", "").replace("$", r"\$")


def _quality(entries: list[Entry]) -> Figure:
    figure = Figure(figsize=(12, 5.2), layout="constrained")
    figure.suptitle(f"{_plain(entries[0].corpus_title)}: quality against training time")
    panels = {"f1": "Classification (F1)", "p_at_10": "Search (P@10)"}
    seconds = [entry.mean("train_s") or 0.0 for entry in entries]
    labels = []
    for axes, (measure, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        points = np.column_stack([seconds, [entry.score(measure) or 0.0 for entry in entries]])
        axes.scatter(*points.T, c=[_colour(entry) for entry in entries], s=42, zorder=3)
        axes.set(xscale="log", xlabel="training time (s)", title=title)
        axes.set_xlim(min(seconds) / 2, max(seconds) * 4)
        axes.margins(y=0.1)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(FuncFormatter(lambda value, _: ""))
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        labels.append((axes, points))
    figure.draw_without_rendering()
    for axes, points in labels:
        _label(axes, points, entries)
    return figure


def _colour(entry: Entry) -> str:
    if METHODS[entry.job.method].embedder is Doc2VecEmbedder:
        return "#D55E00"
    return _COLOURS[0] if entry.ours else "#555555"


def _label(axes: Axes, points: np.ndarray, entries: list[Entry]) -> None:
    """Name each point, on the side where its name covers least."""
    taken = [Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in axes.transData.transform(points)]
    places = [(side, rise) for rise in (0, 10, -10, 20, -20, 30, -30) for side in (1, -1)]
    for (x, y), entry in zip(points, entries, strict=True):
        text = axes.annotate(
            _plain(entry.title), (x, y), (0, 0), textcoords="offset points", va="center", fontsize=9
        )
        text.set(color=_colour(entry), in_layout=False)
        for side, rise in places:
            text.set(position=(7 * side, rise), horizontalalignment="left" if side > 0 else "right")
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and axes.bbox.x0 < box.x0 and box.x1 < axes.bbox.x1:
                break
        taken.append(box)
        if abs(rise) > 10:
            line = {"arrowstyle": "-", "color": _colour(entry), "linewidth": 0.5}
            axes.annotate("", (x, y), (7 * side, rise), textcoords="offset points", arrowprops=line)


def _pca(entries: list[Entry]) -> Figure | None:
    wanted = ("docrnn", "published", "pv-dbow-tuned", "pv-dbow-small")
    shown = [e for e in entries if e.job.method in wanted and e.runs[0].get("pca")]
    if not shown:
        return None
    figure = Figure(figsize=(5 * max(2, len(shown)), 5.2), layout="constrained")
    for axes, entry in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        groups = entry.runs[0]["pca"]
        handles = [
            axes.scatter(*np.transpose(points), c=colour, marker=marker, s=22, alpha=0.8)
            for points, colour, marker in zip(groups.values(), _COLOURS, _MARKERS, strict=False)
        ]
        axes.set(title=_plain(entry.title), xticks=[], yticks=[])
    count = sum(map(len, groups.values()))
    figure.suptitle(f"{_plain(entry.corpus_title)}: PCA of {count} test documents")
    names = [name.replace("$", r"\$") for name in groups]
    figure.legend(handles, names, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure
