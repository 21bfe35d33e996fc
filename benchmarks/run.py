"""Run the jobs that have no stored result, each in a process of its own."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks import datasets, sources
from benchmarks.datasets import BenchmarkError
from benchmarks.jobs import Job
from benchmarks.methods import GLOVE


def run(jobs: list[Job], data: Path | None, out: Path, workers: int, force: bool) -> list[Job]:
    """Run `jobs` with progress, and return those that failed. Missing data only skips a job."""
    folder = data or sources.cache_folder()
    problems: dict[str, str] = {}
    failed = []
    for number, job in enumerate(jobs, 1):
        heading = f"[{number}/{len(jobs)}] {job}"
        if job.path(out).exists() and not force:
            print(f"{heading}: stored")
        elif problem := _missing(job, folder, data is None, problems):
            print(f"{heading}: skipped. {problem}")
        else:
            print(f"{heading}: ", end="", flush=True)
            start = time.perf_counter()
            if status := _spawn(job, folder, out, workers):
                failed.append(job)
                print(f"failed with exit status {status}")
            else:
                print(f"{time.perf_counter() - start:.0f} s")
    return failed


def _missing(job: Job, folder: Path, download: bool, problems: dict[str, str]) -> str:
    """Why the job cannot run, or "". `problems` remembers, so that a download is tried once."""
    needs = datasets.files_of(job.corpus)
    if job.settings.get("pretrained") == GLOVE:
        needs.append(GLOVE)
    if job.method == "minilm":
        needs.append("minilm")
    for need in needs:
        if need not in problems:
            try:
                if need == "minilm":
                    sources.require_minilm()
                else:
                    sources.require(need, folder, download)
                problems[need] = ""
            except BenchmarkError as error:
                problems[need] = str(error)
        if problems[need]:
            return problems[need]
    return ""


def _spawn(job: Job, folder: Path, out: Path, workers: int) -> int:
    """A fresh process, so that neither imports nor peak memory carry over from another job."""
    search_path = [str(Path(__file__).resolve().parent.parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "PYTHONHASHSEED": "0",  # Doc2Vec starts an inferred vector from a hash of the text
        "OMP_NUM_THREADS": str(workers),
        "OPENBLAS_NUM_THREADS": str(workers),
    }
    arguments = [json.dumps(asdict(job)), str(folder), str(out), str(workers)]
    return subprocess.call([sys.executable, "-m", "benchmarks.worker", *arguments], env=environment)
