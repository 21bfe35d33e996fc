"""What the user asked for, and what a suite hands back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks import machine

Figures = dict[str, Any]
Results = dict[str, dict[str, Figures]]  # by row, then column
Jobs = Iterator[tuple[str, str, Callable[[], Figures]]]  # a row, a column and how to measure it


class BenchmarkError(Exception):
    """A problem that the user can fix; printed without a traceback."""


class Unavailable(BenchmarkError):
    """Data or a model is not at hand. The job is skipped, and the rest go on."""


@dataclass(frozen=True)
class Options:
    """The command's options. Anything left empty takes the suite's default."""

    data: Path | None = None
    corpora: Sequence[str] = ()
    methods: Sequence[str] = ()
    sizes: Sequence[int] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    train: Path | None = None
    test: Path | None = None
    seed: int = 1
    workers: int = field(default_factory=machine.cores)
    validation: bool = False
    quick: bool = False
