"""What a person should know or look at: held-out figures, deciding words, and texts to label."""

import collections
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from docrnn.classification.blending import HeldOut
from docrnn.classification.features import Text, batches, words_and_marks
from docrnn.classification.router import Answers, Router

_PRECISIONS = (0.9, 0.95)
_CONFUSIONS = 10
_WORDS_TRIED, _WORDS_SHOWN, _LEAST_SHARE = 10, 5, 0.15
_CANDIDATES = 5  # for each text that is asked for

Doubt = tuple[int, int, float]  # a text's position, its likeliest class, and the confidence


def report(router: Router, classes: Sequence[Any]) -> dict[str, Any]:
    """The held-out figures. docs/classifying.md lists the keys."""
    held = router.held_out
    labels, guesses = held.labels, held.guesses
    tested, guessed, right = (
        np.bincount(each, minlength=len(classes))
        for each in (labels, guesses, labels[labels == guesses])
    )
    f1 = 2 * right / (tested + guessed).clip(1)
    wrong = map(tuple, np.column_stack([labels, guesses])[labels != guesses].tolist())
    return {
        "labelled": int(router.sizes.sum()),
        "tested": len(labels),
        "f1": float(f1 @ tested / len(labels)) if len(labels) else None,
        "classes": [
            {"label": label, "labelled": int(size), "f1": float(score) if count else None}
            for label, size, score, count in zip(classes, router.sizes, f1, tested, strict=True)
        ],
        "confusions": [
            {"label": classes[label], "taken_for": classes[guess], "count": count}
            for (label, guess), count in collections.Counter(wrong).most_common(_CONFUSIONS)
        ],
        "routing": [_routing(held, precision) for precision in _PRECISIONS],
    }


def _routing(held: HeldOut, precision: float) -> dict[str, Any]:
    """The lowest threshold, in hundredths, above which this share of the answers is right."""
    for threshold in np.arange(100) / 100:
        right = (held.labels == held.guesses)[held.confidences >= threshold]
        # Two more wrong answers are counted, so that a few lucky ones promise nothing.
        if right.sum() >= precision * (len(right) + 2):
            share = len(right) / len(held.labels)
            return {"precision": precision, "share": share, "min_confidence": float(threshold)}
    return {"precision": precision, "share": 0.0, "min_confidence": None}


def deciding_words(router: Router, answers: Answers) -> list[list[str]]:
    """For each text, the words without which its class would lead by least, strongest first."""

    def joined(tokens: list[str]) -> Text:
        return tokens if router.own_tokens else " ".join(tokens)

    def leads(texts: list[Text]) -> np.ndarray:
        logits = np.vstack([router.logits(batch) for batch in batches(texts)])
        return logits - logits.mean(1, keepdims=True)

    texts, chosen = list(map(words_and_marks, answers.texts)), answers.probabilities.argmax(1)
    words = [list(dict.fromkeys(router.encoder.tokens(joined(tokens)))) for tokens in texts]
    # Leaving out every word of a long text in turn would take too long: try the likeliest.
    many = sorted({word for own in words if len(own) > _WORDS_TRIED for word in own})
    alone = dict(zip(many, leads([joined([w]) for w in many]), strict=True)) if many else {}
    for own, label in zip(words, chosen, strict=True):
        if len(own) > _WORDS_TRIED:
            own[:] = sorted(own, key=lambda word: -alone[word][label])[:_WORDS_TRIED]
    pairs = zip(texts, words, strict=True)
    trials = [joined([t for t in text if t != w]) for text, own in pairs for w in [None, *own]]
    ends, found = np.cumsum([1 + len(own) for own in words]), []
    for own, label, known, scores in zip(
        words, chosen, answers.known, np.split(leads(trials), ends[:-1]), strict=True
    ):
        losses = scores[0, label] - scores[1:, label]
        least = _LEAST_SHARE * losses.max(initial=0) if known else np.inf
        found.append([own[n] for n in np.argsort(-losses)[:_WORDS_SHOWN] if losses[n] > least])
    return found


def worth_labelling(router: Router, texts: Iterable[Text], count: int) -> list[Doubt]:
    """The texts that it is least sure of, and that are unlike each other."""
    from sklearn.cluster import KMeans

    distinct: dict[tuple[str, ...], tuple[float, Doubt]] = {}
    rows = (row for part in router.answers(texts) for row in zip(*part, strict=True))
    for position, (text, probabilities, _) in enumerate(rows):
        second, best = np.sort(probabilities)[-2:].tolist()
        if words := tuple(router.encoder.tokens(text)):
            doubt = position, int(probabilities.argmax()), best
            distinct.setdefault(words, (best - second, doubt))
    doubtful = sorted(distinct, key=distinct.__getitem__)[: _CANDIDATES * count]
    vectors = router.encoder.encode(doubtful, warn=False)
    if len(np.unique(vectors, axis=0)) > count:
        distances = KMeans(count, random_state=0).fit_transform(vectors)
        doubtful = [doubtful[n] for n in np.unique(distances.argmin(0))]
    return [distinct[words][1] for words in doubtful[:count]]
