"""Recipe 2's side of each call in `training/loop.py`."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from docrnn.network.weights import is_halved
from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training import calibration
from docrnn.training.folded.contexts import contexts
from docrnn.training.folded.spectral import spectral_view
from docrnn.training.language import training as language_training
from docrnn.training.language.scoring import Scoring
from docrnn.training.sample import Sample
from docrnn.training.schedule import Schedule, plan
from docrnn.training.topic_batches import TopicBatcher
from docrnn.training.views import View, fold_into
from docrnn.training.word_table import consolidate
from docrnn.utils.matrices import Arrays, row_blocks
from docrnn.utils.memory import give_back
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.sparse import product

_TOLD_DOCUMENTS = 4000
_TAUGHT_EVIDENCE = 10  # documents that a teacher's word is worth, when a later corpus has it too
_ORDER_WHITENING = 0.25


class FoldedRecipe:
    def __init__(self, start: State, corpus: EncodedCorpus) -> None:
        self.start, self._corpus, config = start, corpus, start.config
        self._sample = Sample.of(start, corpus)
        self._views: list[View] = []
        self._spectral: ScratchArray | None = None
        if plan(start, corpus).only_refines:
            return
        where = (self._sample.X, config.vector_size, config.workers)
        if weight := start.choices["spectral"].value:
            table = spectral_view(self._sample.X, config, start.choices["emphasis"].value)
            self._spectral = ScratchArray(np.float32, table.shape[1], corpus.spool.folder)
            self._spectral.append(table)  # it waits on disk while training needs the memory
            self._views.append(View.of(table, weight, *where)._replace(rows=self._spectral))
            del table
        if "taught" in start.optimizer and (weight := start.choices["taught"].value):
            self._views.append(View.of(start.optimizer["taught"], weight, *where))
        give_back()

    def close(self) -> None:
        if self._spectral is not None:
            self._spectral.close()

    def learner(self, arrays: Arrays, schedule: Schedule, devices: Any, own: ScratchArray) -> Any:
        from docrnn.training.tf import learner, topic_step

        batches = TopicBatcher(self.start, self._corpus, schedule).batch
        return learner.Stepper(topic_step.step, batches, arrays, devices, devices.kind == "CPU")

    def with_table(self, trained: State, schedule: Schedule) -> State:
        """Consolidate and fold G, in place, and blend it with what earlier calls left."""
        start, done, G = self.start, trained.updates - self.start.updates, trained.weights["G"]
        consolidate(G, trained, self._sample, schedule.effort(done))
        if self._views:
            fold_into(G, self._sample.X, self._views, trained.config.workers)
        passes = schedule.passes_after(done) - schedule.passes_before
        new = (self._corpus.frequencies * passes).astype(np.float32)
        optimizer, old = dict(trained.optimizer), start.optimizer["evidence"]
        if start.updates:
            blend(G, new, start.weights["G"], old)
        for _, block in row_blocks(G) if is_halved(trained.config, G) else ():
            block[:] = block.astype(np.float16)
        if "taught" in optimizer and not start.updates:
            new += np.float32(_TAUGHT_EVIDENCE * passes) * optimizer["taught"].any(1)
        if done == schedule.updates:  # else the next call folds again
            optimizer.pop("taught", None)
        return trained.but(optimizer=optimizer | {"evidence": old + new})

    def finished(self, state: State, schedule: Schedule, devices: Any) -> State:
        """Train the language model, which is told vectors from the finished table."""
        if not state.language or not (state.config.lm_share or state.choices["order"].value):
            return state.but(language={}, scoring={})
        block, X = state.readout.blocks[0], self._sample.X
        if not state.trained_elsewhere(self._corpus):  # the readout is not fitted yet
            some = X[:: -(-X.shape[0] // _TOLD_DOCUMENTS)]
            pooled = product(some, state.weights["G"], state.config.workers)
            whitening = _whitenings(state, len(pooled))[0]
            block = calibration.fitted_block(pooled, 1.0, whitening, state.config)
        is_counted = state.scoring and schedule.passes_before
        if is_counted or not state.config.lm_share:
            return language_training.trained(state, self._corpus, block, schedule, devices)[0]
        # The network's small steps leave a core idle.
        with ThreadPoolExecutor(1, "docrnn-counts") as aside:
            scoring = aside.submit(Scoring, state, self._corpus)
            state, tokens_read = language_training.trained(
                state, self._corpus, block, schedule, devices
            )
        return state.but(scoring=scoring.result().arrays(state, tokens_read))

    def with_readout(self, state: State) -> tuple[State, calibration.Blocks]:
        if state.choices["order"].value and not state.trained_elsewhere(self._corpus):
            state = state.but(reader=language_training.fitted_reader(state, self._corpus))
        whitenings = functools.partial(_whitenings, state)
        fitted, blocks = calibration.with_readout(state, self._corpus, whitenings, steer=True)
        if not state.trained_elsewhere(self._corpus):
            fitted = fitted.but(contexts=contexts(fitted, self._sample))
        return fitted, blocks


def blend(G: np.ndarray, evidence: np.ndarray, old: np.ndarray, old_evidence: np.ndarray) -> None:
    """Average G with the `old` table, in place: a word moves by the new share of its evidence."""
    kept = np.where(evidence > 0, old_evidence / np.maximum(old_evidence + evidence, 1e-12), 1)
    for first, block in row_blocks(G):
        rows = slice(first, first + len(block))
        block[:] = kept[rows, None] * old[rows] + (1 - kept[rows, None]) * block


def _whitenings(state: State, documents: int) -> list[float]:
    """For the topic block and the order block. Few documents tell little of their variances."""
    trust = documents / (documents + state.config.centring_prior)
    return [state.choices["whitening"].value * trust, _ORDER_WHITENING * trust]
