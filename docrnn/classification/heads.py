"""The heads: several ways to score the classes from a text's n-grams and its vector."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from docrnn.utils.matrices import leading_axes, unit

# Each head's weight where there are too few labels to tell, with one label a text and with several.
_ONE = {"centres": 7.0, "neighbours": 4.0, "telling": 2.5, "plain": 1.2, "guessed": 1.8}
_SEVERAL = {"centres": 2.0, "neighbours": 1.0, "telling": 3.0, "plain": 3.0}
_SHRINKAGE = 2.0  # of the scatter within classes, in mean variances
_SHARPNESS = 20.0
_MOST_NEIGHBOURS = 12_000
_DOUBT = 2.0  # texts' worth of belief that a term tells nothing
_TEACHERS_SAY = 2.5  # in a guess, beside the heads' own
_BALANCINGS = 4  # more would force the labelled texts' class shares on all the others
_TOLERANCE = 1.0  # of liblinear: a tighter one takes longer and labels no better


class Linear(NamedTuple):
    ngrams: np.ndarray  # (terms, classes)
    vector: np.ndarray  # (vector_size, classes), or no rows to leave the vector out
    bias: np.ndarray  # (classes,)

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


class Blend(NamedTuple):
    """All the heads, with their weights: the linear ones add up to one."""

    linear: Linear
    centres: Nearest
    neighbours: Nearest
    weights: np.ndarray  # (2,), of the last two

    @classmethod
    def of(cls, heads: list[Any], weights: np.ndarray, offsets: Any = 0) -> "Blend":
        """`heads` are as `Examples.heads` gives them. `offsets` are added to the classes."""
        ngrams, vector, bias = (
            np.asarray(sum(w * part for w, part in zip(weights[2:].tolist(), parts, strict=True)))
            for parts in zip(*heads[2:], strict=True)
        )
        return cls(Linear(ngrams, vector, bias + offsets), heads[0], heads[1], weights[:2])

    def scores(self, terms: csr_array, vectors: np.ndarray) -> np.ndarray:
        near = [head.scores(terms, vectors) for head in (self.centres, self.neighbours)]
        return self.linear.scores(terms, vectors) + np.tensordot(self.weights, near, 1)


class Examples(NamedTuple):
    """The labelled texts, and after them any unlabelled ones whose labels are to be guessed."""

    terms: csr_array  # (texts, terms)
    idf: np.ndarray  # (terms,)
    vectors: np.ndarray  # (texts, vector_size)
    taught: np.ndarray | None  # (texts, width), a teacher's own vectors
    members: csr_array  # (labelled texts, classes), flags
    several: bool  # whether a text may have any number of labels

    @property
    def unlabelled(self) -> np.ndarray:
        return np.arange(self.members.shape[0], len(self.vectors))

    @property
    def usual_weights(self) -> np.ndarray:
        """One for each of `heads`."""
        if self.several:
            return np.array(list(_SEVERAL.values()), "f4")
        classes = self.members.shape[1]
        is_used = [True, True, True, classes == 2, len(self.unlabelled) > 0]
        # Between two classes every score counts twice: for the one, and against the other.
        return np.array(list(_ONE.values()), "f4")[is_used] * (1 - 1 / classes)

    def heads(self, rows: np.ndarray) -> list[Any]:
        """Fit the heads from the labels of `rows` alone, which come in random order."""
        terms, members = self.terms[rows], self.members[rows]
        heads: list[Any] = list(_nearest(self.vectors[rows], members))
        if self.several:
            return [*heads, *(_svm_each(terms, members, idf) for idf in (self.idf, None))]
        labels, classes = members.indices, members.shape[1]
        heads.append(_svm(terms, labels, classes, self.idf))
        if classes == 2:  # among more, the plain n-grams add nothing to the telling ones
            heads.append(_svm(terms, labels, classes, None))
        if len(others := self.unlabelled):
            blend = Blend.of(heads, self.usual_weights[:-1])
            scores = blend.scores(self.terms[others], self.vectors[others])
            if self.taught is not None:
                pairs = zip(_nearest(self.taught[rows], members), blend.weights, strict=True)
                scores += _TEACHERS_SAY * sum(
                    w * h.scores(0, self.taught[others]) for h, w in pairs
                )
            both, labels = np.r_[rows, others], np.r_[labels, _guesses(scores, members.sum(0))]
            members = eye_array(classes, dtype=bool, format="csr")[labels]
            heads[1] = _nearest(self.vectors[both], members)[1]
            heads.append(_svm(self.terms[both], labels, classes, self.idf))
        return heads


def _guesses(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The likeliest classes, less what a class gains from lying near to every text."""
    shares = softmax(2 * scores.astype(float), 1)
    for _ in range(_BALANCINGS):
        shares *= np.sqrt(sizes / (shares.sum(0) + 1))
        shares /= shares.sum(1, keepdims=True) + 1e-300
    return shares.argmax(1)


