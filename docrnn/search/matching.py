"""Compare whole documents: which of an index's are most like a text."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from docrnn.search import documents, ranking
from docrnn.search.documents import Hit
from docrnn.search.indexing.preparing import Passage
from docrnn.search.keywords import lexicon
from docrnn.search.keywords.tfidf import Table
from docrnn.search.storage.cache import Cache

_SHOWN_WORDS = 8
_VECTOR_SHARES = {12: 0.85, 40: 0.3}  # by the words of a typical text


class Matcher:
    """A score is the tf-idf cosine, the vectors' cosine, or in hybrid mode a mean of the two."""

    def __init__(self, sql: sqlite3.Connection, cache: Cache, mode: str = "hybrid") -> None:
        self._sql, self._stop_words = sql, lexicon.stop_words(sql)
        self.table, self.vectors = cache.derived(sql, Table), cache.vectors.read(sql)
        hybrid = ranking.vector_share(sql, cache, _VECTOR_SHARES)
        self._share = {"hybrid": hybrid, "keyword": 0, "vector": 1}[mode]

    def joined(
        self, by_words: np.ndarray, by_vector: np.ndarray, has_vector: np.ndarray
    ) -> np.ndarray:
        """A text without a vector is compared by its words alone."""
        share = np.float32(self._share) * (has_vector | (self._share == 1))
        return ((1 - share) * by_words + share * by_vector.clip(0)).clip(max=1)

    def matches(
        self, texts: Sequence[Passage], vectors: np.ndarray, allowed: np.ndarray, page: slice
    ) -> Iterator[list[Hit]]:
        """`vectors` is (texts, vector_size), and `allowed` (slots,) of bool."""
        bags = self.table.bags(self._sql, [text.zones() for text in texts])
        for bag, vector in zip(bags, vectors, strict=True):
            by_vector = ranking.products(self.vectors, vector)
            if self._share < 1:  # the few known words of a foreign text decide its whole vector
                by_vector *= bag.weights @ bag.weights or 1
            scores = self.joined(self.table.cosines(bag), by_vector, vector.any())
            slots, best = ranking.best(scores * allowed, page.stop)
            yield [
                self._hit(slot, score, vector, self.table.shared(bag, slot))
                for slot, score in zip(slots[page].tolist(), best[page].tolist(), strict=True)
            ]

    def _hit(self, slot: int, score: float, vector: np.ndarray, shared: list[str]) -> Hit:
        """A long document's hit shows its nearest passage."""
        passages = np.array(documents.passages_of(self._sql, slot) or [slot])
        nearest = int(passages[(self.vectors[passages] @ vector).argmax()])
        return documents.hit(self._sql, nearest, score, self.shown(shared))

    def shown(self, shared: Iterable[str]) -> list[str]:
        """The first few, without stop words or the parts of a name that is shown whole."""
        words: list[str] = []
        for word in shared:
            if word not in self._stop_words and not any(word in whole for whole in words):
                words.append(word)
            if len(words) == _SHOWN_WORDS:
                break
        return words
