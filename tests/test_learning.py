"""Planted structure is found, and real text gives sound vectors.

A random word table is a random projection of tf-idf, and passes many a test. So each test of
learning shows that an untrained model fails it.
"""

import copy
import itertools
from functools import partial

import numpy as np
import pytest
from gensim.test.utils import datapath
from sklearn.svm import LinearSVC

from docrnn import DocRNN, TaggedDocument, tokenize
from tests.conftest import untrained


def share_of_own_topic(vectors, topics, among, their_topics):
    nearest = np.argsort(-vectors @ among.T)[:, :10]
    return (np.asarray(their_topics)[nearest] == np.asarray(topics)[:, None]).mean()


@pytest.mark.parametrize(
    "make",
    [
        partial(DocRNN, vector_size=4),
        partial(DocRNN, vector_size=16, lm_weight=0),
        partial(DocRNN, vector_size=16, pooling=False, passes=5),
        partial(DocRNN.as_published, sentence_end="c0", vector_size=16, passes=5),
    ],
    ids=["recipe", "no recurrence", "free", "published"],
)
def test_every_kind_finds_topics_and_infers_what_dv_holds(make, topic_documents, make_topics):
    def share(model):
        new, old = map(model.infer_vectors, (make_topics(30, seed=1, length=12), topic_documents))
        return share_of_own_topic(new, np.arange(30) % 3, old, np.arange(120) % 3)

    model = make(topic_documents)
    assert share(model) > 0.9 > share(untrained(topic_documents, make))
    assert model.history[-1]["loss"] < model.history[0]["loss"]
    alone = [model.infer_vector(document.words) for document in topic_documents[:9]]
    np.testing.assert_allclose(alone, model.dv.vectors[:9], atol=1e-5)


def test_the_recurrence_finds_classes_that_differ_only_in_word_order():
    random = np.random.default_rng(0)
    successors = [random.permutation(12) for _ in range(2)]
    labels, documents = np.arange(500) % 2, []
    for tag, label in enumerate(labels):
        symbols = [random.integers(12)]
        for _ in range(63):
            follows = random.random() < 0.6
            symbols.append(successors[label][symbols[-1]] if follows else random.integers(12))
        documents.append(TaggedDocument([f"s{symbol}" for symbol in symbols], [tag]))

    def accuracy(model):
        vectors = model.infer_vectors(documents)
        return LinearSVC().fit(vectors[:400], labels[:400]).score(vectors[400:], labels[400:])

    assert accuracy(DocRNN(documents[:400], vector_size=32)) >= 0.95
    assert accuracy(DocRNN(documents[:400], vector_size=32, lm_weight=0)) < 0.8
    assert accuracy(untrained(documents[:400], vector_size=32)) < 0.8


def test_the_light_order_block_of_short_texts_tells_a_command_from_its_reverse():
    random = np.random.default_rng(0)
    ways, labels = (
        list(itertools.permutations(["savings", "card", "wallet"], 2)),
        np.arange(900) % 6,
    )
    texts = [
        f"w{random.integers(200)} move it from {ways[n][0]} to {ways[n][1]} w{random.integers(200)}"
        for n in labels
    ]

    def accuracy(model):
        vectors = model.encode(texts)
        return LinearSVC().fit(vectors[:600], labels[:600]).score(vectors[600:], labels[600:])

    model = DocRNN(texts[:600])
    assert model.order == pytest.approx(0.3)
    assert accuracy(model) > 0.95
    assert max(accuracy(DocRNN(texts[:600], order=0)), accuracy(untrained(texts[:600]))) < 0.7


def test_bigrams_tell_negation_apart_without_the_recurrence():
    texts = ["not good but bad", "not bad but good"]
    documents = [TaggedDocument(texts[tag % 2].split(), [tag]) for tag in range(40)]
    model = DocRNN(documents, vector_size=8, lm_weight=0, ngrams=2)
    control = DocRNN(documents, vector_size=8, lm_weight=0)
    assert model.dv.similarity(0, 1) < 0 < 0.99 < control.dv.similarity(0, 1)
    assert "not good" not in model.wv
    assert "not good" in dict(model.explain(documents[0], documents[2]))


