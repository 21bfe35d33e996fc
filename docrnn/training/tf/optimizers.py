"""Row-wise Adagrad for the tables, and Adam for the small matrices.

Keras's own optimisers would make each sparse gradient as large as its table. These work through
the variable's handle, so each replica updates its own copy, all with the same summed gradient.
"""

from typing import Any, NamedTuple

import tensorflow as tf

_MEAN_MEMORY, _SQUARES_MEMORY = 0.9, 0.99


class Slot(NamedTuple):
    """A variable of any size, inside a step."""

    handle: tf.Tensor
    rank: int

    def read(self, rows: Any = None) -> tf.Tensor:
        if rows is None:
            value = tf.raw_ops.ReadVariableOp(resource=self.handle, dtype=tf.float32)
        else:  # tf.gather would first copy the whole table
            value = tf.raw_ops.ResourceGather(resource=self.handle, indices=rows, dtype=tf.float32)
        value.set_shape([None] * self.rank)
        return value


def adagrad_rows(
    slots: dict[str, Slot], name: str, rows: Any, values: tf.Tensor, gradient: tf.Tensor, rate: Any
) -> None:
    """Step from `values`, and put the result in distinct `rows`. Each row has one accumulator."""
    table, squares = slots[name], slots[f"{name}_squares"]
    length = tf.math.reduce_euclidean_norm(gradient, 1) if table.rank == 2 else gradient
    total = squares.read(rows) + tf.square(length)
    step = rate * tf.math.rsqrt(total + 1e-12)
    moved = values - gradient * (step[:, None] if table.rank == 2 else step)
    # Writing whole rows is several times as fast as subtracting from them.
    for slot, updates in ((squares, total), (table, moved)):
        tf.raw_ops.ResourceScatterUpdate(resource=slot.handle, indices=rows, updates=updates)


def adam(slots: dict[str, Slot], name: str, gradient: tf.Tensor, rate: Any, updates: Any) -> None:
    """Take one step in the variable `name`; `updates` counts this one too."""
    tf.raw_ops.ResourceApplyAdam(
        var=slots[name].handle,
        m=slots[f"{name}_mean"].handle,
        v=slots[f"{name}_squares"].handle,
        beta1_power=_MEAN_MEMORY**updates,
        beta2_power=_SQUARES_MEMORY**updates,
        lr=rate,
        beta1=_MEAN_MEMORY,
        beta2=_SQUARES_MEMORY,
        epsilon=1e-8,
        grad=gradient,
    )
