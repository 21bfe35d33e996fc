"""Fit the heads: several ways to score the classes from a text's n-grams and its vector."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack
from scipy.special import softmax
from sklearn.svm import LinearSVC

from docrnn.classification.familiarity import Sketches
from docrnn.classification.features import Ngrams
from docrnn.classification.router import Linear, Nearest
from docrnn.utils.matrices import blocks, leading_axes, unit

Heads = dict[str, Any]  # each is `Nearest` or `Linear`

# Each head's weight where there are too few labels to tell, with one label a text and with several.
_ONE = {"centres": 7.0, "neighbours": 4.0, "telling": 2.5, "plain": 1.2, "guessed": 1.8}
_SEVERAL = {"centres": 2.0, "neighbours": 1.0, "telling": 3.0, "plain": 3.0}
_SHRINKAGE = 2.0  # of the scatter within classes, in mean variances
_MOST_NEIGHBOURS = 12_000
_DOUBT = 2.0  # texts' worth of belief that a term tells nothing
_TEACHERS_SAY = 2.5  # in a guess, beside the heads' own
_BALANCINGS = 4  # more would force the labelled texts' class shares on all the others
_TOLERANCE = 1.0  # of liblinear: a tighter one takes longer and labels no better


class Examples(NamedTuple):
    """The labelled texts, and after them any unlabelled ones whose labels are to be guessed.

    Heads are fitted from the labels of some `rows` alone, which come in random order.
    """

    ngrams: Ngrams
    terms: csr_array  # (texts, terms)
    words: csr_array  # (labelled texts, hashes), the counts of the model's tokens
    members: csr_array  # (labelled texts, classes), flags
    several: bool  # whether a text may have any number of labels
    vectors: Any = None  # (texts, vector_size), once there is a model
    taught: np.ndarray | None = None  # (texts, width), a teacher's own vectors

    def svms(self, rows: np.ndarray) -> Heads:
        """The heads that need no vectors."""
        terms, members = self.terms[rows], self.members[rows]
        svm = _svm_each if self.several else _svm
        heads = {"telling": svm(terms, members, self.ngrams.idf)}
        if self.several or members.shape[1] == 2:  # among more classes, this one adds nothing
            heads["plain"] = svm(terms, members, None)
        return heads

    def fit(self, rows: np.ndarray, svms: Heads) -> tuple[Heads, Sketches]:
        """All the heads, given the `svms` of the same rows; and the sketches of those."""
        members, others = self.members[rows], np.arange(self.members.shape[0], len(self.vectors))
        sketches = Sketches.of(self.ngrams, self.terms[rows], self.words[rows], members)
        heads = _nearest(self.vectors[rows], members) | svms
        if len(others):
            scores = self.scores(heads, others) @ self.usual_weights(heads)
            if self.taught is not None:
                own = _nearest(self.taught[rows], members)
                say = self._replace(vectors=self.taught).scores(own, others)
                scores += _TEACHERS_SAY * say @ self.usual_weights(own)
            guesses = eye_array(members.shape[1], format="csr")[_guesses(scores, members.sum(0))]
            rows, members = np.r_[rows, others], vstack([members, guesses], "csr", bool)
            heads["neighbours"] = _nearest(self.vectors[rows], members)["neighbours"]
            heads["guessed"] = _svm(self.terms[rows], members, self.ngrams.idf)
        return heads, sketches

    def cross_validate(
        self, trainings: list[np.ndarray], svms: list[Heads], like: Heads
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's scores and nearness by the training that lacks it, and if that was fair."""
        usual, count, labels = self.usual_weights(like), self.members.shape[0], self.members.indices
        scores = np.zeros((*self.members.shape, len(usual)), "f2")
        nearness, fair = np.zeros(count), np.zeros(count, bool)
        for rest, (heads, sketches) in zip(trainings, map(self.fit, trainings, svms), strict=True):
            for rows in blocks(np.setdiff1d(np.arange(count), rest), 1000):
                scores[rows] = self.scores(heads, rows)
                guesses, terms = (scores[rows] @ usual).argmax(1), self.terms[rows]
                nearness[rows] = sketches.nearness(self.ngrams, terms, self.words[rows], guesses)
                fair[rows] = self.several or np.isin(labels[rows], labels[rest])  # a known class
        return scores, nearness, fair

    def scores(self, heads: Heads, rows: np.ndarray) -> np.ndarray:
        """(rows, classes, heads)"""
        terms, vectors = self.terms[rows], self.vectors[rows]
        return np.dstack([head.scores(terms, vectors) for head in heads.values()])

    def usual_weights(self, heads: Heads) -> np.ndarray:
        if self.several:
            return np.array([_SEVERAL[name] for name in heads], "f4")
        # Between two classes every score counts twice: for the one, and against the other.
        return np.array([_ONE[name] for name in heads], "f4") * (1 - 1 / self.members.shape[1])


def _guesses(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The likeliest classes, less what a class gains from lying near to every text."""
    shares = softmax(2 * scores.astype(float), 1)
    for _ in range(_BALANCINGS):
        shares *= np.sqrt(sizes / (shares.sum(0) + 1))
        shares /= shares.sum(1, keepdims=True) + 1e-300
    return shares.argmax(1)


def _svm(terms: csr_array, members: csr_array, idf: np.ndarray | None) -> Linear:
    """A linear SVM for each class against the rest. Given `idf`, telling terms count for more."""
    labels, sizes, classes = members.indices, members.sum(0), members.shape[1]
    weights, bias = np.zeros((terms.shape[1], classes), "f2"), np.full(classes, -1, "f4")
    if len(seen := np.flatnonzero(sizes)) == 1:
        bias[seen] = 1
    else:
        scales = np.ones(terms.shape[1]) if idf is None else telling(terms, labels, idf)
        scaled = terms.data * scales[terms.indices], terms.indices, terms.indptr
        # A row of a small class counts for more, or the class would hardly ever be chosen.
        counts = (sizes[labels] * len(seen) / len(labels)).clip(max=1) ** -0.5
        svm = LinearSVC(dual=True, tol=_TOLERANCE, intercept_scaling=0.5, random_state=0)
        svm.fit(csr_array(scaled, terms.shape), labels, counts)
        signs = [-1, 1] if len(seen) == 2 else 1
        weights[:, seen], bias[seen] = (svm.coef_ * scales).T * signs, svm.intercept_ * signs
    return Linear(weights, np.empty((0, classes), "f4"), bias)


def _svm_each(terms: csr_array, members: csr_array, idf: np.ndarray | None) -> Linear:
    """Each label is a choice of its own between no and yes, with its own telling terms."""
    each = [_svm(terms, csr_array(np.c_[~flags, flags]), idf) for flags in members.T.toarray()]
    return Linear(*(np.stack([p[..., 1] for p in parts], -1) for parts in zip(*each, strict=True)))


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


def _nearest(vectors: np.ndarray, members: csr_array) -> Heads:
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
    neighbours = Nearest(whitener, points[order], owners[order].searchsorted(each))
    return {"centres": Nearest(whitener, points[each], each), "neighbours": neighbours}
