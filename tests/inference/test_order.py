"""The order block, against a plain reading of one segment after another."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn import DocRNN
from docrnn.inference.encoder import feature_stream

TEXTS = ["a b c a b c a b c", "c b a c b a c b a"] * 10


@pytest.fixture(scope="module")
def ordered():
    fixed = {"sampled_segments": 3}
    return DocRNN(TEXTS, None, 4, order=1.0, hidden_size=3, bptt_steps=4, passes=1, _fixed=fixed)


def by_hand(state, words):
    reader = state.reader
    known = [state.vocabulary.words[n - 1] for n in reader["words"]]
    symbols = [-1, *(known.index(word) + 1 if word in known else 0 for word in words)]
    segments = [symbols[start : start + 4] for start in range(0, len(symbols), 4)]
    total = np.zeros(12)
    for number in {0, (len(segments) - 1) // 2, len(segments) - 1}:
        h = np.zeros(3)
        for symbol in segments[number]:
            h = np.tanh(reader["L"][symbol] + h @ reader["H"])
            total += (symbol >= 0) * np.maximum(h @ reader["regions"] - reader["cuts"], 0)
    return np.sqrt(total + 0.01) - 0.1


@given(st.lists(st.lists(st.sampled_from("abcz"), max_size=30), min_size=1, max_size=5))
def test_the_features_of_any_batch(ordered, texts):
    state = ordered._ready()
    expected = [by_hand(state, words) for words in texts]
    np.testing.assert_allclose(next(feature_stream(state, texts, 1)).blocks[1], expected, atol=1e-4)


def test_the_features_of_a_text_too_long_to_hold(ordered):
    words, state = list("abcab" * 20_001), ordered._ready()
    np.testing.assert_allclose(
        next(feature_stream(state, [words], 1)).blocks[1][0], by_hand(state, words), atol=1e-4
    )


def test_one_bag_in_two_orders_has_two_vectors_and_explain_adds_up(ordered):
    cosine = ordered.dv.similarity(0, 1)
    without = DocRNN(TEXTS, vector_size=4, order=0, passes=1).dv.similarity(0, 1)
    assert without == pytest.approx(1, abs=1e-5)
    same_order = ordered.similarity_unseen_docs(list("abc" * 3), list("abc" * 4))
    assert 1 - cosine > 3 * (1 - same_order) > 0
    shares = ordered.explain(list("abc" * 3), list("cba" * 3), topn=None)
    assert sum(share for _, share in shares) == pytest.approx(cosine, abs=1e-5)


def test_an_update_teaches_the_language_model_and_leaves_the_order_block_alone():
    model = DocRNN(TEXTS, vector_size=16, passes=1)
    more = ["x y z x y z x y z"] * 60
    model.build_vocab(more, update=True)
    assert "".join(model.generate(model.encode("x y z"), length=4, temperature=0)) != "xyzx"
    model.train(more)
    assert model.infer_vector(list("abc" * 3)) @ model.dv[0] > 0.99
    assert "".join(model.generate(20, length=4, temperature=0)) == "xyzx"