def _svm(terms: csr_array, labels: np.ndarray, classes: int, idf: np.ndarray | None) -> Linear:
    """A linear SVM for each class against the rest. Given `idf`, telling terms count for more."""
    from sklearn.svm import LinearSVC  # predicting does without it

    weights, bias = np.zeros((terms.shape[1], classes), "f2"), np.full(classes, -1, "f4")
    sizes = np.bincount(labels, minlength=classes)
    if len(seen := np.flatnonzero(sizes)) == 1:
        bias[seen] = 1
    else:
        scales = np.ones(terms.shape[1]) if idf is None else telling(terms, labels, idf)
        scaled = csr_array(
            (terms.data * scales[terms.indices], terms.indices, terms.indptr), terms.shape
        )
        # A row of a small class counts for more, or the class would hardly ever be chosen.
        counts = (sizes[labels] * len(seen) / len(labels)).clip(max=1) ** -0.5
        svm = LinearSVC(dual=True, tol=_TOLERANCE, intercept_scaling=0.5, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(scaled, labels, counts)
        signs = [-1, 1] if len(seen) == 2 else 1
        weights[:, seen], bias[seen] = (svm.coef_ * scales).T * signs, svm.intercept_ * signs
    return Linear(weights, np.empty((0, classes), "f4"), bias)


def _svm_each(terms: csr_array, members: csr_array, idf: np.ndarray | None) -> Linear:
    """Each label is a problem of its own, with its own telling terms."""
    weights, bias = (
        np.empty((terms.shape[1], members.shape[1]), "f2"),
        np.empty(members.shape[1], "f4"),
    )
    for label, flags in enumerate(members.T.toarray()):
        found = _svm(terms, flags.astype(int), 2, idf)
        weights[:, label], bias[label] = found.ngrams[:, 1], found.bias[1]
    return Linear(weights, np.empty((0, len(bias)), "f4"), bias)


def telling(terms: csr_array, labels: np.ndarray, idf: np.ndarray) -> np.ndarray:
    """Scale each term by how far the classes of its texts are from those of all texts."""
    members = csr_array((np.ones(len(labels), "f4"), (labels, np.arange(len(labels)))))
    held = csr_array((np.ones(terms.nnz, "f4"), terms.indices, terms.indptr), terms.shape)
    counts, usual = (members @ held).tocoo(), members.sum(1) / len(labels)
    totals = counts.sum(0) + _DOUBT
    # The divergence, summed as if no class had the term, and then put right for those that do.
    least = _DOUBT / totals
    ratios = least[counts.col] + counts.data / totals[counts.col] / usual[counts.row]
    floor = least * np.log(least)
    gains = usual[counts.row] * (ratios * np.log(ratios) - floor[counts.col])
    scales = np.sqrt((floor + np.bincount(counts.col, gains, len(floor))).clip(0) / idf)
    sample = terms[:2000]
    length = np.linalg.norm(sample.data * scales[sample.indices]) / sample.shape[0] ** 0.5
    return scales / max(length, 0.05)


def _nearest(vectors: np.ndarray, members: csr_array) -> tuple[Nearest, Nearest]:
    """The classes' centres, and their texts, where what varies within a class counts for less."""
    means = members.T @ vectors / members.sum(0, dtype="f4").clip(1)[:, None]
    some, labels = (part[:_MOST_NEIGHBOURS] for part in members.nonzero())
    apart = vectors[some] - means[labels]
    variances, axes = leading_axes(apart.T @ apart, apart.shape[1])
    shrinkage = _SHRINKAGE + (len(axes) / max(len(some), 1)) ** 2  # few rows tell little of it
    whitener = axes / np.sqrt(variances / (variances.mean() + 1e-6) + shrinkage).astype("f4")
    # Each mean is a point too, so that every class has one. The file keeps half precision.
    each = np.arange(len(means))
    points = unit(np.vstack([means, vectors[some]]) @ whitener).astype("f2").astype("f4")
    order = np.argsort(owners := np.r_[each, labels], kind="stable")
    starts = owners[order].searchsorted(each)
    return Nearest(whitener, points[each], each), Nearest(whitener, points[order], starts)
