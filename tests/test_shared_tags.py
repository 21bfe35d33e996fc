"""Tags that many documents share steer the vectors, and keep a running mean."""

import numpy as np
import pytest

from docrnn import DocRNN, TaggedDocument
from docrnn.training.steering import steered
from tests.conftest import planted_topics

SETTINGS = {"vector_size": 24, "order": 0}


def with_moods(count, seed):
    """The topic fills a document, and one word tells its mood."""
    moods = np.random.default_rng(seed).choice(["glad", "sad"], count).tolist()
    documents = planted_topics(count, seed=seed)
    return [TaggedDocument([*d.words, m], [m]) for d, m in zip(documents, moods, strict=True)]


@pytest.fixture(scope="module")
def tagged():
    return DocRNN(with_moods(300, 0), **SETTINGS)


@pytest.fixture(scope="module")
def untagged():
    documents = [TaggedDocument(d.words, [n]) for n, d in enumerate(with_moods(300, 0))]
    return DocRNN(documents, **SETTINGS)


def test_the_nearest_tag_is_right_more_often_than_without_steering(tagged, untagged):
    def right(model):
        means = {
            mood: model.infer_vectors(d for d in with_moods(300, 0) if d.tags == [mood]).mean(0)
            for mood in ("glad", "sad")
        }
        new = with_moods(200, 1)
        glad = model.infer_vectors(new) @ (means["glad"] - means["sad"]) > 0
        return np.mean(glad == [d.tags == ["glad"] for d in new])

    assert right(tagged) > right(untagged) + 0.1


def test_the_language_model_is_still_told_the_topic(tagged, untagged):
    def gain(model):
        texts = [d.words for d in with_moods(30, 1)]
        return (
            model.score(texts, model.infer_vectors(texts)) - model.score(texts, np.zeros(24))
        ).mean()

    assert gain(tagged) > 0.9 * gain(untagged) > 0


@pytest.mark.parametrize(
    ("tag", "steers"),
    [
        (lambda n: n % 3, True),
        (lambda n: n, False),
        (lambda n: "all", False),
        (lambda n: n % 2, False),  # unrelated to the text
        (lambda n: n % 3 if n < 12 else n, False),
    ],
)
def test_only_shared_tags_that_tell_something_steer(tag, steers):
    rows = np.random.default_rng(0).normal(size=(300, 30)) + 3 * np.eye(30)[np.arange(300) % 3]
    found = steered(rows.astype("f4"), [[tag(n)] for n in range(300)], 8)
    assert (found is not None) == steers


@pytest.mark.parametrize("call", ["add_documents", "train"])
def test_one_more_text_joins_the_mean_of_a_saved_tag(tagged, call, tmp_path):
    tagged.save(tmp_path / "a.h5")
    model, count = (
        DocRNN.load(tmp_path / "a.h5"),
        sum(d.tags == ["sad"] for d in with_moods(300, 0)),
    )
    getattr(model, call)([TaggedDocument(["t0w1", "c1"], ["sad"])])
    expected = (count * tagged.dv["sad"] + model.infer_vector(["t0w1", "c1"])) / (count + 1)
    np.testing.assert_allclose(model.dv["sad"], expected, atol=1e-6)


def test_a_shared_tag_in_a_file_without_counts_is_not_replaced(tagged):
    pickled = tagged.__getstate__()
    content, arrays = pickled["file"]
    arrays = {name: array for name, array in arrays.items() if not name.startswith("shared/")}
    model = DocRNN.__new__(DocRNN)
    model.__setstate__({**pickled, "format": 2, "file": (content, arrays)})
    model.add_documents([TaggedDocument(["t0w1", "c1"], ["sad"])])
    expected = (150 * tagged.dv["sad"] + model.infer_vector(["t0w1", "c1"])) / 151
    np.testing.assert_allclose(model.dv["sad"], expected, atol=1e-6)
