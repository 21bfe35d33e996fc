import numpy as np
import pytest
from scipy.sparse import csr_array, hstack
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer

from docrnn.classification.blending import fitted_weights
from docrnn.classification.features import Ngrams, words_and_marks
from docrnn.classification.heads import telling


def test_the_ngrams_are_the_strong_tfidf():
    texts = ["My card, my CARD!", "a card is late", "is my top-up late?", "top card"] * 2
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True)
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    expected = hstack([words.fit_transform(texts), runs.fit_transform(texts)]) / 2**0.5
    found = Ngrams.learn(texts, 2)[1]
    np.testing.assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray(), 1e-5)


def test_marks_are_tokens_and_no_word_is_cut_at_a_vowel_sign():
    assert words_and_marks("C++? नमस्ते") == ["c", "+", "+", "?", "नमस्ते"]


def test_a_term_is_scaled_by_the_root_of_its_divergence():
    terms = csr_array(np.float32([[1, 1, 1], [1, 1, 0], [0, 1, 0], [0, 1, 0]]))
    shares = np.array([[3 / 4, 1 / 4], [1 / 2, 1 / 2], [2 / 3, 1 / 3]])  # each count, plus one
    expected = np.sqrt((shares * np.log(2 * shares)).sum(1))
    found = telling(terms, np.array([0, 0, 1, 1]), np.ones(3))
    np.testing.assert_allclose(found / found[0], expected / expected[0], atol=1e-3)


def test_the_weights_that_drew_the_labels_are_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 3, 3)).astype("f4")
    labels = random.multinomial(1, softmax(scores @ [2, 0.5, -0.3], 1)).argmax(1)
    assert fitted_weights(scores, labels, np.ones(2)) == pytest.approx([2, 0.5, -0.3], abs=0.1)
    assert fitted_weights(scores, labels, np.ones(2), np.array([1.5, 9]))[0] == 1.5
    assert fitted_weights(scores[:0], labels[:0], np.array([1, 3])).tolist() == [1, 3, 0]


def test_a_sequence_is_also_known_by_its_ends():
    random = np.random.default_rng(0)
    texts = random.choice(list("ACDEFG"), (40, 200)).tolist()
    ngrams, _ = Ngrams.learn(texts, 2)
    first, last = texts[0][:30], texts[0][-30:]
    found = ngrams.matrix([texts[0], first + texts[1] + last, last + texts[0] + first])
    whole, same_ends, swapped = found[:, len(ngrams.words.idf) :].toarray()
    assert np.array_equal(whole, same_ends) and not np.allclose(whole, swapped)
