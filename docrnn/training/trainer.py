"""One call that builds a model's vocabulary, trains it, or does both.

Each step makes a new state aside, and hands it to the model's `Holdings` to swap in.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import checked
from docrnn.errors import NothingToLearnError, warn_of_empty
from docrnn.state import State, check_has_words
from docrnn.text.checking import Document, Splitter, Tag, choose_source
from docrnn.text.counting import TrimRule
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.rereading import Sources
from docrnn.text.spool import Spool
from docrnn.training.checkpoints import Checkpoint
from docrnn.training.choices import choosing
from docrnn.training.loop import Epoch, Run
from docrnn.training.preparation import Start, borrowed
from docrnn.training.schedule import Schedule
from docrnn.training.tf import runtime
from docrnn.utils.callbacks import Callbacks
from docrnn.utils.files import Folder, checked_destination
from docrnn.vectors.holdings import Draft, Holdings
from docrnn.vectors.vector_file import checked_path

logger = logging.getLogger(__name__)


class Arguments(NamedTuple):
    """Those of the model's arguments that are not in its config."""

    pretrained: Any  # for another model, its `Holdings`
    trim_rule: TrimRule | None
    temp_dir: Folder
    vectors_path: Folder
    checkpoint: Folder
    checkpoint_seconds: float
    strategy: Any
    device: str | None


class Memory:
    """What one model remembers from call to call."""

    def __init__(self) -> None:
        self.sources = Sources()
        self.runs: list[dict[str, Any]] = []  # that had a checkpoint
        self.busy = threading.Lock()


