"""Recipe 1's network and its two losses. `network/joint.py` holds the same maths in NumPy."""

from typing import Any, NamedTuple

import tensorflow as tf

from docrnn.config import Config
from docrnn.training.joint_batches import JointBatch
from docrnn.training.tf.topic_step import cross_entropy, spread

Tensors = dict[str, tf.Tensor]


class Settings(NamedTuple):
    """The part of the config that shapes the step."""

    pooling: bool
    published: bool
    lm_weight: float
    truncation: int | None  # of the gradient, where a sentence keeps its state for longer

    @classmethod
    def of(cls, config: Config) -> "Settings":
        truncation = None if config.sentence_end is None else config.bptt_steps
        return cls(config.pooling, config.published, config.lm_weight, truncation)


class Output(NamedTuple):
    topic_loss: tf.Tensor
    lm_loss: tf.Tensor
    hidden_input: tf.Tensor  # d on its way into the hidden layer: its gradient is the hidden term


def forward(values: Tensors, batch: JointBatch, settings: Settings) -> Output:
    """`values` hold only the batch's rows of each table, so no gradient is as large as a table."""
    topic_loss = lm_loss = tf.zeros([])
    d = query = values["own"] if settings.pooling or settings.published else _unit(values["own"])
    if settings.pooling:
        p = _unit(spread(batch.topic, batch.topic.pooled) @ values["G"])
        # This product is most of a step's time, so both losses share it, and in training the
        # output layer sees noise where stage two has the small correction r.
        d, query = p + d, p + batch.topic.noise
    from_d = tf.matmul(batch.topic.numbers[0] * query, values["G"], transpose_b=True)
    if settings.pooling:
        topic_loss = cross_entropy(from_d + batch.topic.bias, batch.topic)[0]
    hidden_input = tf.identity(d)
    if settings.lm_weight:
        h = _states(values, hidden_input, batch, settings)
        lm_loss = _language_loss(values, h, from_d[:, : tf.size(batch.words)], batch, settings)
    return Output(topic_loss, lm_loss, hidden_input)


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
