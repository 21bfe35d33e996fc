import math

import numpy as np
import pytest

from docrnn import DocRNN, TaggedDocument
from tests.conftest import untrained


def test_the_probabilities_of_all_next_words_add_up_to_one(trained_model):
    texts = [["c1", word] for word in trained_model.wv.index_to_key]
    values = trained_model.score(texts, [trained_model.dv[0]] * len(texts), per_token=True)
    assert np.exp([second for _, second in values]).sum() == pytest.approx(1, abs=1e-4)


def test_totals_tokens_and_perplexities_agree(trained_model, topic_documents):
    texts = [topic_documents[0], topic_documents[1].words[:5], []]
    tokens, totals = (trained_model.score(texts, per_token=each) for each in (True, False))
    assert list(map(len, tokens)) == [40, 5, 0]
    np.testing.assert_allclose(totals, list(map(np.sum, tokens)))
    perplexities = trained_model.score(iter(texts), perplexity=True)
    np.testing.assert_allclose(perplexities, np.exp(-totals / [40, 5, 1]))
    given = trained_model.score(texts[:2], trained_model.infer_vectors(texts[:2]))
    np.testing.assert_allclose(given, totals[:2], rtol=1e-4)


def test_a_text_is_likelier_under_its_own_topic_and_gibberish_is_unlikely(
    trained_model, untrained_model, make_topics
):
    text = make_topics(1, seed=5)[0]
    own, other = trained_model.score([text, text], trained_model.dv[[0, 1]])
    assert own > other + 10 > other + np.ptp(untrained_model.score([text] * 2, np.eye(2, 24)))
    cost = math.log(4800 * (len(trained_model.wv) + 1))
    assert trained_model.score([["xq"] * 40])[0] == pytest.approx(-40 * cost)
    assert other > -40 * cost


def test_generated_text_follows_the_document_and_the_seed(trained_model, untrained_model):
    def on_topic(tokens):
        return np.mean([token.startswith("t1") for token in tokens if token.startswith("t")])

    tokens = trained_model.generate(1, length=200, seed=0)
    assert len(tokens) == 200
    assert on_topic(tokens) > 0.8 > on_topic(untrained_model.generate(1, length=200, seed=0))
    assert tokens == trained_model.generate(trained_model.dv[1], 200, seed=0)
    assert tokens != trained_model.generate(1, 200, seed=1)


def test_generation_continues_a_learned_order():
    documents = [TaggedDocument(list("abcde" * 8), [n]) for n in range(40)]
    model = DocRNN(documents, vector_size=4, lm_share=1)
    assert "".join(model.generate(0, length=20, temperature=0)) == "abcde" * 4
    assert "abc" not in "".join(untrained(documents, vector_size=4).generate(0, 20, temperature=0))


def test_shares_add_up_to_the_cosine_and_name_the_common_topic(trained_model):
    a, b = ["t0w1", "t0w2", "t1w1", "c1", "unheard"], ["t0w3", "t0w2", "t2w1", "c2"]
    words, shares = zip(*trained_model.explain(a, b, topn=None), strict=True)
    assert sum(shares) == pytest.approx(trained_model.similarity_unseen_docs(a, b), abs=1e-5)
    assert list(shares) == sorted(shares, reverse=True)
    assert set(words[:3]) == {"t0w1", "t0w2", "t0w3"}
    assert [word for word, _ in trained_model.explain(a, b, topn=1)] == ["t0w2"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.score(["one text"]), TypeError, "Tokenise"),
        (lambda m: m.score([["c1"]], m.dv[[0, 1]]), ValueError, "2 vectors"),
        (lambda m: m.score([["c1"]] * 3, m.dv[[0, 1]]), ValueError, "2 vectors"),
        (lambda m: m.generate(np.ones(3)), ValueError, r"shape \(24,\)"),
        (lambda m: m.generate(np.full(24, np.nan)), ValueError, "NaN"),
        (lambda m: m.generate("absent"), KeyError, "absent"),
        (lambda m: m.generate(0, temperature=-1), ValueError, "temperature"),
        (lambda m: DocRNN(lm_weight=0).generate(0), ValueError, "lm_weight"),
    ],
)
def test_wrong_calls_are_named(trained_model, call, error, message):
    with pytest.raises(error, match=message):
        call(trained_model)


def test_one_vector_serves_many_texts(trained_model):
    texts, vector = [["c1", "t0w1"], ["t1w1"], []], trained_model.dv[0]
    expected = trained_model.score(texts, [vector] * 3)
    for one in (vector, [vector]):
        np.testing.assert_array_equal(trained_model.score(texts, one), expected)


def test_rare_words_share_their_symbol_and_follow_the_document(topic_documents, monkeypatch):
    monkeypatch.setattr("docrnn.network.language_model.MOST_WORDS", 20)
    model = DocRNN(topic_documents, vector_size=8, hidden_size=8, passes=2)
    words = model.wv.index_to_key

    def odds(model):
        vector = model.infer_vector(topic_documents[1])
        chances = np.exp(model.score([[word] for word in words], vector))
        assert chances.sum() == pytest.approx(1, abs=1e-4)
        by_topic = [chances[[word.startswith(f"t{n}") for word in words]].sum() for n in range(3)]
        return by_topic[1] / max(by_topic[0], by_topic[2])

    assert odds(model) > 5 > odds(untrained(topic_documents, vector_size=8, hidden_size=8))


def test_a_long_text_scores_as_its_beginning_does(trained_model):
    words = ["c1", "t0w1", "c2"] * 30_000
    whole, start = trained_model.score([words, words[:5000]], np.zeros(24), per_token=True)
    np.testing.assert_allclose(whole[:5000], start, atol=1e-5)
    np.testing.assert_allclose(whole[96:-96], whole[192:], atol=1e-4)  # 3 segments of 32
