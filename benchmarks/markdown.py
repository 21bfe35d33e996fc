"""Markdown tables, and sections of a page that can be rewritten."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

MISSING = "not measured"


def escape(text: str) -> str:
    """Make a user's text safe in a table cell or a heading: no markup, no line break."""
    return re.sub(r"([\\`*_\[\]<>|#&~!$])", r"\\\1", " ".join(text.split()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose short rows are padded; `MISSING` as a sentence if there is no row."""
    body = [[*row, *[""] * (len(header) - len(row))] for row in rows]
    if not body:
        return MISSING.capitalize() + "."
    return "\n".join(
        "| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *body)
    )


def share(value: float | None) -> str:
    """A score between -1 and 1, as ".802"."""
    return MISSING if value is None else f"{value:.3f}".replace("0.", ".", 1)


def amount(value: float | None) -> str:
    """A time, size or ratio, to two significant digits or the nearest whole number."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if value >= 9.95 or not value else f"{value:#.2g}"


def fill(page: str, sections: dict[str, str]) -> str:
    """Replace what lies between ``<!-- begin NAME -->`` and ``<!-- end NAME -->``."""

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name not in sections:
            return match[0]
        return f"<!-- begin {name} -->\n{sections[name].strip()}\n<!-- end {name} -->"

    return re.sub(r"<!-- begin (\w+) -->.*?<!-- end \1 -->", replace, page, flags=re.S)
