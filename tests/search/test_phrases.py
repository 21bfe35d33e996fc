import pytest

from docrnn.text.languages import stop_words
from docrnn.themes.naming import Describer, holds

OTHERS = ["The parcel is late.", "Where is my refund?", "I forgot the password", "天气很好"] * 10


def name_of(texts, taken=(), language="english"):
    return Describer([*texts, *OTHERS], stop_words(language), language).name(texts, taken)


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (
            ["Card not working", "Help, card not working!", "my card not working"],
            "card not working",
        ),
        (["I haven't received money", "Still haven't  received money."], "haven't received money"),
        (["Wi-Fi drops, sadly", "the wi-fi drops"], "wi-fi drops"),
        (["Write to ann@shop.example: invoice", "ann@shop.example invoice"], "invoice"),
        (["我的银行卡丢了", "银行卡丢失", "昨天银行卡丢在家"], "银行卡丢"),
        (["it is what it is", "42"], None),
    ],
)
def test_a_name_is_a_phrase_as_its_texts_write_it(texts, name):
    assert name_of(texts) == name
    assert name is None or any(holds(text, name) for text in texts)


def test_a_name_is_unlike_those_that_are_taken():
    texts = ["Exchange rate. Cash abroad.", "The exchange rate, cash abroad", "exchange rates"]
    assert name_of(texts, ["wrong exchange rates"]) == "cash abroad"
    assert name_of(texts, ["Cash"]) == "exchange rate"


def test_stop_words_are_those_of_the_language():
    texts = ["Die Rechnung ist falsch", "die Rechnung kam"]
    assert name_of(texts, language="german").startswith("rechnung")
    assert name_of(texts, language="english").startswith("die")
