import numpy as np
import pytest

from docrnn import DocRNNClassifier
from docrnn.classification import recurrent
from docrnn.network import gru
from docrnn.training.tf import runtime

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* with a mask")

PADDED = np.array([[2, 3, 4, 1], [5, 0, 0, 0], [4, 2, 0, 0]], np.int32)


def trained(device=None):
    runtime.start(-1, keras=True)
    from docrnn.training.tf.classifier import Learner

    table = np.random.default_rng(0).normal(size=(6, 5)).astype("f4")
    learner = Learner(table, 3, np.full(4, 0.05), 1, device)
    return learner, learner.train([(PADDED, np.arange(3, dtype="i4"))] * 4)


@pytest.fixture(scope="module")
def network():
    return trained()


def test_numpy_gives_what_keras_gives_whatever_the_batch(network):
    learner, arrays = network
    texts = [row[row != gru.PADDING] for row in PADDED]
    expected = np.asarray(learner.model(PADDED))
    assert expected.std() > 0.5
    np.testing.assert_allclose(gru.logits(arrays, texts), expected, atol=1e-4)
    np.testing.assert_allclose(gru.logits(arrays, texts[2:]), expected[2:], atol=1e-4)


def test_one_seed_gives_one_network_and_the_cpu_leaves_the_cards_alone(network, monkeypatch):
    import tensorflow as tf

    if tf.config.list_physical_devices("GPU"):
        pytest.skip("the first network was trained on a GPU")
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda *_: pytest.fail("cards started"))
    for name, array in trained("cpu")[1].items():
        np.testing.assert_array_equal(array, network[1][name])


def test_it_qualifies_for_cudnn_and_every_op_has_a_gpu_kernel(network, without_gpu_kernel):
    import keras
    from keras.src.backend.tensorflow.rnn import _do_gru_arguments_support_cudnn

    model = network[0].model
    (both,) = (layer for layer in model.layers if isinstance(layer, keras.layers.Bidirectional))
    for layer in (both.forward_layer, both.backward_layer):
        names = ("activation", "recurrent_activation", "unroll", "use_bias", "reset_after")
        assert _do_gru_arguments_support_cudnn(*(getattr(layer, name) for name in names))
        assert layer.use_cudnn and not layer.recurrent_dropout
    assert without_gpu_kernel(network[0].step.get_concrete_function()) == set()


def test_it_learns_an_order_that_no_pair_of_words_shows(vectors, monkeypatch):
    def ordered(count):
        orders = np.random.default_rng(count).integers(2, size=count)
        gaps = np.random.default_rng(count).choice(["k1", "k2", "k3"], (count, 3, 2))
        pairs = zip(gaps, np.array([["b1", "d1"], ["d1", "b1"]])[orders], strict=True)
        return [" ".join([*g[0], x, *g[1], y, *g[2]]) for g, (x, y) in pairs], orders

    monkeypatch.setattr(recurrent, "_UPDATES", (70, 70))
    with_it, without = (
        DocRNNClassifier(model=vectors, recurrent=choice).fit(*ordered(600)).score(*ordered(200))
        for choice in (True, False)
    )
    assert with_it > 0.9 > 0.65 > without


@pytest.mark.parametrize(
    ("texts", "words", "classes", "expected"),
    [(3000, 12, 20, True), (700, 12, 2, False), (3000, 12, 300, False), (3000, 200, 20, False)],
)
def test_by_default_it_is_trained_on_many_short_texts(texts, words, classes, expected):
    assert recurrent.pays(["word " * words] * texts, classes) is expected
