"""Infer document vectors on a Dask cluster. Workers need docrnn, but never import TensorFlow."""

import collections
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from docrnn.errors import missing_extra
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus

try:
    import dask.array as da
    import distributed
    from dask.bag import Bag
    from dask.delayed import delayed
except ImportError as error:
    raise missing_extra("Inference on Dask", "dask") from error

__all__ = ["infer_vectors"]

_CONNECT_SECONDS = 10
_WHOLE_FILES_PER_TASK = 256
_TASKS_AHEAD_PER_THREAD = 2


def infer_vectors(model: DocRNN, bag: Bag) -> da.Array:
    """Describe the vectors of a bag of strings, token lists or `TaggedDocument`s as a lazy array.

    Returns:
        (documents, vector_size), float32, in the bag's order, with a chunk for each partition.
        The number of rows is unknown until `compute()` or `compute_chunk_sizes()`.
    """
    if not isinstance(model, DocRNN):
        raise TypeError(f"Expected a DocRNN as `model`, received {type(model).__name__}.")
    if not isinstance(bag, Bag):
        raise TypeError(
            f"Expected a Dask bag of texts, received {type(bag).__name__}. "
            "Make one with dask.bag.from_sequence, or with to_bag() from a column."
        )
    shared = as_task(model)
    return da.concatenate(
        [
            da.from_delayed(
                delayed(_infer_partition)(shared, partition),
                shape=(math.nan, model.vector_size),
                dtype=np.float32,
            )
            for partition in bag.to_delayed()
        ]
    )


def map_files(
    function: Callable[[DocRNN, FileCorpus], Iterable[Any]],
    model: DocRNN,
    corpus: FileCorpus,
    scheduler: str,
) -> Iterator[Any]:
    """Have a cluster's workers run `function` on each file, and yield its items in order."""
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise OSError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    files, pending = corpus.files, collections.deque[Any]()
    step = _WHOLE_FILES_PER_TASK if all(file.is_whole or file.unwanted for file in files) else 1
    try:
        shared = client.compute(as_task(model))
        for start in range(0, len(files), step):
            part = FileCorpus(files[start : start + step], corpus.options)
            pending.append(client.submit(lambda m, p: [*function(m, p)], shared, part, pure=False))
            # Finished parts wait in the workers' memory, so only a few run ahead.
            if len(pending) > _TASKS_AHEAD_PER_THREAD * sum(client.nthreads().values()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except distributed.KilledWorker as error:
        raise RuntimeError(
            "Workers died again and again on one file. Give them more memory, or split the "
            "corpus into smaller files."
        ) from error
    finally:
        client.close()


def as_task(model: DocRNN) -> Any:
    # A task, not scattered data: each worker gets it once, and the scheduler can send it again
    # when every worker that held it has died.
    light = model.compact()
    light.workers = 1  # Dask fills the cores itself
    return delayed(light, traverse=False)


def _infer_partition(model: DocRNN, partition: Iterable[Any]) -> np.ndarray:
    return model._encoder().encode(partition)
