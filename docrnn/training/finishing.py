"""From the weights that an epoch left to a model that infers, and its corpus's vectors."""

from collections.abc import Generator

import numpy as np

from docrnn.inference.encoder import Features, feature_stream, infer_stream
from docrnn.inference.readout import read_out
from docrnn.network.weights import is_halved
from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus
from docrnn.training import calibration
from docrnn.training.consolidation import consolidate
from docrnn.training.folding import View, fold_into
from docrnn.training.language_batches import LanguageBatcher
from docrnn.training.sample import Sample
from docrnn.training.schedule import Schedule
from docrnn.training.spectral import spectral_view
from docrnn.utils.memory import give_back
from docrnn.utils.progress import progress_bar
from docrnn.utils.rows import row_blocks
from docrnn.utils.scratch import ScratchArray
from docrnn.utils.sparse import product

Blocks = Generator[np.ndarray, None, None]

_READOUT_STREAM = 4
_READOUT_DOCUMENTS = 20_000
_TOLD_DOCUMENTS = 4000
_TAUGHT_EVIDENCE = 10  # documents that a teacher's word is worth, when a later corpus has it too
_BLOCK_DOCUMENTS = 2048


class Finisher:
    """Finishes any epoch of one call. Making it does the work that needs no trained weights."""

    def __init__(self, start: State, corpus: EncodedCorpus, folds: bool) -> None:
        """`folds` is False for a corpus that has had its due: more training only refines."""
        self._start, self._corpus = start, corpus
        self._sample, config = Sample.of(start, corpus), start.config
        self._views: list[View] = []
        self._spectral: ScratchArray | None = None
        if not folds or config.recipe == 1:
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

    def with_table(self, trained: State, schedule: Schedule) -> State:
        """Consolidate and fold G, in place. A word moves by this call's share of its evidence."""
        start, done, G = self._start, trained.updates - self._start.updates, trained.weights["G"]
        consolidate(G, trained, self._sample, schedule.effort(done))
        if trained.config.recipe == 1:
            return trained
        if self._views:
            fold_into(G, self._sample.X, self._views, trained.config.workers)
        passes = schedule.passes_after(done) - schedule.passes_before
        new = (self._corpus.frequencies * passes).astype(np.float32)
        optimizer, old = dict(trained.optimizer), start.optimizer["evidence"]
        kept = np.where(new > 0, old / np.maximum(old + new, 1e-12), 1)[:, None]
        for first, block in row_blocks(G):
            rows = slice(first, first + len(block))
            if start.updates:
                block[:] = kept[rows] * start.weights["G"][rows] + (1 - kept[rows]) * block
            if is_halved(trained.config, G):
                block[:] = block.astype(np.float16)
        if "taught" in optimizer and not start.updates:
            new += np.float32(_TAUGHT_EVIDENCE * passes) * optimizer["taught"].any(1)
        if done == schedule.updates:  # else the next call folds again
            optimizer.pop("taught", None)
        return trained.but(optimizer=optimizer | {"evidence": old + new})

    def language_batcher(self, state: State, updates: int, rate: float) -> LanguageBatcher:
        block = state.readout.blocks[0]
        if self._fits_readout():
            X = self._sample.X
            some = X[:: -(-X.shape[0] // _TOLD_DOCUMENTS)]
            pooled = product(some, state.weights["G"], state.config.workers)
            block = calibration.fitted_topic_block(state, pooled)
        return LanguageBatcher(state, self._corpus, block, updates, rate)

    def with_vectors(self, state: State) -> tuple[State, Blocks]:
        """Fit the readout if it is the first corpus's; then stream that corpus's vectors."""
        corpus, config = self._corpus, state.config
        if not self._fits_readout():
            return state, self._inferred(state)
        if config.recipe == 2 and state.choices["order"].value:
            batcher = LanguageBatcher(state, corpus, state.readout.blocks[0], 1, 0.0)
            state = state.but(reader=calibration.fitted_reader(state, batcher))
        random, wanted = config.random(_READOUT_STREAM), np.zeros(len(corpus), bool)
        wanted[random.choice(len(corpus), min(len(corpus), _READOUT_DOCUMENTS), False)] = True
        found = self._features(state, wanted)
        give_back()
        state = state.but(readout=calibration.fitted_readout(state, found, len(corpus), random))
        give_back()
        if not wanted.all():
            return state, self._inferred(state)
        parts = (slice(n, n + _BLOCK_DOCUMENTS) for n in range(0, len(corpus), _BLOCK_DOCUMENTS))
        return state, (
            read_out(state.readout, [block[p] for block in found.blocks], found.sizes[p], config)
            for p in parts
        )

    def _fits_readout(self) -> bool:
        return not self._start.trained_elsewhere(self._corpus)

    def _features(self, state: State, wanted: np.ndarray) -> Features:
        texts = self._corpus.spool.texts(wanted)
        with progress_bar(texts, total=wanted.sum(), desc="measuring", unit=" documents") as bar:
            blocks, sizes, _ = zip(*feature_stream(state, bar, state.config.workers), strict=True)
        return Features(
            list(map(np.concatenate, zip(*blocks, strict=True))), np.concatenate(sizes), 0
        )

    def _inferred(self, state: State) -> Blocks:
        texts, total = self._corpus.spool.texts(), len(self._corpus)
        with progress_bar(texts, total=total, desc="inferring", unit=" documents") as bar:
            yield from (found.vectors for found in infer_stream(state, bar, state.config.workers))
