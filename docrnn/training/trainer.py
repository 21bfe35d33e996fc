"""The calls that change what a model has learned. Each changes it wholly, or not at all."""

import contextlib
import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config, checked
from docrnn.errors import NothingToLearnError, warn_of_empty
from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.sources import Sources
from docrnn.text.spool import Spool
from docrnn.training import preparation
from docrnn.training.callbacks import Callbacks
from docrnn.training.checkpoints import Checkpoint
from docrnn.training.choices import WORD_VECTOR_TRUST, choose
from docrnn.training.loop import Epoch, Run
from docrnn.training.schedule import Schedule
from docrnn.utils.files import Folder, checked_destination
from docrnn.utils.rows import row_blocks
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.threads import capped
from docrnn.vectors.owner import Draft, Holdings
from docrnn.vectors.vector_file import checked_path

logger = logging.getLogger(__name__)


class Places(NamedTuple):
    """Where a call works and writes."""

    temp_dir: Folder
    vectors_path: Path | None
    checkpoint: Path | None
    checkpoint_seconds: float
    strategy: Any
    device: str | None

    @classmethod
    def checked(
        cls, temp_dir: Folder, vectors: Folder, checkpoint: Folder, seconds: float, *devices: Any
    ) -> "Places":
        """Check the files now, rather than after hours of work."""
        paths = checked_path(vectors), checked_destination("checkpoint", checkpoint)
        if paths[0] is not None and paths[0] == paths[1]:
            raise ValueError("vectors_path and checkpoint name one file. Give each its own.")
        return cls(temp_dir, *paths, checked("checkpoint_seconds", seconds, float), *devices)


class Trainer:
    """What a model remembers between such calls, in one process."""

    def __init__(self) -> None:
        self.sources = Sources()
        self._runs: list[dict[str, Any]] = []
        self._busy = threading.Lock()
        self._kept_checkpoints: list[Checkpoint] | None = None

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("The model is already training. Wait for that call to end.")
        try:
            yield
        finally:
            self._busy.release()

    @contextlib.contextmanager
    def keeping_checkpoint(self) -> Iterator[None]:
        """Remove the checkpoint only if the whole block succeeds, such as a final save."""
        kept = self._kept_checkpoints = list[Checkpoint]()
        try:
            yield
        finally:
            self._kept_checkpoints = None
        for checkpoint in kept:
            checkpoint.remove()

    @contextlib.contextmanager
    def reading(
        self,
        source: Any,
        file: Folder,
        places: Places,
        joins: Holdings | None,
        check: Callable[[], Any] = lambda: None,
    ) -> Iterator[Spool]:
        """Untagged texts are numbered for the holdings that the corpus `joins`, or else from 0.

        `check` runs once the source is known to be one, and before any of it is spent.
        """
        with self.alone():
            spool = self.sources.read(source, file, places.temp_dir, check)
            spool.first_number = 0
            try:
                with (
                    _numbering(joins, spool)
                    if joins and spool.untagged
                    else contextlib.nullcontext()
                ):
                    yield spool
            finally:
                self.sources.release(spool)

    def build(
        self,
        holdings: Holdings,
        config: Config,
        start: preparation.Start,
        spool: Spool,
        update: bool,
        places: Places,
    ) -> tuple[EncodedCorpus, dict[str, int]]:
        """Swap in a vocabulary. Returns the corpus in its ids, and the raw counts."""
        with capped(config.workers):
            state, corpus, counts = preparation.from_corpus(config, start, spool)
        try:
            holdings.swap_in_untrained(
                state, spool.tags(), update, spool.folder, places.vectors_path
            )
        except BaseException:
            corpus.close()
            raise
        return corpus, counts

    def train(
        self,
        holdings: Holdings,
        state: State,
        corpus: EncodedCorpus,
        epochs: int | None,
        places: Places,
        hooks: Callbacks,
        on_planned: Callable[[Schedule], None],
        is_seen: bool,
    ) -> None:
        """A model that `is_seen` outside this call keeps its last epoch if it is interrupted."""
        draft: Draft | None = None

        def draft_of(epoch: Epoch) -> Draft:
            def swap_in() -> None:
                if holdings.settled is None or holdings.settled.history is not epoch.history:
                    _swap_in(holdings, epoch, corpus.spool, places.vectors_path)

            return Draft(epoch.history, swap_in)

        def call(hook: str, epoch: Epoch | None = None) -> None:
            nonlocal draft
            draft = draft_of(epoch) if epoch else draft
            with holdings.showing(draft):
                hooks.call(hook)

        def checkpoint_of(run: dict[str, Any]) -> Checkpoint | None:
            path, seconds = places.checkpoint, places.checkpoint_seconds
            return None if path is None else Checkpoint(path, seconds, run, list(self._runs))

        start, devices = _ready_for(state, corpus), (places.strategy, places.device)
        with (
            capped(state.config.workers),
            Run(start, corpus, epochs, *devices, checkpoint_of, is_seen) as run,
        ):
            self._runs += [run.description] * (run.checkpoint is not None)
            on_planned(run.schedule)
            try:
                call("on_train_begin")
                last = run.epochs(lambda: call("on_epoch_begin"), lambda e: call("on_epoch_end", e))
                draft = draft_of(last)
                draft.swap_in()
            except BaseException as error:
                if draft and is_seen and (hooks.raised or not isinstance(error, Exception)):
                    logger.warning("Keeping the last finished epoch. Ctrl-C now gives it up.")
                    draft.swap_in()
                raise
        if run.checkpoint and self._kept_checkpoints is not None:
            self._kept_checkpoints.append(run.checkpoint)
        elif run.checkpoint:
            run.checkpoint.remove()


