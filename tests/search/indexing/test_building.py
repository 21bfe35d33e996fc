"""`Index.build` and `rebuild`: boilerplate, training and the user's own tokens."""

import pickle
import warnings

import numpy as np
import pytest

from docrnn import DocRNN, Index, TaggedDocument
from docrnn.search.index import view
from docrnn.search.indexing import building

FOOTER = "\n\nThis message is confidential and meant for the addressee alone."
QUOTE = "\n\nOn Monday, Support <help@example.org> wrote:\n> t2w1 t2w2 t2w3 t2w4 t2w5"
QUICK = {"order": 0, "lm_weight": 0}


def vector_of(index, id):
    with view(index) as now:
        return now.vectors[now.slots[now.ids(now.slots).index(id)]].copy()


def spelled(text):
    """Cleaner is compared without its digits, so a subject needs words of letters."""
    return text.translate(str.maketrans("0123456789", "abcdefghij"))


@pytest.fixture(scope="module")
def letters(topic_texts):
    return [spelled(text) + "." + FOOTER * (n % 2) for n, text in enumerate(topic_texts)]


@pytest.fixture(scope="module")
def built(tmp_path_factory, letters):
    path = tmp_path_factory.mktemp("built") / "a.db"
    with Index.build(path, iter(range(120)), iter(letters), **QUICK) as index:
        yield index


def test_boilerplate_is_left_out_of_training_vectors_updates_and_queries(built, letters):
    model, own = built.model, letters[0]
    assert model.vector_size == 300 and "confidential" not in model.wv
    built.add(["new"], [own + FOOTER + QUOTE])
    np.testing.assert_allclose(vector_of(built, "new"), model.encode(own), atol=1e-5)
    assert built.search(own + FOOTER + QUOTE) == built.search(own)


def test_nothing_is_lost(built, letters):
    assert built[1].text == letters[1]
    assert all("addressee" in hit.text for hit in built.search("addressee", 50))
    assert len(built.search(FOOTER, 50)) == 50


def test_keeping_boilerplate_and_the_settings_outlive_a_rebuild(tmp_path, letters):
    settings = {"keep_boilerplate": True, "vector_size": 8, "min_count": 1, **QUICK}
    with Index.build(tmp_path / "a.db", range(120), letters, **settings) as index:
        index.add(["new"], [f"{letters[0]} walrus"])
        index.rebuild(seed=7)
        model = index.model
        assert "confidential" in model.wv and "walrus" in model.wv
        assert (model.vector_size, model.seed, model.lm_weight) == (8, 7, 0)


def test_a_large_collection_gets_narrower_vectors(tmp_path, letters, monkeypatch):
    monkeypatch.setattr(building, "_room", lambda: 4 * 300 * 119)
    with Index.build(tmp_path / "a.db", range(120), letters, **QUICK) as index:
        assert index.model.vector_size == 100


@pytest.mark.filterwarnings("error::UserWarning")
def test_texts_that_share_no_word_are_indexed(tmp_path):
    texts = ["card lost", "app crashes", " "]  # nor does a blank one bring a warning
    with Index.build(tmp_path / "a.db", [1, 2, 3], texts, **QUICK) as index:
        assert index.search("crashes", mode="vector")[0].id == 2


def test_a_failed_build_leaves_nothing(tmp_path, path, trained_model):
    with pytest.raises(FileExistsError):
        Index.build(path, ["a"], ["t0w1"])
    faults = [
        ("no documents", [], {}),
        ("as the text", [None], {}),
        ("vector_sise", ["t0w1"], {"vector_sise": 8}),
        ("leave out seed", ["t0w1"], {"model": trained_model, "seed": 2}),
    ]
    for message, texts, settings in faults:
        with pytest.raises((TypeError, ValueError), match=message):
            Index.build(tmp_path / "b.db", range(len(texts)), texts, **settings)
    assert list(tmp_path.iterdir()) == [path]


def by_commas(text):
    return text.split(",")


@pytest.fixture(scope="module")
def tunes():
    texts = ["A#,b c,D", "b c,D,e'", "e',F,F,A#"]
    model = DocRNN(vector_size=8, min_count=1)
    model.build_vocab([TaggedDocument(by_commas(text), [n]) for n, text in enumerate(texts)])
    return model, texts


def test_an_own_tokenizer_is_used_and_asked_for_again(tmp_path, tunes):
    model, texts = tunes
    with warnings.catch_warnings(action="error"):
        index = Index.create(tmp_path / "a.db", model, tokenizer=by_commas)
        index.add(range(3), texts)
    with index, pickle.loads(pickle.dumps(index)) as twin:
        np.testing.assert_allclose(
            vector_of(index, 0), model.infer_vector(by_commas(texts[0])), atol=1e-6
        )
        assert twin.search(texts[1], mode="vector")[0].id == 1
    with Index.open(tmp_path / "a.db") as index:
        assert index.search("F", mode="keyword")[0].id == 2
        for call in (lambda: index.add([3], ["D"]), lambda: index.search("D"), index.rebuild):
            with pytest.raises(ValueError, match="by_commas.*tokenizer="):
                call()


def test_without_its_tokenizer_a_model_warns(tmp_path, tunes):
    model, texts = tunes
    with Index.create(tmp_path / "a.db", model) as index, pytest.warns(UserWarning) as caught:
        index.add(range(3), texts)
    assert "tokeniser of your own" in str(caught[0].message)


def test_zero_vectors_are_not_stored_in_silence(index):
    with pytest.warns(UserWarning, match="1 of 2 texts .* zero vector"):
        index.add(list("abc"), ["t0w1", "zzz", ""])
