"""Where training runs: one device, or the replicas of a strategy."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from docrnn.utils.matrices import Arrays

Variables = dict[str, tf.Variable]

_NEWEST_BUILT = "sm_89"  # in the wheels that do not list their own
_TESTED = (
    tf.distribute.MirroredStrategy,
    tf.distribute.MultiWorkerMirroredStrategy,
    tf.distribute.experimental.MultiWorkerMirroredStrategy,
    tf.distribute.OneDeviceStrategy,
)


class Devices(NamedTuple):
    strategy: Any  # for one device, TensorFlow's default, which simply calls the step
    name: str  # of this process's first device
    mine: tuple[int, ...] = (0,)  # the numbers of its replicas
    is_distributed: bool = False

    @property
    def kind(self) -> str:
        return str(tf.DeviceSpec.from_string(self.name).device_type).upper()

    @property
    def is_chief(self) -> bool:
        return 0 in self.mine

    def placing(self) -> contextlib.AbstractContextManager[None]:
        """Every op must run within this, or TensorFlow would put it on any card that it sees."""
        return tf.device(None if self.is_distributed else self.name)  # type: ignore[no-any-return]

    def variables(self, arrays: Arrays) -> Variables:
        """Copy arrays to every replica. Their sizes stay open, so that one trace serves all."""
        with explaining_failures(), self.strategy.scope(), self.placing():
            return {
                name: tf.Variable(np.asarray(array, np.float32), shape=[None] * array.ndim)
                for name, array in arrays.items()
            }

    def all_agree(self, message: bytes) -> bool:
        """Say whether every worker passed the same bytes, of one length."""
        if len(self.mine) == self.strategy.num_replicas_in_sync:
            return True
        mine = np.frombuffer(message, np.uint8).astype(np.float32)[None]

        def gather() -> tf.Tensor:
            return tf.distribute.get_replica_context().all_gather(tf.identity(mine), 0)

        with explaining_failures():
            gathered = tf.function(lambda: self.strategy.run(gather), autograph=False)()
            theirs = self.strategy.experimental_local_results(gathered)[0].numpy()
        return bool((theirs == mine).all())


def devices_for(strategy: Any, device: str | None) -> Devices:
    """The replicas of `strategy`, or of the one in whose scope this runs; or else one device."""
    gpus = [] if device == "cpu" else tf.config.get_visible_devices("GPU")
    strategy = tf.distribute.get_strategy() if strategy is None else strategy
    if strategy is tf.distribute.get_strategy() and not tf.distribute.has_strategy():
        devices = Devices(strategy, "/GPU:0" if gpus else "/CPU:0")
    else:
        devices = _replicas_of(strategy)
    if device is not None and device.upper() != devices.kind:
        raise RuntimeError(
            f'device="{device}" asks for a {device.upper()}, but {_why_not(devices)}'
        )
    if gpus and devices.kind == "GPU":
        _warn_if_too_new(gpus[0])
    return devices


def _replicas_of(strategy: Any) -> Devices:
    if not isinstance(strategy, tf.distribute.Strategy):
        raise TypeError(
            f"strategy must be a tf.distribute.Strategy, received {type(strategy).__name__}."
        )
    if not isinstance(strategy, _TESTED):
        raise ValueError(
            f"{type(strategy).__name__} would give wrong vectors: each replica must hold its "
            "own copy of the weights. Use MirroredStrategy or MultiWorkerMirroredStrategy."
        )
    with explaining_failures():
        numbers = strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
    mine = tuple(map(int, strategy.experimental_local_results(numbers)))
    return Devices(strategy, strategy.extended.worker_devices[0], mine, True)


def summed(tensors: Any) -> Any:
    """Inside a step: add up the replicas' tensors."""
    context = tf.distribute.get_replica_context()
    return context.all_reduce("SUM", tensors) if context.num_replicas_in_sync > 1 else tensors


def _why_not(devices: Devices) -> str:
    if devices.is_distributed:
        return f"the strategy trains on the {devices.kind}. Leave device out."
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
