"""Progress bars that show on a terminal and nowhere else."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's monitor thread would outlive the call that made the bar


def progress_bar(iterable: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """Return a tqdm bar on standard error, silent unless that is a terminal."""
    return _Bar(iterable, **{"disable": None, "leave": False, **options})
