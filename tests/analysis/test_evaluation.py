"""Evaluation."""

import numpy as np
import pytest

from docrnn.analysis import evaluate


def test_evaluate_scores_on_texts_that_training_never_saw(topic_documents):
    texts = [" ".join(document.words) for document in topic_documents]
    labels = np.random.default_rng(0).integers(2, size=120).tolist()
    # Labels that are noise: only a leak, such as a repeated text, could lift a score.
    scores = evaluate([*texts * 5, None, "c1"], [*labels * 5, 1, np.nan], vector_size=16)
    assert [score.method for score in scores] == ["DocRNN", "tf-idf", "Doc2Vec"]
    assert all(0.2 < score.f1 < 0.75 and 0.3 < score.p10 < 0.65 for score in scores)


@pytest.mark.parametrize(
    ("count", "labels", "message"),
    [
        (30, ["a"] * 29, "30 texts but 29 labels"),
        (10, ["a", "b"] * 5, "needs 20"),
        (30, ["a"] * 30, "1 different labels"),
        (30, range(30), "the right column"),
    ],
)
def test_evaluate_refuses_what_it_cannot_score(count, labels, message):
    with pytest.raises(ValueError, match=message):
        evaluate([f"text {n}" for n in range(count)], labels)
