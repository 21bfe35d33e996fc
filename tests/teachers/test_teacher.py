import importlib.util
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gensim.models import KeyedVectors

from docrnn.teachers import is_teacher, load_teacher
from docrnn.teachers.pieces import whole_words


def teacher_that(answer):
    return SimpleNamespace(encode=answer)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("owner/model-v1.5", True),
        ("here", True),
        (Path("here"), True),
        (teacher_that(len), True),
        ("here/mistyped", False),
        ("./owner/model", False),
        ("/owner/model", False),
        ("a/b/c", False),
        (Path("owner/model"), False),
        ("mistyped", False),
        ("data/glove.6B.100d.TXT", False),
        ("data/vectors.bin.gz", False),
        ("s3://bucket/vectors", False),
        (KeyedVectors(3), False),
        (SimpleNamespace(encode=len, infer_vector=len), False),
        (None, False),
    ],
)
def test_a_name_is_told_from_a_path(source, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here").mkdir()
    assert is_teacher(source) is expected


def test_answers_come_back_in_the_order_of_the_texts():
    teacher = load_teacher(teacher_that(lambda texts: [[len(text), 1] for text in texts]))
    lengths = np.random.default_rng(0).integers(50, size=600)
    vectors = teacher.encode(["x" * length for length in lengths], "lessons")
    assert vectors.dtype == np.float32
    assert vectors[:, 0].tolist() == lengths.tolist()
    assert teacher.encode([], "nothing").shape == (0, 2)
    assert teacher.words() == []
    assert teacher.record == {"name": "SimpleNamespace", "revision": None}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda texts: np.full((len(texts), 4), np.nan), "NaN"),
        (lambda texts: np.full((len(texts), 4), 1e300), "infinity"),
        (lambda texts: np.ones(len(texts)), r"returned the shape \(3,\)"),
        (lambda texts: np.ones((1, 4)), r"returned the shape \(1, 4\)"),
        (lambda texts: np.ones((len(texts), 0)), r"returned the shape \(3, 0\)"),
        (lambda texts: np.ones((len(texts), 5, 4)), r"returned the shape \(3, 5, 4\)"),
        (lambda texts: [[1] * len(text) for text in texts], "list is not that"),
        (lambda texts: None, "a vector for each text"),
    ],
)
def test_bad_answers_are_refused_on_loading(answer, message):
    with pytest.raises(ValueError, match=message):
        load_teacher(teacher_that(answer))


@pytest.mark.parametrize(("default", "asked"), [(None, "query: red"), ("query", "red")])
def test_a_sentence_transformer_of_e5_gets_its_prompt_once(default, asked):
    model = teacher_that(lambda texts: [[len(text), 1] for text in texts])
    model.model_card_data = SimpleNamespace(base_model="intfloat/e5-base-v2")
    model.default_prompt_name = default
    assert load_teacher(model).encode(["red"])[0, 0] == len(asked)


def test_later_answers_are_checked_too():
    teacher = load_teacher(teacher_that(lambda texts: np.ones((len(texts), len(texts)))))
    with pytest.raises(ValueError, match=r"shape \(2, 3\)"):
        teacher.encode(["a", "b"])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"\.\[teacher\]"):
        load_teacher("owner/model")


@pytest.mark.parametrize(
    "vocabulary",
    [
        {"[CLS]": 0, "été": 4, "the": 1, "##ing": 2, "a": 3, "...": 5},
        [["<s>", 0], ["▁été", -9], ["ing", -2], ["▁the", -1], ["▁", -1]],
        {"<s>": 0, "Ġthe": 1, "ing": 2, "ĠÃªtre": 3},
    ],
)
def test_whole_words_of_each_kind_of_tokeniser(vocabulary):
    expected = ["the"] if "Ġthe" in vocabulary else ["the", "été"]
    assert whole_words(json.dumps({"model": {"vocab": vocabulary}})) == expected
