"""`dv` and `wv`: their cosines, their rows' order, and their files."""

import copy
import datetime
import io
import itertools
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors

from docrnn import DocRNN, TaggedDocument


def add(model, *tags, words=("c1", "t0w1")):
    model.add_documents([TaggedDocument(list(words), [tag]) for tag in tags])


CHANGES = {
    "assigned": lambda model: setattr(model.dv, "vectors", 3 * model.dv.vectors),
    "written in place": lambda model: model.dv.vectors.__setitem__(slice(9), 5),
    "replaced": lambda model: model.dv.add_vectors([3], [np.arange(24)], replace=True),
    "appended": lambda model: model.dv.add_vectors(["long"], [np.arange(24)]),
    "swapped": lambda model: (model.dv.add_vectors(["long"], [np.arange(24)]), add(model, 120)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_similarities_stay_cosines_after_any_change(model, change):
    dv, query = model.dv, model.dv[0]
    dv.most_similar([query])
    CHANGES[change](model)
    found = dv.most_similar([query], topn=None)
    rows = dv[dv.index_to_key]
    np.testing.assert_allclose(found, rows @ query / np.linalg.norm(rows, axis=1), atol=1e-5)
    np.testing.assert_allclose(dv.norms, np.linalg.norm(rows, axis=1), 1e-5)


def test_a_zero_vector_has_no_neighbours_and_is_none(model):
    model.dv["empty"] = np.zeros(24)
    assert model.dv.most_similar("empty") == model.dv.similar_by_vector(np.zeros(24)) == []
    assert len(model.dv.most_similar(0, topn=500)) == 119


def test_an_int_tag_moves_one_string_tag_and_no_more(model):
    add(model, *"abcde")
    add(model, 120, words=["c2"])
    assert model.dv.index_to_key[120:] == [120, *"bcdea"]
    np.testing.assert_array_equal(model.dv["a"], model.dv["b"])


def test_strings_get_the_next_numbers_and_keep_them():
    first, second = ["cats purr", "ships sail"], ["moons rise", "cats rise"]
    model = DocRNN(first, vector_size=4, min_count=1, lm_weight=0)
    model.build_vocab(second, update=True)
    model.train(second)
    model.add_documents(["ships rise"])
    model.train(first)
    assert model.dv.index_to_key == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(model.dv[[0, 1]], model.encode(first), atol=1e-5)


def test_the_file_follows_dv_and_vectors_path(model, tmp_path):
    first, second = tmp_path / "first.npy", tmp_path / "second.npy"
    model.vectors_path = first
    add(model, "name", 121)
    add(model, 120, words=["c2"])
    np.testing.assert_array_equal(np.load(first), model.dv[[*range(122), "name"]])
    before = first.read_bytes()
    add(copy.copy(model), 0)
    model.vectors_path = second
    add(model, 0)
    np.testing.assert_array_equal(np.load(second), model.dv.vectors)
    model.vectors_path, after = None, second.read_bytes()
    add(model, 1)
    assert (first.read_bytes(), second.read_bytes()) == (before, after)


def test_vectors_path_overwrites_nothing_but_vectors(model, topic_documents, tmp_path):
    (path := tmp_path / "corpus.txt").write_text("a b a b\n")
    with pytest.raises(ValueError, match="not a .npy file"):
        DocRNN(corpus_file=path, vectors_path=path)
    model.vectors_path = path
    with pytest.raises(ValueError, match="not a .npy file"):
        add(model, 0)
    assert path.read_text() == "a b a b\n"
    with pytest.raises(ValueError, match="one file"):
        DocRNN(topic_documents, vectors_path=tmp_path / "x", checkpoint=tmp_path / "x")


def test_a_saved_table_is_gensims_own_and_a_pickled_one_is_ours(model, tmp_path):
    model.wv.save(str(tmp_path / "wv"))
    loaded = KeyedVectors.load(str(tmp_path / "wv"))
    assert b"docrnn" not in (tmp_path / "wv").read_bytes().replace(bytes(tmp_path), b"")
    assert loaded.get_vecattr("c1", "count") == model.wv.get_vecattr("c1", "count")
    twin = pickle.loads(pickle.dumps(model.dv))
    assert twin.most_similar(0) == model.dv.most_similar(0)
    assert 120 not in twin


TINY = {"vector_size": 4, "min_count": 1, "lm_weight": 0, "passes": 1}


def test_strings_added_during_training_keep_numbers_of_their_own():
    class Adder:
        def on_train_begin(self, model):
            model.add_documents(["cats sail"])

    model = DocRNN(["cats purr", "ships sail"], **TINY)
    model.train(["cats", "ships"], callbacks=[Adder()])
    assert model.dv.index_to_key == [0, 1, 2, 3, 4]


def test_another_models_strings_do_not_bring_their_numbers_along():
    theirs = ["cats purr", "ships sail"]
    base = DocRNN(theirs, **TINY)
    model = DocRNN(["moons rise"], pretrained=base, **base.settings)
    for _ in range(2):
        model.train(theirs)
        assert model.dv.index_to_key == [0, 1, 2]


def test_training_on_a_part_of_untagged_strings_gets_a_warning():
    model, texts = DocRNN(**TINY), ["cats purr", "ships sail", "moons rise"]
    model.build_vocab(texts)
    with pytest.warns(UserWarning, match="tag the texts"):
        model.train(texts[:2])


def saved_and_loaded(model):
    model.save(file := io.BytesIO())
    return DocRNN.load(io.BytesIO(file.getvalue()))


def trained_again(model):
    model = saved_and_loaded(model)
    model.build_vocab(more := [TaggedDocument(["c1", "fresh"] * 2, [120])], update=True)
    model.train(more, epochs=1)
    return model


def given_to_another(model):
    other = DocRNN(vector_size=24)
    other.dv, other.wv = model.dv, model.wv
    return saved_and_loaded(other)


@pytest.mark.parametrize(
    "moved",
    [
        saved_and_loaded,
        trained_again,
        given_to_another,
        copy.copy,
        lambda model: pickle.loads(pickle.dumps(model)),
    ],
)
def test_values_from_set_vecattr_stay_with_their_keys(model, moved):
    model.dv["mine"] = model.wv["mine"] = np.ones(24)
    values = {"year": 1999, "share": np.float32(0.5), "title": "\ud83d\ude00", "labels": ["a", 1]}
    places = [("dv", 7), ("dv", "mine"), ("wv", "c1"), ("wv", "mine")]
    for (table, key), (name, value) in itertools.product(places, values.items()):
        getattr(model, table).set_vecattr(key, name, value)
    model.wv.set_vecattr("mine", "count", 12)
    twin = moved(model)
    for table, key in places:
        assert {name: getattr(twin, table).get_vecattr(key, name) for name in values} == values
    assert (twin.wv.get_vecattr("mine", "count"), twin.dv.get_vecattr(8, "year")) == (12, 0)
    twin.dv.set_vecattr(8, "year", 2000)
    assert model.dv.get_vecattr(8, "year") == 0


def test_a_words_count_lasts_until_training_counts_it_again(model, trained_model):
    model.wv.set_vecattr("c1", "count", 1)
    assert saved_and_loaded(model).wv.get_vecattr("c1", "count") == 1
    counted = trained_model.wv.get_vecattr("c1", "count") + 2
    assert trained_again(model).wv.get_vecattr("c1", "count") == counted


def test_a_value_that_a_file_cannot_hold_is_saved_as_text_with_a_warning(model):
    model.dv.set_vecattr(0, "day", datetime.date(2024, 2, 29))
    with pytest.warns(UserWarning, match="date are saved as text"):
        assert saved_and_loaded(model).dv.get_vecattr(0, "day") == "2024-02-29"
