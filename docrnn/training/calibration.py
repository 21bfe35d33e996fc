"""Fit the readout, and the order block's regions, to the documents of the first corpus."""

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config
from docrnn.inference.encoder import Features
from docrnn.inference.readout import read_out, side_by_side
from docrnn.network.language_model import states
from docrnn.state import Block, Readout, State
from docrnn.training.folding import joint_axes
from docrnn.training.language_batches import LanguageBatcher
from docrnn.utils.rows import Arrays, leading_axes, lengths, unit

_REGION_STREAM = 10
_REGIONS_A_UNIT = 4  # of the hidden layer
_MOST_REGIONS = 2048
_SAMPLED_BATCHES = 8
_ORDER_WHITENING = 0.25
_WIDEST_WHITENED = 2048  # beyond this the eigenvectors cost more than they give
_DOCUMENTS_A_LANDMARK = 30
_CLUSTERING_ROUNDS = 8


def fitted_reader(state: State, batcher: LanguageBatcher) -> Arrays:
    """Copy the language model's recurrent layer, and cut random directions through its states."""
    L, H, hidden = state.language["L"], state.language["H"], state.config.hidden_size
    batches = map(batcher.batch, range(_SAMPLED_BATCHES))
    seen = np.concatenate([states(L[b.x], H).reshape(-1, hidden)[b.places] for b in batches])
    shape = (hidden, min(_REGIONS_A_UNIT * hidden, _MOST_REGIONS))
    regions = state.config.random(_REGION_STREAM).standard_normal(shape, np.float32)
    along = seen @ regions if len(seen) else regions[:1] * 0
    spreads = np.maximum(along.std(0), 0.01)
    cuts = along.mean(0) / spreads + 1  # about a sixth of the states lie beyond
    return {
        "words": state.language["words"],
        "L": L,
        "H": H,
        "regions": regions / spreads,
        "cuts": cuts,
    }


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
        if config.recipe == 2:
            whitening *= count / (count + config.centring_prior)
        gains = (variances + floor) ** -whitening
        whitener = (axes * (gains / gains.mean())) @ axes.T
    return Block(*(np.array(part, np.float32) for part in (centre, whitener, [weight])))


def fitted_topic_block(state: State, pooled: np.ndarray) -> Block:
    chosen = state.choices.get("whitening")
    whitening = chosen.value if chosen else state.tempered.whitening
    return fitted_block(pooled, 1.0, whitening, state.config)


def fitted_readout(
    state: State, features: Features, documents: int, random: np.random.Generator
) -> Readout:
    """`features` are those of a sample of the corpus's `documents`."""
    config, size = state.config, state.config.vector_size
    known = features.blocks[0].any(1)
    if not known.any():
        return state.readout
    rows = features.blocks if known.all() else [block[known] for block in features.blocks]
    radius = lengths(rows[0]).mean(keepdims=True)
    readout = Readout.unfitted(size)._replace(radius=radius)
    blocks = [fitted_topic_block(state, rows[0])]
    if state.reader:
        blocks.append(fitted_block(rows[1], state.choices["order"].value, _ORDER_WHITENING, config))
        joined = side_by_side(blocks, rows)
        topic_axes = np.eye(size, joined.shape[1], dtype=np.float32)  # for later corpora
        readout = readout._replace(projection=joint_axes(joined, topic_axes, size))
    readout = readout._replace(blocks=tuple(blocks))
    wanted = min(config.landmarks, documents // _DOCUMENTS_A_LANDMARK, len(rows[0]))
    if wanted < 2:
        return readout
    points = random.permutation(read_out(readout, rows, features.sizes[known], config))
    half_pull = np.array([min(config.landmark_words, features.sizes[known].mean())], np.float32)
    return readout._replace(landmarks=_clustered(points, wanted), half_pull=half_pull)


def _clustered(points: np.ndarray, wanted: int) -> np.ndarray:
    """Spherical k-means, from the first points."""
    landmarks, ones = points[:wanted], np.ones(len(points), np.float32)
    for _ in range(_CLUSTERING_ROUNDS):
        nearest = (points @ landmarks.T).argmax(1)
        members = csr_array((ones, (nearest, np.arange(len(points)))), (wanted, len(points)))
        landmarks = unit(members @ points)
    return landmarks[landmarks.any(1)]
