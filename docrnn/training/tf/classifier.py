"""The classifier's network in Keras: arrays in, arrays out. `network/gru.py` predicts with them."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from docrnn.network.gru import ARRAYS, PADDING
from docrnn.training.tf.devices import devices_for, explaining_failures
from docrnn.utils.matrices import Arrays

_HIDDEN = 64
_DROPOUT, _SMOOTHING = 0.25, 0.05

Batch = tuple[np.ndarray, np.ndarray]  # (texts, tokens), padded on the right; and (texts,) classes


class Learner:
    """Trains one network, at the given learning rate for each of its updates."""

    def __init__(
        self, table: np.ndarray, classes: int, rates: np.ndarray, seed: int, device: str | None
    ) -> None:
        self._device = devices_for(None, device).name
        with self._placed():
            self.model = model = _network(table, classes, seed, cudnn=device != "cpu")
            optimizer = keras.optimizers.Adam()
            optimizer.build(weights := model.trainable_weights)
        loss = keras.losses.CategoricalCrossentropy(True, _SMOOTHING)

        def step(ids: tf.Tensor, labels: tf.Tensor) -> None:
            with tf.GradientTape() as tape:
                value = loss(tf.one_hot(labels, classes), model(ids, training=True))
            optimizer.learning_rate.assign(
                tf.gather(rates.astype(np.float32), optimizer.iterations)
            )
            optimizer.apply(tape.gradient(value, weights), weights)

        # Not `model.fit`, which traces the step four times: that takes as long as the training.
        shapes = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], tf.int32)
        self.step = tf.function(step, shapes, autograph=False)

    def train(self, batches: Sequence[Batch]) -> Arrays:
        """Go on training, and return the arrays as they then stand."""
        with self._placed():
            for batch in batches:
                self.step(*batch)
        weights = (weight.numpy() for weight in self.model.trainable_weights)
        return dict(zip(ARRAYS, weights, strict=True))

    @contextlib.contextmanager
    def _placed(self) -> Iterator[None]:
        with explaining_failures(), tf.device(self._device), warnings.catch_warnings():
            # The GRUs obey the mask. They do not hand it on, but the pooling has it too.
            warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask")
            yield


def _network(table: np.ndarray, classes: int, seed: int, cudnn: bool) -> keras.Model:
    layers, start, ops = keras.layers, keras.initializers, keras.ops
    seeds = iter(np.random.default_rng(seed).integers(2**30, size=9).tolist())

    def gru(backwards: bool) -> keras.Layer:
        # cuDNN takes only the default activations, and no dropout inside the cell.
        cell = {
            "units": _HIDDEN,
            "kernel_initializer": start.GlorotUniform(next(seeds)),
            "recurrent_initializer": start.Orthogonal(seed=next(seeds)),
            "seed": next(seeds),
        }
        loop = {"return_sequences": True, "go_backwards": backwards, "dtype": "float32"}
        if cudnn:
            return layers.GRU(**cell, **loop)
        # The same maths. Even with use_cudnn=False, a GRU layer starts every card to look at it.
        return layers.RNN(layers.GRUCell(**cell, dtype="float32"), **loop)

    def dropout(rows: keras.KerasTensor) -> keras.KerasTensor:
        return layers.Dropout(_DROPOUT, seed=next(seeds), dtype="float32")(rows)

    ids = keras.Input([None], dtype="int32")
    mask = ops.not_equal(ids, PADDING)
    embedding = layers.Embedding(
        *table.shape, embeddings_initializer="zeros", weights=table, dtype="float32"
    )
    both = layers.Bidirectional(gru(False), backward_layer=gru(True), dtype="float32")
    states = both(dropout(embedding(ids)), mask=mask)
    real = ops.expand_dims(ops.cast(mask, "float32"), -1)
    peak = ops.max(states + 2 * (real - 1), 1)  # states lie between -1 and 1
    mean = ops.sum(states * real, 1) / ops.sum(real, 1)
    output = layers.Dense(
        classes, kernel_initializer=start.GlorotUniform(next(seeds)), dtype="float32"
    )
    return keras.Model(ids, output(dropout(ops.concatenate([peak, mean], -1))))
