import math

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from benchmarks import metrics, odd, perplexity
from benchmarks.corpora import Corpus, Row, Split


def split(texts, answers=None):
    answers = answers or [None] * len(texts)
    return Split([Row(str(i), *pair) for i, pair in enumerate(zip(texts, answers, strict=True))])


def test_ndcg_discounts_by_rank_and_stops_at_ten():
    late = [*"0123456789", "a"]
    expected = (1 / math.log2(3)) / (1 + 1 / math.log2(3))
    assert metrics.ndcg([["x", "a"], late], [["a", "b"], ["a"]]) == pytest.approx(expected / 2)


@pytest.mark.parametrize("kind", [np.array, csr_matrix])
def test_f1_and_precision_of_planted_vectors(kind):
    corpus = Corpus("own", split([""] * 16, ["a"] * 8 + ["b"] * 8), split([""] * 3, [*"aab"]))
    train, test = [[9.0, 0]] * 8 + [[0, 1]] * 8, [[1.0, 0], [0, 1], [0, 1]]
    scores = metrics.score(corpus, kind(train), kind(test))
    assert scores == pytest.approx({"f1": 2 / 3, "p10": (0.8 + 0.2 + 0.8) / 3})


def test_search_ranks_by_cosine():
    corpus = Corpus("cranfield", split([""] * 3), split([""], [["2"]]))
    scores = metrics.score(corpus, np.array([[0.0, 9], [1, 0], [9, 9]]), np.array([[1.0, 0]]))
    assert scores == pytest.approx({"ndcg": 1 / math.log2(3)})


def test_a_trigram_sees_what_a_bigram_cannot_and_unknown_words_are_skipped():
    train, test = [list("aabb" * 200)] * 3, [[*"aabb" * 200, "rare"]]
    found = [perplexity.kneser_ney(train, test, {"a", "b"}, n) for n in (2, 3)]
    assert found == pytest.approx([2, 1], rel=0.01)


def test_odd_texts_are_found_above_nearly_all_normal_ones():
    scores, is_odd = np.array([*range(100), 49.5, 200]), np.arange(102) >= 100
    assert odd.judged(scores, is_odd) == pytest.approx({"auc": 0.75, "found": 0.5})
