"""What a result was measured on; time, memory and fresh processes."""

from __future__ import annotations

import multiprocessing
import os
import platform
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
_PACKAGES = [
    "gensim",
    "tensorflow",
    "keras",
    "numpy",
    "scipy",
    "scikit-learn",
    "onnxruntime",
    "bm25s",
]


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def timed(function: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[T, float]:
    start = time.perf_counter()
    value = function(*arguments, **keywords)
    return value, time.perf_counter() - start


def command(*arguments: Any) -> float:
    """Run `docrnn` with these arguments, and return its seconds."""
    words = [sys.executable, "-m", "docrnn", *map(str, arguments)]
    return timed(subprocess.run, words, check=True, capture_output=True)[1]


def afresh(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a new interpreter, so that its imports and memory are its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mb() -> float:
    """The most resident memory that this process has held, in megabytes."""
    # Linux's ru_maxrss starts at the parent's size; VmHWM starts afresh.
    if kilobytes := _field("/proc/self/status", "VmHWM"):
        return int(kilobytes.split()[0]) * 1024 / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def describe(workers: int) -> dict[str, Any]:
    """The `hardware` and `versions` entries of a result."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    hardware = {
        "cpu": _field("/proc/cpuinfo", "model name") or platform.machine(),
        "cores": cores(),
        "workers": workers,
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9),
        "system": platform.system(),
    }
    return {"hardware": hardware, "versions": versions}


def _field(file: str, name: str) -> str | None:
    path = Path(file)
    match = re.search(rf"^{name}\s*:\s*(.+)$", path.read_text(), re.M) if path.exists() else None
    return match[1] if match else None