def test_half_of_a_news_story_finds_the_other_half_without_a_word_in_common():
    with open(datapath("lee_background.cor"), encoding="latin-1") as lines:
        stories = [tokenize(line) for line in lines]
    firsts = [words[: len(words) // 2] for words in stories]
    rests = [
        [w for w in words if w not in first]
        for words, first in zip(stories, map(set, firsts), strict=True)
    ]

    def found(model, among):
        cosines = model.infer_vectors(firsts) @ model.infer_vectors(among).T
        return (cosines.argmax(1) == np.arange(300)).mean()

    documents = [TaggedDocument(words, [n]) for n, words in enumerate(stories)]
    model = DocRNN(documents)
    assert found(model, rests) > 0.8 > 0.1 > found(untrained(documents), rests)
    assert found(model, stories) > 0.9
    assert model.tokenizer == "docrnn-1"


def test_words_and_documents_share_a_space(trained_model, untrained_model, topic_documents):
    def shares(model):
        vectors, words = model.infer_vectors(topic_documents), model.wv.index_to_key
        topics = [int(word[1]) if word[0] == "t" else -1 for word in words]
        probes = model.wv[[f"t{n % 3}w{n}" for n in range(30)]]
        return [
            share_of_own_topic(vectors, np.arange(120) % 3, model.wv.get_normed_vectors(), topics),
            share_of_own_topic(probes, np.arange(30) % 3, vectors, np.arange(120) % 3),
        ]

    assert min(shares(trained_model)) > 0.95 > max(shares(untrained_model))
    assert all(
        w[:2] == "t1" for w, _ in trained_model.wv.most_similar([trained_model.dv[1]], topn=5)
    )


def test_a_document_longer_than_a_batch_counts_in_full(topic_documents, monkeypatch):
    monkeypatch.setattr("docrnn.text.spool.CHUNK_TOKENS", 30_000)
    start, end = ([f"t{topic}w{n % 30}" for n in range(40_000)] for topic in (0, 1))
    long = TaggedDocument(start + end + ["last", "last"], ["long"])
    model = DocRNN([*topic_documents, long], vector_size=16, passes=3)
    assert model.wv.get_vecattr("last", "count") == 2

    def gap(words):
        """How much nearer the text is to the second topic than to the third."""
        cosines = model.dv.vectors[:120] @ model.infer_vector(words)
        return cosines[1::3].mean() - cosines[2::3].mean()

    assert gap(long.words) == pytest.approx(gap(start[:30] + end[:30]), abs=0.05)
    assert gap(long.words) > gap(end) / 2 > gap(start)  # `start` alone is the text cut short
    np.testing.assert_allclose(model.infer_vector(long.words), model.dv["long"], atol=1e-5)


def test_a_grown_model_learns_new_topics_and_keeps_the_old(model, make_topics):
    before = model.dv.vectors.copy()
    more = make_topics(120, first_tag=120, seed=2, topics=(0, 1, 3))
    model.build_vocab(more, update=True)
    control = copy.copy(model)
    model.train(more)
    assert not all(word.startswith("t3") for word, _ in control.wv.most_similar("t3w0", topn=5))
    np.testing.assert_array_equal(model.dv.vectors[:120], before)
    assert model.dv.index_to_key == list(range(240))
    assert all(word.startswith("t3") for word, _ in model.wv.most_similar("t3w0", topn=5))
    familiar = np.flatnonzero(np.arange(120) % 3 < 2)
    new = model.dv.vectors[120 + familiar]
    assert share_of_own_topic(new, familiar % 3, before, np.arange(120) % 3) > 0.95


@pytest.mark.filterwarnings("ignore:.*no word that the model knows")
@pytest.mark.parametrize(
    "texts", [["a a"], ["a b a b", "c d c d"], ["a b c a b c"] * 200, ["", "a", "a", "b"]], ids=len
)
def test_the_smallest_and_dullest_corpora_give_sound_vectors(texts):
    documents = [TaggedDocument(text.split(), [n]) for n, text in enumerate(texts)]
    model = DocRNN(documents, vector_size=8)
    alone = [model.infer_vector(document.words) for document in documents]
    known = [any(word in model.wv for word in document.words) for document in documents]
    np.testing.assert_allclose(np.linalg.norm(model.dv.vectors, axis=1), known, atol=1e-5)
    np.testing.assert_allclose(alone, model.dv.vectors, atol=1e-5)


def test_old_documents_are_still_found_after_ten_times_as_many_on_new_topics(make_topics):
    old, new = make_topics(40), make_topics(400, first_tag=40, seed=1, topics=range(3, 9))
    model = DocRNN(old, vector_size=32, lm_weight=0)
    model.build_vocab(new, update=True)
    control = copy.copy(model)
    model.train(new)
    found = (model.infer_vectors(old + new) @ model.dv.vectors.T).argmax(1) == np.arange(440)
    assert found[:40].mean() > 0.9
    assert found[40:].all()
    topics = np.arange(400) % 6
    assert share_of_own_topic(model.dv.vectors[40:], topics, model.dv.vectors[40:], topics) > 0.95
    words = [[f"t{3 + n % 6}w{n}"] for n in range(30)]
    learned, unlearned = (
        share_of_own_topic(m.infer_vectors(words), topics[:30], m.infer_vectors(new), topics)
        for m in (model, control)
    )
    assert learned > 0.95 > unlearned


def test_near_duplicates_are_similar_even_when_they_are_the_whole_corpus():
    endings = ("water every night", "water every morning", "oil every night")
    texts = [f"the pump in the basement leaks {ending}" for ending in endings]
    vectors = DocRNN(texts, min_count=1, lm_weight=0).dv.vectors
    assert 0.5 < (vectors @ vectors.T).min() < 0.99


@pytest.mark.filterwarnings("ignore:.*no word that the model knows")
def test_batches_with_no_known_word_do_no_harm():
    texts = ["a b a b", "c d c d"] + [f"once{n}" for n in range(3000)]
    model = DocRNN(texts, vector_size=4, hidden_size=4, passes=1)
    assert model.dv.most_similar([model.encode("a b")], topn=1)[0][0] == 0
    assert np.isfinite(model.score([["a", "b"]])).all()
