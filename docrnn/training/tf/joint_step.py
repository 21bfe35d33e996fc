"""Recipe 1's step, which trains the word table, the language model and each document's own row."""

from typing import Any

import tensorflow as tf

from docrnn.config import Config
from docrnn.network.weights import TABLES
from docrnn.training.joint_batches import JointBatch, JointBatcher
from docrnn.training.tf.devices import Devices, summed
from docrnn.training.tf.joint_network import Settings, Tensors, forward
from docrnn.training.tf.learner import Stepper
from docrnn.training.tf.optimizers import Slot, adagrad_rows, adam
from docrnn.training.topic_batches import TABLE_RATE, Work
from docrnn.utils.matrices import Arrays

_RATES = {"G": TABLE_RATE, "L": 2.0, "U": 0.7, "b": 0.1}
_DENSE_RATE = 0.01


class JointLearner(Stepper):
    """A batch needs the own rows that the step before it left, so it is packed only then."""

    def __init__(
        self, config: Config, batcher: JointBatcher, arrays: Arrays, devices: Devices
    ) -> None:
        super().__init__(_step, batcher.joint_batch, arrays, devices, Settings.of(config))
        self._batcher = batcher

    def prepare(self, update: int) -> tuple[Any, Work]:
        documents, batch = self._batcher.joint_batch(update)
        return (documents, batch), batch.work()

    def step(self, prepared: Any) -> Any:
        documents, batch = prepared
        rows = self._batcher.own_rows(documents, batch)
        losses, gradient = super().step(self.packed(batch._replace(own=rows[:, :-1])))
        rate = float(batch.numbers[0])
        self._batcher.move_own_rows(documents, rows, gradient.numpy()[: len(rows)], rate)
        return losses


def _step(slots: dict[str, Slot], batch: JointBatch, settings: Settings) -> tuple[Any, Any]:
    rows = {name: batch.topic.features if name == "G" else batch.words for name in TABLES}
    names = [name for name in slots if f"{name}_squares" in slots]
    values = {name: slots[name].read(rows.get(name)) for name in names}
    found, losses = gradients({**values, "own": tf.identity(batch.own)}, batch, settings)
    own_gradient = found.pop("own")
    found, losses = summed((found, losses))
    if (context := tf.distribute.get_replica_context()).num_replicas_in_sync > 1:
        own_gradient = context.all_gather(own_gradient, 0)
    rate, updates = tf.unstack(batch.numbers, 2)
    values["G"] *= 1 - batch.topic.numbers[2]
    for name, gradient in found.items():
        if name in TABLES:
            adagrad_rows(slots, name, rows[name], values[name], gradient, _RATES[name] * rate)
        else:
            adam(slots, name, gradient, _DENSE_RATE * rate, updates)
    return losses, own_gradient


def gradients(values: Tensors, batch: JointBatch, settings: Settings) -> tuple[Tensors, tf.Tensor]:
    """Return the gradient for each trained array and for `own`, and the two losses.

    With pooling, that for `own` is the hidden term alone.
    """
    trained = {name: v for name, v in values.items() if name != "b" or settings.published}
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(trained)
        output = forward(values, batch, settings)
        loss = output.topic_loss + settings.lm_weight * output.lm_loss
    if settings.pooling:
        trained["own"] = output.hidden_input
    found = {name: g for name, g in tape.gradient(loss, trained).items() if g is not None}
    found.setdefault("own", tf.zeros_like(batch.own))
    return found, tf.stack([output.topic_loss, output.lm_loss])
