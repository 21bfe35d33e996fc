"""The topic loss: a document's pooled rows, with noise, predict its words among the batch's.

Its gradient is written out: autodiff takes twice the passes over the logits, and traces slowly.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from docrnn.training.batches import TopicBatch
from docrnn.training.tf.devices import Devices, summed
from docrnn.training.tf.optimizers import Slot, adagrad_rows, decay_rows
from docrnn.training.tf.stepper import Stepper
from docrnn.utils.rows import Arrays


class TopicLearner(Stepper):
    def __init__(self, batches: Callable[[int], Any], arrays: Arrays, devices: Devices) -> None:
        super().__init__(_step, batches, arrays, devices)


def _step(slots: dict[str, Slot], batch: TopicBatch, _: None) -> tf.Tensor:
    loss, gradient = summed(loss_and_gradient(slots["G"].read(batch.features), batch))
    decay_rows(slots["G"], batch.features, batch.numbers[2])
    adagrad_rows(slots["G"], slots["G_squares"], batch.features, gradient, batch.numbers[1])
    return tf.stack([loss, 0.0])


def loss_and_gradient(G: tf.Tensor, batch: TopicBatch) -> tuple[tf.Tensor, tf.Tensor]:
    """`G` holds the batch's rows, and so does the gradient."""
    scale, bags = batch.numbers[0], pooling_matrix(batch)
    z = tf.sparse.sparse_dense_matmul(bags, G)
    shrink = tf.math.rsqrt(tf.reduce_sum(z * z, 1, keepdims=True) + 1e-12)
    p = z * shrink
    query = scale * (p + batch.noise)
    loss, errors = cross_entropy(
        tf.nn.bias_add(tf.matmul(query, G, transpose_b=True), batch.bias), batch
    )
    dp = scale * tf.matmul(errors, G)
    dz = (dp - p * tf.reduce_sum(dp * p, 1, keepdims=True)) * shrink
    as_input = tf.sparse.sparse_dense_matmul(bags, dz, adjoint_a=True)
    return loss, tf.matmul(errors, query, transpose_a=True) + as_input


def pooling_matrix(batch: TopicBatch) -> tf.SparseTensor:
    shape = tf.stack([tf.shape(batch.noise)[0], tf.size(batch.features)])
    return tf.SparseTensor(batch.places, batch.pooled, tf.cast(shape, tf.int64))


def cross_entropy(logits: tf.Tensor, batch: TopicBatch) -> tuple[tf.Tensor, tf.Tensor]:
    """The loss, and its gradient for the logits."""
    guess = tf.nn.softmax(logits)
    loss = -tf.reduce_sum(batch.targets * tf.math.log(tf.gather_nd(guess, batch.places) + 1e-30))
    mass = tf.math.unsorted_segment_sum(batch.targets, batch.places[:, 0], tf.shape(logits)[0])
    return loss, tf.tensor_scatter_nd_sub(guess * mass[:, None], batch.places, batch.targets)
