"""One measurement, and the JSON file that holds its result."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.datasets import BenchmarkError
from benchmarks.methods import METHODS

Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """What to measure.

    Attributes:
        task: "inductive", "transductive", "validation", "speed", "growth" or "scale".
        overrides: settings that replace the method's own.
        size: use only this many training documents.
        extra: the task's own arguments.
    """

    corpus: str
    method: str
    seed: int = 1
    task: str = "inductive"
    overrides: dict[str, Any] = field(default_factory=dict)
    size: int | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        return METHODS[self.method].settings | self.overrides

    def path(self, out: Path) -> Path:
        """Where the result goes. The settings are in the name, so a changed method runs again."""
        identity = json.dumps([self.settings, self.size, self.extra], sort_keys=True)
        digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
        return out / "jobs" / f"{self.task}.{self.corpus}.{self.method}.{self.seed}.{digest}.json"

    def __str__(self) -> str:
        parts = [self.task, self.corpus, self.method, f"seed={self.seed}"]
        if self.size:
            parts.append(f"documents={self.size}")
        return " ".join(parts + [f"{key}={value}" for key, value in self.overrides.items()])


def write(job: Job, result: Result, out: Path) -> None:
    """Store a result whole or not at all, so that an interrupted run can resume."""
    path = job.path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    record = {"job": asdict(job), "settings": job.settings} | result
    partial.write_text(json.dumps(record, allow_nan=False) + "\n", encoding="utf8")
    partial.replace(path)


def read_all(out: Path) -> list[tuple[Job, Result]]:
    """Every stored result whose method still has the settings that it was measured with."""
    found = []
    for path in sorted(out.glob("jobs/*.json")):
        try:
            result = json.loads(path.read_text(encoding="utf8"))
            job = Job(**result["job"])
        except (ValueError, KeyError, TypeError) as error:
            raise BenchmarkError(f"{path} is not a result. Delete it to measure again.") from error
        if job.method in METHODS and job.path(out) == path:
            found.append((job, result))
    return found
