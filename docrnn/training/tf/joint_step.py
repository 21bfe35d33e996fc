"""Recipe 1's step, which trains the word table, the language model and each document's own row.

`network/joint.py` holds the same maths in NumPy.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from docrnn.network.weights import TABLES
from docrnn.training.joint_batches import JointBatch, JointBatcher
from docrnn.training.tf.devices import Devices, Variables, summed
from docrnn.training.tf.learner import Learner
from docrnn.training.tf.optimizers import adagrad_rows, adam, read
from docrnn.training.tf.topic_step import cross_entropy, spread
from docrnn.training.topic_batches import TABLE_RATE
from docrnn.utils.matrices import Arrays

Tensors = dict[str, tf.Tensor]

_RATES = {"G": TABLE_RATE, "L": 2.0, "U": 0.7, "b": 0.1}
_DENSE_RATE = 0.01


class Settings(NamedTuple):
    """The part of the config that shapes the step."""

    pooling: bool
    published: bool
    lm_weight: float
    truncation: int | None  # of the gradient, where a sentence keeps its state for longer


class JointLearner(Learner):
    def __init__(self, batcher: JointBatcher, arrays: Arrays, devices: Devices) -> None:
        self._batcher, config = batcher, batcher.config
        truncation = None if config.sentence_end is None else config.bptt_steps
        settings = Settings(config.pooling, config.published, config.lm_weight, truncation)
        super().__init__(_step, batcher.joint_batch, arrays, devices, settings)

    def step(self, batch: JointBatch) -> Any:
        return self._batcher.step(batch, super().step)


def _step(variables: Variables, batch: JointBatch, settings: Settings) -> tuple[Any, Any]:
    rows = {name: batch.topic.features if name == "G" else batch.words for name in TABLES}
    values = {
        name: read(variable, rows[name]) if name in TABLES else variable.value()
        for name, variable in variables.items()
        if f"{name}_squares" in variables
    }
    found, losses = gradients(values | {"own": tf.identity(batch.own)}, batch, settings)
    own_gradient = found.pop("own")
    found, losses = summed((found, losses))
    if (context := tf.distribute.get_replica_context()).num_replicas_in_sync > 1:
        own_gradient = context.all_gather(own_gradient, 0)
    rate, updates = tf.unstack(batch.numbers, 2)
    values["G"] *= 1 - batch.topic.numbers[2]
    for name, gradient in found.items():
        if name in TABLES:
            adagrad_rows(variables, name, rows[name], values[name], gradient, _RATES[name] * rate)
        else:
            adam(variables, name, gradient, _DENSE_RATE * rate, updates)
    return losses, own_gradient


def gradients(values: Tensors, batch: JointBatch, settings: Settings) -> tuple[Tensors, tf.Tensor]:
    """Return the gradient for each trained array and for `own`, and the two losses.

    `values` hold only the batch's rows of each table, so no gradient is as large as a table. With
    pooling, that for `own` is the hidden term alone.
    """
    trained = {name: v for name, v in values.items() if name != "b" or settings.published}
    topic, topic_loss, lm_loss = batch.topic, tf.zeros([]), tf.zeros([])
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(trained)
        d = query = (
            values["own"] if settings.pooling or settings.published else _unit(values["own"])
        )
        if settings.pooling:
            p = _unit(spread(topic, topic.pooled) @ values["G"])
            trained["own"] = d = p + d
            query = p + topic.noise
        # This product is most of a step's time, so both losses share it, and in training the
        # output layer sees noise where inference has the small correction r.
        from_d = tf.matmul(topic.numbers[0] * query, values["G"], transpose_b=True)
        if settings.pooling:
            topic_loss = cross_entropy(from_d + topic.bias, topic)[0]
        if settings.lm_weight:
            h = _states(values, d, batch, settings)
            lm_loss = _language_loss(values, h, from_d[:, : tf.size(batch.words)], batch, settings)
        loss = topic_loss + settings.lm_weight * lm_loss
    found = {name: g for name, g in tape.gradient(loss, trained).items() if g is not None}
    found.setdefault("own", tf.zeros_like(batch.own))
    return found, tf.stack([topic_loss, lm_loss])


def _states(values: Tensors, d: tf.Tensor, batch: JointBatch, settings: Settings) -> tf.Tensor:
    """h_t = sigmoid(W x_t + H h_{t-1} + A d + b_h), as (steps, segments, hidden)."""
    bias = (d if settings.published else d @ values["A"]) + values["b_h"]
    inputs = _rows(values["L"] @ values["W"], batch.x) + _rows(bias, batch.owners)

    def step(previous: tf.Tensor, at: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        if settings.truncation:
            previous = tf.where(at[1], tf.stop_gradient(previous), previous)
        return tf.sigmoid(at[0] + previous @ values["H"])

    cuts = tf.range(tf.shape(inputs)[0]) % (settings.truncation or 1) < 1
    return tf.scan(step, (inputs, cuts), tf.zeros(tf.shape(inputs)[1:]))


def _language_loss(
    values: Tensors, h: tf.Tensor, from_d: tf.Tensor, batch: JointBatch, settings: Settings
) -> tf.Tensor:
    """The cross-entropy of y_t = softmax(U h_t + G d + b), sampled unless as published."""
    U = values["U"]
    from_d += values["b"]  # once for each document, not for each token
    owners = tf.broadcast_to(batch.owners, tf.shape(batch.y))
    y, weight, owners = (tf.reshape(a, [-1]) for a in (batch.y, batch.y_weight, owners))
    h = tf.reshape(h, [-1, tf.shape(h)[2]])
    if settings.published:
        real = tf.where(weight > 0)[:, 0]  # padding must not pay for the full softmax
        h, y, weight, owners = (_rows(a, real) for a in (h, y, weight, owners))
        logits = tf.matmul(h, U, transpose_b=True) + _rows(from_d, owners)
        return tf.reduce_sum(weight * tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
    gold = tf.reduce_sum(h * _rows(U, y), 1) + tf.gather_nd(from_d, tf.stack([owners, y], 1))
    rivals = tf.matmul(h, _rows(U, batch.negatives), transpose_b=True)
    rivals += _rows(tf.gather(from_d, batch.negatives, axis=1) - batch.log_q, owners)
    odds = tf.exp(tf.minimum(rivals - gold[:, None], 30.0))
    odds *= tf.cast(y[:, None] != batch.negatives, tf.float32)  # a word is not its own rival
    return tf.reduce_sum(weight * tf.math.log1p(tf.reduce_sum(odds, 1)))


def _rows(table: tf.Tensor, rows: Any) -> tf.Tensor:
    """tf.gather, with a dense gradient: these tables are as small as the batch."""

    @tf.custom_gradient
    def gather(source: tf.Tensor) -> Any:
        size = tf.shape(source)[0]
        return tf.gather(source, rows), lambda up: tf.math.unsorted_segment_sum(up, rows, size)

    return gather(table) if table.dtype.is_floating else tf.gather(table, rows)


def _unit(rows: tf.Tensor) -> tf.Tensor:
    return rows * tf.math.rsqrt(tf.reduce_sum(rows * rows, 1, keepdims=True) + 1e-12)