class Job(contextlib.ExitStack):
    """Use it in a `with`. The checkpoint is removed only if the whole block succeeds."""

    corpus: EncodedCorpus

    def __init__(self, holdings: Holdings, memory: Memory, given: Arguments) -> None:
        super().__init__()
        self._holdings, self._memory, self._given = holdings, memory, given
        self._unseen: State | None = None  # built, but not swapped in
        # The files are checked now, rather than after hours of work.
        self._vectors = checked_path(given.vectors_path)
        self._checkpoint = checked_destination("checkpoint", given.checkpoint)
        self._seconds = checked("checkpoint_seconds", given.checkpoint_seconds, float)
        if self._vectors is not None and self._vectors == self._checkpoint:
            raise ValueError("vectors_path and checkpoint name one file. Give each its own.")
        if not memory.busy.acquire(blocking=False):
            raise RuntimeError("The model is already training. Wait for that call to end.")
        self.callback(memory.busy.release)

    def build(
        self, source: Any, file: Folder, split: Splitter, update: bool, is_seen: bool = True
    ) -> dict[str, int]:
        """Choose the words and tags of a corpus, and return its raw counts.

        Unless the model `is_seen` before it has trained, it needs no untrained rows.
        """
        start = self._start(update)
        spool = self._spool(source, choose_source(source, file, split), joins=update)
        state, corpus, counts = start.with_corpus(spool, self._checkpoint)
        self.corpus = self.enter_context(contextlib.closing(corpus))
        if is_seen:
            self._swap_in(state, spool.tags(), update)
        self._holdings.config, self._unseen = state.config, None if is_seen else state
        self._note_plan(Schedule(state, corpus))
        return counts

    def build_from_counts(self, counts: Mapping[str, int], update: bool) -> None:
        self._swap_in(self._start(update).with_counts(counts), (), update)
        self._holdings.chosen["epochs"] = self._holdings.config.epochs or 1

    def build_like(self, other: Holdings) -> None:
        config = self._holdings.config
        self._swap_in(other.ready().unlearned(config), [list(other.dv.index_to_key)], False)
        epochs = config.epochs or other.chosen.get("epochs", other.config.epochs)
        self._holdings.chosen = {"epochs": epochs}

    def build_to_train(self, source: Any, file: Folder, split: Splitter, is_seen: bool) -> None:
        """For the constructor, after which few people read the same corpus again."""
        runtime.check_can_start()
        is_stream, sources = isinstance(source, Iterator), self._memory.sources
        self.push(lambda error, *_: None if is_stream and not error else sources.forget())
        self.build(source, file, split, False, is_seen)

    def read_to_train(self, source: Any, file: Folder, split: Splitter) -> None:
        runtime.check_can_start()
        documents, words = choose_source(source, file, split), self._holdings.ready().vocabulary
        corpus = EncodedCorpus(self._spool(source, documents, joins=True), words)
        self.corpus = self.enter_context(contextlib.closing(corpus))

    def train(self, hooks: Callbacks, epochs: int | None) -> float:
        """Show each epoch to the callbacks, swap in the last, and return the seconds taken."""
        holdings, is_seen = self._holdings, self._unseen is None
        chosen, before = holdings.chosen, holdings.settled
        draft: Draft | None = None

        def call(hook: str, epoch: Epoch | None = None) -> None:
            nonlocal draft
            draft = holdings.draft(*epoch, self.corpus.spool, self._vectors) if epoch else draft
            with holdings.showing(draft):
                hooks.call(hook)

        with self._run(epochs) as run:
            self._note_plan(run.schedule)
            try:
                call("on_train_begin")
                last = run.epochs(lambda: call("on_epoch_begin"), lambda e: call("on_epoch_end", e))
                draft = holdings.draft(*last, self.corpus.spool, self._vectors)
                draft.swap_in()
            except BaseException as error:
                if draft and is_seen and (hooks.raised or not isinstance(error, Exception)):
                    logger.warning("Keeping the last finished epoch. Ctrl-C now gives it up.")
                    draft.swap_in()
                raise
            finally:
                holdings.chosen = chosen if holdings.settled is before else holdings.chosen
        return time.perf_counter() - run.began

    def _start(self, update: bool) -> Start:
        config, pretrained = self._holdings.config, self._given.pretrained
        old = self._holdings.state if update else None
        if old is None and isinstance(pretrained, Holdings):
            old = borrowed(pretrained.ready(), config)
        return Start.of(config, old, pretrained, self._given.trim_rule)

    def _spool(self, source: Any, documents: Iterator[Document], joins: bool) -> Spool:
        """Untagged texts are numbered from 0, unless the corpus `joins` the model's documents."""
        reading = self._memory.sources.reading(source, documents, self._given.temp_dir)
        spool = self.enter_context(reading)
        spool.first_number = 0
        if joins:
            self.enter_context(self._holdings.numbering(spool))
        return spool

    def _swap_in(self, state: State, tags: Iterable[list[Tag]], keep: bool) -> None:
        self._holdings.swap_in_untrained(state, tags, keep, self._given.temp_dir, self._vectors)

    def _run(self, epochs: int | None) -> Run:
        """Count the corpus, let it choose, and put the weights on the device."""
        corpus, given, is_seen = self.corpus, self._given, self._unseen is None
        state = self._unseen or self._holdings.ready().but(config=self._holdings.config)
        check_has_words(state, state.config)
        self._unseen = None  # so that its random table can go
        if not corpus.frequencies.any():
            raise NothingToLearnError(
                "None of the corpus's words is in the model's vocabulary. "
                "Call build_vocab(corpus, update=True) first."
            )
        warn_of_empty(int(np.sum(corpus.bag_sizes() == 0)), len(corpus), stacklevel=6)
        start = state.counting(corpus, for_training=True)
        start = choosing(start, corpus) if start.config.recipe == 2 else start
        checkpoint = Checkpoint(self._checkpoint, self._seconds, self._memory.runs)
        self.push(lambda error, *_: None if error else checkpoint.remove())
        return Run(start, corpus, epochs, given.strategy, given.device, checkpoint, is_seen)

    def _note_plan(self, schedule: Schedule) -> None:
        self._holdings.chosen = {"epochs": schedule.epochs, "passes": schedule.full_passes}
