"""Take a compiled step's updates in turn, on variables that stay on the devices."""

import functools
import itertools
import math
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from docrnn.training.tf.devices import Devices, Variables, explaining_failures
from docrnn.training.tf.optimizers import read
from docrnn.utils.matrices import Arrays, blocks
from docrnn.utils.memory import give_back

Step = Callable[[Variables, Any, Any], Any]  # with a batch and settings; it returns the two losses

_BLOCK_NUMBERS = 1 << 20
_FLOPS_A_TRIM = 6e10  # large steps leave much freed memory behind, but getting it again is slow


class Learner:
    """`batches` makes each update's batch, and `step` applies it to the arrays."""

    def __init__(
        self,
        step: Step,
        batches: Callable[[int], Any],
        arrays: Arrays,
        devices: Devices,
        settings: Hashable = None,
    ) -> None:
        self._batches, self._devices = batches, devices
        self._function = (_function if devices.is_distributed else _kept)(step, settings, devices)
        self._shapes = {name: array.shape for name, array in arrays.items()}
        self.variables = devices.variables(arrays)
        self.compiled: Any = None
        give_back()

    def train(self, updates: range, totals: dict[str, float], before: Callable[[int], Any]) -> None:
        """Add each update's losses and work to `totals`. The next batch is made meanwhile."""
        with ThreadPoolExecutor(1, "docrnn-batches") as aside:
            coming = itertools.chain((aside.submit(self._timed, n) for n in updates), [None])
            for update, (made, _) in zip(updates, itertools.pairwise(coming), strict=True):
                before(update)
                began, trims = time.perf_counter(), totals["flops"] // _FLOPS_A_TRIM
                batch, work = made.result()  # type: ignore[union-attr]
                topic, lm = self.step(batch).tolist()
                if not math.isfinite(topic + lm):
                    raise FloatingPointError(
                        "Training diverged: the loss is not finite. Try another seed with the "
                        "default settings, and check what pretrained= holds."
                    )
                work |= {"topic": topic, "lm": lm, "seconds": time.perf_counter() - began}
                totals |= {name: totals[name] + amount for name, amount in work.items()}
                if totals["flops"] // _FLOPS_A_TRIM > trims:
                    give_back()

    def step(self, batch: Any) -> Any:
        """Give each of this process's replicas its share of the batch."""
        devices, count = self._devices, self._devices.strategy.num_replicas_in_sync
        shares = [batch.share(n, count) for n in devices.mine] if count > 1 else [batch]
        with explaining_failures(), devices.placing():
            shares = tf.nest.map_structure(_tensor, shares)
            if self.compiled is None:
                specs = tf.nest.map_structure(
                    lambda t: tf.TensorSpec([None] * t.ndim, t.dtype), shares
                )
                self.compiled = self._function.get_concrete_function(self.variables, specs)
            return tf.nest.map_structure(lambda t: t.numpy(), self.compiled(self.variables, shares))

    def blocks(self, name: str) -> Iterator[tuple[int, np.ndarray]]:
        """Copy a variable back from the device: (first row, rows), a few megabytes at a time."""
        variable, (rows, *rest) = self._copies(name)[0], self._shapes[name]
        for chosen in blocks(np.arange(rows), max(1, _BLOCK_NUMBERS // math.prod(rest))):
            with self._devices.placing():
                block = read(variable, chosen).numpy()
            yield int(chosen[0]), block

    def free(self) -> None:
        """Give the variables' memory back now: a strategy's hold one another until a collection."""
        with self._devices.placing():
            for copy in itertools.chain(*map(self._copies, self.variables)):
                tf.raw_ops.AssignVariableOp(resource=copy.handle, value=tf.zeros([0]))
        self.variables = {}
        give_back()

    def _copies(self, name: str) -> Any:
        return self._devices.strategy.experimental_local_results(self.variables[name])

    def _timed(self, update: int) -> tuple[Any, dict[str, float]]:
        began, batch = time.thread_time(), self._batches(update)
        return batch, batch.work() | {"host_seconds": time.thread_time() - began}


def _function(step: Step, settings: Hashable, devices: Devices) -> Any:
    strategy = devices.strategy

    def everywhere(variables: Variables, shares: list[Any]) -> Any:
        share = strategy.experimental_distribute_values_from_function(
            lambda context: shares[devices.mine.index(context.replica_id_in_sync_group)]
        )
        own = tf.autograph.experimental.do_not_convert(lambda b: step(variables, b, settings))
        with devices.placing():
            return strategy.experimental_local_results(strategy.run(own, (share,)))[0]

    return tf.function(everywhere, autograph=False)


_kept = functools.lru_cache(maxsize=32)(_function)  # tracing is slow, and leaks


def _tensor(array: np.ndarray) -> tf.Tensor:
    kind = np.float32 if array.dtype.kind == "f" else np.int64  # int32 would stay on the host
    return tf.constant(np.asarray(array, kind))
