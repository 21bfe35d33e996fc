"""What turns a document's blocks of features into the vector that users get."""

from typing import NamedTuple

import numpy as np


class Block(NamedTuple):
    """A block's features get length 1, lose `centre`, are whitened, and get length `weight`."""

    centre: np.ndarray  # (width,)
    whitener: np.ndarray  # (width or 0, width), symmetric
    weight: np.ndarray  # (1,)


class Readout(NamedTuple):
    """The first corpus fits it. It then stays, so that the vectors already made stay good.

    A part that is switched off, or not fitted yet, has no rows.
    """

    blocks: tuple[Block, ...]  # the topic block, and perhaps the order block
    projection: np.ndarray  # (the blocks' widths together, vector_size)
    landmarks: np.ndarray  # (landmarks, vector_size), the centres of clusters of documents
    half_pull: np.ndarray  # (1,), the distinct words of a text that they pull half as hard
    radius: np.ndarray  # (1,), the topic block's mean length: recipe 1 restores d to it

    @classmethod
    def unfitted(cls, size: int) -> "Readout":
        one, no_rows = np.ones(1, np.float32), np.zeros((0, size), np.float32)
        return cls(
            (Block(np.zeros(size, np.float32), no_rows, one),), no_rows, no_rows, 0 * one, one
        )
