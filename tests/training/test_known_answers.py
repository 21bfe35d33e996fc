"""Each piece of training against an answer worked out from its maths."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array

from docrnn.config import Config
from docrnn.network import language_model
from docrnn.text.spool import Spool
from docrnn.training import preparation
from docrnn.training.batches import TopicBatch
from docrnn.training.consolidation import consolidate
from docrnn.training.folded.folding import View, fold_into
from docrnn.training.folded.language_batches import LanguageBatch
from docrnn.training.folded.recipe import FoldedRecipe
from docrnn.training.folded.spectral import spectral_view
from docrnn.training.sample import Sample
from docrnn.training.schedule import Schedule, plan
from docrnn.training.tf import runtime
from docrnn.utils.rows import unit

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
    start = preparation.Start(None, None, None)
    return preparation.from_corpus(Config(min_count=1, **settings), start, spool)[:2]


def test_the_topic_loss_and_its_gradient(tf):
    from docrnn.training.tf.topic import loss_and_gradient

    G, noise, bias = (RANDOM.normal(size=shape) / 3 for shape in ((5, 3), (2, 3), 5))
    places = np.array([[0, 0], [0, 2], [0, 3], [1, 1], [1, 2]])
    pooled, targets = np.array([1, 0, 2, 3, 1.5]), np.array([0.5, 1, 1, 2, 1])

    def loss(G):
        p = unit(csr_array((pooled, places.T), (2, 5)) @ G)
        log_y = language_model.log_softmax(4 * (p + noise) @ G.T + bias)
        return -targets @ log_y[*places.T]

    floats = [tf.constant(a, tf.float32) for a in (G, bias, pooled, targets, noise, [4, 0, 0])]
    batch = TopicBatch(tf.range(5), floats[1], tf.constant(places), *floats[2:])
    value, gradient = loss_and_gradient(floats[0], batch)
    assert float(value) == pytest.approx(loss(G), rel=1e-5)
    np.testing.assert_allclose(gradient, slopes(loss, G), atol=1e-4)


def test_the_language_loss_and_its_gradient_through_time(tf):
    from docrnn.training.tf.language import loss_and_gradients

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
    from docrnn.training.tf.optimizers import Slot, adagrad_rows

    table, squares = tf.Variable(np.ones((3, 2), "f4")), tf.Variable([0.0, 0.0, 75.0])
    slots = {"G": Slot(table.handle, 2), "G_squares": Slot(squares.handle, 1)}
    gradient = tf.constant([[3.0, 4.0], [3.0, 4.0]])
    adagrad_rows(slots, "G", [0, 2], slots["G"].read([0, 2]), gradient, 0.5)
    np.testing.assert_allclose(squares, [25, 0, 100], 1e-6)
    np.testing.assert_allclose(table, [[0.7, 0.6], [1, 1], [0.85, 0.8]], 1e-6)


def test_adam_steps_by_its_rate_and_then_by_its_averages(tf):
    from docrnn.training.tf.optimizers import Slot, adam

    variables = {name: tf.Variable([0.0]) for name in ("w", "w_mean", "w_squares")}
    slots = {name: Slot(variable.handle, 1) for name, variable in variables.items()}
    adam(slots, "w", tf.constant([2.0]), 0.1, 1.0)
    np.testing.assert_allclose(variables["w"], [-0.1], 1e-5)
    adam(slots, "w", tf.constant([-1.0]), 0.1, 2.0)
    mean, squares = (0.9 * 0.2 - 0.1) / 0.19, (0.99 * 0.04 + 0.01) / 0.0199
    np.testing.assert_allclose(variables["w"], [-0.1 - 0.1 * mean / math.sqrt(squares)], 1e-5)


@pytest.mark.parametrize(("effort", "share"), [(1, 0.5), (0.5, 0.25), (0, 0)])
def test_consolidation_moves_each_word_towards_its_documents(effort, share):
    state, corpus = prepared(["a", "b"], vector_size=2, centring_prior=2, sorted_vocab=False)
    G = np.array([[0, 0], [2, 0], [0, 2]], "f4")
    # A document loses (1, 1) / (2 + 2), and its word's new estimate has the old one's length.
    estimates = 2 * unit(np.array([[0, 0], [0.75, -0.25], [-0.25, 0.75]]))
    expected = (1 - share) * G + share * estimates
    consolidate(G, state, Sample.of(state, corpus), effort)
    np.testing.assert_allclose(G, expected, atol=1e-6)


def test_the_schedule_of_a_first_call_and_of_later_ones():
    first = Schedule(2048, 8, 25, 4.0, 0.0, 4.0, 3, 1.0)
    assert [first.epoch_end(epoch) for epoch in range(3)] == [33, 66, 100]
    assert [first.rate(update) for update in (0, 50, 100)] == pytest.approx([1, 0.55, 0.1])
    assert sum(map(first.decay_share, range(100))) == pytest.approx(1)
    assert (first.effort(25), first.effort(100)) == (0.25, 1)
    later = Schedule(2048, 8, 25, 4.0, 4.0, 1.0, 100, 1.0)  # epochs pad 25 updates out to 100
    assert (later.updates, later.effort(100), later.rate(0)) == (100, 0, pytest.approx(0.1 / 2))


def test_a_plan_gives_a_small_corpus_enough_updates_and_a_gpu_wider_batches():
    small = plan(*prepared(["a b"] * 16), FoldedRecipe.pace)
    assert (small.batch_pieces, small.batches_a_pass, small.updates) == (8, 2, 60)
    state, corpus = prepared(["a b"] * 70_000)
    assert [
        plan(state, corpus, FoldedRecipe.pace, on_gpu=gpu).batch_pieces for gpu in (False, True)
    ] == [512, 2048]


def test_the_spectral_view_is_the_svd_of_a_matrix_of_low_rank():
    X = RANDOM.random((40, 3)) @ RANDOM.random((3, 25))
    view = spectral_view(csr_array(X.astype("f4")), Config(vector_size=3), emphasis=0.5)
    _, values, axes = np.linalg.svd(X)
    np.testing.assert_allclose(view @ view.T, axes[:3].T * values[:3] @ axes[:3], atol=1e-3)


def test_folding_a_turned_copy_of_a_table_gives_the_table():
    X, table = csr_array(RANDOM.random((30, 12), "f4")), RANDOM.standard_normal((12, 4), "f4")
    turn = np.linalg.qr(RANDOM.standard_normal((4, 4), "f4"))[0]
    fold_into(found := table.copy(), X, [View.of(7 * table @ turn, 2.0, X, 4, 1)], workers=1)
    np.testing.assert_allclose(found, table, atol=1e-4)
