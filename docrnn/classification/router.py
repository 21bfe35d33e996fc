"""All that a classifier has learned, as one unchanging value, and the scores that it gives."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from docrnn.classification.familiarity import Scale, Sketches, signals
from docrnn.classification.features import Ngrams, Text, batches, hashed
from docrnn.classification.labels import Labels
from docrnn.classification.recurrent import Network
from docrnn.classification.texts import Cleaning, checked_texts
from docrnn.inference.encoder import Encoder
from docrnn.model import DocRNN
from docrnn.utils.matrices import unit

_SHARPNESS = 20.0
_HUNCH = 1e-4  # what is left of the evidence without a known word: only enough to break the tie


class Linear(NamedTuple):
    ngrams: np.ndarray  # (terms, classes)
    vector: np.ndarray  # (vector_size, classes), or no rows to leave the vector out
    bias: np.ndarray  # (classes,)

    @classmethod
    def summed(cls, heads: list["Linear"], weights: np.ndarray, offsets: np.ndarray) -> "Linear":
        """One head that scores as these do together, with `offsets` added to the classes."""
        parts = (zip(weights.tolist(), each, strict=True) for each in zip(*heads, strict=True))
        ngrams, vector, bias = (np.asarray(sum(w * part for w, part in each)) for each in parts)
        return cls(ngrams, vector, bias + offsets)

    def scores(self, terms: csr_array, vectors: np.ndarray) -> np.ndarray:
        held = np.flatnonzero(np.bincount(terms.indices))  # only these leave half precision
        scores = terms[:, held] @ self.ngrams[held].astype(np.float32)
        return scores + vectors[:, : len(self.vector)] @ self.vector + self.bias


class Nearest(NamedTuple):
    """Scores each class by a soft maximum of the cosines with its points."""

    whitener: np.ndarray  # (vector_size, vector_size)
    points: np.ndarray  # (points, vector_size), whitened, in the order of their classes
    starts: np.ndarray  # (classes,), each one's first point

    def scores(self, terms: Any, vectors: np.ndarray) -> np.ndarray:
        nearness = _SHARPNESS * unit(vectors @ self.whitener) @ self.points.T
        sums = np.add.reduceat(np.exp(nearness, out=nearness), self.starts, axis=1)
        return np.log(sums) / _SHARPNESS


class HeldOut(NamedTuple):
    """What was said of each tested row by heads that never saw it. Answers are rows of `sets`."""

    positions: np.ndarray
    labels: np.ndarray
    rivals: np.ndarray  # the likeliest other answer
    margins: np.ndarray  # the log odds of the label against the rival
    confidences: np.ndarray  # in the guess


class Batch(NamedTuple):
    texts: list[Text]  # as the classifier read them
    logits: np.ndarray  # (texts, classes)
    known: np.ndarray  # (texts,), whether each holds a known word
    familiarities: np.ndarray  # (texts,); 1 or 0, as `known`, unless they were asked for


@dataclasses.dataclass(frozen=True, eq=False)
class Router:
    model: DocRNN  # makes the vectors, and holds no documents
    own_tokens: bool  # whether it learned from token lists, rather than from strings
    cleaning: Cleaning
    ngrams: Ngrams
    linear: Linear  # all the SVMs, with their weights
    centres: Nearest
    neighbours: Nearest
    weights: np.ndarray  # (2,), of the last two
    cut: float | None  # with several labels a text, the logit at which one applies
    sizes: np.ndarray  # (classes,), each one's labelled texts
    labelled: int
    labels: Labels
    held_out: HeldOut
    network: Network | None = None
    sketches: Sketches | None = None  # an old classifier has neither this nor the scale
    scale: Scale | None = None

    @cached_property
    def encoder(self) -> Encoder:
        return self.model._encoder()

    def read(self, texts: Any, with_familiarity: bool = False) -> Iterator[Batch]:
        """Score a stream of the user's texts, some at a time."""
        prepare: Any = self.encoder.tokens if self.own_tokens else self.cleaning
        for some in batches(map(prepare, checked_texts(texts))):
            batch = self.scored(some, with_familiarity)
            if self.cut is None:
                batch.logits[~batch.known] *= _HUNCH
            yield batch

    def scored(self, texts: list[Text], with_familiarity: bool = False) -> Batch:
        words = list(map(self.encoder.tokens, texts))
        counts, terms = hashed(words), self.ngrams.matrix(texts)
        known = np.diff(self.ngrams.words.weigh(counts).indptr) > 0
        for row in np.flatnonzero(~known):
            known[row] = bool(self.encoder.known_words(words[row]))
        vectors, familiarities = self.encoder.encode(words, warn=False), known.astype(float)
        near = [head.scores(terms, vectors) for head in (self.centres, self.neighbours)]
        own = self.linear.scores(terms, vectors) + np.tensordot(self.weights, near, 1)
        if with_familiarity and self.sketches and self.scale:
            nearness = self.sketches.nearness(self.ngrams, terms, counts, own.argmax(1))
            familiarities *= self.scale.shares(signals(own, nearness, self.cut is not None))
        logits = self.network.mixed(own, texts) if self.network else own
        return Batch(texts, logits.astype(float), known, familiarities)


def probabilities(logits: np.ndarray, cut: float | None) -> np.ndarray:
    return softmax(logits, 1) if cut is None else expit(logits)


def chosen(logits: np.ndarray, cut: float | None) -> np.ndarray:
    """Flag the likeliest class or, with several labels a text, all that reach the `cut`."""
    return np.arange(logits.shape[1]) == logits.argmax(1)[:, None] if cut is None else logits >= cut


def confidences(logits: np.ndarray, cut: float | None) -> np.ndarray:
    """(texts,), the probability that all that is chosen, and nothing else, is right."""
    shares = probabilities(logits, cut)
    return shares.max(1) if cut is None else np.where(logits >= cut, shares, 1 - shares).prod(1)
