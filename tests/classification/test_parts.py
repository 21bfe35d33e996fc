import numpy as np
import pytest
from scipy.sparse import csr_array, hstack, random_array
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from docrnn.classification import svm
from docrnn.classification.blending import fitted_weights
from docrnn.classification.features import Ngrams, words_and_marks
from docrnn.classification.heads import Examples


def test_the_solver_finds_what_liblinear_finds(monkeypatch):
    random, rows = np.random.default_rng(0), 600
    terms = csr_array(random_array((rows, 80), density=0.05, rng=random, dtype="f4"))
    vectors = random.normal(0, 0.4, (rows, 5)).astype("f4")
    labels = (terms @ random.normal(size=(80, 2)) + vectors[:, :2]).argmax(1)
    scales = random.uniform(0.5, 1, 80)
    joined = hstack([terms * scales, vectors / 2]).toarray()
    weights = dict(enumerate((np.bincount(labels) / 300).clip(max=1) ** -0.5))
    peer = LinearSVC(tol=1e-8, intercept_scaling=0.1**0.5, class_weight=weights)
    expected = peer.fit(joined, labels).decision_function(joined)
    monkeypatch.setattr(svm, "_BLOCK_CLASSES", 1)
    monkeypatch.setattr(svm, "_MOST_PASSES", 1000)
    monkeypatch.setattr(svm, "_TOLERANCE", 1e-6)
    found = svm.fit(terms, vectors, labels, np.arange(rows), 2, (scales, 0.5), 2)
    np.testing.assert_allclose(found.scores(terms, vectors).T, [-expected, expected], atol=0.003)


def test_the_ngrams_are_the_strong_tfidf():
    texts = ["My card, my CARD!", "a card is late", "is my top-up late?", "top card"] * 2
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True)
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    expected = hstack([words.fit_transform(texts), runs.fit_transform(texts)]) / 2**0.5
    found = Ngrams.learn(texts, 2).matrix(texts)
    np.testing.assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray(), 1e-5)


def test_marks_are_tokens_and_no_word_is_cut_at_a_vowel_sign():
    assert words_and_marks("C++? नमस्ते") == ["c", "+", "+", "?", "नमस्ते"]


def test_a_term_is_scaled_by_the_root_of_its_divergence_among_the_rows_given():
    terms = csr_array(np.float32([[1, 1, 1], [1, 1, 0], [0, 1, 0], [0, 1, 0], [1, 0, 1]]))
    examples = Examples(terms, np.ones(3), np.zeros((5, 1)), np.array([0, 0, 1, 1, 1]), 2)
    shares = np.array([[3 / 4, 1 / 4], [1 / 2, 1 / 2], [2 / 3, 1 / 3]])  # each count, plus one
    expected = np.sqrt((shares * np.log(2 * shares)).sum(1))
    found = examples._telling(np.arange(4))
    np.testing.assert_allclose(found / found[0], expected / expected[0], atol=1e-3)


def test_the_weights_that_drew_the_labels_are_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 3, 3)).astype("f4")
    labels = random.multinomial(1, softmax(scores @ [2, 0.5, -0.3], 1)).argmax(1)
    scores = np.array([np.roll(own, -label, 0) for own, label in zip(scores, labels, strict=True)])
    assert fitted_weights(scores, np.ones(2)) == pytest.approx([2, 0.5, -0.3], abs=0.1)
    assert fitted_weights(scores, np.ones(2), np.array([1.5, 9]))[0] == 1.5
    assert fitted_weights(scores[:0], np.array([1, 3])).tolist() == [1, 3, 0]


def test_a_sequence_is_also_known_by_its_ends():
    random = np.random.default_rng(0)
    texts = random.choice(list("ACDEFG"), (40, 200)).tolist()
    ngrams = Ngrams.learn(texts, 2)
    first, last = texts[0][:30], texts[0][-30:]
    found = ngrams.matrix([texts[0], first + texts[1] + last, last + texts[0] + first])
    whole, same_ends, swapped = found[:, len(ngrams.words.idf) :].toarray()
    assert np.array_equal(whole, same_ends) and not np.allclose(whole, swapped)
