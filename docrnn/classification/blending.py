"""Weigh the heads by their scores for rows that they were not shown."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from docrnn.classification.heads import USUAL_WEIGHTS, Blend, Examples, Head
from docrnn.utils.threads import in_parallel, thread_count

_FEW_ROWS, _MANY_SCORES = 1000, 3_000_000  # ten folds below the first, three above the second
_MOST_SCORES, _LEAST_ROWS = 400_000, 3000  # that the weights are fitted on
_PARALLEL_ROOM = 20_000_000  # entries of the matrices: a larger problem takes one fold at a time
_SCORED_ROWS = 1000  # at a time
# How far the log of all weights, the log of each, and the power of the classes' sizes may stray.
_COMMON_SPREAD, _OWN_SPREAD, _SIZE_SPREAD = 1.5, 0.5, 0.3


class HeldOut(NamedTuple):
    """What was said of each tested row by heads, and weights, that never saw its label."""

    positions: np.ndarray
    labels: np.ndarray
    rivals: np.ndarray  # the likeliest other class
    margins: np.ndarray  # the label's logit, less the rival's
    confidences: np.ndarray  # in the guess

    @property
    def guesses(self) -> np.ndarray:
        return np.where(self.margins > 0, self.labels, self.rivals)


class Blended(NamedTuple):
    blend: Blend
    held_out: HeldOut
    spared: np.ndarray  # rows that the network can be tested on
    logits: np.ndarray  # (spared, classes), from heads that never saw them


def blended(
    examples: Examples, keys: Iterable[Hashable], random: np.random.Generator, workers: int
) -> Blended:
    """Cross-validate the heads, fit them on every row, and weigh them. Copies share a key."""
    labels, classes = examples.labels, examples.classes
    count = 10 if len(labels) <= _FEW_ROWS else 5 if len(labels) * classes <= _MANY_SCORES else 3
    parts, shuffled = _parts(labels, keys, 2 * count, random), random.permutation(len(labels))
    folds, tested = parts % count, np.zeros(len(labels), bool)
    scores = np.zeros((len(labels), classes, len(examples.kinds) + 1), np.float16)
    cores = thread_count(workers)
    at_once = min(cores, 1 + _PARALLEL_ROOM // (examples.terms.nnz + len(labels) * classes))

    def fit_without(fold: int) -> list[Head]:
        rest = shuffled[folds[shuffled] != fold]
        heads = examples.heads(rest, cores // at_once)
        sizes = np.bincount(labels[rest], minlength=classes)
        for rows in _blocks(np.flatnonzero(folds == fold)):
            features = examples.terms[rows], examples.vectors[rows]
            scores[rows, :, :-1] = np.stack([head.scores(*features) for head in heads], -1)
            tested[rows] = sizes[labels[rows]] > 0
        return heads if fold == count else []

    # No row is in the last fold, so its heads see them all.
    left_out = [*(np.unique(folds) if folds.any() else []), count]
    *_, heads = in_parallel(fit_without, left_out, at_once)
    scores[:, :, -1] = log_sizes = np.log(np.bincount(labels) / len(labels)).astype(np.float32)
    # Between two classes every score counts twice: for the one, and against the other.
    usual = [USUAL_WEIGHTS[kind] * (1 - 1 / classes) for kind in examples.kinds]
    tests = shuffled[tested[shuffled]]

    def weighed(rows: np.ndarray) -> np.ndarray:
        rows = rows[: max(_LEAST_ROWS, _MOST_SCORES // classes)]
        return fitted_weights(scores[rows].astype(np.float32), labels[rows], usual)

    verdicts = np.zeros((3, len(labels)))
    for fold in np.unique(folds[tests]):
        weights = weighed(tests[folds[tests] != fold])
        for rows in _blocks(tests[folds[tests] == fold]):
            verdicts[:, rows] = _verdicts(scores[rows] @ weights, labels[rows])
    rows, (rivals, margins, confidences) = np.flatnonzero(tested), verdicts[:, tested]
    held_out = HeldOut(rows, labels[rows], rivals.astype(np.int64), margins, confidences)
    weights, spared = weighed(tests), np.flatnonzero(tested & (parts == 0))[:_LEAST_ROWS]
    blend = Blend.of(heads, weights[:-1], weights[-1] * log_sizes)
    return Blended(blend, held_out, spared, scores[spared] @ weights)


def fitted_weights(scores: np.ndarray, labels: np.ndarray, usual: Sequence[float]) -> np.ndarray:
    """The likeliest weights for the softmax of (rows, classes, heads) scores.

    Few rows leave them near the `usual` ones. Heads beyond those may get a weight of either sign.
    """
    (rows, classes, heads), positive = scores.shape, len(usual)
    spreads = np.array([_COMMON_SPREAD, *[_OWN_SPREAD] * positive, _SIZE_SPREAD])[: heads + 1]
    # As in Platt's scaling: a run of right answers does not prove that none will be wrong.
    targets = np.full((rows, classes), 1 / (rows + 2) / (classes - 1), np.float32)
    targets[np.arange(rows), labels] = 1 - 1 / (rows + 2)

    def weights_of(strays: np.ndarray) -> np.ndarray:
        common, *own = strays * spreads
        return np.float32([*usual * np.exp(common + own[:positive]), *own[positive:]])  # type: ignore[return-value,arg-type]

    def loss(strays: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_of(strays)
        logs = log_softmax((flat @ weights).reshape(rows, classes), 1)
        slopes = (np.exp(logs) - targets).ravel() @ flat
        slopes[:positive] *= weights[:positive]
        value = strays @ strays / 2 - np.sum(targets * logs, dtype=float)
        return value / rows, (strays + spreads * [slopes[:positive].sum(), *slopes]) / rows

    flat, start = scores.reshape(-1, heads), np.zeros(heads + 1)
    if not rows:
        return weights_of(start)
    options = {"bounds": [(-6, 6)] * len(start), "options": {"ftol": 1e-5}}
    return weights_of(minimize(loss, start, jac=True, **options).x)


def _parts(
    labels: np.ndarray, keys: Iterable[Hashable], count: int, random: np.random.Generator
) -> np.ndarray:
    """Deal each class's rows out evenly. Copies stay together, or one would vouch for another."""
    seen: dict[Hashable, int] = {}
    originals = np.array([seen.setdefault(key, row) for row, key in enumerate(keys)])
    order, parts = random.permutation(list(seen.values())), np.zeros(len(labels), int)
    parts[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(order)) % count
    return parts[originals]


def _verdicts(logits: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    own = np.arange(logits.shape[1]) == labels[:, None]
    others = np.where(own, -np.inf, logits)
    return others.argmax(1), logits[own] - others.max(1), softmax(logits, 1).max(1)


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _SCORED_ROWS] for start in range(0, len(rows), _SCORED_ROWS)]
