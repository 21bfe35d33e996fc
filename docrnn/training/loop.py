"""Stage one: a state in, and a state out for each epoch.

Either recipe offers the same calls, here in the order of their use:

Recipe(...)   the work of one call that needs no trained weights
learner       what takes the updates
with_table    finish the word table that an epoch left
finished      train what needs the finished table, once, after the last epoch
with_readout  fit the readout, and stream the corpus's vectors
"""

import contextlib
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training.calibration import Blocks
from docrnn.training.checkpoints import Checkpoint, Position, describe_run, run_name
from docrnn.training.folded.recipe import FoldedRecipe
from docrnn.training.joint.recipe import JointRecipe
from docrnn.training.schedule import plan
from docrnn.training.steps import Steps, losses
from docrnn.training.tf import runtime
from docrnn.utils.matrices import Arrays, Rows
from docrnn.utils.progress import progress_bar
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.threads import capped

logger = logging.getLogger(__name__)

_HOST_ONLY = ("evidence", "taught")  # of the optimiser's arrays

Recipe = JointRecipe | FoldedRecipe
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
        """Unless the start `is_seen` by anyone, its random table goes once the device has it."""
        self._corpus, self.began = corpus, time.perf_counter()
        with contextlib.ExitStack() as stack:
            # While TensorFlow loads, which BLAS's idle threads would only slow down.
            with capped(1), ThreadPoolExecutor(1, "docrnn-views") as aside:
                kind = JointRecipe if start.config.recipe == 1 else FoldedRecipe
                recipe: Future[Recipe] = aside.submit(kind, start, corpus)
                runtime.start(start.config.workers, device)
                from docrnn.training.tf.devices import Devices

                self._devices = Devices(strategy, device)
            self._recipe: Recipe = stack.enter_context(contextlib.closing(recipe.result()))
            on_gpu = self._devices.kind == "GPU"
            self.schedule = plan(start, corpus, epochs, on_gpu)
            self.description = describe_run(start, corpus.spool, self.schedule)
            self.checkpoint = checkpoint_of(self.description)
            self._own = ScratchArray(np.float32, start.config.vector_size + 1, corpus.spool.folder)
            stack.callback(self._own.close)
            self._begin(stack)
            stack.enter_context(capped(start.config.workers))
            self._cleanup = stack.pop_all()
        if not is_seen and not start.updates:
            hollow = np.broadcast_to(np.float32(0), start.weights["G"].shape)
            self._recipe.start = start.but(weights=start.weights | {"G": hollow})
        logger.info("training on the %s", self._devices.kind)

    def _begin(self, stack: contextlib.ExitStack) -> None:
        recipe, start, schedule = self._recipe, self._recipe.start, self.schedule
        optimizer = {n: array for n, array in start.optimizer.items() if n not in _HOST_ONLY}
        saved = self.checkpoint and self.checkpoint.resume(start.weights, optimizer, self._own)
        weights, optimizer, at = saved or (start.weights, optimizer, Position(0, [], []))
        self._learner = recipe.learner(weights | optimizer, schedule, self._devices, self._own)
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
        return {n: stack.enter_context(contextlib.closing(array)) for n, array in made.items()}

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()
        self._learner.free()

    def epochs(self, on_begin: Callable[[], None], on_end: Callable[[Epoch], None]) -> Epoch:
        """Train the epochs that remain, and return the last."""
        schedule, steps, last = self.schedule, self._steps, None
        options: dict[str, Any] = {"total": schedule.updates, "initial": steps.done}
        with progress_bar(desc="training", unit=" updates", **options) as bar:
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
        start, topic = self._recipe.start, totals["topic"] / (totals["topic_mass"] or 1)
        lm = totals["lm"] / (totals["lm_mass"] or 1)
        if start.language:  # it trains at the end, and stays as it was until then
            lm = start.history[-1]["lm_loss"] if start.history else _entropy(start.language["b"])
        times = {name: totals[name] for name in ("seconds", "host_seconds")}
        entry = {**losses(topic, lm, start.config), **times, "gigaflops": totals["flops"] / 1e9}
        self._history.append({**entry, "lm_seconds": 0.0, "device": self._devices.kind})
        done = (len(self._history), self.schedule.epochs, entry["loss"], entry["seconds"])
        logger.info("epoch %d of %d: loss %.4f, %.1f s", *done)

    def _arrays(self) -> tuple[Stored, Stored]:
        """Copy the weights and the optimiser's state from the device to the spare files."""
        optimizer: Stored = {}
        for name, copy in self._copies[0].items():
            start, optimizer[name] = 0, copy
            for block in self._learner.blocks(name):
                copy.write(start, block)
                start += len(block)
        return {name: optimizer.pop(name) for name in self._recipe.start.weights}, optimizer

    def _save(self, weights: Stored, optimizer: Stored) -> None:
        assert self.checkpoint is not None
        at = Position(self._steps.done, list(self._steps.totals().values()), self._history)
        self.checkpoint.save(weights, optimizer, self._own, at)

    def _epoch(self, weights: Stored, optimizer: Stored) -> Epoch:
        start, schedule, recipe = self._recipe.start, self.schedule, self._recipe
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
            return recipe.with_table(trained, schedule)

        if done == schedule.updates:
            self._learner.free()
            whole = recipe.finished(with_table(), schedule, self._devices)
            return Epoch(whole.history, lambda: recipe.with_readout(whole))
        self._copies.reverse()
        return Epoch(history, lambda: recipe.with_readout(with_table()))


def _entropy(log_shares: np.ndarray) -> float:
    return float(-np.exp(log_shares) @ log_shares)
