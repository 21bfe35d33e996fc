"""Run one job in this process: ``python -m benchmarks.worker JOB_JSON DATA OUT WORKERS``."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from benchmarks import jobs, machine, measure, scale
from benchmarks.datasets import BenchmarkError


def work(job: jobs.Job, folder: Path, out: Path, workers: int) -> None:
    task = {"growth": measure.growth, "scale": scale.measure}.get(job.task, measure.quality)
    jobs.write(job, task(job, folder, workers) | machine.describe(workers), out)


if __name__ == "__main__":
    description, data, results, count = sys.argv[1:]
    try:
        work(jobs.Job(**json.loads(description)), Path(data), Path(results), int(count))
    except BenchmarkError as error:
        sys.exit(str(error))
