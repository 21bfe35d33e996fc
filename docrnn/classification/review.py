"""What a person should know or look at: held-out figures, deciding words, and texts to label."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from docrnn.classification.familiarity import USUAL_CUT
from docrnn.classification.features import Text, batches, words_and_marks
from docrnn.classification.router import Batch, Router, chosen, confidences

_PRECISIONS = (0.9, 0.95)
_CONFUSIONS = 10
_WORDS_TRIED, _WORDS_SHOWN, _LEAST_SHARE = 10, 5, 0.15
_CANDIDATES = 5  # for each text that is asked for

Doubt = tuple[int, Any, float]  # a text's position, its likeliest answer, and the confidence


def report(router: Router) -> dict[str, Any]:
    """The held-out figures. docs/classifying.md lists the keys."""
    held, classes, sets = router.held_out, router.labels.classes.tolist(), router.labels.sets
    said = np.where(held.margins > 0, held.labels, held.rivals)
    truth, guesses = sets[held.labels].astype(int), sets[said].astype(int)
    both, count = truth * guesses, len(held.labels)
    tested, right, either = truth.sum(0), 2 * both.sum(0), (truth + guesses).sum(0)
    f1, wrong = right / either.clip(1), ((truth - both).T @ (guesses - both)).tocoo()
    confusions = sorted(zip(-wrong.data, wrong.row, wrong.col, strict=True))[:_CONFUSIONS]
    familiar = router.scale.shares() >= USUAL_CUT if router.scale else np.ones(count, bool)

    def routing(precision: float) -> dict[str, Any]:
        """The lowest threshold, in hundredths, above which this share of the answers is right."""
        for least in np.arange(100) / 100:
            margins = held.margins[familiar & (held.confidences >= least)]
            # Two more wrong answers are counted, so that a few lucky ones promise nothing. Copies
            # have the same margin, and are lucky together.
            distinct = len(np.unique(margins))
            if distinct and np.mean(margins > 0) * distinct >= precision * (distinct + 2):
                return {"share": len(margins) / count, "min_confidence": float(least)}
        return {"share": 0.0, "min_confidence": None}

    return {
        "labelled": router.labelled,
        "tested": count,
        "several_labels": router.cut is not None,
        "f1": float(f1 @ tested / tested.sum()) if tested.any() else None,
        "micro_f1": float(right.sum() / either.sum()) if tested.any() else None,
        "macro_f1": float(f1[tested > 0].mean()) if tested.any() else None,
        "classes": [
            {"label": label, "labelled": int(size), "f1": float(score) if rows else None}
            for label, size, score, rows in zip(classes, router.sizes, f1, tested, strict=True)
        ],
        "confusions": [
            {"label": classes[label], "taken_for": classes[guess], "count": -int(negated)}
            for negated, label, guess in confusions
        ],
        "routing": [{"precision": precision} | routing(precision) for precision in _PRECISIONS],
    }


def deciding_words(router: Router, batch: Batch) -> list[list[str]]:
    """For each text, the words without which its labels would lead by least, strongest first."""

    def joined(tokens: list[str]) -> Text:
        return tokens if router.own_tokens else " ".join(tokens)

    def leads(texts: list[Text]) -> np.ndarray:
        logits = np.vstack([router.scored(some).logits for some in batches(texts)])
        return logits - (logits.mean(1, keepdims=True) if router.cut is None else 0)

    texts = list(map(words_and_marks, batch.texts))
    labels = chosen(batch.logits, router.cut) & batch.known[:, None]
    words = [list(dict.fromkeys(router.encoder.tokens(joined(tokens)))) for tokens in texts]
    # Leaving out every word of a long text in turn would take too long: try the likeliest.
    many = sorted({word for own in words if len(own) > _WORDS_TRIED for word in own})
    alone = dict(zip(many, leads([joined([w]) for w in many]), strict=True)) if many else {}
    for own, flags in zip(words, labels, strict=True):
        if len(own) > _WORDS_TRIED:
            own[:] = sorted(own, key=lambda word: -alone[word] @ flags)[:_WORDS_TRIED]
    pairs = zip(texts, words, strict=True)
    trials = [joined([t for t in text if t != w]) for text, own in pairs for w in [None, *own]]
    ends, found = np.cumsum([1 + len(own) for own in words]), []
    for own, flags, scores in zip(words, labels, np.split(leads(trials), ends[:-1]), strict=True):
        losses = (scores[0] - scores[1:]) @ flags
        least = _LEAST_SHARE * losses.max(initial=0)
        found.append([own[n] for n in np.argsort(-losses)[:_WORDS_SHOWN] if losses[n] > least])
    return found


def worth_labelling(router: Router, texts: Iterable[Any], count: int) -> list[Doubt]:
    """The texts that it is least sure of, and that are unlike each other."""
    from sklearn.cluster import KMeans

    distinct: dict[tuple[str, ...], Doubt] = {}
    positions = itertools.count()
    for read, logits, *_ in router.read(texts):
        guesses = router.labels.shown(chosen(logits, router.cut))
        for text, guess, sure in zip(read, guesses, confidences(logits, router.cut), strict=True):
            doubt = next(positions), guess, float(sure)
            distinct.setdefault(tuple(router.encoder.tokens(text)), doubt)
    distinct.pop((), None)
    doubtful = sorted(distinct, key=lambda words: distinct[words][2])[: _CANDIDATES * count]
    vectors = router.encoder.encode(doubtful, warn=False)
    if len(np.unique(vectors, axis=0)) > count:
        distances = KMeans(count, random_state=0).fit_transform(vectors)
        doubtful = [doubtful[n] for n in np.unique(distances.argmin(0))]
    return [distinct[words] for words in doubtful[:count]]
