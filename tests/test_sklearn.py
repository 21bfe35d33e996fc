import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from docrnn import DocRNN
from docrnn.sklearn import DocRNNTransformer

TOPICS = np.arange(120) % 3


@pytest.fixture(scope="module")
def texts(topic_documents):
    return [" ".join(document.words).upper() for document in topic_documents]


@pytest.fixture(scope="module")
def fitted(texts):
    transformer = DocRNNTransformer(8)
    return transformer, transformer.fit_transform(text for text in texts)


def test_fit_transform_of_a_generator_equals_transform(fitted, texts):
    transformer, vectors = fitted
    np.testing.assert_allclose(vectors, transformer.transform(texts), atol=1e-5, strict=True)
    assert vectors.shape == (120, 8)
    assert not np.shares_memory(vectors, transformer.model_.dv.vectors)
    assert transformer.model_.tokenizer == "docrnn-1"


def test_every_form_of_input_gives_the_same_vectors(fitted, texts, topic_documents):
    transformer, vectors = fitted
    tokens = [document.words for document in topic_documents]
    for X in (
        tokens,
        topic_documents,
        np.array(texts),
        np.array(texts)[:, None],
        pd.Series(texts, index=range(120, 0, -1)),
        pd.Series(map(np.array, tokens)),
        pd.DataFrame({"text": texts}),
    ):
        np.testing.assert_allclose(transformer.transform(X), vectors, atol=1e-5)
    rows = [words[:3] for words in tokens]
    np.testing.assert_array_equal(
        transformer.transform(np.array(rows)), transformer.transform(rows)
    )
    assert transformer.transform([]).shape == (0, 8)


def test_a_pickled_copy_gives_pandas_output_with_the_inputs_index(fitted, texts):
    transformer, vectors = fitted
    copy = pickle.loads(pickle.dumps(transformer)).set_output(transform="pandas")
    frame = copy.transform(pd.Series(texts[:2], index=["a", "b"]))
    assert list(frame.index) == ["a", "b"]
    assert list(frame.columns) == [f"docrnntransformer{i}" for i in range(8)]
    np.testing.assert_allclose(frame, vectors[:2], atol=1e-5)


def test_a_column_transformer_with_the_users_tokenizer(texts):
    columns = make_column_transformer((DocRNNTransformer(4, tokenizer=str.split), "text"))
    frame = columns.set_output(transform="pandas").fit_transform(pd.DataFrame({"text": texts}))
    model = columns.named_transformers_["docrnntransformer"].model_
    assert frame.shape == (120, 4)
    assert "T0W1" in model.wv and model.tokenizer is None


def test_grid_search(texts):
    search = GridSearchCV(
        make_pipeline(DocRNNTransformer(), LogisticRegression()),
        {"docrnntransformer__vector_size": [8, 16]},
        cv=[(np.arange(90), np.arange(90, 120))],
        refit=False,
        error_score="raise",
    )
    assert search.fit(texts, TOPICS).cv_results_["mean_test_score"].min() > 0.95


def test_a_clone_has_the_settings_and_no_model(fitted):
    fresh = clone(fitted[0])
    assert fresh.get_params() == fitted[0].get_params()
    with pytest.raises(NotFittedError):
        fresh.transform(["t0w1"])


def test_defaults_are_the_models():
    models = inspect.signature(DocRNN).parameters
    for name, default in DocRNNTransformer().get_params().items():
        assert name == "tokenizer" or default == models[name].default


def test_a_pretrained_model_survives_cloning_and_sets_the_size(trained_model, texts):
    transformer = clone(DocRNNTransformer(pretrained=trained_model))
    with pytest.warns(UserWarning, match="vector_size="):
        assert transformer.fit_transform(texts[:30]).shape == (30, trained_model.vector_size)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("t0w1", "Put a single text in a list"),
        (pd.Series(["t0w1", None]), "Text 1: .*fillna"),
        (pd.DataFrame({"a": ["t0w1"], "b": ["t0w2"]}), "one column"),
        (np.array([["t0w1", "t0w2 t0w3"]]), "one column"),
        ({"t0w1": "t0w2"}, "received a dict"),
    ],
)
def test_bad_input_is_named_and_keeps_the_fitted_model(fitted, X, message):
    transformer, model = fitted[0], fitted[0].model_
    for method in (transformer.transform, transformer.fit):
        with pytest.raises(ValueError, match=message):
            method(X)
    assert transformer.model_ is model


# check_estimator feeds numeric tables, so it skips text transformers. These checks need no data.
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_transformers_unfitted",
        "check_get_feature_names_out_error",
    ],
)
def test_scikit_learns_own_checks(check):
    getattr(estimator_checks, check)("DocRNNTransformer", DocRNNTransformer())
