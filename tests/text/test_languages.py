import pytest

from docrnn.text import languages


@pytest.mark.parametrize(
    ("language", "query", "written"),
    [
        ("english", "refund", "refunded refunds"),
        ("english", "resume", "résumé resumes"),
        ("english", "доставка", "доставкой доставки"),
        ("russian", "refund", "refunds"),
        ("german", "rechnung", "rechnungen"),
        ("german", "strasse", "straße straßen"),
        ("french", "réserver", "réservée réservations"),
        ("french", "reservee", "réservée"),
        ("spanish", "factura", "facturas"),
        ("english", "فاتورة", "الفاتورة والفاتورة بالفاتورة للفاتورة وفاتورة فاتورتي"),
        ("arabic", "بطاقة", "البطاقة ببطاقة بطاقتي وبطاقتك"),
        ("arabic", "الحساب", "حساب لحساب حسابي لحسابي"),
        ("arabic", "اشتراك", "الاشتراك اشتراكي"),
        ("arabic", "بنك", "البنك والبنك فبالبنك"),
        ("english", "앱", "앱이 앱을 앱에서는 앱으로 앱들이"),
        ("korean", "고양이", "고양이가 고양이는 고양이"),
        ("korean", "배송이", "배송 배송을"),
        ("korean", "앱을", "앱이"),
        ("korean", "iphone", "iphone을"),
    ],
)
def test_a_word_finds_its_forms(language, query, written):
    asked = languages.query_stems(query, language)
    assert [word for word in written.split() if not asked & languages.stems(word, language)] == []


@pytest.mark.parametrize(
    ("language", "query", "written"),
    [
        ("none", "refund", "refunds"),
        ("english", "rechnung", "rechnungen"),
        ("arabic", "بطاقة", "الطاقة"),
        ("korean", "사과", "사이"),
    ],
)
def test_a_word_does_not_find_another(language, query, written):
    assert not languages.query_stems(query, language) & languages.stems(written, language)


def test_a_language_is_named_in_full_or_by_two_letters():
    assert languages.checked("DE") == languages.checked("German") == "german"
    with pytest.raises(ValueError, match="'klingon'.*english"):
        languages.checked("klingon")


def test_stop_words_hold_no_subject():
    assert {"der", "die", "eine", "wir"} <= languages.stop_words("german")
    assert not {"bill", "computer", "fire"} & languages.stop_words("english")
    assert "cuenta" not in languages.stop_words("spanish")
    assert "في" in languages.stop_words("arabic")
