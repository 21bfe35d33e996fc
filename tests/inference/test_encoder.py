"""A string gets the same vector, and the same warning, by every road."""

import warnings

import numpy as np
import pytest

from docrnn import DocRNN, Index, TaggedDocument, tokenize
from docrnn.cli import main
from docrnn.sklearn import DocRNNTransformer


def untrained(tokens):
    model = DocRNN(vector_size=8, min_count=1)
    model.build_vocab([TaggedDocument(tokens[n:], [n]) for n in range(len(tokens))])
    return model


def by_encode(model, text, folder):
    return model.encode(text)


def by_add_documents(model, text, folder):
    model.add_documents({"new": text})
    return model.dv["new"]


def by_transformer(model, text, folder):
    transformer = DocRNNTransformer()
    transformer.model_ = model
    return transformer.transform([text])[0]


def by_command(model, text, folder):
    model.save(folder / "model.h5")
    (folder / "a.txt").write_text(text)
    assert main(["infer", f"{folder}/model.h5", f"{folder}/a.txt", "-o", f"{folder}/a.npy"]) == 0
    return np.load(folder / "a.npy")[0]


@pytest.mark.parametrize("road", [by_encode, by_add_documents, by_transformer, by_command])
@pytest.mark.parametrize(
    ("tokens", "text", "is_guess"),
    [
        (["cats", "purr", "and", "nap"], "Cats purr, and", False),
        (["C#4", "e-2", "G,", "c#4"], "C#4 e-2 G,", True),
        (["c++", "and", "c#", "too"], "C++ and C#", True),
        (["M", "K", "V", "L"], "MKV", True),
        (["m", "k", "v", "l"], "MK V", True),
    ],
)
def test_every_road_gives_one_vector_and_one_warning(
    road, tokens, text, is_guess, tmp_path, capsys
):
    model = untrained(tokens)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        vector = road(model, text, tmp_path)
    said = capsys.readouterr().err + "".join(str(warning.message) for warning in caught)
    np.testing.assert_allclose(vector, model.infer_vector(tokens[:3]), atol=1e-6)
    assert said.count("a tokeniser of your own") == is_guess


def test_an_index_splits_as_encode_does(tmp_path):
    with Index.create(tmp_path / "a.db", untrained(list("MKVL"))) as index:
        with pytest.warns(UserWarning, match="into characters"):
            index.add(["a", "b"], ["MKV", "M K V"])
        assert index.similar("a", mode="vector")[0][:2] == ("b", pytest.approx(1, abs=1e-5))


@pytest.mark.filterwarnings("error")
def test_a_model_that_the_command_trained_on_tokens_takes_them_as_they_are():
    model = untrained(["c++", "and", "c#", "too"])
    model._read_with = {"pretokenized": True}
    np.testing.assert_array_equal(model.encode("c++ and"), model.infer_vector(["c++", "and"]))


def test_encode_takes_the_calls_of_sentence_transformers_and_mteb(trained_model):
    texts = ["t0w1 c1", "t1w1", "t2w1"]
    expected = trained_model.encode(texts)
    batches = [{"text": texts[:2], "id": [1, 2]}, {"text": texts[2:], "id": [3]}]
    mteb = {"task_metadata": object(), "hf_split": "test", "hf_subset": "en", "prompt_type": None}
    for found in (
        trained_model.encode(inputs=texts),
        trained_model.encode_query(texts),
        trained_model.encode_document(inputs=texts, batch_size=2),
        trained_model.encode(batches, **mteb),
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.filterwarnings("ignore:.*document")
def test_a_text_has_one_vector_alone_and_in_any_batch(trained_model):
    odd = ["", "t0w1 T0W1 t0w11x", "zzz", "t1w2 é t1w3", "\x1b[31mc1", "c1 " * 70_000 + "t0w11x"]
    alone = np.array([trained_model.infer_vector(tokenize(text)) for text in odd])
    assert alone[1].any() and not alone[2].any()
    texts, expected = odd + odd[:5] * 250, np.concatenate([alone, *[alone[:5]] * 250])
    np.testing.assert_allclose(trained_model.encode(texts), expected, atol=1e-5)
    found = trained_model.infer_vectors(map(tokenize, texts))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_token_that_is_no_string_is_named_with_its_document(trained_model):
    with pytest.raises(TypeError, match="Document 800: tokens must be strings, received int"):
        trained_model.infer_vectors([["c1"]] * 800 + [["c1", 2]])
