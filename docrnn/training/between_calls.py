"""What a model remembers between the calls that train it, in one process."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from docrnn.text.rereading import Sources
from docrnn.training.checkpoints import Checkpoint


class BetweenCalls:
    def __init__(self) -> None:
        self.sources = Sources()
        self.runs: list[dict[str, Any]] = []  # that had a checkpoint
        self._busy = threading.Lock()
        self._kept: list[Checkpoint] | None = None

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("The model is already training. Wait for that call to end.")
        try:
            yield
        finally:
            self._busy.release()

    def remove(self, checkpoint: Checkpoint) -> None:
        if self._kept is None:
            checkpoint.remove()
        else:
            self._kept.append(checkpoint)

    @contextlib.contextmanager
    def keeping_checkpoint(self) -> Iterator[None]:
        """Remove the checkpoint only if the whole block succeeds, such as a final save."""
        kept = self._kept = list[Checkpoint]()
        try:
            yield
        finally:
            self._kept = None
        for checkpoint in kept:
            checkpoint.remove()
