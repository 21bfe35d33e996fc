"""Run a compiled step on variables that stay on the devices.

On one device a step is traced once in a process, and takes the variables as arguments: tracing is
slow, and leaks.
"""

import functools
import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from docrnn.training.tf.devices import Devices, explaining_failures
from docrnn.training.tf.optimizers import Slot
from docrnn.training.topic_batches import Work
from docrnn.utils.matrices import Arrays
from docrnn.utils.memory import give_back

Step = Callable[[dict[str, Slot], Any, Any], Any]  # variables, batch and settings to results

_BLOCK_NUMBERS = 1 << 20


class _Kind(NamedTuple):
    """All that a trace depends on."""

    step: Step
    settings: Hashable
    ranks: tuple[tuple[str, int], ...]  # of the variables
    layout: Any  # the batch, with a TensorSpec for each array


class Stepper:
    """A learner: `batches` makes each update's batch, and `step` applies it to the arrays."""

    def __init__(
        self,
        step: Step,
        batches: Callable[[int], Any],
        arrays: Arrays,
        devices: Devices,
        settings: Hashable = None,
    ) -> None:
        self._step, self._batches, self._settings, self._devices = step, batches, settings, devices
        self.variables = devices.variables(arrays)
        self.compiled: Any = None
        give_back()

    def prepare(self, update: int) -> tuple[Any, Work]:
        batch = self._batches(update)
        return self.packed(batch), batch.work()

    def packed(self, batch: Any) -> list[Any]:
        """Each of this process's replicas' share of the batch, as tensors."""
        devices, count = self._devices, self._devices.count
        shares = [batch.share(n, count) for n in devices.mine] if count > 1 else [batch]
        with devices.placing():
            return [tf.nest.map_structure(_tensor, share) for share in shares]

    def step(self, prepared: Any) -> Any:
        shares, devices = list(map(tf.nest.flatten, prepared)), self._devices
        if self.compiled is None:
            ranks = tuple((name, len(variable.shape)) for name, variable in self.variables.items())
            specs = [tf.TensorSpec([None] * tensor.ndim, tensor.dtype) for tensor in shares[0]]
            layout = tf.nest.pack_sequence_as(prepared[0], specs)
            kind = _Kind(self._step, self._settings, ranks, layout)
            self.compiled = self._on_all(kind) if devices.strategy else _alone(kind, devices.name)
        with explaining_failures(), devices.placing():
            if devices.strategy:
                return self.compiled(shares)
            return self.compiled(*shares[0], *(each.handle for each in self.variables.values()))

    def blocks(self, name: str) -> Iterator[np.ndarray]:
        """Copy a variable back from the device, a few megabytes at a time."""
        variable = self.variables[name]
        if self._devices.strategy:
            variable = self._devices.strategy.experimental_local_results(variable)[0]
        rows, *rest = variable.shape
        step = max(1, _BLOCK_NUMBERS // math.prod(rest))
        for start in range(0, rows, step):
            chosen = np.arange(start, min(start + step, rows))
            with self._devices.placing():
                block = Slot(variable.handle, len(variable.shape)).read(chosen).numpy()
            yield block

    def free(self) -> None:
        """Give the variables' memory back now: a strategy's hold one another until a collection."""
        strategy = self._devices.strategy
        for variable in self.variables.values():
            for copy in strategy.experimental_local_results(variable) if strategy else [variable]:
                with self._devices.placing():
                    tf.raw_ops.AssignVariableOp(resource=copy.handle, value=tf.zeros([0]))
        self.variables = {}
        give_back()

    def _on_all(self, kind: _Kind) -> Any:
        strategy, mine, variables = self._devices.strategy, self._devices.mine, self.variables

        @tf.autograph.experimental.do_not_convert
        def step(packed: list[tf.Tensor]) -> Any:
            return _traced(kind, *packed, *(variable.handle for variable in variables.values()))

        def everywhere(shares: list[list[tf.Tensor]]) -> Any:
            share = strategy.experimental_distribute_values_from_function(
                lambda context: shares[mine.index(context.replica_id_in_sync_group)]
            )
            return strategy.experimental_local_results(strategy.run(step, (share,)))[0]

        specs = [tf.nest.flatten(kind.layout)] * len(mine)
        return tf.function(everywhere, autograph=False).get_concrete_function(specs)


@functools.lru_cache(maxsize=32)
def _alone(kind: _Kind, device: str) -> Any:
    def step(*tensors: tf.Tensor) -> Any:
        with tf.device(device):
            return _traced(kind, *tensors)

    handles = [tf.TensorSpec([], tf.resource)] * len(kind.ranks)
    specs = tf.nest.flatten(kind.layout)
    return tf.function(step, autograph=False).get_concrete_function(*specs, *handles)


def _traced(kind: _Kind, *tensors: tf.Tensor) -> Any:
    """`tensors` are the batch's, and then the variables' handles."""
    count = len(tensors) - len(kind.ranks)
    handles = zip(kind.ranks, tensors[count:], strict=True)
    slots = {name: Slot(handle, rank) for (name, rank), handle in handles}
    return kind.step(slots, tf.nest.pack_sequence_as(kind.layout, tensors[:count]), kind.settings)


def _tensor(array: np.ndarray) -> tf.Tensor:
    kind = np.float32 if array.dtype.kind == "f" else np.int64  # int32 would stay on the host
    return tf.constant(np.asarray(array, kind))
