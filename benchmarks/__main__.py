"""The command: ``python -m benchmarks [SUITE] [options]``.

A suite is a module of this package with two functions: `jobs(options)` yields a row, a column and
a function that measures that cell; `tables(results)` returns Markdown blocks by name.
"""

from __future__ import annotations

import argparse
import dataclasses
import hashlib
import importlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import corpora, headline, machine, markdown, paper, store
from benchmarks.options import BenchmarkError, Options, Unavailable

SUITES = [
    "main",
    "teacher",
    "teacher_speed",
    "speed",
    "growth",
    "scale",
    "perplexity",
    "parts",
    "tags",
    "paper",
    "search",
    "questions",
    "trends",
    "classify",
    "index",
    "passages",
    "duplicates",
    "cleaning",
    "themes",
    "routing",
    "odd",
    "encoding",
]
RESULTS = Path(__file__).parent / "results"


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        options = _options(given)
        # Only the standard protocol may reach the results that the docs are made from.
        standard = Options(options.data, options.corpora, options.methods, workers=options.workers)
        out = given.out or (
            RESULTS if options == standard else RESULTS / "trials" / _trial(options)
        )
        if given.docs and options != standard:
            raise BenchmarkError("--docs shows the standard protocol. Leave out the other options.")
        if given.suite != "report":
            _run(given.suite, options, out, given.resume)
        for name in SUITES if given.suite == "report" else [given.suite]:
            for table in filter(None, _tables(name, out).values()):
                print(f"\n{table}")
        if given.docs:
            _write_docs(given.docs, out)
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nStopped. What was finished is stored; --resume goes on.", file=sys.stderr)
        return 130
    return 0


def _run(suite: str, options: Options, out: Path, resume: bool) -> None:
    jobs = list(importlib.import_module(f"benchmarks.{suite}").jobs(options))
    if unknown := set(options.methods) - {row for row, _, _ in jobs}:
        raise BenchmarkError(f"The {suite} suite has no method {min(unknown)!r}.")
    stored, skipped = store.read(out, suite), 0
    for row, column, measure in jobs:
        if resume and column in stored.get(row, {}):
            continue
        try:
            figures = json.loads(
                json.dumps(measure()), parse_float=lambda n: float(f"{float(n):.5g}")
            )
        except Unavailable as reason:
            print(f"skipped {row}, {column}: {reason}", file=sys.stderr)
            skipped += 1
            continue
        print(f"{row}, {column}: {figures}", flush=True)
        store.add(out, suite, row, column, figures)
        store.add(out, "machines", suite, "last", machine.describe(options.workers))
    if skipped == len(jobs):
        raise BenchmarkError("Nothing could be measured.")


def _tables(suite: str, out: Path) -> dict[str, str]:
    results = store.read(out, suite)
    return importlib.import_module(f"benchmarks.{suite}").tables(results) if results else {}


def _write_docs(docs: Path, out: Path) -> None:
    blocks = {name: text for suite in SUITES for name, text in _tables(suite, out).items()}
    blocks |= headline.blocks(out)
    paper.draw(store.read(out, "paper"), docs / "figures")
    for page in (docs / "benchmarks.md", docs.resolve().parent / "README.md"):
        page.write_text(markdown.fill(page.read_text("utf8"), blocks), "utf8")


def _options(given: argparse.Namespace) -> Options:
    if given.data and not given.data.is_dir():
        raise BenchmarkError(f"There is no folder {given.data}. Check --data or DOCRNN_DATA.")
    if given.test and not given.train:
        raise BenchmarkError("--test needs --train: the file to train on.")
    given.corpora = [*given.corpora, *(["own"] if given.train else [])]
    given.sizes = tuple(given.sizes)
    return Options(**{f.name: getattr(given, f.name) for f in dataclasses.fields(Options)})


def _trial(options: Options) -> str:
    """A folder's name for each departure from the protocol, so that no table mixes two."""
    files = [path.read_bytes() for path in (options.train, options.test) if path]
    departure = options.settings, options.seed, options.validation, options.quick, files
    return hashlib.sha256(repr(departure).encode()).hexdigest()[:8]


def _settings(text: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise argparse.ArgumentTypeError("""expected JSON, such as '{"passes": 5}'""") from None


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, received {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Measure DocRNN against Doc2Vec and other peers."
    )
    add = parser.add_argument
    many: dict[str, Any] = {"nargs": "+", "default": []}
    add("suite", nargs="?", default="main", choices=[*SUITES, "report"], help="default: main")
    add("--quick", action="store_true", help="small, generated data")
    add("--corpora", choices=corpora.NAMES, metavar="NAME", help="from: %(choices)s", **many)
    add("--methods", metavar="NAME", help="only these of the suite's methods", **many)
    add("--validation", action="store_true", help="score on a part of the training split")
    add("--settings", type=_settings, default={}, metavar="JSON", help="arguments for DocRNN")
    add("--seed", type=_positive, default=1)
    add("--sizes", type=_positive, metavar="N", help="documents, for generated corpora", **many)
    add("--train", type=Path, metavar="FILE", help="your own corpus, with `text` and `label`")
    add("--test", type=Path, metavar="FILE", help="default: 30%% of each label in --train")
    data = os.environ.get("DOCRNN_DATA") or None
    add("--data", type=Path, default=data, help="the corpora's folder (default: DOCRNN_DATA)")
    add("--out", type=Path, help="the results folder (default: benchmarks/results)")
    add("--resume", action="store_true", help="measure only what is not stored yet")
    add("--docs", type=Path, help="rewrite the tables in this folder, and the README beside it")
    add("--workers", type=_positive, default=machine.cores(), help="cores for every method")
    return parser


if __name__ == "__main__":
    sys.exit(main())
