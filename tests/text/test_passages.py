import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn import tokenize
from docrnn.text.passages import passages

SENTENCE = "The parcel was left at the wrong door again."


def pieces(text):
    return [text[start:end] for start, end in passages(text)]


@pytest.mark.parametrize("text", ["", " \f ", f" {SENTENCE}\n\n" * 30])
def test_a_short_text_is_one_passage(text):
    assert pieces(text) == [text]


def test_paragraphs_become_passages_and_a_heading_joins_the_next():
    paragraphs = [" ".join([SENTENCE] * count) for count in (12, 25, 9, 18)]
    paragraphs[1] = f"Methods\n\n{paragraphs[1]}"
    assert pieces("\n\n".join(paragraphs)) == paragraphs


@pytest.mark.parametrize(
    ("unit", "end"),
    [
        (f"{SENTENCE} ", "."),
        ("The parcel was left\nat the wrong door again. ", "."),
        ("我的包裹又被放在了错误的门口，请尽快处理。", "。"),
        ("ERROR disk full on node seven\n", "seven"),
        ("word ", "word"),
        ("字", "字"),
    ],
)
def test_a_run_on_text_is_cut_at_its_strongest_pauses(unit, end):
    found = pieces(unit * (9000 // len(unit)))
    assert all(piece.endswith(end) and 50 <= len(tokenize(piece)) <= 310 for piece in found)


def test_no_passage_crosses_a_page():
    assert pieces("one\f\ftwo\n\fthree\f") == ["one", "two", "three"]


@given(st.lists(st.sampled_from(["a", " ", "\n", "\f", ". ", "。", "字" * 99, "word " * 99])))
def test_only_whitespace_is_left_out(parts):
    text = "".join(parts)
    edges = [0, *itertools.chain(*passages(text)), len(text)]
    assert edges == sorted(edges)
    assert not "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)).strip()
