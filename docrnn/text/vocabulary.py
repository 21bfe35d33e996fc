"""Words and n-grams to ids, with their counts.

Id 0 is the unknown token, the words follow, and then the n-grams. A *feature* is any of these.
"""

import dataclasses
import hashlib
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from docrnn.text.checking import check_tokens
from docrnn.text.lookup import KeyTable, Packed, joined
from docrnn.utils.hashing import scramble

UNKNOWN = 0
SLICE_TOKENS = 1 << 16  # longer texts are never held whole as ids
_NOMINAL_LENGTH = 100  # tokens in a document, where only word counts are known


@dataclasses.dataclass(frozen=True)
class LongText:
    """The ids of a long document, fetched a slice at a time."""

    fetch: Callable[[int, int], np.ndarray]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> np.ndarray:
        return self.fetch(*span.indices(self.length)[:2])


Text = np.ndarray | LongText


class Bag(NamedTuple):
    """A document's distinct known features, ascending, and how often each occurs."""

    features: np.ndarray
    counts: np.ndarray

    def weights(self, idf: np.ndarray) -> np.ndarray:
        """Each feature's pooling weight, a_w = (1 + ln tf_w) * idf_w."""
        return (np.log(self.counts, dtype=np.float32) + np.float32(1)) * idf[self.features]


class Bags(NamedTuple):
    """Several documents' bags, joined; document n has the entries `starts[n]:starts[n + 1]`."""

    joined: Bag
    starts: np.ndarray

    def matrix(self, idf: np.ndarray) -> csr_array:
        """(documents, features): the pooling weights a_w."""
        parts = (self.joined.weights(idf), self.joined.features, self.starts.astype(np.int32))
        return csr_array(parts, (len(self.starts) - 1, len(idf)))


def ngram_keys(text: Text, longest: int) -> Iterator[np.ndarray]:
    """Yield the keys of all runs of 2 to `longest` known words, some at a time."""
    for start in range(0, len(text), SLICE_TOKENS):
        ids = text[start : start + SLICE_TOKENS + longest - 1]
        for keys, known in _runs(ids, longest):
            yield keys[:SLICE_TOKENS][known[:SLICE_TOKENS]]


