"""Weigh the heads by their scores for rows that they were not shown."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from docrnn.classification.heads import MOST_WEIGHTS, USUAL_WEIGHTS, Blend, Examples, Head
from docrnn.utils.matrices import blocks
from docrnn.utils.memory import give_back
from docrnn.utils.threads import in_parallel, thread_count

_FEW_ROWS, _MANY_SCORES = 1000, 3_000_000  # ten folds below the first, three above the second
_MOST_SCORES = 400_000  # that the weights are fitted on
_CONTENDERS, _NO_FOLD = 100, -1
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


class Spared(NamedTuple):
    """Rows that the network can be weighed on, and the logits of heads that never saw them."""

    rows: np.ndarray
    contenders: np.ndarray  # (rows, some classes), the label first
    logits: np.ndarray  # of those

    def mix(self, others: np.ndarray, usual: Sequence[float]) -> np.ndarray:
        """The weights of these logits, and of `others`, which are (rows, classes)."""
        scores = np.stack([self.logits, np.take_along_axis(others, self.contenders, 1)], -1)
        return fitted_weights(scores, np.array(usual))


class Blended(NamedTuple):
    blend: Blend
    held_out: HeldOut
    spared: Spared


class _Tests(NamedTuple):
    """Each row's scores from heads that never saw it."""

    contenders: np.ndarray  # (rows, some classes): the label, and the likeliest others
    scores: np.ndarray  # (rows, some classes, heads)
    fair: np.ndarray  # (rows,), whether those heads had seen its class


def blended(
    examples: Examples, keys: list[str], random: np.random.Generator, workers: int
) -> Blended:
    """Cross-validate the heads, fit them on every row, and weigh them.

    Copies share a key, and a text without words has an empty one.
    """
    labels, classes = examples.labels, examples.classes
    count = 10 if len(labels) <= _FEW_ROWS else 5 if len(labels) * classes <= _MANY_SCORES else 3
    parts, distinct = _parts(labels, keys, 2 * count, random)
    # Between two classes every score counts twice: for the one, and against the other.
    usual = np.array([USUAL_WEIGHTS[kind] for kind in examples.kinds], "f4") * (1 - 1 / classes)
    most = np.array([MOST_WEIGHTS.get(kind, np.inf) for kind in examples.kinds])
    log_sizes, folds = np.log(np.bincount(labels) / len(labels), dtype="f4"), parts // 2
    heads, (contenders, scores, fair) = _cross_validated(examples, folds, usual, random, workers)
    fair &= list(map(bool, keys))
    evidence, logits = distinct[fair[distinct]], np.zeros(contenders.shape, np.float32)

    def with_sizes(rows: np.ndarray) -> np.ndarray:
        return np.dstack([scores[rows], log_sizes[contenders[rows]]])

    def weighed(rows: np.ndarray) -> np.ndarray:
        return fitted_weights(with_sizes(rows[: _MOST_SCORES // scores.shape[1]]), usual, most)

    for fold in np.unique(folds[fair]):
        logits[folds == fold] = with_sizes(folds == fold) @ weighed(
            evidence[folds[evidence] != fold]
        )
    weights, logits, spared = weighed(evidence), logits[fair], np.flatnonzero(fair & (parts == 0))
    rivals = contenders[fair, 1 + logits[:, 1:].argmax(1)]
    margins = logits[:, 0] - logits[:, 1:].max(1)
    return Blended(
        Blend.of(heads, weights[:-1], weights[-1] * log_sizes),
        HeldOut(np.flatnonzero(fair), labels[fair], rivals, margins, _confidences(logits)),
        Spared(spared, contenders[spared], with_sizes(spared) @ weights),
    )


def _cross_validated(
    examples: Examples,
    folds: np.ndarray,
    usual: np.ndarray,
    random: np.random.Generator,
    workers: int,
) -> tuple[list[Head], _Tests]:
    """Also return the heads that were fitted on every row."""
    labels, cores = examples.labels, thread_count(workers)
    shape, shuffled = (
        (len(labels), min(examples.classes, _CONTENDERS)),
        random.permutation(len(labels)),
    )
    tests = _Tests(np.zeros(shape, "i4"), np.zeros((*shape, len(usual)), "f2"), labels < 0)
    at_once = min(
        cores, 1 + _PARALLEL_ROOM // (examples.terms.nnz + len(labels) * examples.classes)
    )

    def fit_without(fold: int) -> list[Head]:
        give_back()  # the last fold's heads
        rest = shuffled[folds[shuffled] != fold]
        heads = examples.heads(rest, cores // at_once)
        for rows in blocks(np.flatnonzero(folds == fold), _SCORED_ROWS):
            features = examples.terms[rows], examples.vectors[rows]
            found = np.stack([head.scores(*features) for head in heads], -1)
            tests.contenders[rows] = best = _contenders(found @ usual, labels[rows])
            tests.scores[rows] = np.take_along_axis(found, best[..., None], 1)
            tests.fair[rows] = np.isin(labels[rows], labels[rest])
        return heads if fold == _NO_FOLD else []

    left_out = np.unique(folds) if np.ptp(folds) else folds[:0]  # one fold leaves no others
    *_, heads = in_parallel(fit_without, [*left_out, _NO_FOLD], at_once)
    return heads, tests


def fitted_weights(scores: np.ndarray, usual: np.ndarray, most: Any = np.inf) -> np.ndarray:
    """The likeliest weights for the softmax of (rows, classes, heads) scores, the label's first.

    Few rows leave them near the `usual` ones, and none passes its `most`. Heads beyond those may
    get a weight of either sign.
    """
    (rows, classes, heads), positive = scores.shape, len(usual)
    spreads = np.array([_COMMON_SPREAD, *[_OWN_SPREAD] * positive, _SIZE_SPREAD])[: heads + 1]
    # As in Platt's scaling: a run of right answers does not prove that none will be wrong.
    targets = np.full((rows, classes), 1 / (rows + 2) / (classes - 1), np.float32)
    targets[:, 0] = 1 - 1 / (rows + 2)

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
    options = {"bounds": [(-6, 6)] * len(start), "options": {"ftol": 1e-5}}
    return weights_of(minimize(loss, start, jac=True, **options).x)


def _parts(
    labels: np.ndarray, keys: list[str], count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each class into runs of rows. Return each row's part, and one row of each text, shuffled.

    Copies stay together, or one would vouch for another. So, mostly, do the messages of a thread
    and the tickets of an incident, since a file has those next to each other.
    """
    seen: dict[str, int] = {}
    originals = np.array([seen.setdefault(key, row) for row, key in enumerate(keys)])
    distinct, parts = np.array(list(seen.values())), np.zeros(len(labels), int)
    distinct = distinct[np.argsort(labels[distinct], kind="stable")]
    owners = labels[distinct]
    ranks = np.arange(len(distinct)) - owners.searchsorted(owners)
    # Each class starts at another fold, so that small classes fill them all.
    parts[distinct] = (ranks * count // np.bincount(owners)[owners] + 2 * owners) % count
    return parts[originals], random.permutation(distinct)


def _confidences(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits.max(1) - logsumexp(logits, 1))


def _contenders(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's label, and then its likeliest other classes. The rest hardly count."""
    logits[np.arange(len(labels)), labels] = np.inf
    return np.argsort(-logits, axis=1, kind="stable")[:, :_CONTENDERS]
