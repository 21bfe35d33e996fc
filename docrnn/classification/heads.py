"""The heads: several ways to score the classes from a text's n-grams and its vector."""

import functools
from collections.abc import Sequence
from operator import iadd, imul
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.classification import svm
from docrnn.classification.svm import Linear
from docrnn.utils.matrices import leading_axes, unit

# Each head's weight where there are too few labels to tell, in the order of `Examples.heads`.
USUAL_WEIGHTS = {"centres": 8.0, "neighbours": 3.0, "joint": 1.0, "telling": 1.5, "vector": 1.2}
MOST_WEIGHTS = {"neighbours": 10.0}  # near-copies in other folds would let it take over
_MOST_SCORES = {"telling": 3_000_000, "vector": 300_000}  # rows times classes, to be worth its time
_VECTOR_SHARE = 0.3  # of the joint head's squared length
_SHRINKAGE = 2.0  # of the scatter within classes, in mean variances
_SHARPNESS = 20.0
_MOST_NEIGHBOURS = 12_000
_DOUBT = 2.0  # texts' worth of belief that a term tells nothing


class Nearest(NamedTuple):
    """Scores each class by a soft maximum of the cosines with its points."""

    whitener: np.ndarray  # (vector_size, vector_size)
    points: np.ndarray  # (points, vector_size), whitened, in the order of their classes
    starts: np.ndarray  # (classes,), each one's first point

    def scores(self, terms: csr_array, vectors: np.ndarray) -> np.ndarray:
        nearness = _SHARPNESS * unit(vectors @ self.whitener) @ self.points.T
        sums = np.add.reduceat(np.exp(nearness, out=nearness), self.starts, axis=1)
        return np.log(sums) / _SHARPNESS


class Blend(NamedTuple):
    """All the heads, with their weights: the linear ones add up to one."""

    linear: Linear
    centres: Nearest
    neighbours: Nearest
    weights: np.ndarray  # (2,), of the last two

    @classmethod
    def of(cls, heads: Sequence["Head"], weights: np.ndarray, offsets: np.ndarray) -> "Blend":
        """The linear heads are used up: with many classes, a copy of one is a large array."""
        centres, neighbours, *linear = heads
        assert isinstance(centres, Nearest) and isinstance(neighbours, Nearest)

        def total(*parts: np.ndarray) -> Any:
            pairs = zip(weights[2:].tolist(), parts, strict=True)
            return functools.reduce(iadd, (imul(p, w) for w, p in pairs if len(p)))

        ngrams, vector, bias = map(total, *linear)
        return cls(Linear(ngrams, vector, bias + offsets), centres, neighbours, weights[:2])

    def scores(self, terms: csr_array, vectors: np.ndarray) -> np.ndarray:
        near = [head.scores(terms, vectors) for head in (self.centres, self.neighbours)]
        return self.linear.scores(terms, vectors) + np.tensordot(self.weights, near, 1)


Head = Linear | Nearest


class Examples(NamedTuple):
    """The labelled texts."""

    terms: csr_array  # (texts, terms)
    idf: np.ndarray  # (terms,)
    vectors: np.ndarray  # (texts, vector_size)
    labels: np.ndarray  # (texts,), from 0
    classes: int

    @property
    def kinds(self) -> list[str]:
        size = len(self.labels) * self.classes
        return [kind for kind in USUAL_WEIGHTS if size <= _MOST_SCORES.get(kind, size)]

    def heads(self, rows: np.ndarray, workers: int) -> list[Head]:
        """Fit each of `kinds`, from the labels of `rows` alone. They come in random order."""
        scales = {
            "joint": lambda: (np.full(len(self.idf), 1 - _VECTOR_SHARE) ** 0.5, _VECTOR_SHARE**0.5),
            "telling": lambda: (self._telling(rows), 0.0),
            "vector": lambda: (np.empty(0), 1.0),
        }
        problem = self.terms, self.vectors, self.labels, rows, self.classes
        linear = [svm.fit(*problem, scales[kind](), workers) for kind in self.kinds[2:]]
        return [*self._nearest(rows), *linear]

    def _members(self, rows: np.ndarray) -> csr_array:
        """(classes, texts): which of `rows` each class has."""
        places = self.labels[rows].astype(np.int32), rows.astype(np.int32)
        return csr_array((np.ones(len(rows), "f4"), places), (self.classes, len(self.labels)))

    def _telling(self, rows: np.ndarray) -> np.ndarray:
        """Scale each term by how far the classes of its texts are from those of all texts."""
        members, terms = self._members(rows), self.terms
        held = csr_array((np.ones(terms.nnz, "f4"), terms.indices, terms.indptr), terms.shape)
        counts, usual = (members @ held).tocoo(), members.sum(1) / len(rows)
        totals = counts.sum(0) + _DOUBT
        # The divergence, summed as if no class had the term, and then put right for those that do.
        least = _DOUBT / totals
        ratios = least[counts.col] + counts.data / totals[counts.col] / usual[counts.row]
        floor = least * np.log(least)
        gains = usual[counts.row] * (ratios * np.log(ratios) - floor[counts.col])
        scales = np.sqrt((floor + np.bincount(counts.col, gains, len(floor))).clip(0) / self.idf)
        sample = terms[rows[:2000]]
        length = np.linalg.norm(sample.data * scales[sample.indices]) / sample.shape[0] ** 0.5
        return scales / max(length, 0.05)

    def _nearest(self, rows: np.ndarray) -> tuple[Nearest, Nearest]:
        """Both work where the directions in which a class's own texts differ count for less."""
        members, some = self._members(rows), rows[:_MOST_NEIGHBOURS]
        means = members @ self.vectors / members.sum(1).clip(1)[:, None]
        apart = self.vectors[some] - means[self.labels[some]]
        variances, axes = leading_axes(apart.T @ apart, apart.shape[1])
        shrinkage = _SHRINKAGE + (len(axes) / len(some)) ** 2  # few rows tell little of the scatter
        whitener = axes / np.sqrt(variances / (variances.mean() + 1e-6) + shrinkage).astype("f4")
        # Each mean is a point too, so that every class has one. The file keeps half precision.
        owners = np.concatenate([np.arange(self.classes), self.labels[some]])
        points = unit(np.vstack([means, self.vectors[some]]) @ whitener).astype("f2").astype("f4")
        order, each = np.argsort(owners, kind="stable"), np.arange(self.classes)
        starts = owners[order].searchsorted(each)
        return Nearest(whitener, points[each], each), Nearest(whitener, points[order], starts)
