"""Row-wise Adagrad for the tables and Adam for the small matrices.

Keras's own optimisers would make each sparse gradient as large as its table. These work through
the variable's handle, so each replica updates its own copy, all with the same summed gradient.
"""

import tensorflow as tf

from docrnn.training.network import read_rows, read_whole

_MEAN_MEMORY, _SQUARES_MEMORY = 0.9, 0.99


def adagrad_rows(
    table: tf.Variable,
    squares: tf.Variable,
    rows: tf.Tensor,
    gradient: tf.Tensor,
    rate: tf.Tensor,
    start: tf.Tensor,
) -> None:
    """Write `start` less one step into distinct `rows`. Each row has one accumulator."""
    matrix = gradient.shape.rank == 2
    total = read_rows(squares, rows)
    total += tf.reduce_sum(tf.square(gradient), 1) if matrix else tf.square(gradient)
    step = rate * tf.math.rsqrt(total + 1e-12)
    moved = start - gradient * (step[:, None] if matrix else step)
    for variable, value in ((squares, total), (table, moved)):
        tf.raw_ops.ResourceScatterUpdate(resource=variable.handle, indices=rows, updates=value)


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
