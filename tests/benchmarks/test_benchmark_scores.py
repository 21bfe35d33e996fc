"""The benchmark's measures and peers, on cases whose answers are known."""

import gzip
import math

import numpy as np
import pytest
from scipy import sparse

from benchmarks import measure, metrics
from benchmarks.datasets import Corpus, Row
from benchmarks.jobs import Job
from benchmarks.methods import GLOVE


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_search_counts_the_ten_nearest_by_cosine(form):
    angles = np.linspace(0, 1.5, 20)
    lengths = np.arange(1, 21)[:, None] ** 3  # would reverse the order of plain dot products
    index = lengths * np.column_stack([np.cos(angles), np.sin(angles)])
    labels, query = np.array(list("b" + "a" * 6 + "b" * 13)), np.array([[1.0, 0.0]])
    found = metrics.search(form(index), labels, form(query), np.array(["a"]))
    assert found == {"p_at_10": 0.6, "knn": 1.0}


def test_classification_is_weighted_by_class_size():
    train, test = np.eye(2)[[0, 0, 1, 1]], np.eye(2)[[0, 0, 1, 1]]
    found = metrics.classify(train, np.array(list("aabb")), test, np.array(list("aaab")))
    f1 = 3 / 4 * 4 / 5 + 1 / 4 * 2 / 3
    assert found == pytest.approx({"precision": 7 / 8, "recall": 3 / 4, "f1": f1})


def test_ratings_are_compared_above_the_diagonal():
    vectors = np.array([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]])
    corpus = Corpus([], [Row("", "", "")] * 3, "ratings", np.triu(vectors @ vectors.T))
    assert metrics.score(corpus, vectors, vectors) == {"pearson": pytest.approx(1)}
    assert metrics.score(corpus, vectors, 0 * vectors) == {"pearson": 0}


def test_a_half_may_find_either_copy_of_its_story():
    stories = [Row("", "", text) for text in ("twice", "twice", "once", "other")]
    found = metrics.score(Corpus(stories, stories, "halves"), np.eye(4), np.eye(4)[[1, 0, 2, 2]])
    assert found == {"found_first": 0.75}


def test_sublinear_tfidf_drops_rare_words_and_damps_counts(tmp_path):
    embedder = measure.create(Job("", "tfidf-sublinear"), tmp_path, 1)
    embedder.fit([["a", "b", "rare"], ["a", "b"]])
    ((a, b),) = embedder.infer_one(["a", "a", "a", "b", "rare"]).toarray()
    assert a / b == pytest.approx(1 + math.log(3))


def test_average_glove_skips_unknown_words(tmp_path):
    (tmp_path / GLOVE).write_bytes(gzip.compress(b"a 1 0\nb 0 4\n"))
    vectors = measure.create(Job("", "glove"), tmp_path, 1).fit([["a", "b", "new"], ["new"]])
    assert vectors.tolist() == [[0.5, 2], [0, 0]]


@pytest.mark.parametrize(("method", "low", "high"), [("bow", 0, 0.45), ("tfidf-bigrams", 0.98, 1)])
def test_word_order_needs_bigrams(tmp_path, method, low, high):
    result = measure.quality(Job("order-small", method), tmp_path, 1)
    assert low <= result["scores"]["as is"]["f1"] <= high


@pytest.mark.parametrize(
    "job",
    [
        Job("topics", "lsa", overrides={"vector_size": 20}),
        Job("topics", "lda", overrides={"vector_size": 20, "epochs": 3}, task="validation"),
        Job("topics", "pv-dbow", overrides={"vector_size": 20, "epochs": 30}, task="transductive"),
    ],
    ids=str,
)
def test_dense_peers_beat_chance_on_planted_topics(tmp_path, job):
    scores = measure.quality(job, tmp_path, 1)["scores"]
    assert set(scores) == {"as is", "centred"}
    assert scores["centred"]["f1"] > 0.3  # five classes


def test_the_pca_sample_has_forty_documents_of_five_labels():
    labels = metrics.labels_of([Row("", f"label{i % 20}", "") for i in range(2000)])
    groups = metrics.pca_sample(np.random.default_rng(0).normal(size=(2000, 8)), labels)
    assert [np.shape(points) for points in groups.values()] == [(40, 2)] * 5
