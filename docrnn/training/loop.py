"""Stage one: a state in, and a state out for each epoch."""

import contextlib
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus
from docrnn.training import schedule as schedules
from docrnn.training.batches import TopicBatcher
from docrnn.training.checkpoints import Checkpoint, Position, describe_run, run_name
from docrnn.training.finishing import Blocks, Finisher
from docrnn.training.joint_batches import JointBatcher
from docrnn.training.steps import Steps
from docrnn.training.tf import runtime
from docrnn.utils.progress import progress_bar
from docrnn.utils.rows import Arrays, Rows
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.threads import capped

logger = logging.getLogger(__name__)

_HOST_ONLY = ("evidence", "taught")  # of the optimiser's arrays

Stored = dict[str, Rows]


class Epoch(NamedTuple):
    history: tuple[dict[str, Any], ...]
    finish: Callable[[], tuple[State, Blocks]]  # the model, and the corpus's vectors


class Run:
    """One call of `train`. Use it in a `with`, which ends its thread and closes its files."""

    def __init__(
        self,
        start: State,
        corpus: EncodedCorpus,
        epochs: int | None,
        strategy: Any,
        device: str | None,
        checkpoint_of: Callable[[dict[str, Any]], Checkpoint | None],
        is_seen: bool,
    ) -> None:
        """Unless the start `is_seen` by anyone, its random weights go once the device has them."""
        self._start, self._corpus = start, corpus
        usual = schedules.plan(start, corpus)
        folds = usual.passes_before < usual.full_passes
        with contextlib.ExitStack() as stack:
            # While TensorFlow loads, which BLAS's idle threads would only slow down.
            with capped(1), ThreadPoolExecutor(1, "docrnn-views") as aside:
                finisher = aside.submit(Finisher, start, corpus, folds)
                runtime.start(start.config.workers, device)
                from docrnn.training.tf.devices import Devices

                self._devices = Devices(strategy, device)
            self._finisher = stack.enter_context(contextlib.closing(finisher.result()))
            self.schedule = schedules.plan(start, corpus, epochs, self._devices.kind == "GPU")
            self.description = describe_run(start, corpus.spool, self.schedule)
            self.checkpoint = checkpoint_of(self.description)
            self._own = ScratchArray(np.float32, start.config.vector_size + 1, corpus.spool.folder)
            stack.callback(self._own.close)
            self._begin(stack)
            self._cleanup = stack.pop_all()
        if not is_seen and not start.updates:
            start.weights["G"] = np.broadcast_to(np.float32(0), start.weights["G"].shape)
        logger.info("training on the %s", self._devices.kind)

    def _begin(self, stack: contextlib.ExitStack) -> None:
        from docrnn.training.tf.joint import JointLearner
        from docrnn.training.tf.topic import TopicLearner

        start, corpus, schedule = self._start, self._corpus, self.schedule
        optimizer = {n: array for n, array in start.optimizer.items() if n not in _HOST_ONLY}
        saved = self.checkpoint and self.checkpoint.resume(start.weights, optimizer, self._own)
        weights, optimizer, at = saved or (start.weights, optimizer, Position(0, [], []))
        self._learner: JointLearner | TopicLearner
        if start.config.recipe == 1:
            batcher = JointBatcher(start, corpus, schedule, self._own)
            self._learner = JointLearner(start.config, batcher, weights | optimizer, self._devices)
        else:
            batches = TopicBatcher(start, corpus, schedule).batch
            self._learner = TopicLearner(batches, weights | optimizer, self._devices)
        if not self._devices.all_agree(f"{run_name(self.description)}{at.update:20}".encode()):
            raise ValueError(
                "The workers disagree. Each must read the same documents in the same order, "
                "with the same settings, and see the same checkpoint file."
            )
        if self.checkpoint:
            self.checkpoint.begin(self._devices.is_chief)
        self._history = at.history
        # The last finished epoch's arrays must stay whole while the next ones are written.
        self._copies = [self._on_disk(weights | optimizer, stack) for _ in range(2)]
        self._steps = stack.enter_context(
            Steps(self._learner, at.update, schedule.updates, at.totals)
        )

    def _on_disk(self, like: Arrays, stack: contextlib.ExitStack) -> dict[str, ScratchArray]:
        widths = {name: array.shape[1] if array.ndim == 2 else None for name, array in like.items()}
        folder = self._corpus.spool.folder
        made = {name: ScratchArray(np.float32, width, folder) for name, width in widths.items()}
        return {
            name: stack.enter_context(contextlib.closing(array)) for name, array in made.items()
        }

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()
        self._learner.free()

    def epochs(self, on_begin: Callable[[], None], on_end: Callable[[Epoch], None]) -> Epoch:
        """Train the epochs that remain, and return the last."""
        schedule, steps, last = self.schedule, self._steps, None
        options: dict[str, Any] = {
            "total": schedule.updates,
            "initial": steps.done,
            "unit": " updates",
        }
        with progress_bar(desc="training", **options) as bar:
            for epoch in range(len(self._history), schedule.epochs):
                on_begin()
                while steps.done < schedule.epoch_end(epoch):
                    if self.checkpoint and self.checkpoint.is_due(epoch_ended=False):
                        self._save(*self._arrays())
                    steps.take()
                    bar.update()
                self._record(steps.totals(reset=True))
                bar.set_postfix(loss=f"{self._history[-1]['loss']:.3f}")
                arrays = self._arrays()
                if self.checkpoint and self.checkpoint.is_due(epoch_ended=True):
                    self._save(*arrays)
                on_end(last := self._epoch(*arrays))
        return last or self._epoch(*self._arrays())

    def _record(self, totals: dict[str, float]) -> None:
        start, topic = self._start, totals["topic"] / (totals["topic_mass"] or 1)
        lm = totals["lm"] / (totals["lm_mass"] or 1)
        if start.language:  # it trains at the end, and stays as it was until then
            lm = start.history[-1]["lm_loss"] if start.history else _entropy(start.language["b"])
        times = {name: totals[name] for name in ("seconds", "host_seconds")}
        entry = {**self._losses(topic, lm), **times, "gigaflops": totals["flops"] / 1e9}
        self._history.append({**entry, "lm_seconds": 0.0, "device": self._devices.kind})
        done = (len(self._history), self.schedule.epochs, entry["loss"], entry["seconds"])
        logger.info("epoch %d of %d: loss %.4f, %.1f s", *done)

    def _losses(self, topic: float, lm: float) -> dict[str, float]:
        return {
            "loss": topic + self._start.config.lm_weight * lm,
            "topic_loss": topic,
            "lm_loss": lm,
        }

    def _arrays(self) -> tuple[Stored, Stored]:
        """Copy the weights and the optimiser's state from the device to the spare files."""
        optimizer: Stored = {}
        for name, copy in self._copies[0].items():
            start, optimizer[name] = 0, copy
            for block in self._learner.blocks(name):
                copy.write(start, block)
                start += len(block)
        return {name: optimizer.pop(name) for name in self._start.weights}, optimizer

    def _save(self, weights: Stored, optimizer: Stored) -> None:
        assert self.checkpoint is not None
        at = Position(self._steps.done, list(self._steps.totals().values()), self._history)
        self.checkpoint.save(weights, optimizer, self._own, at)

    def _epoch(self, weights: Stored, optimizer: Stored) -> Epoch:
        start, schedule, finisher = self._start, self.schedule, self._finisher
        name, done = self._corpus.spool.fingerprint, self._steps.done
        seen = start.corpora[name]._replace(passes=schedule.passes_after(done))
        history = (*start.history, *self._history)

        def with_table() -> State:
            trained = start.but(
                weights={name: array[:] for name, array in weights.items()},
                optimizer=start.optimizer | {name: array[:] for name, array in optimizer.items()},
                updates=start.updates + done,
                history=history,
                corpora={**start.corpora, name: seen},
            )
            return finisher.with_table(trained, schedule)

        if done == schedule.updates:
            self._learner.free()
            if start.language:
                whole = self._with_language(with_table())
                return Epoch(whole.history, lambda: finisher.with_vectors(whole))
        self._copies.reverse()
        return Epoch(history, lambda: finisher.with_vectors(with_table()))

    def _with_language(self, state: State) -> State:
        """Train recipe 2's language model, which is told vectors from the finished table."""
        from docrnn.training.tf.language import LanguageLearner

        updates = schedules.language_updates(state, self._corpus.spool.tokens, self.schedule)
        rate = schedules.language_effort(self.schedule)
        batcher = self._finisher.language_batcher(state, updates, rate)
        learner = LanguageLearner(batcher.batch, state.language, self._devices)
        with Steps(learner, 0, updates, []) as steps:
            for update in progress_bar(range(updates), desc="language model", unit=" updates"):
                if update == updates * 3 // 4:  # the loss is that of the last quarter
                    early = steps.totals()
                steps.take()
            totals = steps.totals()
        lm = (totals["lm"] - early["lm"]) / (totals["lm_mass"] - early["lm_mass"] or 1)
        last = state.history[-1] | self._losses(state.history[-1]["topic_loss"], lm)
        last["lm_seconds"] = totals["seconds"]
        logger.info("language model: loss %.4f, %.1f s", lm, totals["seconds"])
        return state.but(language=learner.network(), history=(*state.history[:-1], last))


def _entropy(log_shares: np.ndarray) -> float:
    return float(-np.exp(log_shares) @ log_shares)
