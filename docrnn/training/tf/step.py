"""The compiled training step, on one device or on many."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from docrnn.config import Config
from docrnn.network.weights import TABLES, Arrays
from docrnn.training.batches import Batch, Entries
from docrnn.training.tf.network import Network, Tensors, add_variables
from docrnn.training.tf.optimizers import adagrad_rows, adam, shrink_rows

RATES = {"G": 0.3, "L": 2.0, "U": 0.7, "b": 0.1}
DENSE_RATE = 0.01


class Result(NamedTuple):
    """Of the whole batch, whichever replicas worked on it."""

    topic_loss: float
    lm_loss: float
    own_gradient: np.ndarray  # (documents, vector_size); with pooling, the hidden term alone


class Stepper:
    """Holds the network and the optimiser on the devices, and updates them a batch at a time."""

    def __init__(
        self, config: Config, weights: Arrays, optimizer: Arrays, strategy: Any = None
    ) -> None:
        if strategy is not None and not isinstance(strategy, tf.distribute.Strategy):
            raise TypeError(
                f"strategy must be a tf.distribute.Strategy, received {type(strategy).__name__}."
            )
        self._config = config
        self._strategy = strategy or tf.distribute.get_strategy()
        self._replicas = self._strategy.num_replicas_in_sync
        with self._explaining_lost_workers():
            with strategy.scope() if strategy else contextlib.nullcontext():
                self.network = Network(config, weights)
                self._slots = add_variables(keras.Layer(dtype="float32"), optimizer)
            self._mine = self._local_replicas()
        shares = [_batch_spec(config.vector_size)] * len(self._mine)
        # A concrete function cannot be traced again, whatever shapes arrive.
        self.compiled = tf.function(self._step_everywhere, autograph=False).get_concrete_function(
            shares, tf.TensorSpec([3])
        )

    @property
    def is_chief(self) -> bool:
        return 0 in self._mine

    @property
    def device(self) -> str:
        variable = self._strategy.experimental_local_results(self.network.arrays["G"])[0]
        return str(tf.DeviceSpec.from_string(variable.device).device_type)

    def step(self, batch: Batch, rate: float, decay: float, updates: int) -> Result:
        """Update once. `decay` shrinks the touched rows of G; `updates` is the lifetime count."""
        shares = [batch.share(replica, self._replicas) for replica in self._mine]
        numbers = np.array([rate, 1 - decay, updates + 1], np.float32)
        tensors = tf.nest.map_structure(tf.constant, (shares, numbers))
        with self._explaining_lost_workers():
            losses, own_gradient = (value.numpy() for value in self.compiled(*tensors))
        return Result(float(losses[0]), float(losses[1]), own_gradient[: len(batch.own)])

    def arrays(self) -> tuple[Arrays, Arrays]:
        """Copy the weights and the optimiser's state back from the device."""
        weights, optimizer = (
            {name: variable.numpy() for name, variable in variables.items()}
            for variables in (self.network.arrays, self._slots)
        )
        return weights, optimizer

    def all_agree(self, message: bytes) -> bool:
        """Say whether every worker passed the same bytes, of one length."""
        if len(self._mine) == self._replicas:
            return True
        mine = np.frombuffer(message, np.uint8).astype(np.float32)[None]

        def gather() -> tf.Tensor:
            return tf.distribute.get_replica_context().all_gather(tf.identity(mine), 0)

        with self._explaining_lost_workers():
            gathered = tf.function(lambda: self._strategy.run(gather), autograph=False)()
            return bool((self._first(gathered).numpy() == mine).all())

    def _local_replicas(self) -> list[int]:
        numbers = self._strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        return [int(number) for number in self._strategy.experimental_local_results(numbers)]

    def _first(self, per_replica: Any) -> Any:
        return self._strategy.experimental_local_results(per_replica)[0]

    def _step_everywhere(self, shares: list[Batch], numbers: tf.Tensor) -> Any:
        share = self._strategy.experimental_distribute_values_from_function(
            lambda context: shares[self._mine.index(context.replica_id_in_sync_group)]
        )
        return self._first(self._strategy.run(self._step, (share, numbers)))

    @tf.autograph.experimental.do_not_convert
    def _step(self, batch: Batch, numbers: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        values = self.network.read(batch)
        gradients, losses = self.gradients(values, batch)
        own_gradient = gradients.pop("own")
        if self._replicas > 1:
            context = tf.distribute.get_replica_context()
            gradients, losses = context.all_reduce("SUM", (gradients, losses))
            own_gradient = context.all_gather(own_gradient, 0)
        rate, kept, updates = tf.unstack(numbers)
        for name, gradient in gradients.items():
            variable, squares = self.network.arrays[name], self._slots[f"{name}_squares"]
            if name in TABLES:
                rows = self.network.rows_of(name, batch)
                if name == "G" and self._config.weight_decay:
                    shrink_rows(variable, rows[: tf.size(rows) * tf.cast(kept < 1, tf.int32)], kept)
                adagrad_rows(variable, squares, rows, gradient, RATES[name] * rate)
            else:
                mean = self._slots[f"{name}_mean"]
                adam(variable, mean, squares, gradient, DENSE_RATE * rate, updates)
        return losses, own_gradient

    def gradients(self, values: Tensors, batch: Batch) -> tuple[Tensors, tf.Tensor]:
        """Return the gradient for each trained array and for `own`, and the two losses."""
        config = self._config
        trained = {name: v for name, v in values.items() if name != "b" or config.published}
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(trained)
            output = self.network(values, batch)
            loss = output.topic_loss + config.lm_weight * output.lm_loss
        if config.pooling:
            trained["own"] = output.hidden_input
        found = {name: g for name, g in tape.gradient(loss, trained).items() if g is not None}
        found.setdefault("own", tf.zeros_like(batch.own))
        return found, tf.stack([output.topic_loss, output.lm_loss])

    @contextlib.contextmanager
    def _explaining_lost_workers(self) -> Iterator[None]:
        errors = tf.errors
        try:
            yield
        except (
            errors.UnavailableError,
            errors.DeadlineExceededError,
            errors.AbortedError,
        ) as error:
            raise ConnectionError(
                "Another worker died or stalled. Restart every worker; with checkpoint= they "
                "resume where they were."
            ) from error


def _batch_spec(vector_size: int) -> Batch:
    def ids(rank: int = 1) -> Any:
        return tf.TensorSpec([None] * rank, tf.int32)

    def floats(*shape: int | None) -> Any:
        return tf.TensorSpec([None, *shape], tf.float32)

    entries = Entries(ids(), ids(), floats())
    return Batch(
        features=ids(),
        words=ids(),
        topic_bias=floats(),
        pooled=entries,
        targets=entries,
        noise=floats(vector_size),
        own=floats(vector_size),
        x=ids(2),
        y=ids(2),
        y_weight=floats(None),
        segment_document=ids(),
        negatives=ids(),
        log_q=floats(),
    )
