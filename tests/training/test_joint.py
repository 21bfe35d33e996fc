"""Recipe 1's maths exists twice. Both copies must follow the equations, and agree."""

import math

import numpy as np
import pytest

from docrnn.config import Config
from docrnn.network.joint import Recurrence
from docrnn.training.joint_batches import JointBatch
from docrnn.training.tf import runtime
from docrnn.training.topic_batches import TopicBatch

WORDS, SIZE = 7, 4
NEGATIVES, LOG_Q = np.array([1, 2, 2, 5], np.int32), np.log([0.9, 1.2, 1.2, 0.3]).astype("f4")
X = np.array([[0, 3], [1, 4], [2, 0], [6, 0]], np.int32)
Y = np.array([[1, 4], [2, 0], [6, 5], [3, 0]], np.int32)  # with an unknown word, and padding
SMALL = {"vector_size": SIZE, "negatives": len(NEGATIVES)}
CONFIGS = {
    "recipe": Config.of({**SMALL, "hidden_size": 3, "recipe": 1}),
    "free": Config.of({**SMALL, "hidden_size": 3, "pooling": False}),
    "published": Config.of({**SMALL, "published": True, "sentence_end": "."}),
    "truncated": Config.of({**SMALL, "published": True, "sentence_end": ".", "bptt_steps": 2}),
}


def random_network(config, dtype):
    random, hidden = np.random.default_rng(0), config.hidden_size
    shapes = {"G": (WORDS, SIZE), "L": (WORDS, hidden), "U": (WORDS, hidden), "b": (WORDS,)}
    shapes |= {"W": (hidden, hidden), "H": (hidden, hidden), "b_h": (hidden,)}
    shapes |= {} if config.published else {"A": (SIZE, hidden)}
    weights = {name: random.normal(size=shape).astype(dtype) for name, shape in shapes.items()}
    weights["G"] /= 5
    d = random.normal(size=SIZE)
    return weights, (d / np.linalg.norm(d)).astype(dtype)


def loss_by_the_equations(config, w, d_hidden, d_output):
    total = 0.0
    for inputs, targets in zip(X.T, Y.T, strict=True):
        h = np.zeros(config.hidden_size)
        for x, y in zip(inputs, targets, strict=True):
            from_d = d_hidden if config.published else d_hidden @ w["A"]
            h = 1 / (1 + np.exp(-(w["L"][x] @ w["W"] + h @ w["H"] + from_d + w["b_h"])))
            logits = w["U"] @ h + config.scale * w["G"] @ d_output + w["b"]
            rivals = np.append(logits[y], (logits[NEGATIVES] - LOG_Q)[y != NEGATIVES])
            if y:
                total += np.log(np.exp(logits if config.published else rivals).sum()) - logits[y]
    return total


def in_tensorflow(config, weights, d):
    """Return the language model's loss, and the gradient that training takes for d."""
    runtime.start(-1)
    import tensorflow as tf

    from docrnn.training.tf.joint_step import Settings, gradients

    words, none = np.arange(len(weights["b"])), np.zeros(0, "f4")
    numbers = np.array([config.scale, 0, 0], "f4")
    topic = TopicBatch(words, 0 * weights["b"], np.zeros((0, 2), int), none, none, d[None], numbers)
    language = (X, Y, (Y > 0).astype("f4"), np.zeros(2, "i4"), NEGATIVES, LOG_Q, none)
    batch = JointBatch(topic, none, words, d[None], *language)
    values, batch = tf.nest.map_structure(tf.constant, ({**weights, "own": d[None]}, batch))
    truncation = config.sentence_end and config.bptt_steps
    settings = Settings(config.pooling, config.published, config.lm_weight, truncation)
    found, losses = gradients(values, batch, settings)
    return float(losses[1]), found["own"].numpy()[0] / config.lm_weight


def test_forward_pass_equals_a_case_worked_by_hand():
    config = Config.of({"vector_size": 1, "published": True})
    column = {"L": [0, 1, -1], "U": [0, 2, 0], "G": [0, 0, 1], "W": [2], "H": [-2]}
    weights = {name: np.array(values, float)[:, None] for name, values in column.items()}
    weights |= {"b": np.array([-1e4, 0, math.log(3) + 0.5]), "b_h": np.array([-0.5])}
    network = Recurrence(config, weights, np.array([1]), np.zeros(1))
    x, y, d = np.array([[0], [1]]), np.array([[1], [2]]), np.array([0.5])

    h1 = 0.5  # sigmoid(2 * 0 - 2 * 0 + 0.5 - 0.5)
    h2 = 1 / (1 + math.exp(-1))  # sigmoid(2 * 1 - 2 * h1 + 0.5 - 0.5)
    np.testing.assert_allclose(network.states(x, d[None]).ravel(), [h1, h2])
    # Word 1's logit is 2 h; word 2's is d + ln 3 + 0.5 = ln(3e).
    expected = [1 / 4, 3 * math.e / (3 * math.e + math.exp(2 * h2))]
    np.testing.assert_allclose(np.exp(network.log_likelihoods(x, y, d[None])).ravel(), expected)


@pytest.mark.parametrize("kind", ["recipe", "free", "published"])
def test_the_gradient_equals_finite_differences(kind):
    config = CONFIGS[kind]
    weights, d = random_network(config, float)
    found = Recurrence(config, weights, NEGATIVES, LOG_Q).gradient(X, Y, np.stack([d, d]))

    def slope(loss):
        return [(loss(d + step) - loss(d - step)) / 2e-6 for step in 1e-6 * np.eye(SIZE)]

    by_output = slope(lambda moved: loss_by_the_equations(config, weights, d, moved))
    by_hidden = slope(lambda moved: loss_by_the_equations(config, weights, moved, d))
    expected = by_hidden if config.pooling else np.add(by_output, by_hidden)
    np.testing.assert_allclose(found.sum(0), expected, atol=1e-5)


@pytest.mark.parametrize("kind", CONFIGS)
def test_tensorflow_has_the_same_loss_and_gradient(kind):
    config = CONFIGS[kind]
    weights, d = random_network(config, np.float32)
    loss, gradient = in_tensorflow(config, weights, d)
    assert loss == pytest.approx(loss_by_the_equations(config, weights, d, d), rel=1e-5)

    found = Recurrence(config, weights, NEGATIVES, LOG_Q).gradient(X, Y, np.stack([d, d]))
    expected = found.sum(0)
    if kind == "free":  # d is normalised, so only the part across it counts
        expected -= d * (expected @ d)
    np.testing.assert_allclose(gradient, expected, atol=2e-5, rtol=1e-4)