def _ready_for(state: State, corpus: EncodedCorpus) -> State:
    """Count the corpus, and let it make the choices that no earlier corpus has fixed."""
    if not corpus.frequencies.any():
        raise NothingToLearnError(
            "None of the corpus's words is in the model's vocabulary. "
            "Call build_vocab(corpus, update=True) first."
        )
    warn_of_empty(int(np.sum(corpus.bag_sizes() == 0)), len(corpus), stacklevel=6)
    state = state.counting(corpus, for_training=True)
    if state.config.recipe == 1:
        return state
    trust = 1.0 if state.teacher else WORD_VECTOR_TRUST
    choices = choose(state.config, corpus, trust * ("taught" in state.optimizer))
    return state.but(choices=choices | state.choices if state.updates else choices)


def _swap_in(holdings: Holdings, epoch: Epoch, spool: Spool, path: Path | None) -> None:
    """The vectors are inferred into a file first, so that readers wait only for the swap."""
    trained, blocks = epoch.finish()
    rows = ScratchArray(np.float32, trained.config.vector_size, spool.folder)
    with contextlib.closing(rows), contextlib.closing(blocks):
        for block in blocks:
            rows.append(block)
        vectors = (block for _, block in row_blocks(rows))
        holdings.swap_in_trained(trained, spool.tags, vectors, spool.folder, path)


@contextlib.contextmanager
def _numbering(holdings: Holdings, spool: Spool) -> Iterator[None]:
    """Untagged texts get the numbers that they had before, or else the next free ones."""
    corpora = holdings.settled.corpora if holdings.settled else {}
    if (seen := corpora.get(spool.fingerprint)) and seen.first_number >= 0:
        spool.first_number = seen.first_number
        yield
        return
    if any(not seen.passes and seen.documents > spool.documents for seen in corpora.values()):
        warnings.warn(
            "These untagged texts get new numbers, and the rows from build_vocab stay untrained. "
            "To train on a part at a time, tag the texts, as in a dict from tags to texts.",
            stacklevel=6,
        )
    with holdings.reserving(spool.documents) as spool.first_number:
        yield
