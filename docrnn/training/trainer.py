"""The calls that change what a model has learned. Each changes it wholly, or not at all."""

import contextlib
import logging
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docrnn.config import checked
from docrnn.errors import NothingToLearnError, warn_of_empty
from docrnn.state import State, check_has_words
from docrnn.text.counting import TrimRule
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.spool import Spool
from docrnn.tokenizer import tokenize
from docrnn.training import preparation
from docrnn.training.between_calls import BetweenCalls
from docrnn.training.checkpoints import Checkpoint
from docrnn.training.loop import Epoch, Run
from docrnn.training.recipes import recipe_of
from docrnn.training.schedule import Schedule, plan
from docrnn.training.tf import loading, runtime
from docrnn.utils.callbacks import Callbacks
from docrnn.utils.files import Folder, checked_destination
from docrnn.utils.matrices import row_blocks
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.threads import capped
from docrnn.vectors.owner import Draft, Holdings
from docrnn.vectors.vector_file import checked_path

if TYPE_CHECKING:
    from docrnn.model import DocRNN

logger = logging.getLogger(__name__)


class Places(NamedTuple):
    """Where a call works and writes."""

    temp_dir: Folder
    vectors: Path | None
    checkpoint: Path | None
    checkpoint_seconds: float


class Trainer:
    """One such call on `model`, whose arguments are checked. It starts at a public method here."""

    def __init__(self, model: "DocRNN", between: BetweenCalls) -> None:
        self._model, self._holdings, self.between = model, model._holdings, between

    def build_and_train(self, source: Any, file: Folder) -> None:
        """`DocRNN(corpus)`: `build_vocab` and then `train`, from one reading of the corpus."""
        model, places = self._model, self._places()
        hooks = Callbacks(model.callbacks, model)
        runtime.check_can_start()
        start = self._start(False, None)
        _load_beside(source)
        # Only a callback can hold on to a model whose constructor has not returned.
        is_seen = bool(hooks.each)
        try:
            with self._reading(source, file, places, joins=False) as spool:
                state, corpus, _ = self._build(start, spool, places)
                with contextlib.closing(corpus):
                    self._note_built(state, corpus)
                    if is_seen:
                        self._holdings.swap_in_untrained(state, spool.tags(), False, *places[:2])
                    run = self._run(state, corpus, None, places, is_seen)
                    del state  # with its random table
                    self._train(run, spool, places, hooks, is_seen)
        finally:
            if not isinstance(source, Iterator) or not model.train_count:
                self.between.sources.forget()

    def build_vocab(
        self, source: Any, file: Folder, update: bool, keep_raw: bool, rule: TrimRule | None
    ) -> None:
        places, start = self._places(), self._start(update, rule)
        with self._reading(source, file, places, joins=update) as spool:
            state, corpus, counts = self._build(start, spool, places)
            with contextlib.closing(corpus):
                self._holdings.swap_in_untrained(state, spool.tags(), update, *places[:2])
                self._note_built(state, corpus)
            self._model.raw_vocab = counts if keep_raw else {}

    def build_from_counts(self, counts: Any, update: bool, rule: TrimRule | None) -> None:
        model, path = self._model, checked_path(self._model.vectors_path)
        with self.between.alone():
            state = preparation.from_counts(model._config, self._start(update, rule), counts)
            self._holdings.swap_in_untrained(state, (), update, model.temp_dir, path)
            model._chosen["epochs"] = model._config.epochs or 1

    def reset_from(self, other: "DocRNN") -> None:
        model, path = self._model, checked_path(self._model.vectors_path)
        state = preparation.from_other(model._config, other._ready())
        with self.between.alone():
            tags = [list(other.dv.index_to_key)]
            self._holdings.swap_in_untrained(state, tags, False, model.temp_dir, path)
            model._chosen = {"epochs": model._config.epochs or other.epochs}

    def train(self, source: Any, file: Folder, epochs: int | None, callbacks: Any) -> None:
        model = self._model
        hooks, places = Callbacks(callbacks or model.callbacks, model), self._places()
        runtime.check_can_start()
        _load_beside(source)
        with (
            self._reading(source, file, places, joins=True, needs_words=True) as spool,
            contextlib.closing(EncodedCorpus(spool, model._ready().vocabulary)) as corpus,
        ):
            run = self._run(model._ready().but(config=model._config), corpus, epochs, places, True)
            self._train(run, spool, places, hooks, True)

    def _places(self) -> Places:
        """Check the files now, rather than after hours of work."""
        model = self._model
        vectors = checked_path(model.vectors_path)
        checkpoint = checked_destination("checkpoint", model.checkpoint)
        if vectors is not None and vectors == checkpoint:
            raise ValueError("vectors_path and checkpoint name one file. Give each its own.")
        seconds = checked("checkpoint_seconds", model.checkpoint_seconds, float)
        return Places(model.temp_dir, vectors, checkpoint, seconds)

    def _other(self) -> Any:
        """The DocRNN that `pretrained` is, or None."""
        other = self._model.pretrained
        return other if isinstance(getattr(other, "_holdings", None), Holdings) else None

    def _start(self, update: bool, rule: TrimRule | None) -> preparation.Start:
        model, old = self._model, self._holdings.state if update else None
        if model.pretrained is not None:
            loading.wait()  # a teacher imports some of what TensorFlow does
        if old is None and (other := self._other()):
            old = preparation.borrowed(other._ready(), model._config)
        return preparation.Start.of(old, model.pretrained, rule or model.trim_rule, model.workers)

    @contextlib.contextmanager
    def _reading(
        self, source: Any, file: Folder, places: Places, joins: bool, needs_words: bool = False
    ) -> Iterator[Spool]:
        """Untagged texts are numbered from 0, unless the corpus `joins` the model's documents."""
        check = self._model._ready if needs_words else lambda: None  # before the source is spent
        owner = self._model if joins and self._holdings.settled else self._other()
        has_words = owner and owner._holdings.state and owner._holdings.state.vocabulary.words
        split = owner._encoder().tokens if has_words else tokenize  # as its words were made
        with self.between.alone(), contextlib.ExitStack() as stack:
            spool = self.between.sources.read(source, file, places.temp_dir, check, split)
            stack.callback(self.between.sources.release, spool)
            spool.first_number = 0
            if joins and spool.untagged:
                spool.first_number = stack.enter_context(_first_number(self._holdings, spool))
            yield spool

    def _build(
        self, start: preparation.Start, spool: Spool, places: Places
    ) -> tuple[State, EncodedCorpus, dict[str, int]]:
        config = self._model._config
        if not start.old:
            config = recipe_of(config).to_resume(config, places.checkpoint)
        with capped(config.workers):
            return preparation.from_corpus(config, start, spool)

    def _note_built(self, state: State, corpus: EncodedCorpus) -> None:
        self._model._config = state.config
        self._model.corpus_count, self._model.corpus_total_words = len(corpus), corpus.spool.tokens
        self._note_planned(plan(state, corpus, recipe_of(state.config).pace))

    def _note_planned(self, schedule: Schedule) -> None:
        self._model._chosen = {"epochs": schedule.epochs, "passes": schedule.full_passes}

    def _run(
        self, state: State, corpus: EncodedCorpus, epochs: int | None, places: Places, is_seen: bool
    ) -> Run:
        """Count the corpus, let it choose, and put the weights on the device."""
        model, self._began = self._model, time.perf_counter()
        check_has_words(state, state.config)
        if not corpus.frequencies.any():
            raise NothingToLearnError(
                "None of the corpus's words is in the model's vocabulary. "
                "Call build_vocab(corpus, update=True) first."
            )
        warn_of_empty(int(np.sum(corpus.bag_sizes() == 0)), len(corpus), stacklevel=5)
        start = recipe_of(state.config).choosing(state.counting(corpus, for_training=True), corpus)

        def checkpoint_of(run: dict[str, Any]) -> Checkpoint | None:
            path, earlier = places.checkpoint, list(self.between.runs)
            return Checkpoint(path, places.checkpoint_seconds, run, earlier) if path else None

        return Run(start, corpus, epochs, model.strategy, model._device, checkpoint_of, is_seen)

    def _train(
        self, run: Run, spool: Spool, places: Places, hooks: Callbacks, is_seen: bool
    ) -> None:
        """A model that `is_seen` outside this call keeps its last epoch if it is interrupted."""
        model, holdings = self._model, self._holdings
        draft: Draft | None = None

        def draft_of(epoch: Epoch) -> Draft:
            def swap_in() -> None:
                if holdings.settled is None or holdings.settled.history is not epoch.history:
                    _swap_in(holdings, epoch, spool, places.vectors)

            return Draft(epoch.history, swap_in)

        def call(hook: str, epoch: Epoch | None = None) -> None:
            nonlocal draft
            draft = draft_of(epoch) if epoch else draft
            with holdings.showing(draft):
                hooks.call(hook)

        chosen, before = model._chosen, holdings.settled
        with run, capped(model.workers):
            self.between.runs += [run.description] * (run.checkpoint is not None)
            self._note_planned(run.schedule)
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
            finally:
                model._chosen = chosen if holdings.settled is before else model._chosen
        if run.checkpoint:
            self.between.remove(run.checkpoint)
        model.train_count += 1
        model.total_train_time += time.perf_counter() - self._began
        hooks.call("on_train_end")


