"""A linear SVM for each class against the rest, with the squared hinge loss of `LinearSVC`.

liblinear would copy the features into doubles, with the dense vectors as sparse entries, and solve
one class at a time. Here the dual problem is solved a block of rows at a time, for many classes at
once, in single precision.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.utils.memory import give_back
from docrnn.utils.threads import in_parallel

_BLOCK_ROWS, _BLOCK_CLASSES = 256, 100
_COMMON = 12  # a term in more rows of a block is quicker to multiply as a dense column
_RIDGE = 0.5  # 1 / 2C
_BIAS = 0.1  # the square of a constant feature
_STIFFNESS, _RELAXATION, _STEPS = 3.0, 1.6, 4  # of ADMM, which solves each block
_MOST_PASSES, _TOLERANCE = 20, 0.08


class Linear(NamedTuple):
    """Weights on the n-grams and on the vector. Either may have no rows, and is then left out."""

    ngrams: np.ndarray  # (terms, classes)
    vector: np.ndarray  # (vector_size, classes)
    bias: np.ndarray  # (classes,)

    def scores(self, terms: csr_array, vectors: np.ndarray) -> np.ndarray:
        scores = vectors[:, : len(self.vector)] @ self.vector + self.bias
        if len(self.ngrams):
            columns, local = _narrowed(terms)
            scores += local @ self.ngrams[columns].astype(np.float32)
        return scores


class _Block(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray  # the terms that its rows hold
    terms: csr_array  # (rows, columns), scaled
    ridge: np.ndarray  # (rows, 1)
    inverse: np.ndarray  # (rows, rows): of their products, with a heavier diagonal


def fit(
    terms: csr_array,
    vectors: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    classes: int,
    scales: tuple[np.ndarray, float],
    workers: int,
) -> Linear:
    """Train on `rows`, which come in random order.

    Args:
        terms: (texts, terms).
        vectors: (texts, vector_size).
        scales: Factors for each term (none, to leave them out) and for the vectors. The result
            takes the features unscaled.
    """
    of_terms, of_vectors = scales[0].astype(np.float32), float(scales[1])
    terms = terms if len(of_terms) else terms[:, :0]
    vectors = vectors if of_vectors else vectors[:, :0]
    # A row of a small class counts for more, or the class would hardly ever be chosen.
    sizes = np.bincount(labels[rows], minlength=classes) * classes / len(rows)
    ridges = (_RIDGE * np.sqrt(sizes.clip(max=1))).astype(np.float32)

    def block(part: np.ndarray) -> _Block:
        columns, local = _narrowed(terms[part])
        local.data *= of_terms[columns][local.indices]
        common = np.bincount(local.indices, minlength=len(columns)) > _COMMON
        rare, full = (
            local[:, ~common],
            np.hstack([local[:, common].toarray(), of_vectors * vectors[part]]),
        )
        products = (rare @ rare.T).toarray() + full @ full.T + _BIAS
        products[np.diag_indices(len(part))] += ridges[labels[part]] + _STIFFNESS
        return _Block(part, columns, local, ridges[labels[part], None], np.linalg.inv(products))

    def solve(own: np.ndarray) -> None:
        # Until its rows say otherwise, a class has the mean of all classes' targets.
        found = Linear(*(np.zeros((*w.shape[:-1], len(own)), np.float32) for w in whole))
        found.bias[:] = 2 / classes - 1
        _improve(found, blocks, labels[:, None] == own, vectors, of_vectors**2)
        np.multiply(found.ngrams, of_terms[:, None], out=found.ngrams)
        for all_classes, part in zip(whole, found, strict=True):
            all_classes[..., own[0] : own[-1] + 1] = part

    dense = np.empty((vectors.shape[1], classes), "f4"), np.empty(classes, "f4")
    whole = Linear(np.empty((len(of_terms), classes), "f2"), *dense)
    blocks = list(in_parallel(block, _parts(rows, _BLOCK_ROWS), workers))
    give_back()
    list(in_parallel(solve, _parts(np.arange(classes), _BLOCK_CLASSES), workers))
    blocks.clear()
    give_back()
    return whole


def _improve(
    found: Linear, blocks: list[_Block], members: np.ndarray, vectors: np.ndarray, share: float
) -> None:
    """Train `found` in place. `members` is (texts, classes); `share` weighs the vectors."""
    ngrams, vector, bias = found
    duals = [np.zeros((len(block.rows), len(bias)), np.float32) for block in blocks]
    order = np.random.default_rng(0)  # a fixed order converges far more slowly
    for _ in range(_MOST_PASSES):
        moved = 0.0
        for n in order.permutation(len(blocks)):
            block, weights = blocks[n], ngrams.take(blocks[n].columns, 0)
            signs, dense = members[block.rows] * np.float32(2) - 1, vectors[block.rows]
            scores = block.terms @ weights + dense @ vector + bias
            step = _best_duals(block, signs, scores, duals[n]) - duals[n]
            duals[n] += step
            weights += block.terms.T @ step
            ngrams[block.columns] = weights
            vector += share * dense.T @ step
            bias += _BIAS * step.sum(0)
            moved += float(np.vdot(step, step))
        if moved <= _TOLERANCE**2 * sum(np.vdot(each, each) for each in duals):
            break


def _best_duals(
    block: _Block, signs: np.ndarray, scores: np.ndarray, old: np.ndarray
) -> np.ndarray:
    """Improve one block's duals, (rows, classes). Each is zero or has its row's sign."""
    slope = signs - scores - block.ridge * old
    new, excess = old, slope / _STIFFNESS * ((old == 0) & (slope * signs < 0))
    for _ in range(_STEPS):
        free = old + block.inverse @ (slope + _STIFFNESS * (new - excess - old))
        free = _RELAXATION * free + (1 - _RELAXATION) * new + excess
        new = free * (free * signs > 0)
        excess = free - new
    return new


def _narrowed(terms: csr_array) -> tuple[np.ndarray, csr_array]:
    """The columns that hold anything, and the matrix of those alone."""
    held = np.zeros(terms.shape[1], bool)
    held[terms.indices] = True
    columns, places = np.flatnonzero(held), np.empty(len(held), np.int32)
    places[columns] = np.arange(len(columns))
    parts = terms.data, places[terms.indices], terms.indptr
    return columns, csr_array(parts, (terms.shape[0], len(columns)))


def _parts(items: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(items, -(-len(items) // most))
