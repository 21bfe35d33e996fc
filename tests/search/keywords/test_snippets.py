import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn.search.keywords.snippets import LENGTH, marks, snippet

FILLER = "Nothing of note stands here. " * 20


def marked(text, *words):
    return [text[start:end] for start, end in marks(text, words)]


def test_a_snippet_is_where_most_different_words_are():
    text = f"Kettle kettle kettle. {FILLER}The kettle leaks\nat night. {FILLER}"
    found = snippet(text, {"kettle", "leaks"})
    assert found.startswith("…Nothing") and found.endswith("…")
    assert "The kettle leaks at night." in found


def test_without_a_match_it_is_the_opening():
    assert FILLER.startswith(snippet(FILLER, ())[:-1])
    assert snippet("A short\n text", {"kettle"}) == "A short text"


def test_chinese_is_cut_without_spaces():
    found = snippet("今天天气很好。" * 60 + "我想申请退款。" + "今天天气很好。" * 60, {"退款"})
    assert "退款" in found and found.startswith("…今天") and len(found) <= LENGTH + 2


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("(Refunds), no refundable", ["refunds"], ["Refunds"]),
        ("Wi-Fi in C++, not C.", ["wi-fi", "wi", "c++"], ["Wi-Fi", "C++"]),
        ("在東京都的", ["東京", "京都"], ["東京都"]),
        ("cafe\u0301 ＡＢ", ["café", "ab"], ["cafe\u0301", "ＡＢ"]),
    ],
)
def test_marks(text, words, expected):
    assert marked(text, *words) == expected


@given(st.text("ab .東", max_size=700), st.integers(0, 700))
def test_a_snippet_is_a_short_stretch_that_holds_the_word(text, at):
    text = f"{text[:at]} kettle {text[at:]}"
    found = snippet(text, {"kettle"})
    assert len(found) <= LENGTH + 2 and found.strip("…") in " ".join(text.split())
    assert marked(found, "kettle") == ["kettle"]


def test_a_hit_shows_the_words_that_matched_in_any_form(index):
    index.add(["long"], [f"<p>{FILLER * 9}</p><p>We <b>refunded</b> the caf&eacute;.</p>"])
    assert "We refunded the café." in index.search("refnuded")[0].snippet
