import itertools
import math
import warnings

import numpy as np
import pytest

from docrnn import DocRNN, TaggedDocument
from docrnn.inference import language
from tests.conftest import untrained


@pytest.fixture(scope="module")
def prose(topic_documents):
    """The planted topics have so few words that they would pass for sequences."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("docrnn.training.language.scoring.is_symbolic", lambda _: False)
        patch.setattr("docrnn.network.language_model.MOST_WORDS", 80)
        return DocRNN(topic_documents, vector_size=8, hidden_size=8, passes=4)


def chain(count, seed):
    """Short texts over three words, in which the one before mostly decides the next."""
    random = np.random.default_rng(seed)
    steps = (random.choice(3, random.integers(4), p=[0.1, 0.8, 0.1]) for _ in range(count))
    return [["abc"[n % 3] for n in np.cumsum(own)] for own in steps]


@pytest.fixture(scope="module")
def short_texts():
    return [TaggedDocument(words, [n]) for n, words in enumerate(chain(400, seed=0))]


@pytest.mark.filterwarnings("ignore:.*no word that the model knows", "ignore:.*no n-gram counts")
@pytest.mark.parametrize("kind", ["sequences", "prose", "free", "untrained"])
def test_the_probabilities_of_all_texts_add_up_to_one(short_texts, kind, monkeypatch):
    monkeypatch.setattr("docrnn.training.language.scoring.is_symbolic", lambda _: kind != "prose")
    monkeypatch.setattr("docrnn.network.language_model.MOST_WORDS", 2)  # so that one is rare
    make = untrained if kind == "untrained" else DocRNN
    model = make(short_texts, vector_size=4, hidden_size=8, passes=1, pooling=kind != "free")
    by_length = [np.exp(model.score(itertools.product("abc", repeat=n))).sum() for n in range(7)]
    # With a fixed chance to end, the texts longer than these hold a known share.
    longer = (1 - by_length[0]) ** 7 if kind in ("free", "untrained") else 0
    assert sum(by_length) + longer == pytest.approx(1, abs=2e-3)
    assert by_length[0] == pytest.approx(0.4 if longer else 0.25, abs=0.05)


def test_the_next_word_the_end_and_unknown_words_share_all_of_the_probability(prose):
    start, state = prose.generate(0, 12, seed=0), prose._ready()
    texts = [start, *([*start, word] for word in ["unheard", *state.vocabulary.words])]
    found = language.network_of(state).log_likelihoods(map(state.vocabulary.ids, texts))
    assert np.exp([both[12].sum() for both in found]).sum() == pytest.approx(1, abs=1e-4)
    given = prose.score(texts[2:], prose.dv[0], per_token=True)
    assert np.exp([values[12] for values in given]).sum() == pytest.approx(1, abs=1e-4)


def test_a_token_is_scored_from_what_precedes_it_alone(prose, make_topics):
    first, second = (document.words for document in make_topics(2, seed=9))
    one, other = prose.score([first, first[:20] + second[20:]], per_token=True)
    np.testing.assert_allclose(one[:20], other[:20], atol=1e-4)
    np.testing.assert_allclose(one, prose.score([second, [], first], per_token=True)[2], atol=1e-4)


def test_prose_leans_towards_its_topic_so_far_but_never_loses_much_by_it(prose, make_topics):
    state, texts = prose._ready(), [text.words for text in make_topics(30, seed=9)]
    blind = state.but(scoring=state.scoring | {"weights": state.scoring["weights"] * [1, 1e-9]})

    def odds(state):
        pair = [["t0w1", "c1", last] for last in ("t0w2", "t1w2")]
        own, other = language.score(state, pair, None, perplexity=False, per_token=True)
        return own[-1] - other[-1]

    assert odds(state) > odds(blind) + 1
    control = language.score(blind, texts, None, perplexity=False, per_token=False)
    assert (prose.score(texts) > np.array(control) - 3).all()


def test_counts_that_mislead_in_a_sequence_are_soon_set_aside():
    random = np.random.default_rng(0)
    train, new = (random.choice(list("abcdefgh"), (n, 300)).tolist() for n in (30, 5))
    model = DocRNN(list(map(" ".join, train * 2)), vector_size=4, hidden_size=4, passes=1)
    unseen, seen = (np.mean(model.score(texts, per_token=True)) for texts in (new, train[:5]))
    assert math.exp(-seen) < 4 < 8 < math.exp(-unseen) < 8.4


def test_an_unknown_word_pays_for_its_spelling(prose):
    known, short, long = prose.score([["c1"], ["xq"], ["xqxqxq"]])
    assert known > short > long


def test_scores_without_counts_bring_a_warning(topic_documents, trained_model):
    model = DocRNN(topic_documents, vector_size=4, hidden_size=4, passes=1, order=0.3, lm_share=0)
    for call in (model.score, model.surprise):
        with pytest.warns(UserWarning, match="bigram model.*lm_share"):
            call([["c1"]])
    with warnings.catch_warnings(action="error"):
        trained_model.score([["c1"]])


def test_totals_tokens_and_perplexities_agree(trained_model, topic_documents):
    texts = [topic_documents[0], topic_documents[1].words[:5], []]
    tokens, totals = (trained_model.score(texts, per_token=each) for each in (True, False))
    assert list(map(len, tokens)) == [40, 5, 0]
    ends = totals - list(map(np.sum, tokens))
    assert (ends < 0).all()
    perplexities = trained_model.score(iter(texts), perplexity=True)
    np.testing.assert_allclose(perplexities, np.exp(-totals / [41, 6, 1]))
    vector = trained_model.dv[0]
    tokens, totals = (trained_model.score(texts, vector, per_token=each) for each in (True, False))
    np.testing.assert_allclose(totals, list(map(np.sum, tokens)))


@pytest.mark.filterwarnings("ignore:.*no n-gram counts")
def test_a_text_is_likelier_under_its_own_topic_and_gibberish_is_unlikely(
    trained_model, untrained_model, make_topics
):
    text = make_topics(1, seed=5)[0]
    own, other = trained_model.score([text, text], trained_model.dv[[0, 1]])
    assert own > other + 10 > other + np.ptp(untrained_model.score([text] * 2, np.eye(2, 24)))
    cost = math.log(4800 * (len(trained_model.wv) + 1))
    assert trained_model.score([["xq"] * 40], np.zeros(24))[0] == pytest.approx(-40 * cost)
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


@pytest.mark.filterwarnings("ignore:.*no n-gram counts")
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
    whole, start = trained_model.score([words, words[:5000]], per_token=True)
    np.testing.assert_allclose(whole[:5000], start, atol=1e-5)
    np.testing.assert_allclose(whole[96:-96], whole[192:], atol=1e-4)  # 3 segments of 32