def _load_beside(source: Any) -> None:
    """Reading a list needs the GIL throughout; the import then goes better beside the views."""
    if not isinstance(source, Sequence):
        loading.preload()


def _swap_in(holdings: Holdings, epoch: Epoch, spool: Spool, path: Path | None) -> None:
    """The vectors are inferred into a file first, so that readers wait only for the swap."""
    trained, blocks = epoch.finish()
    rows = ScratchArray(np.float32, trained.config.vector_size, spool.folder)
    with contextlib.closing(rows), contextlib.closing(blocks):
        for block in blocks:
            rows.append(block)
        vectors = (block for _, block in row_blocks(rows))
        holdings.swap_in_trained(
            trained, spool.fingerprint, spool.tags, vectors, spool.folder, path
        )


@contextlib.contextmanager
def _first_number(holdings: Holdings, spool: Spool) -> Iterator[int]:
    """Untagged texts get the numbers that they had before, or else the next free ones."""
    corpora = holdings.settled.corpora if holdings.settled else {}
    if (seen := corpora.get(spool.fingerprint)) and seen.first_number >= 0:
        yield seen.first_number
        return
    if any(not seen.passes and seen.documents > spool.documents for seen in corpora.values()):
        warnings.warn(
            "These untagged texts get new numbers, and the rows from build_vocab stay untrained. "
            "To train on a part at a time, tag the texts, as in a dict from tags to texts.",
            stacklevel=8,
        )
    with holdings.reserving(spool.documents) as first:
        yield first
