"""Start the runs of one model, and remember its streams and checkpoints from call to call.

Nothing here changes a model: a run takes a state and gives a new one, which the model swaps in.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import checked
from docrnn.errors import NothingToLearnError, warn_of_empty
from docrnn.state import State, check_has_words
from docrnn.text.checking import Splitter
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.rereading import Sources
from docrnn.text.spool import Spool
from docrnn.training.checkpoints import Checkpoint
from docrnn.training.choices import choosing
from docrnn.training.loop import Run
from docrnn.utils.files import Folder, checked_destination
from docrnn.vectors.vector_file import checked_path


class Places(NamedTuple):
    """Where a call works and writes."""

    temp_dir: Folder
    vectors: Path | None
    checkpoint: Path | None
    checkpoint_seconds: float

    @classmethod
    def of(cls, temp_dir: Folder, vectors: Folder, checkpoint: Folder, seconds: Any) -> "Places":
        """Check the files now, rather than after hours of work."""
        files = checked_path(vectors), checked_destination("checkpoint", checkpoint)
        if files[0] is not None and files[0] == files[1]:
            raise ValueError("vectors_path and checkpoint name one file. Give each its own.")
        return cls(temp_dir, *files, checked("checkpoint_seconds", seconds, float))


class Trainer:
    def __init__(self) -> None:
        self.sources = Sources()
        self._runs: list[dict[str, Any]] = []  # that had a checkpoint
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

    @contextlib.contextmanager
    def reading(
        self, source: Any, file: Folder, folder: Folder, check: Callable[[], Any], split: Splitter
    ) -> Iterator[Spool]:
        """`check` may raise before the source is spent."""
        with self.alone():
            spool = self.sources.read(source, file, folder, check, split)
            try:
                yield spool
            finally:
                self.sources.release(spool)

    def run(
        self,
        state: State,
        corpus: EncodedCorpus,
        epochs: int | None,
        places: Places,
        strategy: Any,
        device: str | None,
        is_seen: bool,
    ) -> Run:
        """Count the corpus, let it choose, and put the weights on the device."""
        check_has_words(state, state.config)
        if not corpus.frequencies.any():
            raise NothingToLearnError(
                "None of the corpus's words is in the model's vocabulary. "
                "Call build_vocab(corpus, update=True) first."
            )
        warn_of_empty(int(np.sum(corpus.bag_sizes() == 0)), len(corpus), stacklevel=4)
        start = state.counting(corpus, for_training=True)
        start = choosing(start, corpus) if start.config.recipe == 2 else start
        checkpoint = Checkpoint(places.checkpoint, places.checkpoint_seconds, self._runs)
        return Run(start, corpus, epochs, strategy, device, checkpoint, is_seen)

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
