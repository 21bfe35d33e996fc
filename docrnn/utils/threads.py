"""The `workers` setting as a number of threads, and a lock that suits readers and forks."""

import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any

from threadpoolctl import ThreadpoolController


class Guard:
    """One lock for changes, with a count of the readers who work on a snapshot outside it."""

    def __init__(self) -> None:
        self.renew()
        _guards.add(self)

    def renew(self) -> None:
        self.lock = threading.RLock()
        self._readers = 0
        self._idle = threading.Condition()

    @contextlib.contextmanager
    def reader(self) -> Iterator[None]:
        """Enter this with the lock held, and then let the lock go."""
        with self._idle:
            self._readers += 1
        try:
            yield
        finally:
            with self._idle:
                self._readers -= 1
                self._idle.notify_all()

    def wait_for_readers(self) -> None:
        """Call this with the lock held, before overwriting anything that a snapshot shares."""
        with self._idle:
            self._idle.wait_for(lambda: self._readers <= 0)


def _renew_guards() -> None:
    """A forked child has none of the threads that would release them."""
    for guard in _guards:
        guard.renew()


_guards: weakref.WeakSet[Guard] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_guards)

_libraries = functools.cache(ThreadpoolController)  # finding them takes milliseconds
_capping = Guard()
_caps: list[Any] = []  # one for each call under way; all are the first call's limiter


def thread_count(workers: int) -> int:
    """The cores that this process may use, capped by `workers`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(workers, cores or 1) if workers > 0 else cores or 1


@contextlib.contextmanager
def capped(workers: int) -> Iterator[None]:
    """Hold BLAS to `workers` threads.

    The limit is the process's, so the first of overlapping calls sets it and the last lifts it.
    """
    if thread_count(workers) == thread_count(-1):
        yield
        return
    with _capping.lock:
        blas = _libraries().select(user_api="blas")
        _caps.append(_caps[0] if _caps else blas.limit(limits=workers))
        with blas.limit():  # leaving a limit's block is what lets another thread lift the first
            pass
    try:
        yield
    finally:
        with _capping.lock:
            limiter = _caps.pop()
            if not _caps:
                with limiter:  # restores the counts
                    pass
