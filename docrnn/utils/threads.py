"""The `workers` setting, as a number of threads."""

import contextlib
import functools
import os
from typing import Any

from threadpoolctl import ThreadpoolController

_libraries = functools.cache(ThreadpoolController)  # finding them takes milliseconds


def thread_count(workers: int) -> int:
    """The cores that this process may use, capped by `workers`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(workers, cores or 1) if workers > 0 else cores or 1


def capped(workers: int) -> contextlib.AbstractContextManager[Any]:
    """Hold BLAS to `workers` threads. The limit is the process's, so it is set only if needed."""
    if thread_count(workers) == thread_count(-1):
        return contextlib.nullcontext()
    return _libraries().limit(limits=workers, user_api="blas")
