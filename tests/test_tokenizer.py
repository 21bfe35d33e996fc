"""Saved models rely on these answers: they must never change."""

import copy
import itertools
import pickle
import tomllib
import unicodedata
import zlib
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docrnn.tokenizer import Tokens, tokenize

KNOWN_ANSWERS = {
    "": [],
    " \t\n...": [],
    "The Shuttle reached orbit.": ["the", "shuttle", "reached", "orbit"],
    "a B-52's snake_case 3.14": ["a", "b", "52", "s", "snake", "case", "3", "14"],
    "it’s l'été—fini": ["it", "s", "l", "été", "fini"],
    "CAFE\u0301 Straße": ["café", "straße"],
    "İstanbul ΟΔΟΣ Привет": ["istanbul", "οδος", "привет"],
    "हिन्दी भाषा।": ["हिन्दी", "भाषा"],
    "مَرْحَبًا שָׁלוֹם": [unicodedata.normalize("NFC", word) for word in ("مَرْحَبًا", "שָׁלוֹם")],
    "می\u200cخواهم": ["میخواهم"],
    "한국어 문장": ["한국어", "문장"],
    "自然语言，猫": ["自然", "然语", "语言", "猫"],
    "コーヒーを": ["コー", "ーヒ", "ヒー", "ーを"],
    "ｶﾞｽ": ["ガス"],
    "GPU加速器2台": ["gpu", "加速", "速器", "2", "台"],
    "กินข้าว": ["กิน", "นข้", "ข้า", "าว"],
    "ทำดี": ["ทำ", "ำดี"],
    "Ｆｕｌｌ ﬁne x²": ["full", "fine", "x2"],
    "Acme™ © 5€": ["acme", "5"],
    "co\u00adop\u00a0a\u200bb\ufeff": ["coop", "a", "b"],
    "great👍🏽❤️": ["great", "👍", "❤"],
    "\x1b[1;32mok\x1b[0m a\x00b": ["ok", "a", "b"],
    "a\ud800b \u0301": ["a", "b"],
}


@pytest.mark.parametrize("text", KNOWN_ANSWERS, ids=ascii)
def test_known_answers(text):
    assert tokenize(text) == KNOWN_ANSWERS[text]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text())
def test_composed_and_decomposed_text_give_the_same_tokens(text):
    tokens = tokenize(text)
    assert tokens == tokenize(unicodedata.normalize("NFC", text))
    assert tokens == tokenize(unicodedata.normalize("NFD", text))
    assert " ".join(tokens).split() == tokens


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters(max_codepoint=127)))
def test_the_ascii_shortcut_agrees_with_the_general_rule(text):
    assert tokenize(text + " é") == [*tokenize(text), "é"]
    assert tokenize(text.replace(" ", "—")) == tokenize(text)


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\uff9e\u0301", "\u0f73"], ids=ascii)
def test_a_long_run_of_marks_is_sorted_before_python_would_sort_it_slowly(marks, monkeypatch):
    text, normalize = "a" + marks * 200, unicodedata.normalize

    def checked(form, text):
        apart = "".join(normalize(form.replace("C", "D"), character) for character in text)
        classes = [unicodedata.combining(character) for character in apart]
        assert sum(a > b > 0 for a, b in itertools.pairwise(classes)) < 5
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", checked)
    assert tokenize(text) == [normalize("NFKC", text)]


def test_the_character_classes_never_change():
    classes = tomllib.loads(files("docrnn").joinpath("tokenizer.toml").read_text())
    assert zlib.crc32(repr(classes).encode()) == 3814928433


def test_tokens_keep_the_tokenizers_name_through_copies():
    tokens = tokenize("red fox")
    for other in (tokens, pickle.loads(pickle.dumps(tokens)), copy.deepcopy(tokens)):
        assert isinstance(other, Tokens)
        assert (other, other.tokenizer) == (["red", "fox"], "docrnn-1")


@pytest.mark.parametrize("text", [None, b"red fox", ["red"]])
def test_only_a_str_is_text(text):
    with pytest.raises(TypeError, match="Expected a str"):
        tokenize(text)
