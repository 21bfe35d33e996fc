"""One call of `train`: a state in, and a state out for each epoch.

The epochs train the word table; in recipe 1, the language model too. Then the table is finished,
recipe 2's language model is trained, and the readout is fitted.
"""

import collections
import contextlib
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from docrnn.state import History, State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training import calibration, word_table
from docrnn.training.checkpoints import Checkpoint, Position, describe_run, run_name
from docrnn.training.joint_batches import JointBatcher
from docrnn.training.language import training as language
from docrnn.training.sample import Sample, thinned
from docrnn.training.schedule import Schedule
from docrnn.training.tf import runtime
from docrnn.training.topic_batches import TopicBatcher
from docrnn.training.views import View, further_views
from docrnn.utils.matrices import Arrays
from docrnn.utils.memory import give_back
from docrnn.utils.progress import progress_bar
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.sparse import product
from docrnn.utils.threads import capped

logger = logging.getLogger(__name__)

_HOST_ONLY = ("evidence", "taught")  # of the optimiser's arrays
# An epoch's sums, in a checkpoint's order. A *mass* is the weight of a loss's targets.
_TOTALS = ("topic", "lm", "topic_mass", "lm_mass", "seconds", "host_seconds", "flops")
_TOLD_DOCUMENTS = 4000

Stored = dict[str, ScratchArray]


class Epoch(NamedTuple):
    history: History
    finish: Callable[[], tuple[State, calibration.Blocks]]  # the model, and the corpus's vectors


