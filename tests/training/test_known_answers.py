"""Each piece of training against an answer worked out from its maths."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array

from docrnn import DocRNN
from docrnn.config import Config
from docrnn.network import language_model
from docrnn.teachers import load_teacher
from docrnn.text.spool import Spool
from docrnn.training import preparation, pretrained
from docrnn.training.calibration import fitted_block
from docrnn.training.language.batches import LanguageBatch
from docrnn.training.sample import Sample
from docrnn.training.schedule import Schedule
from docrnn.training.tf import runtime
from docrnn.training.topic_batches import TopicBatch
from docrnn.training.views import View, fold_into, spectral_view
from docrnn.training.word_table import blend, consolidate
from docrnn.utils.matrices import unit

RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def tf():
    runtime.start(-1)
    import tensorflow

    return tensorflow


def slopes(loss, array):
    """The gradient of `loss` at `array`, by central differences."""
    steps = 1e-6 * np.eye(array.size).reshape(-1, *array.shape)
    return np.reshape([(loss(array + s) - loss(array - s)) / 2e-6 for s in steps], array.shape)


def prepared(texts, **settings):
    spool = Spool((text.split(), [n]) for n, text in enumerate(texts))
    start = preparation.Start(Config(min_count=1, **settings), None, None, None)
    return start.with_corpus(spool, None)[:2]


@pytest.mark.parametrize("sparse", [True, False])
def test_the_topic_loss_and_its_gradient(tf, sparse):
    from docrnn.training.tf.topic_step import loss_and_gradient

    G, noise, bias = (RANDOM.normal(size=shape) / 3 for shape in ((5, 3), (2, 3), 5))
    places = np.array([[0, 0], [0, 2], [0, 3], [1, 1], [1, 2]])
    pooled, targets = np.array([1, 0, 2, 3, 1.5]), np.array([0.5, 1, 1, 2, 1])

    def loss(G):
        p = unit(csr_array((pooled, places.T), (2, 5)) @ G)
        log_y = language_model.log_softmax(4 * (p + noise) @ G.T + bias)
        return -targets @ log_y[*places.T]

    floats = [tf.constant(a, tf.float32) for a in (G, bias, pooled, targets, noise, [4, 0, 0])]
    batch = TopicBatch(tf.range(5), floats[1], tf.constant(places), *floats[2:])
    value, gradient = loss_and_gradient(floats[0], batch, sparse)
    assert float(value) == pytest.approx(loss(G), rel=1e-5)
    np.testing.assert_allclose(gradient, slopes(loss, G), atol=1e-4)


def test_the_language_loss_and_its_gradient_through_time(tf):
    from docrnn.training.tf.language_step import loss_and_gradients

    shapes = language_model.language_shapes(Config(vector_size=2, hidden_size=3), words=3)
    w = {name: RANDOM.normal(size=shape) for name, shape in shapes.items()}
    x, d = np.array([[4, 1], [2, 0], [3, 2]]), RANDOM.normal(size=(2, 2))
    places, y = np.array([0, 1, 2, 4]), np.array([2, 0, 3, 1])  # the second segment is padded

    def loss(w):
        total, h = 0, np.zeros((2, 3))
        for step in range(3):
            h = np.tanh(w["L"][x[step]] + h @ w["H"] + d @ w["A"])
            logits = h @ w["U"].T + d @ w["V"].T + w["b"]
            for place, symbol in zip(places, y, strict=True):
                if place // 2 == step:
                    total += np.log(np.exp(logits[place % 2]).sum()) - logits[place % 2, symbol]
        np.testing.assert_allclose(language_model.states(w["L"][x] + d @ w["A"], w["H"])[-1], h)
        return total

    batch = LanguageBatch(*map(tf.constant, (x, d.astype("f4"), places, y)), None)
    value, found = loss_and_gradients({n: tf.constant(a, tf.float32) for n, a in w.items()}, batch)
    assert float(value) == pytest.approx(loss(w), rel=1e-5)
    for name in w:
        expected = slopes(lambda moved, name=name: loss({**w, name: moved}), w[name])
        np.testing.assert_allclose(found[name], expected, atol=1e-4, err_msg=name)


def test_adagrad_moves_only_its_rows(tf):
    from docrnn.training.tf.optimizers import adagrad_rows, read

    table, squares = tf.Variable(np.ones((3, 2), "f4")), tf.Variable([0.0, 0.0, 75.0])
    gradient = tf.constant([[3.0, 4.0], [3.0, 4.0]])
    adagrad_rows(
        {"G": table, "G_squares": squares}, "G", [0, 2], read(table, [0, 2]), gradient, 0.5
    )
    np.testing.assert_allclose(squares, [25, 0, 100], 1e-6)
    np.testing.assert_allclose(table, [[0.7, 0.6], [1, 1], [0.85, 0.8]], 1e-6)


def test_adam_steps_by_its_rate_and_then_by_its_averages(tf):
    from docrnn.training.tf.optimizers import adam

    variables = {name: tf.Variable([0.0]) for name in ("w", "w_mean", "w_squares")}
    adam(variables, "w", tf.constant([2.0]), 0.1, 1.0)
    np.testing.assert_allclose(variables["w"], [-0.1], 1e-5)
    adam(variables, "w", tf.constant([-1.0]), 0.1, 2.0)
    mean, squares = (0.9 * 0.2 - 0.1) / 0.19, (0.99 * 0.04 + 0.01) / 0.0199
    np.testing.assert_allclose(variables["w"], [-0.1 - 0.1 * mean / math.sqrt(squares)], 1e-5)


@pytest.mark.parametrize(("effort", "share"), [(1, 0.5), (0.5, 0.25), (0, 0)])
def test_consolidation_moves_each_word_towards_its_documents(effort, share):
    state, corpus = prepared(["a", "b"], vector_size=2, centring_prior=2, sorted_vocab=False)
    G = np.array([[0, 0], [2, 0], [0, 2]], "f4")
    # A document loses (1, 1) / (2 + 2), and its word's new estimate has the old one's length.
    estimates = 2 * unit(np.array([[0, 0], [0.75, -0.25], [-0.25, 0.75]]))
    expected = (1 - share) * G + share * estimates
    consolidate(G, state, Sample(state, corpus), effort)
    np.testing.assert_allclose(G, expected, atol=1e-6)


def test_the_schedule_of_a_first_call_and_of_later_ones():
    state, corpus = prepared(["a b"] * 200, passes=4)  # 25 batches a pass
    first = Schedule(state, corpus, epochs=3)
    assert [first.epoch_end(epoch) for epoch in range(3)] == [33, 66, 100]
    assert [first.rate(update) for update in (0, 50, 100)] == pytest.approx([1, 0.55, 0.1])
    assert sum(map(first.decay_share, range(100))) == pytest.approx(1)
    assert (first.effort(25), first.effort(100)) == (0.25, 1)
    corpora = {name: seen._replace(passes=4.0) for name, seen in state.corpora.items()}
    later = Schedule(state.but(corpora=corpora), corpus, epochs=400)  # which pad 100 updates out
    assert (later.updates, later.effort(400), later.rate(0)) == (400, 0, pytest.approx(0.1 / 2))


def test_a_plan_gives_a_small_corpus_enough_updates_and_a_gpu_wider_batches():
    small = Schedule(*prepared(["a b"] * 16))
    assert (small.batch_pieces, small.batches_a_pass, small.updates) == (8, 2, 60)
    state, corpus = prepared(["a b"] * 70_000)
    assert [Schedule(state, corpus, on_gpu=gpu).batch_pieces for gpu in (False, True)] == [
        512,
        2048,
    ]


def test_the_spectral_view_is_the_svd_of_a_matrix_of_low_rank():
    X = RANDOM.random((40, 3)) @ RANDOM.random((3, 25))
    view = spectral_view(csr_array(X.astype("f4")), Config(vector_size=3), emphasis=0.5)
    _, values, axes = np.linalg.svd(X)
    np.testing.assert_allclose(view @ view.T, axes[:3].T * values[:3] @ axes[:3], atol=1e-3)


def test_folding_a_turned_copy_of_a_table_gives_the_table():
    X, table = csr_array(RANDOM.random((30, 12), "f4")), RANDOM.standard_normal((12, 4), "f4")
    turn = np.linalg.qr(RANDOM.standard_normal((4, 4), "f4"))[0]
    config = Config(vector_size=4)
    fold_into(found := table.copy(), X, [View.of(7 * table @ turn, 2.0, X, config)], config)
    np.testing.assert_allclose(found, table, atol=1e-4)


@pytest.mark.parametrize(("copies", "share"), [(1, 2 / 32), (15, 1 / 2), (5000, 0.98)])
def test_centring_takes_more_of_the_mean_from_more_documents(copies, share):
    rows = np.tile(np.array([[5, 0], [0, 2]], "f4"), (copies, 1))  # their lengths do not count
    block = fitted_block(rows, 1.0, 0.0, Config(centring_prior=30))
    np.testing.assert_allclose(block.centre, [share / 2, share / 2], 1e-6)
    np.testing.assert_allclose(block.balanced(rows)[0], unit(np.array([2 - share, -share])), 1e-5)


@pytest.mark.parametrize("power", [0.25, 0.5])
def test_whitening_scales_each_axis_by_a_power_of_its_variance(power):
    axes = np.array([[0.6, 0.8], [-0.8, 0.6]], "f4")
    rows = np.repeat([*axes, *-axes], [90, 10, 90, 10], axis=0)  # variances of 0.9 and 0.1
    gains = (np.array([0.9, 0.1]) + 0.5 * (0.01 + 2 / 200)) ** -power  # with the floor
    whitener = fitted_block(rows, 1.0, power, Config()).whitener
    np.testing.assert_allclose(axes @ whitener, axes * gains[:, None] / gains.mean(), 1e-5)


def test_an_update_moves_each_word_by_the_new_share_of_its_evidence():
    old, new = np.full((4, 2), 8, "f4"), np.zeros((4, 2), "f4")
    blend(new, np.array([1, 0, 5, 0], "f4"), old, np.array([3, 3, 0, 0], "f4"))
    np.testing.assert_allclose(new[:, 0], [6, 8, 0, 8])  # the last is in neither corpus


def test_evidence_is_the_documents_that_hold_a_word_times_their_passes():
    model = DocRNN(["aa bb", "aa cc"], vector_size=2, min_count=1, passes=3, lm_weight=0)
    before, model.passes = model.wv["cc"].copy(), 2
    model.train(["aa bb bb"])
    state = model._ready()
    rows = state.vocabulary.ids(["aa", "bb", "cc"])
    np.testing.assert_array_equal(state.optimizer["evidence"][rows], [6 + 2, 3 + 2, 3])
    np.testing.assert_array_equal(model.wv["cc"], before)


def test_a_lesson_closes_its_share_of_the_gap_to_the_teachers_answer():
    class Opposed:
        def encode(self, texts):
            return np.array([[1, 0] if text == "a" else [-1, 0] for text in texts], "f4")

    state, corpus = prepared(["a", "b"], sorted_vocab=False)
    table = np.array([[0, 0], [3, 4], [-3, -4]], "f4")
    pretrained._correct(table, state, load_teacher(Opposed(), 1), corpus)
    start = 0.6 * np.array([0.6, 0.8])  # of length 1, and then as long as its cosine to the answer
    expected = start + (np.array([1, 0]) - start) / (1 + 0.3)
    np.testing.assert_allclose(table, [[0, 0], expected, -expected], atol=1e-6)
