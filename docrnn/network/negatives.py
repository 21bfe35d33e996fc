"""The rival words of recipe 1's sampled softmax."""

import numpy as np

from docrnn.text.vocabulary import Vocabulary

_NOISE_POWER = 0.75  # negatives are drawn in proportion to count ** this


class NegativeSampler:
    """Draws one word from each of `count` equal slices of the noise distribution."""

    def __init__(self, vocabulary: Vocabulary, count: int) -> None:
        self._shares = vocabulary.word_shares(_NOISE_POWER)
        self._cumulative = np.cumsum(self._shares)
        self._count = count

    def draw(self, offsets: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Return the words and the log of their expected counts; offsets lie in [0, 1)."""
        quantiles = (np.arange(self._count) + offsets) / self._count
        words = self._cumulative[:-1].searchsorted(quantiles, side="right").astype(np.int32)
        expected = np.maximum(self._shares[words] * self._count, 1e-30)
        return words, np.log(expected).astype(np.float32)
