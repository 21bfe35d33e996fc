"""Gather stored results into rows: one for each method and setting, over its seeds."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import datasets, jobs, markdown
from benchmarks.jobs import Job, Result
from benchmarks.methods import METHODS


@dataclass(frozen=True)
class Entry:
    """The runs of one job, a run for each seed."""

    job: Job
    runs: list[Result]

    @property
    def ours(self) -> bool:
        return METHODS[self.job.method].ours

    @property
    def title(self) -> str:
        changed = f" ({spell(self.job.overrides)})" if self.job.overrides else ""
        return METHODS[self.job.method].title + changed

    @property
    def corpus_title(self) -> str:
        if files := self.job.extra.get("files"):
            return markdown.escape(f"{Path(files[0]).name} ({self.job.extra['digest']})")
        return datasets.TITLES[self.job.corpus]

    def mean(self, key: str) -> float | None:
        """A time or a size, averaged over the seeds."""
        return fmean(run[key] for run in self.runs) if key in self.runs[0] else None

    def scores(self, measure: str) -> list[float]:
        """A measure for each seed, under the post-processing whose mean is best."""
        variants = [name for name, found in self.runs[0]["scores"].items() if measure in found]
        options = [[run["scores"][name][measure] for run in self.runs] for name in variants]
        return max(options, key=fmean, default=[])

    def score(self, measure: str) -> float | None:
        values = self.scores(measure)
        return fmean(values) if values else None

    def cell(self, measure: str) -> str:
        """The mean, and with several seeds their range."""
        values, text = self.scores(measure), markdown.share(self.score(measure))
        if len(values) > 1:
            text += f" ({markdown.share(min(values))} to {markdown.share(max(values))})"
        return text


class Summary:
    """Every current result in an output folder, in the order of the tables."""

    def __init__(self, out: Path) -> None:
        groups = defaultdict(list)
        for job, result in jobs.read_all(out):
            groups[replace(job, seed=0).path(out)].append((job, result))
        corpora, methods = [*datasets.TITLES, "zipf"], list(METHODS)
        self.entries = sorted(
            (Entry(runs[0][0], [result for _, result in runs]) for runs in groups.values()),
            key=lambda e: (corpora.index(e.job.corpus), methods.index(e.job.method)),
        )

    def select(self, task: str = "inductive", **fields: Any) -> list[Entry]:
        """The entries of a task whose jobs have these field values."""
        return [
            entry
            for entry in self.entries
            if entry.job.task == task and all(getattr(entry.job, k) == v for k, v in fields.items())
        ]

    def one(self, corpus: str, method: str, size: int | None = None) -> Entry | None:
        """A method's inductive entry, at its own settings."""
        found = self.select(corpus=corpus, method=method, size=size)
        return next((e for e in found if e.job.settings == METHODS[method].settings), None)

    def cell(self, corpus: str, method: str, measure: str, size: int | None = None) -> str:
        entry = self.one(corpus, method, size)
        return markdown.share(entry.score(measure) if entry else None)

    def by_corpus(self) -> dict[str, list[Entry]]:
        """The full-size inductive entries, under their corpus's title."""
        groups = defaultdict(list)
        for entry in self.select(size=None):
            groups[entry.corpus_title].append(entry)
        return groups


def spell(settings: dict[str, Any]) -> str:
    """Settings as text for a table cell."""
    pairs = (f"{key}={json.dumps(value)}" for key, value in sorted(settings.items()))
    return markdown.escape(", ".join(pairs))