def _runs(ids: np.ndarray, longest: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For n from 2: the key of the n-gram at each position, and whether its words are known."""
    keys = wide = ids.astype(np.uint64)
    known = ids != UNKNOWN
    for n in range(2, longest + 1):
        keys = scramble(keys[:-1]) + wide[n - 1 :]
        known = known[:-1] & (ids[n - 1 :] != UNKNOWN)
        yield keys.view(np.int64), known


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary:
    """An unchanging vocabulary; each change makes a new one.

    Attributes:
        keys: (n-grams,), the hash of each n-gram's word ids.
        counts: (features,), occurrences in all corpora so far.
        frequencies: (features,), the number of documents that hold each feature.
        documents: how many documents were counted; 0 if the counts came from a table.
    """

    words: list[str]
    keys: np.ndarray
    longest: int
    counts: np.ndarray
    frequencies: np.ndarray
    documents: int

    @classmethod
    def empty(cls, longest: int) -> "Vocabulary":
        nothing = np.zeros(1, np.int64)
        return cls([], nothing[:0], longest, nothing, nothing, 0)

    @property
    def word_rows(self) -> int:
        """The number of ids that a token can have, the unknown token's included."""
        return len(self.words) + 1

    @property
    def size(self) -> int:
        return len(self.counts)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count(1)))

    def text(self, words: Sequence[str], position: int = 0) -> Text:
        """Return the ids of a document's tokens. `position` is for error messages."""
        if len(words) <= SLICE_TOKENS:
            return self.ids(words, position)
        return LongText(lambda start, stop: self.ids(words[start:stop], position), len(words))

    def find(self, tokens: Packed) -> np.ndarray:
        return self._word_table.find(tokens.keys())

    @cached_property
    def _word_table(self) -> KeyTable:
        return KeyTable(Packed.of_joined([joined(self.words)]).keys(), 1)

    @cached_property
    def _ngram_table(self) -> KeyTable:
        return KeyTable(self.keys, self.word_rows)

    def ids(self, words: Sequence[str], position: int = 0) -> np.ndarray:
        """For one text, which takes the dictionary less time than `find` needs to get going."""
        check_tokens(words, position)
        found = map(self.index.get, words, itertools.repeat(UNKNOWN))
        return np.fromiter(found, np.int32, len(words))

    def bag(self, text: Text) -> Bag:
        if isinstance(text, LongText):
            counts = np.zeros(self.size, np.int64)
            for features in self._features(text):
                counts += np.bincount(features, minlength=self.size)
            present = counts[1:].nonzero()[0] + 1
            return Bag(present, counts[present])
        # Faster than np.unique. The sentinels drop the unknown token and close the last run.
        ordered = np.concatenate([(UNKNOWN, self.size), *self._features(text)], dtype=np.int32)
        ordered.sort()
        ends = (ordered[1:] != ordered[:-1]).nonzero()[0]
        return Bag(ordered[ends[1:]], ends[1:] - ends[:-1])

    def occurrences(self, ids: np.ndarray, starts: np.ndarray) -> csc_array:
        """(documents, features): how often each occurs in `ids[starts[n]:starts[n + 1]]`."""
        width = self.longest if len(self.keys) else 1
        features = np.zeros((len(ids), width), np.int32)  # those that begin at each token
        features[:, 0] = ids
        for n, (keys, known) in enumerate(_runs(ids, width), 1):
            features[: len(keys), n] = self._ngram_table.find(keys) * known
            crossing = starts[1:, None] - np.arange(1, n + 1)
            features[crossing[crossing >= 0], n] = UNKNOWN
        parts = np.ones(features.size, np.float32), features.ravel(), (starts * width).astype("i4")
        # Turning rows into columns is a counting sort, and twice as fast as NumPy's sort.
        counts = csr_array(parts, (len(starts) - 1, self.size)).tocsc()
        counts.sum_duplicates()
        first = counts.indptr[1]  # drops the unknown token
        parts = counts.data[first:], counts.indices[first:], (counts.indptr - first).clip(0)
        return csc_array(parts, counts.shape)

    def names(self, words: Sequence[str]) -> dict[int, str]:
        """Spell out each known feature of a document."""
        names = dict(zip((ids := self.ids(words)).tolist(), words, strict=True))
        for n, (keys, known) in enumerate(_runs(ids, self.longest), 2):
            for start, feature in enumerate((self._ngram_table.find(keys) * known).tolist()):
                names[feature] = " ".join(words[start : start + n])
        return names

    def _features(self, text: Text) -> Iterator[np.ndarray]:
        for start in range(0, len(text), SLICE_TOKENS):
            yield text[start : start + SLICE_TOKENS]
        if len(self.keys):
            yield from map(self._ngram_table.find, ngram_keys(text, self.longest))

    def document_shares(self) -> tuple[np.ndarray, float]:
        """Return the document frequencies and the number of documents, estimated if need be."""
        if self.documents:
            return self.frequencies.astype(float), self.documents
        documents = max(1.0, self.counts.sum() / _NOMINAL_LENGTH)
        return documents * -np.expm1(-self.counts / documents), documents

    def idf(self) -> np.ndarray:
        """(features,): each feature's pooling weight, zero for the unknown token."""
        frequencies, documents = self.document_shares()
        idf = np.log((1 + documents) / (1 + frequencies)) + 1
        idf[UNKNOWN] = 0
        return idf.astype(np.float32)

    def word_shares(self, power: float = 1.0) -> np.ndarray:
        """(word rows,): probabilities in proportion to count ** power; zero for the unknown."""
        shares = np.maximum(self.counts[: self.word_rows], 1.0) ** power
        shares[UNKNOWN] = 0
        return shares / max(shares.sum(), 1)

    def digest(self) -> str:
        """Tells these features, in this order, from any others."""
        text = json.dumps(self.words).encode() + self.keys.astype("<i8").tobytes()
        return hashlib.sha256(text).hexdigest()[:32]

    def with_words(self, words: Sequence[str]) -> "Vocabulary":
        """Add the words that are new. Old words keep their ids; n-grams move up."""
        new = [word for word in words if word not in self.index]
        return self._inserting(self.word_rows, len(new), self.words + new, self.keys)

    def with_ngrams(self, keys: np.ndarray) -> "Vocabulary":
        new = keys[~np.isin(keys, self.keys)]
        return self._inserting(self.size, len(new), self.words, np.concatenate([self.keys, new]))

    def _inserting(self, at: int, rows: int, words: list[str], keys: np.ndarray) -> "Vocabulary":
        counts, frequencies = (
            np.concatenate([old[:at], np.zeros(rows, np.int64), old[at:]])
            for old in (self.counts, self.frequencies)
        )
        return Vocabulary(words, keys, self.longest, counts, frequencies, self.documents)

    def rows_in(self, grown: "Vocabulary") -> np.ndarray:
        """(features,): the id in `grown` of each of this vocabulary's features."""
        rows = np.arange(self.size)
        rows[self.word_rows :] += grown.word_rows - self.word_rows
        return rows
