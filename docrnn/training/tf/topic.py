"""The topic loss: a document's pooled rows, with noise, predict its words among the batch's.

Its gradient is written out: autodiff takes twice the passes over the logits, and traces slowly.
"""

import tensorflow as tf

from docrnn.training.batches import TopicBatch
from docrnn.training.tf.devices import summed
from docrnn.training.tf.optimizers import Slot, adagrad_rows


def step(slots: dict[str, Slot], batch: TopicBatch, settings: None) -> tf.Tensor:
    G = slots["G"].read(batch.features)
    loss, gradient = summed(loss_and_gradient(G, batch))
    _, rate, decay = tf.unstack(batch.numbers, 3)
    adagrad_rows(slots, "G", batch.features, G * (1 - decay), gradient, rate)
    return tf.stack([loss, 0.0])


def loss_and_gradient(G: tf.Tensor, batch: TopicBatch) -> tuple[tf.Tensor, tf.Tensor]:
    """`G` holds the batch's rows, and so does the gradient."""
    scale, bags = batch.numbers[0], pooling_matrix(batch)
    z = tf.matmul(bags, G)
    shrink = tf.math.rsqrt(tf.reduce_sum(z * z, 1, keepdims=True) + 1e-12)
    p = z * shrink
    query = scale * (p + batch.noise)
    logits = tf.nn.bias_add(tf.matmul(query, G, transpose_b=True), batch.bias)
    loss, errors, mass = cross_entropy(logits, batch)
    dp = scale * mass * tf.matmul(errors, G)
    dz = (dp - p * tf.reduce_sum(dp * p, 1, keepdims=True)) * shrink
    both = tf.concat([errors, bags], 0), tf.concat([mass * query, dz], 0)  # G as output and input
    return loss, tf.matmul(*both, transpose_a=True)


def pooling_matrix(batch: TopicBatch) -> tf.Tensor:
    """(pieces, features). It is mostly zeros, yet dense products beat TensorFlow's sparse ones."""
    shape = tf.stack([tf.shape(batch.noise)[0], tf.size(batch.features)])
    return tf.scatter_nd(batch.places, batch.pooled, tf.cast(shape, tf.int64))


def cross_entropy(logits: tf.Tensor, batch: TopicBatch) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The loss, and two factors of its gradient for the logits: the errors, and each row's mass."""
    guess, pieces = tf.nn.softmax(logits), batch.places[:, 0]
    right = tf.gather_nd(guess, batch.places)
    mass = tf.math.unsorted_segment_sum(batch.targets, pieces, tf.shape(logits)[0])
    missed = right - batch.targets / tf.gather(mass, pieces)
    errors = tf.tensor_scatter_nd_update(guess, batch.places, missed)
    return -tf.reduce_sum(batch.targets * tf.math.log(right + 1e-30)), errors, mass[:, None]
