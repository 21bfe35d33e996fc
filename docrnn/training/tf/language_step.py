"""Recipe 2's language model, with its gradient through time.

`network/language_model.py` holds the equations, and the same maths in NumPy. The gradient is
written out, since autodiff takes about a third longer.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from docrnn.training.language.batches import LanguageBatch
from docrnn.training.tf.devices import Devices, Variables, summed
from docrnn.training.tf.learner import Learner
from docrnn.training.tf.optimizers import adam
from docrnn.utils.matrices import Arrays

Tensors = dict[str, tf.Tensor]

TRAINED = ("L", "H", "A", "U", "V", "b")
_TABLE_RATE = 4.0  # a row of L is read far less often than H


def learner(batches: Callable[[int], LanguageBatch], network: Arrays, devices: Devices) -> Learner:
    arrays = {name: network[name] for name in TRAINED}
    for moment in ("mean", "squares"):
        arrays |= {f"{name}_{moment}": np.zeros_like(network[name]) for name in TRAINED}
    return Learner(_step, batches, arrays, devices)


def _step(variables: Variables, batch: LanguageBatch, _: None) -> tf.Tensor:
    loss, gradients = summed(loss_and_gradients({n: variables[n].value() for n in TRAINED}, batch))
    inner, outer, told, updates = tf.unstack(batch.numbers, 4)
    rates = {"L": _TABLE_RATE * inner, "H": inner, "A": inner, "U": outer, "b": outer, "V": told}
    for name, gradient in gradients.items():
        adam(variables, name, gradient, rates[name], updates)
    return tf.stack([0.0, loss])


def loss_and_gradients(w: Tensors, batch: LanguageBatch) -> tuple[tf.Tensor, Tensors]:
    inputs = tf.gather(w["L"], batch.x) + batch.d @ w["A"]
    shape, rest = tf.shape(inputs), tf.zeros_like(inputs[0])
    h = tf.scan(lambda before, now: tf.tanh(now + before @ w["H"]), inputs, rest, 1)
    flat = tf.reshape(h, [-1, shape[2]])

    # Only the places that predict something pay for the softmax.
    read, owners = tf.gather(flat, batch.places), batch.places % tf.cast(shape[1], tf.int64)
    from_d = tf.matmul(batch.d, w["V"], transpose_b=True) + w["b"]
    guess = tf.nn.softmax(tf.matmul(read, w["U"], transpose_b=True) + tf.gather(from_d, owners))
    right = tf.gather_nd(guess, tf.stack([tf.range(tf.size(batch.y, tf.int64)), batch.y], 1))
    errors = guess - tf.one_hot(batch.y, tf.shape(guess)[1])
    by_segment = tf.math.unsorted_segment_sum(errors, owners, shape[1])

    def back(after: tf.Tensor, at: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        dh = at[0] + tf.matmul(after, w["H"], transpose_b=True)
        return tf.raw_ops.TanhGrad(y=at[1], dy=dh)

    dh = tf.math.unsorted_segment_sum(errors @ w["U"], batch.places, tf.shape(flat)[0])
    dh = tf.reshape(dh, shape)
    da = tf.scan(back, (dh, h), rest, 1, reverse=True)
    later = tf.reshape(da[1:], [-1, shape[2]])
    return -tf.reduce_sum(tf.math.log(right + 1e-30)), {
        "L": tf.math.unsorted_segment_sum(da, batch.x, tf.shape(w["L"])[0]),
        "H": tf.matmul(flat[: tf.shape(later)[0]], later, transpose_a=True),
        "A": tf.matmul(batch.d, tf.reduce_sum(da, 0), transpose_a=True),
        "U": tf.matmul(errors, read, transpose_a=True),
        "V": tf.matmul(by_segment, batch.d, transpose_a=True),
        "b": tf.reduce_sum(by_segment, 0),
    }
