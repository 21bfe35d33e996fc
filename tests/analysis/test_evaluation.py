"""Evaluation."""

import numpy as np
import pytest

from docrnn.analysis import Score, evaluate
from docrnn.analysis.evaluation import Scores


def test_evaluate_scores_on_texts_that_training_never_saw(topic_documents):
    texts = [" ".join(document.words) for document in topic_documents]
    labels = np.random.default_rng(0).integers(2, size=120).tolist()
    # Labels that are noise: only a leak, such as a repeated text, could lift a score.
    scores = evaluate([*texts * 5, None, "c1"], [*labels * 5, 1, np.nan], vector_size=16)
    assert [score.method for score in scores] == ["DocRNN", "tf-idf", "Doc2Vec"]
    assert all(0.2 < score.f1 < 0.75 and 0.3 < score.p10 < 0.65 for score in scores)


def test_the_verdict_says_when_we_lose():
    scores = [Score("DocRNN", 0.8, 0.7, 1), Score("tf-idf", 0.9, 0.5, 1), Score("D", 0.1, 0.6, 1)]
    first, second = Scores(scores).verdicts()
    assert "loses to tf-idf by 0.100" in first and "beats D by 0.100" in second


@pytest.mark.parametrize(
    ("count", "labels", "message"),
    [
        (30, ["a"] * 29, "30 texts but 29 labels"),
        (10, ["a", "b"] * 5, "needs 20"),
        (30, ["a"] * 30, "only one class"),
        (30, ["Billing", "billing "] * 15, "only one class"),
        (30, [["a"], ["a", "b"]] * 15, "one label a row"),
        (20, range(20), "the right column"),
    ],
)
def test_evaluate_refuses_what_it_cannot_score(count, labels, message):
    with pytest.raises(ValueError, match=message):
        evaluate([f"text {n}" for n in range(count)], labels)
