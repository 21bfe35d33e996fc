"""Compare whole documents: which of an index's are most like a text."""

from collections.abc import Iterable

import numpy as np

from docrnn.readers.markup import readable
from docrnn.search import ranking
from docrnn.search.documents import Hit, Id
from docrnn.search.indexing.preparing import zones
from docrnn.search.keywords import lexicon
from docrnn.search.keywords.tfidf import Bag, Table
from docrnn.search.storage.view import View

_SHOWN_WORDS = 8
_VECTOR_SHARES = {12: 0.85, 40: 0.3}  # by the words of a typical text


def match(
    now: View, texts: list[str], mode: str, allowed: np.ndarray, page: slice
) -> list[list[Hit]]:
    """`allowed` is (slots,) of bool, true for the documents that may be found."""
    embedder = now.embedder
    cleaned = [embedder.cleaner.strip(readable(text)) for text in texts]
    return Matcher(now, mode).matches(cleaned, embedder.embed(cleaned), allowed, page)


def similar(
    now: View, ids: list[Id], mode: str, allowed: np.ndarray, page: slice
) -> list[list[Hit]]:
    """As `match`, for stored documents. None of them is among the hits."""
    slots, others = list(map(now.known_slot, ids)), allowed.copy()
    others[slots] = False
    cleaned = list(map(now.cleaner.strip, now.readable(slots)))
    return Matcher(now, mode).matches(cleaned, now.vectors[slots], others, page)


class Matcher:
    """A score is the tf-idf cosine, the vectors' cosine, or in hybrid mode a mean of the two."""

    def __init__(self, now: View, mode: str = "hybrid") -> None:
        self._now, self._stop_words = now, lexicon.stop_words(now.sql)
        self.table, self.vectors = now.derived(Table), now.vectors
        hybrid = ranking.vector_share(now, _VECTOR_SHARES)
        self._share = {"hybrid": hybrid, "keyword": 0, "vector": 1}[mode]

    def joined(
        self, by_words: np.ndarray, by_vector: np.ndarray, vectors: np.ndarray
    ) -> np.ndarray:
        """A text without a vector is compared by its words alone."""
        share = np.float32(self._share) * (vectors.any(axis=-1) | (self._share == 1))
        return ((1 - share) * by_words + share * by_vector.clip(0)).clip(max=1)

    def matches(
        self, cleaned: list[str], vectors: np.ndarray, allowed: np.ndarray, page: slice
    ) -> list[list[Hit]]:
        """`vectors` is (texts, vector_size)."""
        bags = self.table.bags(self._now.sql, list(map(zones, cleaned)))
        return [self._best(*text, allowed, page) for text in zip(bags, vectors, strict=True)]

    def _best(self, bag: Bag, vector: np.ndarray, allowed: np.ndarray, page: slice) -> list[Hit]:
        by_vector, hits = ranking.products(self.vectors, vector), []
        if self._share < 1:  # the few known words of a foreign text decide its whole vector
            by_vector *= bag.weights @ bag.weights or 1
        scores = self.joined(self.table.cosines(bag), by_vector, vector)
        for slot in ranking.best(scores * allowed, page.stop)[page].tolist():
            passages = self._now.passages_of(slot) or [slot]
            nearest = passages[(self.vectors[passages] @ vector).argmax()]
            words = self.shown(self.table.shared(bag, slot))
            hits.append(self._now.hit(nearest, scores[slot], words))
        return hits

    def shown(self, shared: Iterable[str]) -> list[str]:
        """The first few, without stop words or the parts of a name that is shown whole."""
        words: list[str] = []
        for word in shared:
            if word not in self._stop_words and not any(word in whole for whole in words):
                words.append(word)
            if len(words) == _SHOWN_WORDS:
                break
        return words
