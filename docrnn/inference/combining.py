"""From a document's blocks of features to the vector that users get."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docrnn.config import Config
from docrnn.state import Block, Readout
from docrnn.utils.matrices import unit


def read_out(
    readout: Readout, features: Sequence[np.ndarray], sizes: np.ndarray, config: Config
) -> np.ndarray:
    """Return (documents, vector_size). Rows get length 1, or 0 if their topic block is zero.

    Args:
        features: (documents, width) for each block.
        sizes: (documents,), each one's number of distinct known words.
    """
    if len(readout.projection):
        vectors = unit(side_by_side(readout.blocks, features) @ readout.projection)
    else:
        vectors = balanced(readout.blocks[0], features[0])
    if len(readout.landmarks):
        share: Any = 1
        if half := readout.half_pull.item():  # a pull would blur the exact subject of a short query
            squares = sizes.item() ** 2 if len(sizes) == 1 else np.float32(sizes[:, None]) ** 2
            share = squares / (squares + half * half)
        vectors += pull(readout, vectors, config, share)
        vectors = unit(vectors)
    vectors *= features[0].any(1, keepdims=True)
    return vectors


def side_by_side(blocks: Sequence[Block], features: Sequence[np.ndarray]) -> np.ndarray:
    pairs = zip(blocks, features, strict=True)
    return np.concatenate([block.weight * balanced(block, rows) for block, rows in pairs], 1)


def balanced(block: Block, rows: np.ndarray) -> np.ndarray:
    return unit(whitened(block, unit(rows) - block.centre))


def whitened(block: Block, rows: np.ndarray) -> np.ndarray:
    return rows.dot(block.whitener) if len(block.whitener) else rows


def pull(readout: Readout, vectors: np.ndarray, config: Config, share: Any = 1) -> np.ndarray:
    """Each vector's step towards the landmarks near it, or a `share` of that."""
    attention = vectors.dot(readout.landmarks.T)
    attention *= config.landmark_sharpness
    np.exp(attention, attention)
    attention *= share * config.landmark_pull / np.add.reduce(attention, 1, keepdims=True)
    return attention.dot(readout.landmarks)
