"""Markdown tables, and blocks of a page that can be rewritten."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from benchmarks.options import Figures, Results

_MEASURES = ("f1", "p10", "ndcg")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def share(value: float) -> str:
    """A score between -1 and 1, as ".802"."""
    return f"{value:.3f}".replace("0.", ".", 1)


def amount(value: float) -> str:
    """A time, size or ratio, to two significant digits or the nearest whole number."""
    return f"{value:,.0f}" if value >= 9.95 or not value else f"{value:#.2g}"


def scores(results: Results, titles: Mapping[str, str], corpora: Iterable[str]) -> str:
    """A row for each corpus and a column for each method; the best of each measure is bold."""
    methods = [method for method in titles if method in results]
    rows = []
    for corpus in corpora:
        cells = [results[method].get(corpus, {}) for method in methods]
        if any(cells):
            rows.append([corpus, *(_cell(figures, cells) for figures in cells)])
    return table(["", *(titles[method] for method in methods)], rows)


def beside(results: Results, titles: Mapping[str, str], method: str, variant: str) -> str:
    """A method and a variant of it, on the corpora where the variant was measured."""
    if variant not in results:
        return ""
    return scores(results, {name: titles[name] for name in (method, variant)}, results[variant])


def _cell(figures: Figures, rivals: list[Figures]) -> str:
    parts = []
    for measure in (m for m in _MEASURES if m in figures):
        text, best = share(figures[measure]), share(max(r.get(measure, 0) for r in rivals))
        parts.append(f"**{text}**" if text == best else text)
    return " / ".join(parts) or "not measured"


def fill(page: str, blocks: Mapping[str, str]) -> str:
    """Replace what lies between ``<!-- begin NAME -->`` and ``<!-- end NAME -->``."""

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name not in blocks:
            return match[0]
        return f"<!-- begin {name} -->\n{blocks[name].strip()}\n<!-- end {name} -->"

    return re.sub(r"<!-- begin ([\w-]+) -->.*?<!-- end \1 -->", replace, page, flags=re.S)
