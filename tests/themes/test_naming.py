import numpy as np
import pytest

from docrnn.text.languages import stop_words
from docrnn.themes import prose
from docrnn.themes.naming import Describer, holds

OTHERS = ["The parcel is late.", "Where is my refund?", "I forgot the password", "天气很好"] * 10


def described(texts, others=OTHERS, language="english"):
    everything, stem = [*texts, *others], prose.stemmer(stop_words(language), language)
    return Describer(np.arange(len(everything)), everything.__getitem__, stem), np.arange(
        len(texts)
    )


def name_of(texts, peers=(), **options):
    describer, own = described(texts, **options)
    return describer.name(own, peers)


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (
            ["card not working", "Help, card not working!", "my card not working"],
            "card not working",
        ),
        (["I haven't received money", "Still haven't  received money."], "haven't received money"),
        (["Wi-Fi drops, sadly", "the Wi-Fi drops"], "Wi-Fi drops"),
        (["Write to ann@shop.example: invoice", "ann@shop.example invoice"], "invoice"),
        (["{code:java} shot.png 404 invoice", "invoice https://a.example/b <br> .png"], "invoice"),
        (["我的银行卡丢了", "银行卡不见了", "昨天补办银行卡"], "银行"),
        (["パスワードを忘れました", "パスワードが違います"], "パスワード"),
        (["invoice shows the wrong total"] * 3, "shows the wrong total"),
        (["it is what it is", "42"], ""),
    ],
)
def test_a_name_is_a_phrase_as_its_texts_write_it(texts, name):
    assert name_of(texts) == name
    assert any(holds(text, name) for text in texts)


def test_a_name_differs_in_substance_from_its_peers():
    texts = ["Exchange rate. cash abroad.", "The exchange rate, cash abroad", "exchange rate"]
    assert name_of(texts, ["wrong exchange rates"]) == "cash abroad"
    assert name_of(texts, ["Cash"]) == "exchange rate"


def test_a_title_counts_for_more_than_a_body():
    texts = [f"Driver crash\nSee the attached trace. Run {n}" for n in range(3)]
    texts += ["Slow start\nSee the attached trace."]
    assert name_of(texts) == "Driver crash"


def test_a_theme_of_two_subjects_is_named_for_both():
    assert name_of(["lost card"] * 5 + ["blocked PIN"] * 4) == "lost card, blocked PIN"


def test_stop_words_are_those_of_the_language():
    texts = ["Die Rechnung ist falsch", "die Rechnung kam"]
    assert name_of(texts, language="german").startswith("Rechnung")
    assert name_of(texts, language="english").lower().startswith("die")


@pytest.mark.parametrize(
    "file", ["image-2021-09-08.png", "IMG_0042.PNG", "請求書.png", "a (1).png"]
)
def test_a_file_ending_is_no_word_whatever_it_follows(file):
    assert "png" not in map(str.lower, prose.pieces(f"see {file} in .NET"))
    assert "NET" in prose.pieces(f"see {file} in .NET")
