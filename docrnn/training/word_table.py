"""Finish the word table that the topic loss left."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training.sample import Sample, thinned
from docrnn.training.schedule import Schedule
from docrnn.training.views import View, fold_into
from docrnn.utils.matrices import Arrays, lengths, row_blocks, unit
from docrnn.utils.sparse import product

_NEGLIGIBLE = 0.01
_SCALING_DOCUMENTS = 500
_TAUGHT_EVIDENCE = 10  # documents that a teacher's word is worth, when a later corpus has it too
_LARGE_TABLE = 8_000_000  # numbers; beyond this, half precision halves the model's file

_FEWEST_DOCUMENTS, _MOST_DOCUMENTS, _MOST_WORDS = 500, 4000, 4000  # for `contexts`
_HALF_MOVED = 12  # the documents, among those, of a word that moves half as far as any
_FURTHEST = 2.0  # times the row's length


def finished(
    trained: State,
    start: State,
    corpus: EncodedCorpus,
    sample: Sample,
    views: Sequence[View],
    schedule: Schedule,
) -> State:
    """Consolidate and fold the `trained` G, in place, and blend it with what earlier calls left."""
    done, G, config = trained.updates - start.updates, trained.weights["G"], trained.config
    consolidate(G, trained, sample, schedule.effort(done))
    if config.recipe == 1:
        return trained
    if views:
        fold_into(G, sample.X, views, config)
    passes = schedule.passes_after(done) - schedule.passes_before
    new = (corpus.frequencies * passes).astype(np.float32)
    optimizer, old = dict(trained.optimizer), start.optimizer["evidence"]
    if start.updates:
        blend(G, new, start.weights["G"], old)
    elif "taught" in optimizer:
        new += np.float32(_TAUGHT_EVIDENCE * passes) * optimizer["taught"].any(1)
    for _, block in row_blocks(G) if G.size > _LARGE_TABLE else ():
        block[:] = block.astype(np.float16)
    if done == schedule.updates:  # else the next call folds again
        optimizer.pop("taught", None)
    return trained.but(optimizer=optimizer | {"evidence": old + new})


def blend(G: np.ndarray, evidence: np.ndarray, old: np.ndarray, old_evidence: np.ndarray) -> None:
    """Average G with the `old` table, in place: a word moves by the new share of its evidence."""
    kept = np.where(evidence > 0, old_evidence / np.maximum(old_evidence + evidence, 1e-12), 1)
    for first, block in row_blocks(G):
        rows = slice(first, first + len(block))
        block[:] = kept[rows, None] * old[rows] + (1 - kept[rows, None]) * block


def consolidate(G: np.ndarray, state: State, sample: Sample, effort: float) -> None:
    """Move each word towards the documents that hold it, in place.

    A rare word gets a handful of updates, some from documents whose vectors were still noise. The
    mean of those documents' final vectors is a second, steadier estimate. `effort` is the call's
    share of a whole run: calls must not compound.
    """
    share, X, workers = state.tempered.consolidation * effort, sample.X, state.config.workers
    if share < _NEGLIGIBLE:
        return
    vectors = product(X, G, workers)
    sizes = lengths(vectors)
    vectors = unit(vectors)
    vectors -= vectors.sum(0) / np.float32(len(vectors) + state.config.centring_prior)
    vectors = unit(vectors)
    means = X.T.tocsr()  # times `vectors`, it gives each word's mean document
    frequencies = np.diff(means.indptr)
    means.data /= np.repeat(means.sum(1), frequencies)

    # Both estimates get the same say in a document. A word that other corpora taught moves less.
    some = slice(None, None, -(-len(vectors) // _SCALING_DOCUMENTS))
    words, columns = np.unique(X[some].indices, return_inverse=True)
    held = csr_array((X[some].data, columns, X[some].indptr))
    of_means = lengths(held @ product(means[words], vectors, workers))
    scale = sizes[some] @ sample.norms[some] / (of_means @ sample.norms[some] or 1)
    own = np.minimum(frequencies / np.maximum(state.vocabulary.frequencies, 1), 1)
    shares = (share * own).astype(np.float32)
    means.data *= np.repeat(shares * scale, frequencies)
    for start, block in row_blocks(G):
        rows = slice(start, start + len(block))
        block *= 1 - shares[rows, None]
        block += product(means[rows], vectors, workers)


def contexts(state: State, sample: Sample) -> Arrays:
    """The ids of some common `words`, and the `rows` that `wv` adds to theirs.

    A common word's row of G keeps its identity, so rare words lie nearer to a topic's centre.
    Tools such as Top2Vec name a topic by the nearest rows, and would miss the obvious words.
    """
    if sample.X.shape[0] < _FEWEST_DOCUMENTS:
        return {}
    X, G, workers = thinned(sample.X, _MOST_DOCUMENTS), state.weights["G"], state.config.workers
    held = np.bincount(X.indices, minlength=len(G))[: state.vocabulary.word_rows]
    words = np.sort(np.argsort(-held, kind="stable")[: min(_MOST_WORDS, np.sum(held > 2))])
    documents = state.readout.blocks[0].balanced(product(X, G, workers))
    means = unit(product(X[:, words].T.tocsr().sign(), documents, workers))
    means *= (_FURTHEST * held / (held + _HALF_MOVED))[words, None] * lengths(G[words])[:, None]
    return {"words": words.astype(np.int32), "rows": means.astype(np.float16)}
