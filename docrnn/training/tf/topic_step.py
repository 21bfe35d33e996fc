"""The topic loss: a document's pooled rows, with noise, predict its words among the batch's.

Its gradient is written out: autodiff takes twice the passes over the logits, and traces slowly.
"""

import tensorflow as tf

from docrnn.training.tf.devices import Variables, summed
from docrnn.training.tf.optimizers import adagrad_rows, read
from docrnn.training.topic_batches import TopicBatch


def step(variables: Variables, batch: TopicBatch, on_cpu: bool) -> tf.Tensor:
    G = read(variables["G"], batch.features)
    loss, gradient = summed(loss_and_gradient(G, batch, on_cpu))
    _, rate, decay = tf.unstack(batch.numbers, 3)
    adagrad_rows(variables, "G", batch.features, G * (1 - decay), gradient, rate)
    return tf.stack([loss, 0.0])


def loss_and_gradient(G: tf.Tensor, batch: TopicBatch, sparse: bool) -> tuple[tf.Tensor, tf.Tensor]:
    """`G` holds the batch's rows, and so does the gradient.

    Pooling is `sparse` on a CPU, where that saves a third of the step.
    """
    scale, product = batch.numbers[0], tf.raw_ops.SparseMatrixMatMul if sparse else tf.matmul
    bags, by_feature = _both_ways(batch, sparse)
    z = product(a=bags, b=G)
    shrink = tf.math.rsqrt(tf.reduce_sum(z * z, 1, keepdims=True) + 1e-12)
    p = z * shrink
    query = scale * (p + batch.noise)
    logits = tf.nn.bias_add(tf.matmul(query, G, transpose_b=True), batch.bias)
    loss, errors, mass = cross_entropy(logits, batch)
    dp = scale * mass * tf.matmul(errors, G)
    dz = (dp - p * tf.reduce_sum(dp * p, 1, keepdims=True)) * shrink
    as_output = tf.matmul(errors, mass * query, transpose_a=True)
    return loss, as_output + product(a=by_feature, b=dz)


def _both_ways(batch: TopicBatch, sparse: bool) -> tuple[tf.Tensor, tf.Tensor]:
    """The pooling weights as (pieces, features), and turned. `tf.sparse` would be far slower."""
    if not sparse:
        return (bags := spread(batch, batch.pooled)), tf.transpose(bags)
    bags = tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=tf.ensure_shape(batch.places, [None, 2]),
        values=batch.pooled,
        dense_shape=_shape(batch),
    )
    return bags, tf.raw_ops.SparseMatrixTranspose(input=bags, type=tf.float32)


def spread(batch: TopicBatch, values: tf.Tensor) -> tf.Tensor:
    """(pieces, features), by a sum: a scatter leaves the GPU once the user asks for determinism."""
    shape = _shape(batch)
    flat = batch.places[:, 0] * shape[1] + batch.places[:, 1]
    return tf.reshape(tf.math.unsorted_segment_sum(values, flat, shape[0] * shape[1]), shape)


def _shape(batch: TopicBatch) -> tf.Tensor:
    return tf.stack([tf.shape(batch.noise, tf.int64)[0], tf.size(batch.features, tf.int64)])


def cross_entropy(logits: tf.Tensor, batch: TopicBatch) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The loss, and two factors of its gradient for the logits: the errors, and each row's mass."""
    guess, pieces = tf.nn.softmax(logits), batch.places[:, 0]
    right = tf.gather_nd(guess, batch.places)
    mass = tf.math.unsorted_segment_sum(batch.targets, pieces, tf.shape(logits)[0])
    errors = guess - spread(batch, batch.targets / tf.gather(mass, pieces))
    return -tf.reduce_sum(batch.targets * tf.math.log(right + 1e-30)), errors, mass[:, None]
