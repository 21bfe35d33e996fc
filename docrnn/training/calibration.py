"""Fit the readout to the documents of the first corpus, and stream a corpus's vectors."""

import itertools
from collections.abc import Generator

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config, Stream
from docrnn.inference.encoder import feature_stream, infer_stream
from docrnn.state import Block, Readout, State
from docrnn.text.checking import Tag
from docrnn.text.encoded import EncodedCorpus
from docrnn.training.language.training import fitted_reader
from docrnn.training.sample import Sample
from docrnn.training.steering import steered
from docrnn.training.views import joint_axes
from docrnn.training.word_table import contexts
from docrnn.utils.matrices import leading_axes, lengths, unit
from docrnn.utils.memory import give_back
from docrnn.utils.progress import progress_bar

Blocks = Generator[np.ndarray, None, None]

_MOST_DOCUMENTS = 20_000
_BLOCK_DOCUMENTS = 2048
_WIDEST_WHITENED = 2048  # beyond this the eigenvectors cost more than they give
_ORDER_WHITENING = 0.25
_DOCUMENTS_A_LANDMARK = 30
_CLUSTERING_ROUNDS = 8


def with_readout(state: State, corpus: EncodedCorpus, sample: Sample) -> tuple[State, Blocks]:
    """A later corpus leaves the readout alone, so that the vectors already made stay good."""
    if state.trained_elsewhere(corpus):
        return state, _inferred(state, corpus)
    if state.chosen("order"):
        state = state.but(reader=fitted_reader(state, corpus))
    config = state.config
    random, wanted = config.random(Stream.READOUT), np.zeros(len(corpus), bool)
    wanted[random.choice(len(corpus), min(len(corpus), _MOST_DOCUMENTS), False)] = True
    blocks, sizes = _features(state, corpus, wanted)
    give_back()
    tags = list(itertools.compress(corpus.spool.tags(), wanted)) if config.recipe == 2 else []
    readout = _fitted_readout(state, blocks, sizes, tags, len(corpus), random)
    give_back()
    state = state.but(readout=readout)
    if config.recipe == 2:
        state = state.but(contexts=contexts(state, sample))
    if not wanted.all():
        return state, _inferred(state, corpus)
    parts = (slice(n, n + _BLOCK_DOCUMENTS) for n in range(0, len(corpus), _BLOCK_DOCUMENTS))
    return state, (readout.vectors([rows[p] for rows in blocks], sizes[p], config) for p in parts)


def _features(
    state: State, corpus: EncodedCorpus, wanted: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    texts = corpus.spool.texts(wanted)
    with progress_bar(texts, total=wanted.sum(), desc="measuring", unit=" documents") as bar:
        blocks, sizes, _ = zip(*feature_stream(state, bar, state.config.workers), strict=True)
    return list(map(np.concatenate, zip(*blocks, strict=True))), np.concatenate(sizes)


def _inferred(state: State, corpus: EncodedCorpus) -> Blocks:
    texts = corpus.spool.texts()
    with progress_bar(texts, total=len(corpus), desc="inferring", unit=" documents") as bar:
        yield from (found.vectors for found in infer_stream(state, bar, state.config.workers))


def topic_block(state: State, rows: np.ndarray) -> Block:
    if state.config.recipe == 1:
        return fitted_block(rows, 1.0, state.tempered.whitening, state.config)
    return fitted_block(rows, 1.0, state.chosen("whitening") * _trust(state, rows), state.config)


def _trust(state: State, rows: np.ndarray) -> float:
    """Few documents tell little of their variances."""
    return len(rows) / (len(rows) + state.config.centring_prior)


def fitted_block(rows: np.ndarray, weight: float, whitening: float, config: Config) -> Block:
    rows = unit(rows)
    count, width = rows.shape
    mean = rows.mean(0, dtype=float)
    # Not all of the mean: a few documents are alike, and their mean is what they are about.
    centre = mean * min(count / (count + config.centring_prior), 0.98)
    whitener = np.zeros((0, width))
    if whitening and width <= _WIDEST_WHITENED:
        variances, axes = leading_axes(rows.T @ rows / count - np.outer(mean, mean), width)
        # The floor keeps the directions that a small corpus has not filled from being blown up.
        floor = max(variances.mean(), 1e-4 / width) * (0.01 + width / count)
        gains = (variances + floor) ** -whitening
        whitener = (axes * (gains / gains.mean())) @ axes.T
    return Block(*(np.array(part, np.float32) for part in (centre, whitener, [weight])))


def _fitted_readout(
    state: State,
    features: list[np.ndarray],
    sizes: np.ndarray,
    tags: list[list[Tag]],
    documents: int,
    random: np.random.Generator,
) -> Readout:
    """`features`, `sizes` and `tags` are those of a sample of the corpus's `documents`."""
    config, size, known = state.config, state.config.vector_size, features[0].any(1)
    if not known.any():
        return state.readout
    rows = features if known.all() else [block[known] for block in features]
    blocks = [topic_block(state, rows[0])]
    if state.reader:
        whitening = _ORDER_WHITENING * _trust(state, rows[1])
        blocks.append(fitted_block(rows[1], state.chosen("order"), whitening, config))
    radius = lengths(rows[0]).mean(keepdims=True)
    readout = Readout.unfitted(size)._replace(blocks=tuple(blocks), radius=radius)
    joined, tags = readout.side_by_side(rows), list(itertools.compress(tags, np.ravel(known)))
    if joined.shape[1] <= _WIDEST_WHITENED and (by_tags := steered(joined, tags, size)) is not None:
        readout = readout._replace(projection=by_tags)
    elif state.reader:
        topic_axes = np.eye(size, joined.shape[1], dtype=np.float32)  # for later corpora
        readout = readout._replace(projection=joint_axes(joined, topic_axes, size))
    del joined
    wanted = min(config.landmarks, documents // _DOCUMENTS_A_LANDMARK, len(rows[0]))
    if wanted < 2:
        return readout
    points = random.permutation(readout.vectors(rows, sizes[known], config))
    half_pull = np.array([min(config.landmark_words, sizes[known].mean())], np.float32)
    return readout._replace(landmarks=_clustered(points, wanted), half_pull=half_pull)


def _clustered(points: np.ndarray, wanted: int) -> np.ndarray:
    """Spherical k-means, from the first points."""
    landmarks, ones = points[:wanted], np.ones(len(points), np.float32)
    for _ in range(_CLUSTERING_ROUNDS):
        nearest = (points @ landmarks.T).argmax(1)
        members = csr_array((ones, (nearest, np.arange(len(points)))), (wanted, len(points)))
        landmarks = unit(members @ points)
    return landmarks[landmarks.any(1)]
