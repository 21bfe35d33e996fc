"""Turn stored results into report.md and figures, and copy them into the documentation."""

from __future__ import annotations

import importlib.util
import shutil
from pathlib import Path

from benchmarks import markdown, suite_tables, tables
from benchmarks.datasets import BenchmarkError
from benchmarks.summary import Summary

SECTIONS = {
    "headline": tables.headline,
    "losses": tables.losses,
    "corpora": tables.corpora,
    "transductive": tables.transductive,
    "paper": tables.paper,
    "postprocessing": suite_tables.postprocessing,
    "speed": suite_tables.speed,
    "tune": suite_tables.tune,
    "parts": suite_tables.parts,
    "targets": suite_tables.targets,
    "pretrained": suite_tables.pretrained,
    "growth": suite_tables.growth,
    "scale": suite_tables.scale,
    "hardware": tables.hardware,
}
OWN_TABLES = ("perplexity", "cluster")  # suites whose module runs no jobs, and returns a table


def write(out: Path, docs: Path | None = None) -> dict[str, str]:
    """Write `out`/report.md and `out`/figures, and return the sections by name.

    With `docs`, also rewrite the marked sections of the pages there and of the README beside it.
    """
    summary = Summary(out)
    sections = {name: section(summary) for name, section in SECTIONS.items()}
    empty = markdown.table([], [])
    stored = {path.stem: path for path in out.glob("*.md") if path.stem in OWN_TABLES}
    sections |= dict.fromkeys(OWN_TABLES, empty)
    sections |= {name: path.read_text("utf8") for name, path in stored.items()}
    if not summary.entries and not stored:
        raise BenchmarkError(f"{out} holds no results. Run a suite, or name another with --out.")

    pictures = []
    if importlib.util.find_spec("matplotlib"):
        from benchmarks import figures

        pictures = figures.draw(summary, out / "figures")
    else:
        print("No figures were drawn. They need: pip install matplotlib")
    parts = [
        f"## {name.capitalize()}\n\n{text}" for name, text in sections.items() if text != empty
    ]
    parts += [f"![{path.stem}](figures/{path.name})" for path in pictures]
    (out / "report.md").write_text("\n\n".join(["# Results", *parts]) + "\n", "utf8")

    if docs:
        if not (docs / "benchmarks.md").is_file():
            raise BenchmarkError(f"{docs} has no benchmarks.md. Pass the docs folder as --docs.")
        for page in [*docs.glob("*.md"), *docs.resolve().parent.glob("README.md")]:
            text = page.read_text("utf8")
            if (filled := markdown.fill(text, sections)) != text:
                page.write_text(filled, "utf8")
        (docs / "figures").mkdir(exist_ok=True)
        for path in pictures:
            shutil.copyfile(path, docs / "figures" / path.name)
    return sections
