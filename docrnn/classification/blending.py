"""Weigh the heads by their scores for rows that they were not shown."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack
from scipy.special import log_softmax, logit

from docrnn.classification.router import HeldOut, confidences
from docrnn.utils.matrices import blocks

_MOST_SCORES = 400_000  # that the weights are fitted on
_MOST_NEIGHBOURLY = 10.0  # near-copies that slip into other folds would let that head take over
# How far the log of all weights, the log of each, and the classes' offsets may stray.
_COMMON_SPREAD, _OWN_SPREAD, _FIRM_SPREAD, _OFFSET_SPREAD = 1.5, 0.5, 0.07, 0.3
_CUTS = logit(np.arange(50, 9, -2) / 100)


def weigh(
    scores: np.ndarray,
    truth: csr_array,
    evidence: np.ndarray,
    usual: np.ndarray,
    several: bool,
    firmly: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the heads' weights, the classes' offsets, and the logits that those give.

    Args:
        scores: (rows, classes, heads), held out.
        truth: (rows, classes), flags.
        evidence: The rows to learn from, in random order.
        firmly: Keep near the `usual` proportions. With few labels, fitted ones are less accurate.
    """
    rows, most = evidence[: _MOST_SCORES // scores.shape[1]], np.full(len(usual), np.inf)
    most[1], flags = _MOST_NEIGHBOURLY, truth[rows].toarray()
    # With one label a text the offset is a power of the class's size. With several, all share one.
    base = np.full(scores.shape[1], 10, "f4") if several else np.log(truth.mean(0, dtype="f4"))
    some = np.dstack([scores[rows], np.broadcast_to(base, flags.shape)])
    if several:  # each label of each row is a choice between no, which scores 0, and yes
        some = some.reshape(-1, 1, some.shape[2]) * np.array([[0], [1]], "f4")
    labels = flags.ravel() if several else flags.argmax(1)
    weights = fitted_weights(some, labels, usual, most, _FIRM_SPREAD if firmly else _OWN_SPREAD)
    logits = np.vstack([part @ weights[:-1] for part in blocks(scores, 10_000)])
    return weights[:-1], weights[-1] * base, logits + weights[-1] * base


def best_cut(logits: np.ndarray, truth: np.ndarray) -> float:
    """The one cut for all labels that gives the best micro F1. A tie goes to even odds."""
    f1 = [np.sum(logits[truth] >= c) / (np.sum(logits >= c) + truth.sum() + 1) for c in _CUTS]
    return float(_CUTS[np.argmax(f1)])


def held_out(
    positions: np.ndarray, labels: np.ndarray, logits: np.ndarray, sets: csr_array, cut: Any
) -> tuple[HeldOut, csr_array]:
    """Also return `sets`. Where a text may have several labels, the rivals are added to it."""
    truth = sets[labels].toarray()
    if cut is None:
        others = np.where(truth, -np.inf, logits)
        rivals, margins = others.argmax(1), logits[truth] - others.max(1)
    else:
        leads = np.where(truth, logits - cut, cut - logits)
        doubted = leads <= leads.min(1, keepdims=True).clip(0)  # the wrong, or the least sure
        rivals, margins = sets.shape[0] + np.arange(len(labels)), (leads * doubted).sum(1)
        sets = vstack([sets, csr_array(truth ^ doubted)], "csr")
    return HeldOut(positions, labels, rivals, margins, confidences(logits, cut)), sets


def fitted_weights(
    scores: np.ndarray,
    labels: np.ndarray,
    usual: Any,
    most: Any = np.inf,
    spread: float = _OWN_SPREAD,
) -> np.ndarray:
    """The likeliest weights for the softmax of (rows, classes, heads) scores.

    Few rows leave them near the `usual` ones, and none passes its `most`. A head beyond those may
    get a weight of either sign.
    """
    (rows, classes, heads), positive = scores.shape, len(usual)
    spreads = np.array([_COMMON_SPREAD, *[spread] * positive, _OFFSET_SPREAD])[: heads + 1]
    # As in Platt's scaling: a run of right answers does not prove that none will be wrong.
    targets = np.full((rows, classes), 1 / (rows + 2) / (classes - 1), np.float32)
    targets[np.arange(rows), labels.astype(int)] = 1 - 1 / (rows + 2)

    def weights_of(strays: np.ndarray) -> np.ndarray:
        common, *own = strays * spreads
        scaled = np.minimum(usual * np.exp(common + own[:positive]), most)
        return np.array([*scaled, *own[positive:]], np.float32)

    def loss(strays: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_of(strays)
        logs = log_softmax((flat @ weights).reshape(rows, classes), 1)
        slopes = (np.exp(logs) - targets).ravel() @ flat
        slopes[:positive] *= weights[:positive] * (weights[:positive] < most)
        value = strays @ strays / 2 - np.sum(targets * logs, dtype=float)
        return value / rows, (strays + spreads * [slopes[:positive].sum(), *slopes]) / rows

    flat, start = scores.reshape(-1, heads).astype(np.float32), np.zeros(heads + 1)
    if not rows:
        return weights_of(start)
    options = {"bounds": [(-6, 6)] * len(start), "options": {"ftol": 1e-6}}
    return weights_of(minimize(loss, start, jac=True, **options).x)
