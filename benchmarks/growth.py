"""Each job at a usual size and at ten times that: do time and memory grow faster than the job?"""

from __future__ import annotations

import importlib
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import machine
from benchmarks.markdown import amount, table
from benchmarks.options import Figures, Jobs, Options, Results
from benchmarks.synthetic import ZipfStream

_USUAL, _FACTOR = 10_000, 10
_WORDS, _CLASSES, _CLASS_WORDS, _DAYS = 16, 50, 40, 56


def _tickets(size: int) -> tuple[list[str], list[int]]:
    """Texts and their classes. A fifth of the words are the class's, or now and then another's."""
    rng = np.random.default_rng(0)
    labels = rng.integers(_CLASSES, size=size)
    owners = np.where(
        rng.random((size, 4)) < 0.3, rng.permutation(labels)[:, None], labels[:, None]
    )
    own = (owners * _CLASS_WORDS + rng.integers(_CLASS_WORDS, size=owners.shape)).tolist()
    words = zip(ZipfStream(size, _WORDS), own, strict=True)
    return [" ".join([*a, *(f"t{n}" for n in b)]) for a, b in words], labels.tolist()


def _measure(job: str, size: int, path: Path, options: Options) -> Figures:
    from docrnn import DocRNN, DocRNNClassifier, Index, analysis

    (texts, labels), first = _tickets(size), date(2025, 1, 6)
    days = ({"created": str(first + timedelta(n % _DAYS))} for n in range(size))
    common: Any = {"seed": options.seed, "workers": options.workers}
    calls: dict[str, Callable[[], object]] = {
        "training": lambda: DocRNN(texts, **common | options.settings),
        "indexing": lambda: Index.build(path, range(size), texts, days, **common).close(),
        "trends": lambda: analysis.trends(Index.open(path), date="created"),
        "classifying": lambda: DocRNNClassifier(**common).fit(texts, labels),
    }
    if job != "trends":
        importlib.import_module("tensorflow")  # a fixed cost would hide the growth
    return {"seconds": machine.timed(calls[job])[1], "peak_mb": machine.peak_mb()}


def _all(size: int, options: Options) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        return {
            job: machine.afresh(_measure, job, size, Path(folder, "index.db"), options)
            for job in ("training", "indexing", "trends", "classifying")
        }


def jobs(options: Options) -> Jobs:
    usual = 200 if options.quick else _USUAL
    for size in options.sizes or (usual, _FACTOR * usual):
        yield "all", str(size), partial(_all, size, options)


def tables(results: Results) -> dict[str, str]:
    sizes = sorted(results["all"], key=int)
    cells = [results["all"][size] for size in sizes]
    rows = []
    for job in cells[0]:
        seconds, peaks = ([cell[job][key] for cell in cells] for key in ("seconds", "peak_mb"))
        rows.append([job, *map(amount, [*seconds, seconds[-1] / seconds[0], *peaks])])
    times, peaks = ([f"{int(size):,} texts ({unit})" for size in sizes] for unit in ("s", "MB"))
    return {"growth": table(["", *times, "times as long", *peaks], rows)}