class Run:
    """Use it in a `with`, which closes its files and frees the device."""

    def __init__(
        self,
        start: State,
        corpus: EncodedCorpus,
        epochs: int | None,
        strategy: Any,
        device: str | None,
        checkpoint: Checkpoint,
        is_seen: bool,
    ) -> None:
        """Unless the start `is_seen` by anyone, its random table goes once the device has it."""
        self._start, self._corpus, self.checkpoint = start, corpus, checkpoint
        self.began, self._cleanup = time.perf_counter(), contextlib.ExitStack()
        with self._cleanup:
            # While TensorFlow loads, which BLAS's idle threads would only slow down.
            with capped(1), ThreadPoolExecutor(1, "docrnn-views") as aside:
                sampled = aside.submit(self._sample_and_views)
                runtime.start(start.config.workers, device)
                from docrnn.training.tf.devices import devices_for

                self._devices = devices_for(strategy, device)
            self._sample, self._views = sampled.result()
            give_back()
            self.schedule = Schedule(start, corpus, epochs, self._devices.kind == "GPU")
            self._begin()
            self._cleanup.enter_context(capped(start.config.workers))
            self._cleanup = self._cleanup.pop_all()
        if not is_seen and not start.updates:
            hollow = np.broadcast_to(np.float32(0), start.weights["G"].shape)
            self._start = start.but(weights=start.weights | {"G": hollow})
        logger.info("training on the %s", self._devices.kind)

    def _scratch(self, width: int | None = None) -> ScratchArray:
        array = ScratchArray(np.float32, width, self._corpus.spool.folder)
        return self._cleanup.enter_context(contextlib.closing(array))

    def _sample_and_views(self) -> tuple[Sample, list[View]]:
        sample = Sample(self._start, self._corpus)
        only_refines = Schedule(self._start, self._corpus).only_refines
        return sample, [] if only_refines else further_views(self._start, sample.X, self._scratch)

    def _begin(self) -> None:
        """Put the arrays on the devices: the start's, or else the checkpoint's."""
        start, devices = self._start, self._devices
        self._own = self._scratch(start.config.vector_size + 1)
        run = describe_run(start, self._corpus.spool, self.schedule)
        slots = {n: array for n, array in start.optimizer.items() if n not in _HOST_ONLY}
        arrays, at = self.checkpoint.begin(run, devices.is_chief, start.weights | slots, self._own)
        self._done, self._history = at.update, at.history
        self._totals = collections.defaultdict(float, zip(_TOTALS, at.totals, strict=False))
        self._learner = self._learner_of(arrays)
        if not devices.all_agree(f"{run_name(run)}{at.update:20}".encode()):
            raise ValueError(
                "The workers disagree. Each must read the same documents in the same order, "
                "with the same settings, and see the same checkpoint file."
            )
        # The last finished epoch's arrays must stay whole while the next ones are written.
        self._copies = [
            {name: self._scratch(*array.shape[1:]) for name, array in arrays.items()}
            for _ in range(2)
        ]

    def _learner_of(self, arrays: Arrays) -> Any:
        from docrnn.training.tf import joint_step, learner, topic_step

        job, devices = (self._start, self._corpus, self.schedule), self._devices
        if self._start.config.recipe == 1:
            return joint_step.JointLearner(JointBatcher(*job, self._own), arrays, devices)
        batches = TopicBatcher(*job).batch
        return learner.Learner(topic_step.step, batches, arrays, devices, devices.kind == "CPU")

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()
        self._learner.free()

    def epochs(self, on_begin: Callable[[], None], on_end: Callable[[Epoch], None]) -> Epoch:
        """Train the epochs that remain, and return the last."""
        schedule, last = self.schedule, None
        bar = progress_bar(
            desc="training", unit=" updates", total=schedule.updates, initial=self._done
        )

        def before(update: int) -> None:
            if self.checkpoint.is_due(epoch_ended=False):
                self._save(update, self._copied())
            bar.update()

        with bar:
            for epoch in range(len(self._history), schedule.epochs):
                on_begin()
                end = schedule.epoch_end(epoch)
                self._learner.train(range(self._done, end), self._totals, before)
                self._done = end
                bar.set_postfix(loss=f"{self._record():.3f}")
                arrays = self._copied()
                if self.checkpoint.is_due(epoch_ended=True):
                    self._save(end, arrays)
                on_end(last := self._epoch(arrays))
        return last or self._epoch(self._copied())

    def _record(self) -> float:
        """Turn the totals into the epoch's entry in the history, and return its loss."""
        start, totals = self._start, self._totals
        topic, lm = (totals[name] / (totals[f"{name}_mass"] or 1) for name in ("topic", "lm"))
        if start.language:  # it trains at the end, and stays as it was until then
            prior = start.language["b"]
            lm = start.history[-1]["lm_loss"] if start.history else float(-np.exp(prior) @ prior)
        loss, seconds = topic + start.config.lm_weight * lm, totals["seconds"]
        entry = {"loss": loss, "topic_loss": topic, "lm_loss": lm, "seconds": seconds}
        entry |= {"host_seconds": totals["host_seconds"], "gigaflops": totals["flops"] / 1e9}
        self._history.append({**entry, "lm_seconds": 0.0, "device": self._devices.kind})
        totals.clear()
        epochs = len(self._history), self.schedule.epochs
        logger.info("epoch %d of %d: loss %.4f, %.1f s", *epochs, loss, seconds)
        return loss

    def _copied(self) -> Stored:
        """Copy the weights and the optimiser's state from the device to the spare files."""
        for name, copy in self._copies[0].items():
            for start, block in self._learner.blocks(name):
                copy.write(start, block)
        return self._copies[0]

    def _save(self, update: int, arrays: Stored) -> None:
        at = Position(update, [self._totals[name] for name in _TOTALS], self._history)
        self.checkpoint.save(arrays, self._own, at)

    def _epoch(self, arrays: Stored) -> Epoch:
        start, corpus, schedule, sample = self._start, self._corpus, self.schedule, self._sample
        name, done, history = corpus.spool.fingerprint, self._done, (*start.history, *self._history)
        seen = start.corpora[name]._replace(passes=schedule.passes_after(done))

        def with_table() -> State:
            trained = start.but(
                weights={name: arrays[name][:] for name in start.weights},
                optimizer={name: arrays.get(name, old)[:] for name, old in start.optimizer.items()},
                updates=start.updates + done,
                history=history,
                corpora={**start.corpora, name: seen},
            )
            return word_table.finished(trained, start, corpus, sample, self._views, schedule)

        if done < schedule.updates:
            self._copies.reverse()
            return Epoch(history, lambda: calibration.with_readout(with_table(), corpus, sample))
        self._learner.free()
        whole = self._with_language(with_table())
        return Epoch(whole.history, lambda: calibration.with_readout(whole, corpus, sample))

    def _with_language(self, state: State) -> State:
        """Train recipe 2's language model, which is told vectors from the finished table."""
        if not state.language or not (state.config.lm_share or state.chosen("order")):
            return state.but(language={}, scoring={})
        block = state.readout.blocks[0]
        if not state.trained_elsewhere(self._corpus):  # the readout is not fitted yet
            X, G = thinned(self._sample.X, _TOLD_DOCUMENTS), state.weights["G"]
            block = calibration.topic_block(state, product(X, G, state.config.workers))
        return language.trained(state, self._corpus, block, self.schedule, self._devices)
