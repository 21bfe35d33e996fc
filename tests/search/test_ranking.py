"""What a query finds, and in which order."""

import datetime
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn import Index
from docrnn.search import ranking
from docrnn.search.keywords import bm25

MODES = ("hybrid", "keyword", "vector")
TEXTS = {
    "refund": "Please send the refund for my broken kettle",
    "cafe": "Le café de Łódź est à côté de la Straße",
    "tokyo": "東京都の天気は晴れです",
    "kyoto": "京都で猫を見ました",
    "chinese": "我想申请退款，订单A-7731没有收到",
    "korean": "환불을 요청합니다",
    "russian": "Верните деньги за чайник",
    "not": "To be or NOT to be",
}


def ids(hits):
    return [hit.id for hit in hits]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, trained_model, topic_texts):
    with Index.create(tmp_path_factory.mktemp("mixed") / "a.db", trained_model) as index:
        index.add([*TEXTS, *range(120)], [*TEXTS.values(), *topic_texts])
        yield index


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_finds_the_topic_best_first(index, mode):
    hits = index.search("t1w3 t1w4 t1w5", mode=mode)
    assert [hit.metadata["topic"] for hit in hits] == [1] * 10
    assert sorted(hits, key=lambda hit: -hit.score) == hits


def test_vectors_find_what_keywords_miss(index):
    by_keyword = ids(index.search("t1w3", 120, mode="keyword"))
    assert sorted(by_keyword) == [d.id for d in index if "t1w3" in d.text.split()]
    assert len(by_keyword) < 30
    assert [hit.id % 3 for hit in index.search("t1w3", 35)] == [1] * 35


def test_keyword_scores_are_bm25_as_a_share_of_the_query(tmp_path, trained_model):
    with Index.create(tmp_path / "a.db", trained_model) as index:
        index.add(list("abc"), ["fox fox x y", "owl x", "x owl y y y y"])
        scores = {hit.id: hit.score for hit in index.search("fox owl", mode="keyword")}

    def idf(frequency):
        return math.log(1 + (3 - frequency + 0.5) / (frequency + 0.5))

    def term(frequency, count, length):
        tf = 1.5 * 1.5 * count  # all in the title, and within the opening words
        return idf(frequency) * tf / (tf + 1.2 * (0.25 + 0.75 * length / 4))

    expected = {"a": term(1, 2, 4), "b": term(2, 1, 2), "c": term(2, 1, 6)}
    assert scores == pytest.approx({id: each / (idf(1) + idf(2)) for id, each in expected.items()})


def test_words_that_stand_together_count_more(index):
    index.add(["apart", "together"], ["red x x x x x x wine", "x x x x x x red wine"])
    assert ids(index.search("red wine", mode="keyword")) == ["together", "apart"]


def test_frequent_terms_are_skipped_only_when_enough_documents_match(index, monkeypatch):
    expected = index.search("t1w3 c1", where={"topic": 2}, mode="keyword")
    monkeypatch.setattr(bm25, "_BUDGET", -1000)
    assert index.search("t1w3 c1", where={"topic": 2}, mode="keyword") == expected != []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("refunded kettles", "refund"),
        ("refnud", "refund"),
        ("ketle", "refund"),
        ("brokkn", "refund"),
        ("чайнки", "russian"),
        ("CAFE", "cafe"),
        ("lodz", "cafe"),
        ("strasse", "cafe"),
        ("co\u0302te\u0301", "cafe"),
        ("東京", "tokyo"),
        ("猫", "kyoto"),
        ("猫が好き", "kyoto"),
        ("退款", "chinese"),
        ("Ａ－７７３１", "chinese"),
        ("환불", "korean"),
        ("NOT", "not"),
        ('kettle NOT "broken* -please', "refund"),
        ("text:kettle AND (", "refund"),
    ],
)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_query_finds_its_document(mixed, query, expected, mode):
    assert mixed.search(query, mode=mode)[0].id == expected


@pytest.mark.parametrize(
    "query",
    ["", " *", '"', "zzzqqq", "the xylophone", "t1w3x", "大阪", "bend", "nettle soup", "refundig"],
)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.filterwarnings("error")
def test_no_match_gives_no_hits(mixed, query, mode):
    assert mixed.search(query, mode=mode) == []


def test_a_filter_that_leaves_no_match_gives_no_hits(index):
    assert index.search("t1w3 t1w4 t1w5", where={"topic": 2}) == []


@given(st.text(st.characters() | st.sampled_from("\"'*^-:(){}+ A1\ud800\0")))
def test_any_text_is_a_query(mixed, text):
    assert "refund" in ids(mixed.search(f"{text} kettle", 200))


