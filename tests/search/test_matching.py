"""Earlier reports of a bug: `similar`, `match`, `pairs`, and scores that compare."""

import itertools

import numpy as np
import pandas as pd
import pytest

from docrnn.search import sweeping
from tests.conftest import planted_topics

pytestmark = pytest.mark.filterwarnings("ignore:.*zero vector")

NAMES = ["NullPointerException", "fs.s3a.endpoint", "max_retries", "TestS3AInputStream"]
PARTS = ["null pointer exception", "fs s3a endpoint", "max retries", "test s3a input stream"]
LETTERS = str.maketrans("0123456789", "bdfghjklmn")  # chance draws only words of letters


def ids(hits):
    return [hit.id for hit in hits]


def test_the_keyword_score_is_a_tfidf_cosine(empty):
    empty.add(list("abc"), ["kettle\nleaks leaks", "leaking\nroof", "door\nstuck"])
    rare, shared = (1 + np.log(4 / 2)) ** 1.25, (1 + np.log(4 / 3)) ** 1.25
    title, second = 1.2, (1 + 1 / 50) ** -0.5
    a = np.array([title * rare, (1 + np.log(2)) * second * shared, 0])
    b = np.array([0, title * shared, second * rare])
    (hit,) = empty.similar("a", mode="keyword")
    assert hit.score == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-5)
    assert (hit.id, hit.words) == ("b", ["leaks"])
    assert empty.similar("b", mode="keyword")[0].score == pytest.approx(hit.score)


def test_hybrid_lies_between_keywords_and_vectors(index):
    scores = {
        mode: {hit.id: hit.score for hit in index.similar(0, 200, mode=mode)}
        for mode in ("keyword", "hybrid", "vector")
    }
    low, middle, high = (by_id[3] for by_id in scores.values())
    assert low < middle < high
    assert all(hit.id % 3 == 0 for hit in index.similar(0))


@pytest.mark.parametrize(("name", "parts"), list(zip(NAMES, PARTS, strict=True)))
def test_a_name_matches_whole_first_and_then_by_its_parts(index, name, parts):
    index.add(["parts", "whole"], [f"Seen {parts} today", f"Seen {name} today"])
    assert ids(index.search(name, 2)) == ["whole", "parts"]
    assert ids(index.match([f"{name} again"], 2)[0]) == ["whole", "parts"]
    assert "whole" in ids(index.search(parts, 2))


def test_a_title_weighs_more_than_the_same_words_below_it(empty):
    empty.add(["body", "title"], ["kettle leaks\ndoor stuck", "door stuck\nkettle leaks"])
    empty.add(["flat"], ["door stuck kettle leaks"])
    scores = {hit.id: hit.score for hit in empty.match(["door stuck"], mode="keyword")[0]}
    assert scores["title"] > scores["flat"] > scores["body"]


def test_match_answers_as_similar_would_and_adds_nothing(index, topic_texts):
    found = index.match(iter(topic_texts[:20]), 4, {"n": {"<": 100}})
    assert len(index) == 120
    for id, (itself, *others) in enumerate(found):
        expected = index.similar(id, 3, where={"n": {"<": 100}})
        assert (itself.id, itself.score) == (id, pytest.approx(1, abs=1e-3))
        assert ids(others) == ids(expected)
        assert set(others[0].words) <= set(topic_texts[id].split()) & set(others[0].text.split())
    assert index.match([]) == [] and index.match([""]) == [[]]
    with pytest.raises(TypeError, match="list of texts"):
        index.match("t0w1")


def test_a_table_of_texts_is_read_by_its_rows(index, topic_texts):
    table = pd.DataFrame({"id": [7, 8, 9], "text": topic_texts[:3]})
    for find in (index.match, index.search_many):
        assert list(map(ids, find(table))) == list(map(ids, find(topic_texts[:3])))


def test_pairs_stand_once_strongest_first_with_the_scores_of_similar(index, topic_texts):
    index.add(["copy"], [topic_texts[7] + " c1"])
    pairs = index.pairs(2)
    named, scores = [(p.first.id, p.second.id) for p in pairs], [p.score for p in pairs]
    assert named[0] == (7, "copy") and scores == sorted(scores, reverse=True)
    assert len(set(map(frozenset, named))) == len(named) >= len(index)
    first, second, score, _ = pairs[5]
    exact = {hit.id: hit.score for hit in index.similar(first.id, 200)}
    assert score == pytest.approx(exact[second.id], abs=1e-4)
    assert index.pairs(2, most=3) == pairs[:3]
    assert all(p.first.id % 3 == p.second.id % 3 == 1 for p in index.pairs(where={"topic": 1}))


def test_a_pair_shows_words_that_it_holds_and_a_name_once(empty):
    texts = ["A removable disk", "Removed the NullPointerException", "removed NullPointerException"]
    empty.add(range(3), texts)
    assert empty.pairs()[0].words == ["nullpointerexception", "removed"]


def test_a_shared_template_does_not_pair_all_with_all(empty, monkeypatch):
    monkeypatch.setattr(sweeping, "_LONGEST_RUN", 10)
    sizes, heaviest = [], sweeping._heaviest
    monkeypatch.setattr(sweeping, "_heaviest", lambda m, n: sizes.append(m.nnz) or heaviest(m, n))
    empty.add(range(400), (f"Nightly build failed on machine x{n % 200}" for n in range(400)))
    pairs = empty.pairs(1)
    assert {(p.first.id, p.second.id) for p in pairs} == {(n, n + 200) for n in range(200)}
    assert max(sizes) < 400**2 / 10


@pytest.mark.parametrize("mode", ["hybrid", "keyword", "vector"])
def test_scores_compare_across_queries(index, mode):
    own = [" ".join(each.words[:6]) for each in planted_topics(10, seed=5)]
    foreign = [f"the cafeteria coffee machine is broken c{n}" for n in range(10)]
    for find in (index.search_many, index.match):
        good, bad = (find(texts, 5, mode=mode) for texts in (own, foreign))
        assert all(0 < hit.score <= 1 for hit in itertools.chain(*good, *bad))
        assert min(hits[0].score for hits in good) > max(h[0].score if h else 0 for h in bad)


def test_chance_lies_between_a_foreign_query_and_a_real_one(index, topic_texts):
    foreign, real = (
        "the cafeteria coffee machine is broken c1",
        " ".join(topic_texts[4].split()[:8]),
    )
    index.add(range(120), [text.translate(LETTERS) for text in topic_texts])
    foreign, real = foreign.translate(LETTERS), real.translate(LETTERS)
    assert index.search(foreign)[0].score < index.chance(foreign) < index.search(real)[0].score
