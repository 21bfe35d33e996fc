"""Themes and evaluation."""

import numpy as np
import pytest

from docrnn.analysis import clustering, evaluate, themes


@pytest.mark.parametrize("count", [3, None])
def test_themes_are_the_planted_topics(index, count, monkeypatch):
    monkeypatch.setattr(clustering, "_MOST_FITTED", 90)
    index.add(["blank"], [""])
    index.remove([0, 3, 1])
    found = themes(index, count)
    assert [theme.size for theme in found] == [40, 39, 38]
    for theme, topic in zip(found, (2, 1, 0), strict=True):
        assert {id % 3 for id in theme.ids} == {topic}
        assert [word[:2] for word in theme.words] == [f"t{topic}"] * 8
        assert [hit.id for hit in theme.typical] == theme.ids[:3]
        assert theme.typical[0].score >= theme.typical[2].score > 0.5


@pytest.mark.filterwarnings("error")
def test_too_few_documents(empty_index):
    assert themes(empty_index) == []
    empty_index.add(range(3), ["t0w1 t0w2"] * 3)
    assert [t.size for t in themes(empty_index)] == [t.size for t in themes(empty_index, 2)] == [3]
    assert themes(empty_index)[0].words == ["t0w1", "t0w2"]
    with pytest.raises(ValueError, match="Ask for fewer"):
        themes(empty_index, 4)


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
