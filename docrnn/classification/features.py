"""N-gram tf-idf: words and marks, alone and in runs, and runs of characters.

A term is known by its hash. Saved classifiers hold the hashes, so the rules here are frozen.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from sklearn.feature_extraction import FeatureHasher

from docrnn.tokenizer import tokenize
from docrnn.utils.streams import in_batches

Text = str | list[str]  # a string, or the user's own tokens

_MARK = re.compile(r"([!-/:-@\[-^`{-~¡¿£€…“”«»、。！？])")
_HASHES = 2**31 - 1
_BATCH_TEXTS, _BATCH_LENGTH = 2000, 200_000
_LONGEST_PIECE = 200  # characters without a space; the rest of a longer one has no runs
_RUNS_BUDGET = 20_000_000  # entries of the matrix
_MOST_TERMS, _MOST_WEIGHTS = 500_000, 30_000_000  # for each kind of term
_SAMPLE, _ALPHABET, _ENDS = 200, 500, 30


class Terms(NamedTuple):
    hashes: np.ndarray  # (terms,), ascending
    idf: np.ndarray  # (terms,)

    @classmethod
    def learn(cls, counts: Iterable[csr_array], texts: int, most: int, least: int = 1) -> "Terms":
        """Keep the `most` commonest of the terms that at `least` so many texts hold."""
        hashes, holders = np.unique(np.concatenate([c.indices for c in counts]), return_counts=True)
        kept = np.sort(np.argsort(-holders, kind="stable")[: min(most, np.sum(holders >= least))])
        idf = 1 + np.log((1 + texts) / (1 + holders[kept]))
        return cls(hashes[kept].astype(np.int32), idf.astype(np.float32))

    def weigh(self, counts: csr_array) -> csr_array:
        """From (texts, hashes) counts to (texts, terms): sublinear tf-idf."""
        if not len(self.hashes):
            return csr_array((counts.shape[0], 0), dtype=np.float32)
        columns = self.hashes.searchsorted(counts.indices).clip(max=len(self.hashes) - 1)
        known = self.hashes[columns] == counts.indices
        # Unknown terms count in the length, so that a few known ones cannot speak for a whole text.
        values = (1 + np.log(counts.data)) * np.where(known, self.idf[columns], self.idf.max())
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        values /= np.sqrt(np.bincount(rows, values * values))[rows].clip(1e-9)
        starts = rows[known].searchsorted(np.arange(counts.shape[0] + 1)).astype(np.int32)
        parts = values[known], columns[known].astype(np.int32), starts
        return csr_array(parts, (counts.shape[0], len(self.hashes)), np.float32)


class Ngrams(NamedTuple):
    """The terms that the labelled texts hold.

    Attributes:
        words: Words and marks, alone and in runs of up to `longest`: 2, or 3 in sequences.
        runs: Runs of characters, unless the corpus is large. In sequences, the tokens at the ends.
    """

    words: Terms
    runs: Terms
    longest: int

    @classmethod
    def learn(cls, texts: Sequence[Text], classes: int) -> tuple["Ngrams", csr_array]:
        """Also return the texts' `matrix`. The more classes need a weight, the fewer terms stay."""
        sample = texts[:: max(1, len(texts) // _SAMPLE)]
        most, longest = min(_MOST_TERMS, _MOST_WEIGHTS // classes), 2 + _are_sequences(sample)
        entries = sum(_counts(batch, longest, True)[1].nnz for batch in batches(sample))
        has_runs = entries * len(texts) / len(sample) <= _RUNS_BUDGET
        words, runs = zip(*(_counts(b, longest, has_runs) for b in batches(texts)), strict=True)
        terms = Terms.learn(words, len(texts), most), Terms.learn(runs, len(texts), most, 2)
        ngrams = cls(*terms, longest)
        return ngrams, vstack(list(map(ngrams._weighed, words, runs)), "csr")

    @property
    def idf(self) -> np.ndarray:
        return np.concatenate([self.words.idf, self.runs.idf])

    def matrix(self, texts: Iterable[Text]) -> csr_array:
        """(texts, terms): sublinear tf-idf, of length 1 if every term is known."""
        counts = (_counts(batch, self.longest, len(self.runs.idf) > 0) for batch in batches(texts))
        return vstack([self._weighed(*each) for each in counts], "csr")

    def _weighed(self, words: csr_array, runs: csr_array) -> csr_array:
        both = hstack([self.words.weigh(words), self.runs.weigh(runs)], "csr")
        return both * np.float32(0.5**0.5 if len(self.runs.idf) else 1)


def words_and_marks(text: Text) -> list[str]:
    """As `tokenize`, with each punctuation mark as a token."""
    if not isinstance(text, str):
        return text
    pieces, tokens = _MARK.split(text), list[str]()
    for place, piece in enumerate(pieces):
        tokens += [piece] if place % 2 else tokenize(piece)
    return tokens


def _are_sequences(texts: Sequence[Text]) -> bool:
    """Whether the texts repeat a few symbols again and again, as tunes and proteins do."""
    lists = [words_and_marks(text) for text in texts]
    distinct, tokens = len(set().union(*lists)), sum(map(len, lists))
    return distinct <= _ALPHABET and tokens >= max(20 * distinct, 30 * len(texts))


def batches(texts: Iterable[Text]) -> Iterator[list[Text]]:
    """Yield a few texts at a time: fewer, the longer they are."""
    return in_batches(texts, len, _BATCH_LENGTH, _BATCH_TEXTS)


def hashed(rows: Iterable[Iterable[str]]) -> csr_array:
    """(rows, hashes): how often each row holds each term."""
    hasher = FeatureHasher(_HASHES, input_type="string", dtype=np.float32, alternate_sign=False)
    return csr_array(hasher.transform(rows))


def _counts(texts: list[Text], longest: int, has_runs: bool) -> tuple[csr_array, csr_array]:
    """(texts, hashes) for the words, and for the runs."""
    lists = list(map(words_and_marks, texts))
    words = hashed(_phrases(tokens, longest) for tokens in lists)
    if longest == 2 or not has_runs:
        return words, _runs(texts if has_runs else [""] * len(texts))
    # How a sequence opens and closes often says what it is, and would drown in the whole.
    ends = ((tokens[:_ENDS], tokens[-_ENDS:]) for tokens in lists)
    return words, hashed([f"{n} {p}" for n in (0, 1) for p in _phrases(e[n], 2)] for e in ends)


def _phrases(tokens: list[str], longest: int) -> Iterator[str]:
    for length in range(1, longest + 1):
        yield from map(" ".join, zip(*(tokens[n:] for n in range(length)), strict=False))


def _runs(texts: list[Text]) -> csr_array:
    """Each distinct piece between spaces is cut up once, and a product does the counting."""
    pieces, columns, starts = {"": 0}, list[int](), [0]
    for text in texts:
        if isinstance(text, str):
            text = text.encode(errors="replace").decode()  # half an emoji cannot be hashed
            text = unicodedata.normalize("NFKC", text).lower().split()
        columns += [pieces.setdefault(piece, len(pieces)) for piece in text]
        starts.append(len(columns))
    held = csr_array((np.ones(len(columns), "f4"), columns, starts), (len(texts), len(pieces)))
    runs = hashed(map(_runs_of, pieces))
    hashes, local = np.unique(runs.indices, return_inverse=True)
    counts = held @ csr_array((runs.data, local, runs.indptr), (len(pieces), len(hashes)))
    return csr_array((counts.data, hashes[counts.indices], counts.indptr), (len(texts), _HASHES))


def _runs_of(piece: str) -> list[str]:
    padded = f" {piece[:_LONGEST_PIECE]} " if piece else ""
    runs = [padded[n : n + size] for size in range(2, 6) for n in range(len(padded) - size + 1)]
    return runs + [c for c in padded if c >= "\u2e80"]  # in Chinese, one character is a word
