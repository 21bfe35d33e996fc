"""Where training runs: one device, or the replicas of a strategy."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from docrnn.utils.matrices import Arrays

_NEWEST_BUILT = "sm_89"  # in the wheels that do not list their own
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
        gpus = [] if device == "cpu" else tf.config.get_visible_devices("GPU")
        self.name = "/GPU:0" if gpus else "/CPU:0"
        if strategy is not None:
            self._join(strategy)
        self.kind = str(tf.DeviceSpec.from_string(self.name).device_type).upper()
        if device is not None and device.upper() != self.kind:
            cause = f"the strategy trains on the {self.kind}. Leave device out."
            cause = cause if strategy is not None else _why_no_gpu()
            raise RuntimeError(f'device="{device}" asks for a {device.upper()}, but {cause}')
        if gpus and self.kind == "GPU":
            _warn_if_too_new(gpus[0])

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
        with explaining_failures():
            numbers = strategy.experimental_distribute_values_from_function(
                lambda context: context.replica_id_in_sync_group
            )
        self.mine = [int(number) for number in strategy.experimental_local_results(numbers)]

    @property
    def is_chief(self) -> bool:
        return 0 in self.mine

    def placing(self) -> contextlib.AbstractContextManager[None]:
        """Every op must run within this, or TensorFlow would put it on any card that it sees."""
        return tf.device(None if self.strategy else self.name)  # type: ignore[no-any-return]

    def variables(self, arrays: Arrays) -> dict[str, tf.Variable]:
        """Copy arrays to every replica."""
        scope = self.strategy.scope() if self.strategy else tf.device(self.name)
        with explaining_failures(), scope:
            return {name: tf.Variable(np.asarray(a, np.float32)) for name, a in arrays.items()}

    def all_agree(self, message: bytes) -> bool:
        """Say whether every worker passed the same bytes, of one length."""
        if len(self.mine) == self.count:
            return True
        mine = np.frombuffer(message, np.uint8).astype(np.float32)[None]

        def gather() -> tf.Tensor:
            return tf.distribute.get_replica_context().all_gather(tf.identity(mine), 0)

        with explaining_failures():
            gathered = tf.function(lambda: self.strategy.run(gather), autograph=False)()
            return bool(
                (self.strategy.experimental_local_results(gathered)[0].numpy() == mine).all()
            )


def summed(tensors: Any) -> Any:
    """Inside a step: add up the replicas' tensors."""
    context = tf.distribute.get_replica_context()
    return context.all_reduce("SUM", tensors) if context.num_replicas_in_sync > 1 else tensors


def _why_no_gpu() -> str:
    if tf.config.list_physical_devices("GPU"):
        return "this program has hidden the cards, with tf.config.set_visible_devices."
    return (
        "TensorFlow finds none that it can use. "
        'In a checkout of docrnn, run: pip install ".[gpu]"; or leave device out.'
    )


def _warn_if_too_new(gpu: Any) -> None:
    """TensorFlow says so too, but only at a log level that also prints much else."""
    card = tf.config.experimental.get_device_details(gpu).get("compute_capability", (0, 0))
    built = tf.sysconfig.get_build_info().get("cuda_compute_capabilities") or [_NEWEST_BUILT]
    if card[0] > max(int(re.sub(r"\D", "", name)) // 10 for name in built):
        warnings.warn(
            f"TensorFlow has no compiled kernels for this card (compute capability {card[0]}."
            f"{card[1]}). Compiling them may take half an hour, or fail. Upgrade TensorFlow, or "
            'pass device="cpu".',
            stacklevel=2,
        )


@contextlib.contextmanager
def explaining_failures() -> Iterator[None]:
    errors = tf.errors
    try:
        yield
    except (errors.UnavailableError, errors.DeadlineExceededError, errors.AbortedError) as error:
        raise ConnectionError(
            "Another worker died or stalled. Restart every worker; with checkpoint= they "
            "resume where they were."
        ) from error
    except errors.OpError as error:
        if not re.search(r"CUDA_ERROR|cudaError|GPU_\d+_bfc", error.message):
            raise
        raise RuntimeError(
            'The GPU is full, or this TensorFlow cannot run on it. Pass device="cpu".'
        ) from error
