"""From the weights that an epoch left to a model that infers, and its corpus's vectors."""

from collections.abc import Iterator

import numpy as np

from docrnn.inference.encoder import Features, features, in_blocks, infer_stream
from docrnn.inference.readout import read_out
from docrnn.network.weights import is_halved
from docrnn.state import State
from docrnn.text.corpus import EncodedCorpus
from docrnn.training import calibration
from docrnn.training.consolidation import consolidated
from docrnn.training.folding import folded
from docrnn.training.language_batches import LanguageBatcher
from docrnn.training.sample import Sample
from docrnn.training.schedule import Schedule
from docrnn.training.spectral import spectral_view
from docrnn.utils.progress import progress_bar
from docrnn.utils.sparse import product

_READOUT_STREAM = 4
_READOUT_DOCUMENTS = 20_000
_TOLD_DOCUMENTS = 4000
_TAUGHT_EVIDENCE = 10  # documents that a teacher's word is worth, when a later corpus has it too
_BLOCK_DOCUMENTS = 4096


class Finisher:
    """Finishes any epoch of one call. Making it does the work that needs no trained weights."""

    def __init__(self, start: State, corpus: EncodedCorpus, folds: bool) -> None:
        """`folds` is False for a corpus that has had its due: more training only refines."""
        self._start, self._corpus = start, corpus
        self._sample = Sample.of(start, corpus)
        self._views: list[tuple[np.ndarray, float]] | None = None
        if folds and start.config.recipe == 2:
            self._views = []
            if weight := start.choices["spectral"].value:
                view = spectral_view(self._sample.X, start.config, start.choices["emphasis"].value)
                self._views.append((view, weight))
            if "taught" in start.optimizer:
                self._views.append((start.optimizer["taught"], start.choices["taught"].value))

    def with_table(self, trained: State, schedule: Schedule) -> State:
        """Consolidate and fold G. Each word moves by this call's share of its evidence."""
        start, done = self._start, trained.updates - self._start.updates
        G = consolidated(trained, self._sample, schedule.effort(done))
        if trained.config.recipe == 1:
            return trained.but(weights={**trained.weights, "G": G})
        if self._views:
            G = folded(self._sample.X, [(G, 1.0), *self._views], trained.config.workers)
        passes = schedule.passes_after(done) - schedule.passes_before
        new = (self._corpus.frequencies * passes).astype(np.float32)
        optimizer, old = dict(trained.optimizer), start.optimizer["evidence"]
        if start.updates:
            kept = np.where(new > 0, old / np.maximum(old + new, 1e-12), 1)[:, None]
            G = kept * start.weights["G"] + (1 - kept) * G
        elif "taught" in optimizer:
            new += np.float32(_TAUGHT_EVIDENCE * passes) * optimizer["taught"].any(1)
        optimizer["evidence"] = old + new
        if done == schedule.updates:  # else the next call folds again
            optimizer.pop("taught", None)
        if is_halved(trained.config, G):
            G = G.astype(np.float16).astype(np.float32)
        return trained.but(weights={"G": G}, optimizer=optimizer)

    def language_batcher(self, state: State, updates: int, rate: float) -> LanguageBatcher:
        block = state.readout.blocks[0]
        if self._fits_readout():
            X = self._sample.X
            some = X[:: -(-X.shape[0] // _TOLD_DOCUMENTS)]
            pooled = product(some, state.weights["G"], state.config.workers)
            block = calibration.fitted_topic_block(state, pooled)
        return LanguageBatcher(state, self._corpus, block, updates, rate)

    def with_vectors(self, state: State) -> tuple[State, Iterator[np.ndarray]]:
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
        state = state.but(readout=calibration.fitted_readout(state, found, len(corpus), random))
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
            blocks, sizes, _ = zip(
                *(features(state, some) for _, some in in_blocks(bar)), strict=True
            )
        return Features(
            list(map(np.concatenate, zip(*blocks, strict=True))), np.concatenate(sizes), 0
        )

    def _inferred(self, state: State) -> Iterator[np.ndarray]:
        texts, total = self._corpus.spool.texts(), len(self._corpus)
        with progress_bar(texts, total=total, desc="inferring", unit=" documents") as bar:
            yield from (found.vectors for found in infer_stream(state, bar, state.config.workers))
