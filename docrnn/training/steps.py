"""Take a learner's updates in turn: batches are made ahead, and losses are read back rarely."""

import collections
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

from docrnn.config import Config
from docrnn.training.topic_batches import Work
from docrnn.utils.memory import give_back

TOTALS = ("topic", "lm", "topic_mass", "lm_mass", "seconds", "host_seconds", "flops")
_BATCHES_AHEAD = 3
_UNREAD_LOSSES = 50
_FLOPS_A_TRIM = 6e10  # large steps leave much freed memory behind, but getting it again is slow


class Learner(Protocol):
    def prepare(self, update: int) -> tuple[Any, Work]:
        """Make an update's input, on another thread."""

    def step(self, prepared: Any) -> Any:
        """Start the update. The result's `numpy()` waits for it: the topic loss and the other."""


def losses(topic: float, lm: float, config: Config) -> dict[str, float]:
    """As `history` shows them."""
    return {"loss": topic + config.lm_weight * lm, "topic_loss": topic, "lm_loss": lm}


class Steps:
    """Use it in a `with`, which ends its thread."""

    def __init__(self, learner: Learner, first: int, last: int, totals: list[float]) -> None:
        self.done, self._learner = first, learner
        self._totals = dict.fromkeys(TOTALS, 0.0) | dict(zip(TOTALS, totals, strict=False))
        self._updates = iter(range(first, last))
        self._preparer = ThreadPoolExecutor(1, "docrnn-batches")
        self._coming: collections.deque[Future[Any]] = collections.deque()
        self._unread: list[Any] = []
        self._untrimmed = 0.0

    def __enter__(self) -> "Steps":
        return self

    def __exit__(self, *error: object) -> None:
        self._preparer.shutdown(cancel_futures=True)

    def take(self) -> None:
        began = time.perf_counter()
        while len(self._coming) < _BATCHES_AHEAD and (update := next(self._updates, -1)) >= 0:
            self._coming.append(self._preparer.submit(self._prepare, update))
        prepared, work, host_seconds = self._coming.popleft().result()
        self._unread.append(self._learner.step(prepared))
        self.done += 1
        self._add(**work._asdict(), host_seconds=host_seconds, seconds=time.perf_counter() - began)
        self._untrimmed += work.flops
        if self._untrimmed > _FLOPS_A_TRIM:
            self._untrimmed = 0.0
            give_back()
        if len(self._unread) == _UNREAD_LOSSES:
            self.totals()

    def totals(self, reset: bool = False) -> dict[str, float]:
        """Wait for the device, and return the sums since they were last reset."""
        began = time.perf_counter()
        for topic, lm in (both.numpy().tolist() for both in self._unread):
            if not math.isfinite(topic + lm):
                raise FloatingPointError(
                    "Training diverged: the loss is not finite. Try another seed with the default "
                    "settings, and check what pretrained= holds."
                )
            self._add(topic=topic, lm=lm)
        self._unread.clear()
        self._add(seconds=time.perf_counter() - began)
        totals = self._totals
        self._totals = dict.fromkeys(TOTALS, 0.0) if reset else dict(totals)
        return totals

    def _prepare(self, update: int) -> tuple[Any, Work, float]:
        began = time.thread_time()
        return *self._learner.prepare(update), time.thread_time() - began

    def _add(self, **amounts: float) -> None:
        for name, amount in amounts.items():
            self._totals[name] += amount
