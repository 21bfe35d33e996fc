"""The `workers` setting as a number of threads, and a lock that suits readers and forks."""

import collections
import contextlib
import functools
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_In = TypeVar("_In")
_Out = TypeVar("_Out")
_MOST_THREADS = 8  # more only queue for the GIL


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


def in_parallel(call: Callable[[_In], _Out], items: Iterable[_In], workers: int) -> Iterator[_Out]:
    """As `map`, on threads that take only a few items ahead. Each has one BLAS thread."""
    items, threads = iter(items), min(thread_count(workers), _MOST_THREADS)
    first = list(itertools.islice(items, 2))
    if threads == 1 or len(first) < 2:
        with capped(workers):
            yield from map(call, itertools.chain(first, items))
        return
    with capped(1), ThreadPoolExecutor(threads, "docrnn-blocks") as pool:
        pending: collections.deque[Future[_Out]] = collections.deque()
        for item in itertools.chain(first, items):
            pending.append(pool.submit(call, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
