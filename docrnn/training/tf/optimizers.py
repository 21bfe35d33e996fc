"""Row-wise Adagrad for the tables and Adam for the small matrices.

Keras's own optimisers would make each sparse gradient as large as its table. These work through
the variable's handle, so each replica updates its own copy, all with the same summed gradient.
"""

import tensorflow as tf

from docrnn.training.tf.network import read_rows, read_whole

_MEAN_MEMORY, _SQUARES_MEMORY = 0.9, 0.99


def adagrad_rows(
    table: tf.Variable, squares: tf.Variable, rows: tf.Tensor, gradient: tf.Tensor, rate: tf.Tensor
) -> None:
    """Take one step in distinct `rows`. Each row has one accumulator."""
    matrix = gradient.shape.rank == 2
    length = tf.math.reduce_euclidean_norm(gradient, 1) if matrix else gradient
    total = read_rows(squares, rows) + tf.square(length)
    step = rate * tf.math.rsqrt(total + 1e-12)
    change = gradient * (step[:, None] if matrix else step)
    tf.raw_ops.ResourceScatterUpdate(resource=squares.handle, indices=rows, updates=total)
    tf.raw_ops.ResourceScatterSub(resource=table.handle, indices=rows, updates=change)


def shrink_rows(table: tf.Variable, rows: tf.Tensor, factor: tf.Tensor) -> None:
    tf.raw_ops.ResourceScatterMul(resource=table.handle, indices=rows, updates=factor)


def adam(
    weight: tf.Variable,
    mean: tf.Variable,
    squares: tf.Variable,
    gradient: tf.Tensor,
    rate: tf.Tensor,
    updates: tf.Tensor,
) -> None:
    """Take one step; `updates` counts this one too."""
    m = _MEAN_MEMORY * read_whole(mean) + (1 - _MEAN_MEMORY) * gradient
    v = _SQUARES_MEMORY * read_whole(squares) + (1 - _SQUARES_MEMORY) * tf.square(gradient)
    size = tf.sqrt(v / (1 - _SQUARES_MEMORY**updates)) + 1e-8
    moved = read_whole(weight) - rate / (1 - _MEAN_MEMORY**updates) * m / size
    for variable, value in ((mean, m), (squares, v), (weight, moved)):
        tf.raw_ops.AssignVariableOp(resource=variable.handle, value=value)
