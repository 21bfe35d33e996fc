"""Row-wise Adagrad for the tables, and Adam for the small matrices.

Keras's own optimisers would make each sparse gradient as large as its table. These work through
the variable's handle, so each replica updates its own copy, all with the same summed gradient.
"""

from typing import Any

import tensorflow as tf

from docrnn.training.tf.devices import Variables

_MEAN_MEMORY, _SQUARES_MEMORY = 0.9, 0.99


def read(variable: tf.Variable, rows: Any) -> tf.Tensor:
    """tf.gather would first copy the whole table."""
    found = tf.raw_ops.ResourceGather(resource=variable.handle, indices=rows, dtype=tf.float32)
    found.set_shape([None] * variable.shape.rank)
    return found


def adagrad_rows(
    variables: Variables, name: str, rows: Any, values: tf.Tensor, gradient: tf.Tensor, rate: Any
) -> None:
    """Step from `values`, and put the result in distinct `rows`. Each row has one accumulator."""
    table, squares = variables[name], variables[f"{name}_squares"]
    length = tf.math.reduce_euclidean_norm(gradient, 1) if table.shape.rank == 2 else gradient
    total = read(squares, rows) + tf.square(length)
    step = rate * tf.math.rsqrt(total + 1e-12)
    moved = values - gradient * (step[:, None] if table.shape.rank == 2 else step)
    # Writing whole rows is several times as fast as subtracting from them.
    for whole, updates in ((squares, total), (table, moved)):
        tf.raw_ops.ResourceScatterUpdate(resource=whole.handle, indices=rows, updates=updates)


def adam(variables: Variables, name: str, gradient: tf.Tensor, rate: Any, updates: Any) -> None:
    """Take one step in the variable `name`; `updates` counts this one too."""
    tf.raw_ops.ResourceApplyAdam(
        var=variables[name].handle,
        m=variables[f"{name}_mean"].handle,
        v=variables[f"{name}_squares"].handle,
        beta1_power=_MEAN_MEMORY**updates,
        beta2_power=_SQUARES_MEMORY**updates,
        lr=rate,
        beta1=_MEAN_MEMORY,
        beta2=_SQUARES_MEMORY,
        epsilon=1e-8,
        grad=gradient,
    )
