"""Stage one: a state in, a trained state out. It reports each epoch through plain functions."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from docrnn.config import Config
from docrnn.inference.encoder import unit
from docrnn.state import Seen, State
from docrnn.text.corpus import EncodedCorpus
from docrnn.training.batches import Batch, Batcher
from docrnn.training.checkpoints import Checkpoint, Position
from docrnn.training.schedule import Schedule
from docrnn.training.tf.step import RATES, Stepper
from docrnn.utils.progress import progress_bar
from docrnn.utils.scratch import ScratchArray

logger = logging.getLogger(__name__)

_FREE_START = 0.1  # the length of a new free vector


class OwnRows:
    """Each document's own row, r or its free vector, on disk: no device holds the corpus.

    A last column holds the row's Adagrad sum.
    """

    def __init__(self, config: Config, corpus: EncodedCorpus) -> None:
        self._config = config
        self.rows = ScratchArray(np.float32, config.vector_size + 1, corpus.spool.folder)
        if config.lm_weight:
            self.rows.grow(len(corpus))

    def read(self, documents: np.ndarray, batch: Batch) -> np.ndarray:
        if not len(self.rows):
            return np.pad(batch.own, [(0, 0), (0, 1)])
        rows = self.rows.take(documents)
        if not self._config.pooling:
            new = rows[:, -1] == 0
            rows[new, :-1] = _FREE_START * unit(batch.noise[new])
        return rows

    def update(
        self, documents: np.ndarray, rows: np.ndarray, gradient: np.ndarray, rate: float
    ) -> None:
        if not len(self.rows):
            return
        if self._config.pooling:
            rows[:, :-1] = 0.5 * rows[:, :-1] - self._config.step * unit(gradient)
        else:
            rows[:, -1] += np.einsum("ij,ij->i", gradient, gradient)
            rows[:, :-1] -= RATES["G"] * rate * gradient / np.sqrt(rows[:, -1:] + 1e-12)
        self.rows.put(documents, rows)


class Run:
    """One call of `train`. Use it in a `with`, which ends its thread and closes its file."""

    def __init__(
        self,
        state: State,
        corpus: EncodedCorpus,
        schedule: Schedule,
        strategy: Any,
        checkpoint: Checkpoint | None,
        name: str,
    ) -> None:
        self._start, self._corpus, self._schedule = state, corpus, schedule
        self._checkpoint = checkpoint
        self._batcher = Batcher(state.tempered, state.vocabulary, corpus, schedule, state.updates)
        with contextlib.ExitStack() as stack:
            self._own = OwnRows(state.config, corpus)
            stack.callback(self._own.rows.close)
            saved = checkpoint.resume(state, self._own.rows) if checkpoint else None
            beginning = (state.weights, state.optimizer, Position(0, [0.0] * 5, []))
            weights, optimizer, (self._update, self._totals, self._history) = saved or beginning
            self._stepper = Stepper(state.config, weights, optimizer, strategy)
            if not self._stepper.all_agree(f"{name}{self._update:20}".encode()):
                raise ValueError(
                    "The workers disagree. Each must read the same documents in the same order, "
                    "with the same settings, and see the same checkpoint file."
                )
            if checkpoint:
                checkpoint.begin(self._stepper.is_chief)
            self._preparer = stack.enter_context(ThreadPoolExecutor(1, "docrnn-batches"))
            self._cleanup = stack.pop_all()
        self.device = self._stepper.device

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()
        del self._stepper  # frees the device's copy of the weights

    def train(self, on_begin: Callable[[], None], on_end: Callable[[State], None]) -> State | None:
        """Train the epochs that remain. If none does, return the state that the last one left."""
        schedule = self._schedule
        if len(self._history) == schedule.epochs:
            return self._state()
        batches = self._batches()
        with progress_bar(
            total=schedule.updates, initial=self._update, desc="training", unit=" updates"
        ) as bar:
            for epoch in range(len(self._history), schedule.epochs):
                on_begin()
                while self._update < schedule.epoch_end(epoch):
                    if self._checkpoint and self._checkpoint.is_due(epoch_ended=False):
                        self._save(self._state())
                    self._step(batches)
                    bar.update()
                self._finish_epoch(epoch)
                bar.set_postfix(loss=f"{self._history[-1]['loss']:.3f}")
                state = self._state()
                if self._checkpoint and self._checkpoint.is_due(epoch_ended=True):
                    self._save(state)
                on_end(state)
        return None

    def _batches(self) -> Iterator[tuple[np.ndarray, Batch]]:
        """Yield each batch while the next is being made."""
        coming = self._preparer.submit(self._batcher.batch, self._update)
        for update in range(self._update + 1, self._schedule.updates):
            ready, coming = coming.result(), self._preparer.submit(self._batcher.batch, update)
            yield ready
        yield coming.result()

    def _step(self, batches: Iterator[tuple[np.ndarray, Batch]]) -> None:
        began = time.perf_counter()
        documents, batch = next(batches)
        rate = self._schedule.rate(self._update)
        decay = self._start.tempered.weight_decay * self._schedule.decay_share(self._update)
        rows = self._own.read(documents, batch)
        batch = batch._replace(own=rows[:, :-1])
        result = self._stepper.step(batch, rate, decay, self._start.updates + self._update)
        if not math.isfinite(result.topic_loss + result.lm_loss):
            raise FloatingPointError("Training diverged: the loss is not finite. Lower lm_weight.")
        self._own.update(documents, rows, result.own_gradient, rate)
        masses = float(batch.targets.weight.sum()), float(batch.y_weight.sum())
        step = (result.topic_loss, result.lm_loss, *masses, time.perf_counter() - began)
        self._totals = [total + value for total, value in zip(self._totals, step, strict=True)]
        self._update += 1

    def _finish_epoch(self, epoch: int) -> None:
        topic, lm, topic_mass, lm_mass, seconds = self._totals
        topic, lm = topic / (topic_mass or 1), lm / (lm_mass or 1)
        loss = topic + self._start.config.lm_weight * lm
        self._history.append({"loss": loss, "topic_loss": topic, "lm_loss": lm, "seconds": seconds})
        self._totals = [0.0] * len(self._totals)
        logger.info(
            "epoch %d of %d: loss %.4f, %.1f s", epoch + 1, self._schedule.epochs, loss, seconds
        )

    def _state(self) -> State:
        weights, optimizer = self._stepper.arrays()
        seen = Seen(len(self._corpus), self._schedule.passes_after(self._update))
        return self._start.but(
            weights=weights,
            optimizer=optimizer,
            updates=self._start.updates + self._update,
            history=(*self._start.history, *self._history),
            corpora={**self._start.corpora, self._corpus.spool.fingerprint: seen},
        )

    def _save(self, state: State) -> None:
        assert self._checkpoint is not None
        position = Position(self._update, self._totals, self._history)
        self._checkpoint.save(state.weights, state.optimizer, self._own.rows, position)
