"""What turns a document's blocks of features into the vector that users get."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config
from docrnn.utils.matrices import unit


class Block(NamedTuple):
    """A block's features get length 1, lose `centre`, are whitened, and get length `weight`."""

    centre: np.ndarray  # (width,)
    whitener: np.ndarray  # (width or 0, width), symmetric
    weight: np.ndarray  # (1,)

    def balanced(self, rows: np.ndarray) -> np.ndarray:
        return unit(self.whitened(unit(rows) - self.centre))

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        return rows.dot(self.whitener) if len(self.whitener) else rows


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
        block = Block(np.zeros(size, np.float32), no_rows, one)
        return cls((block,), no_rows, no_rows, 0 * one, one)

    def vectors(
        self, blocks: Sequence[np.ndarray], sizes: np.ndarray, config: Config
    ) -> np.ndarray:
        """Return (documents, vector_size). Rows get length 1, or 0 if their topic block is zero.

        Args:
            blocks: (documents, width) for each block.
            sizes: (documents,), each one's number of distinct known words.
        """
        if len(self.projection):
            vectors = unit(self.side_by_side(blocks) @ self.projection)
        else:
            vectors = self.blocks[0].balanced(blocks[0])
        if len(self.landmarks):
            share: Any = 1
            if half := self.half_pull.item():  # a pull would blur a short query's exact subject
                squares = sizes.item() ** 2 if len(sizes) == 1 else np.float32(sizes[:, None]) ** 2
                share = squares / (squares + half * half)
            vectors = unit(vectors + self.pull(vectors, config, share))
        vectors *= blocks[0].any(1, keepdims=True)
        return vectors

    def side_by_side(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(self.blocks, blocks, strict=True)
        return np.concatenate([block.weight * block.balanced(rows) for block, rows in pairs], 1)

    def pull(self, vectors: np.ndarray, config: Config, share: Any = 1) -> np.ndarray:
        """Each vector's step towards the landmarks near it, or a `share` of that."""
        attention = vectors.dot(self.landmarks.T)
        attention *= config.landmark_sharpness
        np.exp(attention, attention)
        attention *= share * config.landmark_pull / np.add.reduce(attention, 1, keepdims=True)
        return attention.dot(self.landmarks)
