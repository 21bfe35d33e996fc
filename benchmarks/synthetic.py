"""Generated corpora. The same call always gives the same documents."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

Labelled = list[tuple[str, str]]


def word_order(documents: int, length: int = 100, symbols: int = 50, classes: int = 4) -> Labelled:
    """(label, text) pairs in which every class uses every symbol equally often.

    Each class has its own successor for each symbol, and follows it half the time.
    """
    rng = np.random.default_rng(0)
    successors = np.array([rng.permutation(symbols) for _ in range(classes)])
    labels = rng.integers(classes, size=documents)
    ids = rng.integers(symbols, size=(documents, length))
    for t in range(1, length):
        follow = rng.random(documents) < 0.5
        ids[follow, t] = successors[labels[follow], ids[follow, t - 1]]
    return [
        (f"rule{label}", " ".join(f"e{i}" for i in row))
        for label, row in zip(labels, ids, strict=True)
    ]


def topics(documents: int, length: int = 60, classes: int = 5) -> Labelled:
    """(label, text) pairs: a sixth of the words are the class's own, the rest are shared."""
    rng = np.random.default_rng(0)
    pairs = []
    for label in rng.integers(classes, size=documents):
        words = [
            f"t{label}_{rng.integers(100)}" if rng.random() < 1 / 6 else f"w{rank % 1000}"
            for rank in rng.zipf(1.2, length)
        ]
        pairs.append((f"topic{label}", " ".join(words)))
    return pairs


class ZipfStream:
    """A repeatable stream of token lists whose vocabulary never stops growing.

    Ranks follow a Zipf-Mandelbrot law with no upper limit, so that n tokens hold about
    n ** 0.7 distinct words. Lengths are uniform from half to one and a half times `length`.
    """

    _NAMED = 200_000  # most tokens are looked up here, since formatting each would be slow

    def __init__(self, documents: int, length: int = 100) -> None:
        self.lengths = np.random.default_rng(0).integers(
            length // 2, length * 3 // 2, documents, np.int32, endpoint=True
        )
        if documents == 1:
            self.lengths[0] = length
        self.tokens = int(self.lengths.sum(dtype=np.int64))
        self._names = np.array([f"w{rank}" for rank in range(self._NAMED)], object)

    def __iter__(self) -> Iterator[list[str]]:
        rng = np.random.default_rng(1)
        for first in range(0, len(self.lengths), 1000):
            ends = np.cumsum(self.lengths[first : first + 1000]).tolist()
            words: list[str] = []
            while len(words) < ends[-1]:
                words += self._draw(rng, min(200_000, ends[-1] - len(words)))
            if len(ends) == 1:  # a slice would copy one huge document
                yield words
            else:
                yield from (words[a:b] for a, b in zip([0, *ends], ends, strict=False))

    def _draw(self, rng: np.random.Generator, size: int) -> list[str]:
        ranks = np.minimum(10 * rng.pareto(0.43, size), 1e18).astype(np.int64)
        words = self._names[np.minimum(ranks, self._NAMED - 1)]
        rare = np.flatnonzero(ranks >= self._NAMED)
        words[rare] = [f"w{rank}" for rank in ranks[rare].tolist()]
        return list(words.tolist())
