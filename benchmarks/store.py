"""Each suite's results, as one JSON file that partial runs add to."""

from __future__ import annotations

import json
from pathlib import Path

from filelock import FileLock

from benchmarks.options import BenchmarkError, Figures, Results


def read(folder: Path, suite: str) -> Results:
    path = folder / f"{suite}.json"
    try:
        return dict(json.loads(path.read_text("utf8"))) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise BenchmarkError(f"{path} is damaged ({error}). Restore or delete it.") from error


def add(folder: Path, suite: str, row: str, column: str, figures: Figures) -> None:
    """Store one cell and keep the others, even if another run is adding to them."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        results = read(folder, suite)
        results.setdefault(row, {})[column] = figures
        partial = folder / f"{suite}.partial"
        partial.write_text(json.dumps(results, indent=1, allow_nan=False) + "\n", "utf8")
        partial.replace(folder / f"{suite}.json")
