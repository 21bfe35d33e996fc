"""The calls that change what a model has learned. Each one changes it wholly, or not at all."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from docrnn.base import ModelBase
from docrnn.config import checked
from docrnn.errors import warn_of_empty
from docrnn.state import Seen, State
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.counting import TrimRule
from docrnn.text.spool import Spool
from docrnn.training import preparation
from docrnn.training.callbacks import Callbacks
from docrnn.training.checkpoints import Checkpoint, describe_run, run_name
from docrnn.training.preparation import NothingToLearnError
from docrnn.training.tf import runtime
from docrnn.utils import compat
from docrnn.utils.files import Folder, check_destination

_SETTLED_AT_ONCE = 10_000_000  # tokens; after Ctrl-C, a larger corpus gets its vectors on first use


class Trainable(ModelBase):
    """The vocabulary and the training of `DocRNN`."""

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Folder = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **older: Any,
    ) -> None:
        """Choose the words and the tags. `update=True` adds to them; otherwise all starts afresh.

        A generator is read once: give the same one to `train`.
        """
        known = ("corpus_iterable", "corpus_file", "update", "keep_raw_vocab", "trim_rule")
        older = compat.old_names("build_vocab", older, known, ["sample"])
        with self._reading(older.get("corpus_iterable", corpus_iterable), corpus_file) as spool:
            self._build(spool, update, keep_raw_vocab, trim_rule).close()

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[str, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Choose the words from a table of counts. The tags arrive with `train`."""
        corpus_count = checked("corpus_count", corpus_count, int, optional=True)
        with self._alone():
            old, start = self._starting_point(update)
            rule = self._rule(trim_rule)
            state = preparation.from_counts(self._config, old, word_freq, rule, start)
            self._holdings.prepare(state, (), update, self.temp_dir, self.vectors_path)
            self.corpus_count = corpus_count or 0
            self.raw_vocab = dict(word_freq) if keep_raw_vocab else {}
            self._chosen["epochs"] = self._config.epochs or 1

    def reset_from(self, other_model: "Trainable") -> None:
        """Take another model's words, tags and counts, with fresh weights."""
        if not isinstance(other_model, Trainable):
            raise TypeError(f"Expected a DocRNN, received {type(other_model).__name__}.")
        other = other_model._ready()
        if other.config.ngrams != self.ngrams:
            raise ValueError(
                f"The other model has ngrams={other.config.ngrams}; set the same here."
            )
        unseen = {name: Seen(seen.documents, 0.0) for name, seen in other.corpora.items()}
        state = State.fresh(self._config, other.vocabulary)
        with self._alone():
            state = state.but(corpora=unseen, tokenizer=other.tokenizer)
            tags = [list(other_model.dv.index_to_key)]
            self._holdings.prepare(state, tags, False, self.temp_dir, self.vectors_path)
            self.corpus_count = other_model.corpus_count
            self.corpus_total_words = other_model.corpus_total_words
            self._chosen = {"epochs": self._config.epochs or other_model.epochs}

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Folder = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Iterable[Any] = (),
        **older: Any,
    ) -> None:
        """Train on a corpus, and put its documents' vectors into `dv`.

        `epochs` is the number of rounds that callbacks and `history` see; the `passes` setting is
        the amount of work. The totals and rates are Doc2Vec's, and have no effect. After Ctrl-C or
        an exception in a callback, the model keeps its last finished epoch.
        """
        known = ("corpus_iterable", "corpus_file", "epochs", "total_examples", "callbacks")
        older = compat.old_names("train", older, known, ["compute_loss"])
        epochs = checked("epochs", older.get("epochs", epochs), int, 1, 100_000, optional=True)
        compat.log_ignored({"start_alpha": start_alpha, "end_alpha": end_alpha})
        hooks = Callbacks(callbacks or self.callbacks, self)
        source = older.get("corpus_iterable", corpus_iterable)
        with self._reading(source, corpus_file, needs_words=True) as spool:
            self._train(EncodedCorpus(spool, self._ready().vocabulary), epochs, hooks)

    def _build_and_train(self, documents: Any, corpus_file: Folder) -> None:
        """`build_vocab` and then `train`, from one reading of the corpus."""
        hooks = Callbacks(self.callbacks, self)
        try:
            with self._reading(documents, corpus_file) as spool:
                self._train(self._build(spool, False, False, None), None, hooks)
        finally:
            if not isinstance(documents, Iterator) or not self.train_count:
                self._sources.forget(close=not self._holdings.has_offer)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._changing.acquire(blocking=False):
            raise RuntimeError("The model is already training. Wait for that call to end.")
        try:
            yield
        finally:
            self._changing.release()

    @contextlib.contextmanager
    def _reading(self, source: Any, file: Folder, needs_words: bool = False) -> Iterator[Spool]:
        checked("checkpoint_seconds", self.checkpoint_seconds, float)
        for name in ("checkpoint", "vectors_path"):  # now, rather than after hours of work
            check_destination(name, getattr(self, name))
        with self._alone():
            spool = self._sources.read(
                source, file, self.temp_dir, self._ready if needs_words else None
            )
            try:
                yield spool
            finally:
                if not self._holdings.has_offer:
                    self._sources.release(spool)

    def _rule(self, given: TrimRule | None) -> TrimRule | None:
        rule = given or self.trim_rule
        if rule is not None and not callable(rule):
            raise TypeError(f"trim_rule must be a function, received {type(rule).__name__}.")
        return rule

    def _starting_point(self, update: bool) -> tuple[State | None, Any]:
        """Return the state to grow, if any, and the word vectors to start a new one from."""
        if update and self._holdings.state:
            return self._holdings.state, None
        if isinstance(self.pretrained, ModelBase):
            return self.pretrained._ready().but(history=()), None
        if not isinstance(self.pretrained, KeyedVectors | str | os.PathLike | None):
            raise TypeError(
                "pretrained must be KeyedVectors (such as model.wv), the path of a GloVe or "
                f"word2vec file, or a DocRNN; received {type(self.pretrained).__name__}."
            )
        return None, self.pretrained

    def _build(
        self, spool: Spool, update: bool, keep_raw_vocab: bool, rule: TrimRule | None
    ) -> EncodedCorpus:
        old, start = self._starting_point(update)
        rule = self._rule(rule)
        state, corpus, counts = preparation.from_corpus(self._config, old, spool, rule, start)
        self._holdings.prepare(state, spool.tags(), update, self.temp_dir, self.vectors_path)
        schedule = state.schedule(corpus)
        self._chosen = {"epochs": schedule.epochs, "passes": schedule.full_passes}
        self.corpus_count, self.corpus_total_words = spool.documents, spool.tokens
        self.raw_vocab = counts if keep_raw_vocab else {}
        return corpus

    def _train(self, corpus: EncodedCorpus, epochs: int | None, hooks: Callbacks) -> None:
        held, chosen, before = self._holdings, self._chosen, self._holdings.state
        began = time.perf_counter()
        try:
            checkpoint = self._run_epochs(corpus, epochs, hooks)
            held.settle()
        except BaseException as error:
            if isinstance(error, Exception) and not hooks.raised:
                held.withdraw()
            elif corpus.spool.tokens <= _SETTLED_AT_ONCE:
                held.settle()
            if held.latest is before:
                self._chosen = chosen
            raise
        finally:
            if not held.has_offer:
                corpus.close()
        self.train_count += 1
        self.total_train_time += time.perf_counter() - began
        if checkpoint:
            checkpoint.remove()
        hooks.call("on_train_end")

    def _run_epochs(
        self, corpus: EncodedCorpus, epochs: int | None, hooks: Callbacks
    ) -> Checkpoint | None:
        state = self._ready().but(config=self._config).counting(corpus, for_training=True)
        if not corpus.frequencies.any():
            raise NothingToLearnError(
                "None of the corpus's words is in the model's vocabulary. "
                "Call build_vocab(corpus, update=True) first."
            )
        warn_of_empty(int(np.sum(corpus.bag_sizes() == 0)), len(corpus), stacklevel=5)
        schedule = state.schedule(corpus, epochs)
        description = describe_run(state, corpus.spool, schedule)
        name, checkpoint = run_name(description), None
        if self.checkpoint is not None:
            checkpoint = Checkpoint(
                self.checkpoint, self.checkpoint_seconds, description, self._runs
            )

        runtime.start(self.workers)
        from docrnn.training.tf.loop import Run

        def offer(trained: State) -> None:
            effort = schedule.effort(trained.updates - state.updates)
            self._holdings.offer(trained, corpus, effort, self.vectors_path)

        def end_epoch(trained: State) -> None:
            offer(trained)
            hooks.call("on_epoch_end")

        with Run(state, corpus, schedule, self.strategy, checkpoint, name) as run:
            self.device, self._runs = run.device, [*self._runs, name]
            self._chosen = {"epochs": schedule.epochs, "passes": schedule.full_passes}
            hooks.call("on_train_begin")
            if finished := run.train(lambda: hooks.call("on_epoch_begin"), end_epoch):
                offer(finished)
        return checkpoint
