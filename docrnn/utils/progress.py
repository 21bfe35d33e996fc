"""Progress bars that show on a terminal and nowhere else, and notices of what was chosen."""

import logging
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

notices = logging.getLogger("docrnn.notices")  # at level INFO, which commands show for this one


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's monitor thread would outlive the call that made the bar


def progress_bar(iterable: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """Return a tqdm bar on standard error, silent unless that is a terminal."""
    return _Bar(iterable, **{"disable": None, "leave": False, **options})
