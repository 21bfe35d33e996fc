"""Where training runs: one device, or the replicas of a strategy."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from docrnn.utils.rows import Arrays

_TESTED = (
    tf.distribute.MirroredStrategy,
    tf.distribute.MultiWorkerMirroredStrategy,
    tf.distribute.experimental.MultiWorkerMirroredStrategy,
    tf.distribute.OneDeviceStrategy,
)


class Devices:
    """
    Attributes:
        strategy: None for one device, which `name` then names.
        kind: "CPU" or "GPU".
        mine: the numbers of this process's replicas, of `count` in all.
    """

    def __init__(self, strategy: Any, device: str | None) -> None:
        ambient = tf.distribute.get_strategy()
        if strategy is None or strategy is ambient:
            strategy = ambient if tf.distribute.has_strategy() else None
        self.strategy, self.mine, self.count = strategy, [0], 1
        gpus = tf.config.list_logical_devices("GPU")
        self.name = gpus[0].name if gpus and device != "cpu" else "/CPU:0"
        if strategy is not None:
            self._join(strategy)
        self.kind = str(tf.DeviceSpec.from_string(self.name).device_type).upper()
        if device is not None and device.upper() != self.kind:
            fix = 'In a checkout of docrnn, run: pip install ".[gpu]"; or leave device out.'
            cause = f"TensorFlow finds none that it can use. {fix}"
            if strategy is not None:
                cause = f"the strategy trains on the {self.kind}. Leave device out."
            raise RuntimeError(f'device="{device}" asks for a {device.upper()}, but {cause}')

    def _join(self, strategy: Any) -> None:
        if not isinstance(strategy, tf.distribute.Strategy):
            raise TypeError(
                f"strategy must be a tf.distribute.Strategy, received {type(strategy).__name__}."
            )
        if not isinstance(strategy, _TESTED):
            raise ValueError(
                f"{type(strategy).__name__} would give wrong vectors: each replica must hold its "
                "own copy of the weights. Use MirroredStrategy or MultiWorkerMirroredStrategy."
            )
        self.name, self.count = strategy.extended.worker_devices[0], strategy.num_replicas_in_sync
        with explaining_lost_workers():
            numbers = strategy.experimental_distribute_values_from_function(
                lambda context: context.replica_id_in_sync_group
            )
        self.mine = [int(number) for number in strategy.experimental_local_results(numbers)]

    @property
    def is_chief(self) -> bool:
        return 0 in self.mine

    def variables(self, arrays: Arrays) -> dict[str, tf.Variable]:
        """Copy arrays to every replica."""
        scope = self.strategy.scope() if self.strategy else tf.device(self.name)
        with explaining_lost_workers(), scope:
            return {name: tf.Variable(np.asarray(a, np.float32)) for name, a in arrays.items()}

    def all_agree(self, message: bytes) -> bool:
        """Say whether every worker passed the same bytes, of one length."""
        if len(self.mine) == self.count:
            return True
        mine = np.frombuffer(message, np.uint8).astype(np.float32)[None]

        def gather() -> tf.Tensor:
            return tf.distribute.get_replica_context().all_gather(tf.identity(mine), 0)

        with explaining_lost_workers():
            gathered = tf.function(lambda: self.strategy.run(gather), autograph=False)()
            return bool(
                (self.strategy.experimental_local_results(gathered)[0].numpy() == mine).all()
            )


def summed(tensors: Any) -> Any:
    """Inside a step: add up the replicas' tensors."""
    context = tf.distribute.get_replica_context()
    return context.all_reduce("SUM", tensors) if context.num_replicas_in_sync > 1 else tensors


@contextlib.contextmanager
def explaining_lost_workers() -> Iterator[None]:
    errors = tf.errors
    try:
        yield
    except (errors.UnavailableError, errors.DeadlineExceededError, errors.AbortedError) as error:
        raise ConnectionError(
            "Another worker died or stalled. Restart every worker; with checkpoint= they "
            "resume where they were."
        ) from error
