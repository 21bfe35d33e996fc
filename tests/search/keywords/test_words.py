"""Words as people type them, in the collection's language."""

import contextlib
import sqlite3

import pytest

from docrnn import Index
from docrnn.text import languages

pytestmark = pytest.mark.filterwarnings("ignore:.*zero vector")

TEXTS = {
    "version": "Since we moved to v4.4.7 last week, nothing prints and nobody here knows why",
    "near version": "firmware 4.7.4 or 4.4.7.1",
    "address": "Please send the receipt to user.one@example.org, since nobody reads the old box",
    "near address": "one.user@example.org user.one@example.com",
    "umlaut": "Bitte schreiben Sie künftig an büro@example.org, und nicht mehr an uns",
    "near umlaut": "büro example.org",
    "host": "No answer from 10.0.1.12, nor from https://www.example.net/help/start today",
    "near host": "10.0.12.1 example.net/start/help",
    "c": "Vitamin C",
    "c++": "We need a senior C++17 developer for the engine",
    "c#": "我们需要C#开发",
    ".net": "The portal is written in .NET and needs care",
    "net": "Net price",
    "wi-fi": "The Wi‑Fi drops",
    "email": "Please change my email",
    "covid": "COVID-19 rules",
}
GERMAN = ["Die Rechnungen sind falsch", "Das Paket ist nicht da", "Wir warten auf die Antwort"]


def ids(hits):
    return [hit.id for hit in hits]


@pytest.fixture(scope="module")
def typed(tmp_path_factory, trained_model):
    with Index.create(tmp_path_factory.mktemp("typed") / "a.db", trained_model) as index:
        index.add(list(TEXTS), TEXTS.values())
        yield index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("4.4.7", "version"),
        ("firmware v4.4.7?", "version"),
        ("User.One@example.org", "address"),
        ("büro@example.org", "umlaut"),
        ("10.0.1.12", "host"),
        ("example.net/help/start", "host"),
        ("c++", "c++"),
        ("C#", "c#"),
        ("Ｃ＃", "c#"),
        ("C", "c"),
        (".NET", ".net"),
        ("wifi", "wi-fi"),
        ("wi fi", "wi-fi"),
        ("e-mail", "email"),
        ("covid19", "covid"),
    ],
)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_word_is_found_as_typed(typed, query, expected, mode):
    assert typed.search(query, mode=mode)[0].id == expected


def test_a_language_is_not_its_letter(typed):
    assert ids(typed.search("C++", mode="keyword")) == ["c++"]
    assert typed.search("F#", mode="keyword") == []


@pytest.mark.parametrize(("code", "near"), [("4.4.7", "4.7.4 4.4 7"), ("ERR-42", "42 err")])
def test_a_code_that_many_name_still_comes_first(index, code, near):
    index.add(range(200, 230), [f"{'t0w1 ' * 40} {code}"] * 15 + [near] * 15)
    assert sorted(ids(index.search(code, 15))) == list(range(200, 215))


def test_a_hyphen_in_the_query_does_not_favour_hyphens(index):
    index.add(["spaced", "hyphen"], ["boundary layer", "boundary-layer"])
    assert index.search("boundary-layer", mode="keyword")[0].id == "spaced"


def test_the_language_follows_the_collection(tmp_path, trained_model):
    with Index.create(tmp_path / "a.db", trained_model) as index:
        index.add(["first"], ["Mahnungen"])
        assert index.language == "english"
        index.add(range(3), GERMAN)
        assert index.language == "german"
        assert ids(index.search("die Rechnung", mode="keyword")) == [0]
        assert ids(index.search("Mahnung", mode="keyword")) == ["first"]


def test_a_named_language_stays(tmp_path, trained_model):
    with Index.create(tmp_path / "a.db", trained_model, language="en") as index:
        index.add(range(3), GERMAN)
        index.rebuild(trained_model)
        assert index.language == "english"
    with pytest.raises(ValueError, match="Unknown language"):
        Index.create(tmp_path / "b.db", trained_model, language="elvish")
    assert not (tmp_path / "b.db").exists()


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("french", "Je ne peux pas payer avec ma carte, et la facture est en retard"),
        ("spanish", "No puedo pagar con mi tarjeta, y la factura de los servicios es muy alta"),
        ("portuguese", "Não consigo pagar com o meu cartão, e a fatura dos serviços está alta"),
        ("dutch", "Ik kan niet met mijn kaart betalen en de rekening is te hoog"),
        ("russian", "Я не могу войти в кабинет, и у меня нет пароля"),
        ("english", "Pro ten pod " + " ".join(f"part{n}" for n in range(60))),
        ("english", "a b c d e f g a e i o la de"),
    ],
)
def test_a_language_is_told_by_its_stop_words(tmp_path, trained_model, language, text):
    with Index.create(tmp_path / "a.db", trained_model) as index:
        index.add([0], [text])
        assert index.language == language


def test_stems_of_another_snowball_are_made_again(tmp_path, trained_model):
    with Index.create(tmp_path / "a.db", trained_model) as index:
        index.add([0], ["Two universities"])
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as sql, sql:
        sql.execute("UPDATE stems SET stem = 'older' || stem")
        sql.execute("UPDATE lexicon SET stemmer = '0.1'")
    with Index.open(tmp_path / "a.db") as index:
        assert ids(index.search("university", mode="keyword")) == [0]


def test_languages_without_a_stop_list_are_named_and_told_apart():
    assert languages.checked("no") == "norwegian"
    serbian = "Не могу да се пријавим на свој налог, а лозинка коју сам добио више не ради."
    assert languages.detected([serbian]) == "serbian"
    assert "问题" not in languages.stop_words("chinese")
