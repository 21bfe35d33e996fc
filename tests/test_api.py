"""`help()` and docs/api.md say what the code does."""

import copy
import doctest
import inspect
import pickle
import pickletools
import re
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.utils import RULE_DEFAULT, RULE_DISCARD

import docrnn
from docrnn import DocRNN, ModelFileError, TaggedDocument

PAGE = (Path(__file__).parent.parent / "docs/api.md").read_text("utf-8")
CALLS = [name for name, _ in inspect.getmembers(DocRNN, inspect.isroutine) if name[0] != "_"]
NO_EFFECT = """alpha min_alpha start_alpha end_alpha total_examples total_words word_count
queue_factor report_delay progress_per dm dm_mean dm_concat dm_tag_count dbow_words dv dv_mapfile
window shrink_windows""".split()  # noqa: SIM905


def arguments(call):
    parameters = inspect.signature(call).parameters.values()
    return [p for p in parameters if p.name != "self" and "VAR" not in p.kind.name]


@pytest.fixture(scope="module")
def example():
    """The names that the class's own example leaves, on which the calls' examples build."""
    test = doctest.DocTestParser().get_doctest(DocRNN.__doc__, {"np": np}, "DocRNN", None, 0)
    assert doctest.DocTestRunner().run(test, clear_globs=False) == (0, 5)
    return test.globs


@pytest.mark.parametrize("name", CALLS)
def test_each_call_names_its_arguments_and_has_an_example_that_works(
    example, name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    call, names = getattr(DocRNN, name), {**example, "model": copy.copy(example["model"])}
    inferring = ["epochs"] * ("doc_words" in str(inspect.signature(call)))
    unnamed = {p.name for p in arguments(call) if not re.search(rf"\b{p.name}\b", call.__doc__)}
    assert unnamed <= {*NO_EFFECT, *inferring}
    test = doctest.DocTestParser().get_doctest(call.__doc__, names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried and not failed


def test_every_setting_is_in_the_docstring_and_the_manual():
    for name in {p.name for p in arguments(DocRNN)} - set(NO_EFFECT):
        assert f"\n        {name}: " in "\n".join(
            f"    {n}" for n in inspect.getdoc(DocRNN).split("\n")
        )
        assert f"`{name}`" in PAGE
    assert all(f"`{name}`" in PAGE for name in docrnn.__all__)


@pytest.mark.parametrize("name", CALLS)
def test_the_manual_has_each_calls_real_signature(name):
    written = re.search(rf"^\| `(?:DocRNN\.)?{name}\((.*?)\)` \|", PAGE, re.MULTILINE)[1].split(
        ", "
    )
    real = [
        p.name if p.default is p.empty else f"{p.name}={p.default!r}".replace("'", '"')
        for p in arguments(getattr(DocRNN, name))
    ]
    shown = [part for part in written if part not in ("", "*", "...")]
    assert shown == (real[: len(shown)] if written[-1] == "..." else real)


def test_encode_answers_as_sentence_transformers_does(trained_model):
    expected = trained_model.infer_vectors([["t0w1", "c1"], ["t1w1"]])
    found = trained_model.encode(iter(["T0W1, c1!", "t1w1"]), batch_size=8, show_progress_bar=False)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(trained_model.encode("t1w1"), expected[1], atol=1e-6)
    assert trained_model.encode([]).shape == (0, 24)
    with pytest.raises(TypeError, match="Text 1: expected a str"):
        trained_model.encode(["c1", None])
    with pytest.raises(ValueError, match="Leave precision out"):
        trained_model.encode("c1", precision="int8")


def test_encode_splits_at_whitespace_for_tokens_that_are_not_words():
    model = DocRNN(vector_size=4)
    model.build_vocab([TaggedDocument(["C#4", "c#4", "E-2"] * 2, [0])])
    with pytest.warns(UserWarning, match="tokenizer="):
        np.testing.assert_array_equal(model.encode("C#4"), model.infer_vector(["C#4"]))
    found = model.encode("C#4|E-2", tokenizer=lambda text: text.split("|"))
    np.testing.assert_array_equal(found, model.infer_vector(["C#4", "E-2"]))


def test_the_fingerprint_changes_with_training_alone(model, trained_model, topic_documents):
    model.add_documents(["c1"])
    model.workers, model.wv["c1"] = 1, np.ones(24)
    assert pickle.loads(pickle.dumps(model)).fingerprint == trained_model.fingerprint
    model.train(topic_documents, epochs=1)
    assert model.fingerprint != trained_model.fingerprint


def test_a_pickle_names_public_paths_only_and_a_newer_one_is_refused(model):
    for value in (model, model.dv):
        names = [
            name
            for op, name, _ in pickletools.genops(pickle.dumps(value, 2))
            if op.name == "GLOBAL"
        ]
        assert [n for n in names if "docrnn" in n] == [f"docrnn {type(value).__name__}"]
    with pytest.raises(ModelFileError, match="version 9, from a newer.*version 4"):
        DocRNN.__new__(DocRNN).__setstate__({**model.__getstate__(), "format": 9})


def without_c1(word, count, min_count):
    return RULE_DISCARD if word == "c1" else RULE_DEFAULT


@pytest.mark.filterwarnings("ignore:The pretrained vectors cover")
@pytest.mark.parametrize(
    "twin", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_of_an_untrained_model_keeps_its_arguments(twin, topic_documents):
    start = KeyedVectors(2)
    start.add_vectors(["c1", "c2", "elsewhere"], [[1, 0], [0, 1], [1, 1]])
    model = twin(DocRNN(vector_size=2, trim_rule=without_c1, pretrained=start))
    model.build_vocab(topic_documents)
    assert "elsewhere" in model.wv
    assert "c1" not in model.wv


def test_an_argument_that_cannot_be_pickled_is_named():
    with pytest.warns(UserWarning, match="trim_rule cannot be pickled"):
        assert pickle.loads(pickle.dumps(DocRNN(trim_rule=lambda *_: None))).trim_rule is None


class Holder:
    def on_train_end(self, model):
        pass


def test_a_pickled_callback_may_hold_its_model():
    model = DocRNN(callbacks=[Holder()])
    model.callbacks[0].model = model
    twin = pickle.loads(pickle.dumps(model))
    assert twin.callbacks[0].model is twin