@pytest.mark.parametrize("query", ["A-1042", "a-1042", "A1042", "ERR_NO_FUNDS", "QXZKP"])
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_rare_code_comes_first(index, topic_texts, query, mode):
    decoys = ["t0w1 t0w2 B-1042", "t0w1 t0w2 A-1043", "t0w1 t0w2 1042 a", "t0w1 no funds err"]
    index.add(["exact", *decoys], [f"{topic_texts[2]} A-1042, ERR_NO_FUNDS (QXZKP)", *decoys])
    assert index.search(f"t0w1 t0w2 {query}", mode=mode)[0].id == "exact"
    assert "exact" not in ids(index.search(query, where={"topic": 0}, mode=mode))


def test_a_typo_in_one_document_does_not_hide_the_right_word(index):
    index.add(range(200, 241), ["refnud"] + ["refund"] * 40)
    found = ids(index.search("refnud", 50, mode="keyword"))
    assert found[0] == 200 and len(found) == 41


def test_similar_by_vector_gives_cosines_of_the_others(index, trained_model, topic_texts):
    vectors = trained_model.encode(topic_texts)
    cosines = vectors @ vectors[4]
    hits = index.similar(4, 5, mode="vector")
    assert ids(hits) == np.argsort(-cosines)[1:6].tolist()
    assert [hit.score for hit in hits] == pytest.approx(cosines[ids(hits)], abs=1e-5)
    assert ids(index.similar(4, where={"n": [4, 7]})) == [7]
    with pytest.raises(KeyError, match="no document"):
        index.similar("4")


@pytest.mark.parametrize(
    "ask",
    [
        lambda index: index.search("t1w3 t2w4", 50),
        lambda index: index.search("t1w3", where={"n": [1, 4]}, mode="vector"),
    ],
)
def test_a_large_index_answers_its_first_query_without_loading(index, monkeypatch, ask):
    monkeypatch.setattr("docrnn.search.storage.view._MOST_LOADED_AT_FIRST", 0)
    index.add(range(200, 340), [f"t1w{n % 30} t2w{n % 29} c{n % 7}" for n in range(140)])
    first = {hit.id: hit.score for hit in ask(index)}
    assert first and not len(index._store._cache.columns["vectors"]._rows)
    assert first == pytest.approx({hit.id: hit.score for hit in ask(index)}, abs=1e-5)
    assert len(index._store._cache.columns["vectors"]._rows)


ROWS = [
    {"queue": "billing", "price": 5, "day": datetime.date(2024, 1, 31), "tags": ["a", "b"]},
    {"queue": "cards", "price": "19.90", "day": "2024-02-01", "open": True, "zip": "007"},
    {"queue": None, "price": np.float32(100), "day": "", "big": 2**70, "a.b'\" OR 1=1": 1},
    {"price": "ask", "a": {"b": 1}, "big": 2**70 + 1, "day": "2024-02-01 09:30:00"},
]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"queue": "billing"}, [0]),
        ({"queue": ["billing", "cards", "x"]}, [0, 1]),
        ({"queue": []}, []),
        ({"queue": None}, [2]),
        ({"queue": {"billing", "cards"}, "price": 5.0}, [0]),
        ({"price": {">": 5}}, [1, 2]),
        ({"price": {">=": 5, "<": 100}}, [0, 1]),
        ({"price": np.array([19.9, 100])}, [1, 2]),
        ({"day": {"<": datetime.date(2024, 2, 1)}}, [0]),
        ({"day": datetime.datetime(2024, 2, 1)}, [1]),
        ({"day": {">": datetime.datetime(2024, 2, 1, 8)}}, [3]),
        ({"tags": "b"}, [0]),
        ({"open": True}, [1]),
        ({"zip": 7}, []),
        ({"big": 2**70}, [2]),
        ({"a.b'\" OR 1=1": 1}, [2]),
        ({"a.b": 1}, []),
    ],
)
def test_where(index, where, expected):
    index.add(range(4), ["walrus"] * 4, ROWS)
    assert ids(index.search("walrus", where=where, mode="keyword")) == expected


@pytest.mark.parametrize("mode", MODES)
def test_where_filters_before_the_cut(index, mode):
    last = index.search("t1w3 t1w4", 20, mode=mode)[-1].id
    assert ids(index.search("t1w3 t1w4", 1, where={"n": last}, mode=mode)) == [last]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": ["t0w1"]}, "a str as the query"),
        ({"mode": "fuzzy"}, "hybrid, vector, keyword"),
        ({"topn": 0}, "topn"),
        ({"where": "n=1"}, "a dict"),
        ({"where": {"n": (1, 5)}}, "two values or a range"),
        ({"where": {"n": {"; --": 1}}}, "needs keys among"),
        ({"where": {"n": {">": 1, "<": "z"}}}, "all numbers"),
    ],
)
def test_bad_arguments_name_the_fix(index, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        index.search(**{"query": "t0w1", **options})


def test_best_equals_a_full_sort():
    scores = np.random.default_rng(0).integers(-50, 500, 20_000).astype(np.float32)
    assert ranking.best(scores, 30).tolist() == np.argsort(-scores, kind="stable")[:30].tolist()
