"""The network and its two losses. `docrnn/recurrence.py` holds the same maths in NumPy."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from docrnn.config import Config
from docrnn.network.weights import TABLES, Arrays
from docrnn.training.batches import Batch

Tensors = dict[str, tf.Tensor]


class Output(NamedTuple):
    topic_loss: tf.Tensor
    lm_loss: tf.Tensor
    hidden_input: tf.Tensor  # d on its way into the hidden layer: its gradient is the hidden term


def read_rows(variable: tf.Variable, rows: tf.Tensor) -> tf.Tensor:
    # tf.gather would first copy the whole of a Keras or mirrored variable.
    return tf.raw_ops.ResourceGather(resource=variable.handle, indices=rows, dtype=tf.float32)


def read_whole(variable: tf.Variable) -> tf.Tensor:
    return tf.raw_ops.ReadVariableOp(resource=variable.handle, dtype=tf.float32)


def add_variables(layer: keras.Layer, arrays: Arrays) -> dict[str, tf.Variable]:
    return {
        name: layer.add_weight(
            name=name,
            shape=array.shape,
            initializer=lambda shape, dtype, array=array: array,
        ).value
        for name, array in arrays.items()
    }


class Network(keras.Model):
    """The recipe, free vectors or the published model, as `config` says.

    It is called on the rows that `read` gathers, so that no gradient is as large as a table.
    """

    def __init__(self, config: Config, weights: Arrays) -> None:
        super().__init__(name="docrnn", dtype="float32", autocast=False)
        self.settings = config
        # Past Keras's tracking, which would rebuild the dictionary around the same variables.
        object.__setattr__(self, "arrays", add_variables(self, weights))
        self.built = True

    def rows_of(self, name: str, batch: Batch) -> Any:
        return batch.features if name == "G" else batch.words

    def read(self, batch: Batch) -> Tensors:
        """Gather the rows that the batch needs, and the small matrices."""
        values = {
            name: read_rows(variable, self.rows_of(name, batch))
            if name in TABLES
            else read_whole(variable)
            for name, variable in self.arrays.items()
        }
        values["own"] = tf.identity(batch.own)
        return values

    def call(self, values: Tensors, batch: Batch) -> Output:
        config = self.settings
        topic_loss = lm_loss = tf.zeros([])
        d = query = values["own"] if config.pooling or config.published else _unit(values["own"])
        if config.pooling:
            places = tf.cast(tf.stack([batch.pooled.document, batch.pooled.feature], 1), tf.int64)
            shape = tf.cast(tf.stack([tf.shape(d)[0], tf.size(batch.features)]), tf.int64)
            bags = tf.SparseTensor(places, batch.pooled.weight, shape)
            p = _unit(tf.sparse.sparse_dense_matmul(bags, values["G"]))
            # This product is most of a step's time, so both losses share it, and in training the
            # output layer sees noise where stage two has the small correction r.
            d, query = p + d, p + batch.noise
        from_d = tf.matmul(config.scale * query, values["G"], transpose_b=True)
        if config.pooling:
            topic_loss = _topic_loss(from_d, batch)
        hidden_input = tf.identity(d)
        if config.lm_weight:
            h = self.states(values, hidden_input, batch)
            lm_loss = self._language_loss(values, h, from_d[:, : tf.size(batch.words)], batch)
        return Output(topic_loss, lm_loss, hidden_input)

    def states(self, values: Tensors, d: tf.Tensor, batch: Batch) -> tf.Tensor:
        """h_t = sigmoid(W x_t + H h_{t-1} + A d + b_h), as (steps, segments, hidden)."""
        config = self.settings
        bias = (d if config.published else d @ values["A"]) + values["b_h"]
        inputs = _rows(values["L"] @ values["W"], batch.x) + _rows(bias, batch.segment_document)

        def step(previous: tf.Tensor, at: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
            if config.sentence_end is not None:  # a sentence keeps its state past C steps
                previous = tf.where(at[1], tf.stop_gradient(previous), previous)
            return tf.sigmoid(at[0] + previous @ values["H"])

        cuts = tf.range(tf.shape(inputs)[0]) % config.bptt_steps < 1
        return tf.scan(step, (inputs, cuts), tf.zeros(tf.shape(inputs)[1:]))

    def _language_loss(
        self, values: Tensors, h: tf.Tensor, from_d: tf.Tensor, batch: Batch
    ) -> tf.Tensor:
        """The cross-entropy of y_t = softmax(U h_t + G d + b), sampled unless as published."""
        U = values["U"]
        from_d += values["b"]  # once for each document, not for each token
        owners = tf.broadcast_to(batch.segment_document, tf.shape(batch.y))
        y, weight, owners = (tf.reshape(a, [-1]) for a in (batch.y, batch.y_weight, owners))
        h = tf.reshape(h, [-1, self.settings.hidden_size])
        if self.settings.published:
            real = tf.where(weight > 0)[:, 0]  # padding must not pay for the full softmax
            h, y, weight, owners = (_rows(a, real) for a in (h, y, weight, owners))
            logits = tf.matmul(h, U, transpose_b=True) + _rows(from_d, owners)
            return tf.reduce_sum(weight * tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
        gold = tf.reduce_sum(h * _rows(U, y), 1) + tf.gather_nd(from_d, tf.stack([owners, y], 1))
        rivals = tf.matmul(h, _rows(U, batch.negatives), transpose_b=True)
        rivals += _rows(tf.gather(from_d, batch.negatives, axis=1) - batch.log_q, owners)
        return _sampled_cross_entropy(gold, rivals, y[:, None] != batch.negatives, weight)


def _rows(table: tf.Tensor, rows: Any) -> tf.Tensor:
    """tf.gather, with a dense gradient: these tables are as small as the batch."""

    @tf.custom_gradient
    def gather(source: tf.Tensor) -> Any:
        size = tf.shape(source)[0]
        return tf.gather(source, rows), lambda up: tf.math.unsorted_segment_sum(up, rows, size)

    return gather(table) if table.dtype.is_floating else tf.gather(table, rows)


# The two losses bring their own gradients: autodiff takes twice the passes over the logits.


def _topic_loss(from_d: tf.Tensor, batch: Batch) -> tf.Tensor:
    """The pooled vector predicts the document's words among those of the batch."""
    document, feature, weight = batch.targets
    places = tf.stack([document, feature], axis=1)

    @tf.custom_gradient
    def loss(logits: tf.Tensor) -> Any:
        guess = tf.nn.softmax(logits)
        mass = tf.math.unsorted_segment_sum(weight, document, tf.shape(logits)[0])
        errors = guess * mass[:, None] - tf.scatter_nd(places, weight, tf.shape(logits))
        value = -tf.reduce_sum(weight * tf.math.log(tf.gather_nd(guess, places) + 1e-30))
        return value, lambda up: up * errors

    return loss(from_d + batch.topic_bias)


def _sampled_cross_entropy(
    gold: tf.Tensor, rivals: tf.Tensor, differs: tf.Tensor, weight: tf.Tensor
) -> tf.Tensor:
    """Each token's word against the negatives that differ from it."""

    @tf.custom_gradient
    def loss(gold: tf.Tensor, rivals: tf.Tensor) -> Any:
        odds = tf.exp(tf.minimum(rivals - gold[:, None], 30.0)) * tf.cast(differs, tf.float32)
        total = tf.reduce_sum(odds, 1)
        share = weight / (1 + total)
        value = tf.reduce_sum(weight * tf.math.log1p(total))
        return value, lambda up: (-up * share * total, (up * share)[:, None] * odds)

    return loss(gold, rivals)


def _unit(rows: tf.Tensor) -> tf.Tensor:
    return rows * tf.math.rsqrt(tf.reduce_sum(rows * rows, 1, keepdims=True) + 1e-12)
