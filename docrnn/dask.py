"""Infer document vectors on a Dask cluster. Workers need docrnn, but never import TensorFlow."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from docrnn.errors import missing_extra
from docrnn.model import DocRNN

try:
    import dask.array as da
    import distributed  # noqa: F401
    from dask.bag import Bag
    from dask.delayed import delayed
except ImportError as error:
    raise missing_extra("Inference on Dask", "dask") from error

__all__ = ["infer_vectors"]


def infer_vectors(model: DocRNN, bag: Bag) -> da.Array:
    """Describe the vectors of a bag of token lists or `TaggedDocument`s as a lazy array.

    Returns:
        (documents, vector_size), float32, in the bag's order, with a chunk for each partition.
        The number of rows is unknown until `compute()` or `compute_chunk_sizes()`.
    """
    if not isinstance(model, DocRNN):
        raise TypeError(f"Expected a DocRNN as `model`, received {type(model).__name__}.")
    if not isinstance(bag, Bag):
        raise TypeError(
            f"Expected a Dask bag of token lists, received {type(bag).__name__}. "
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


def as_task(model: DocRNN) -> Any:
    # A task, not scattered data: each worker gets it once, and the scheduler can send it again
    # when every worker that held it has died.
    light = model._without_documents()
    light.workers = 1  # Dask fills the cores itself
    return delayed(light, traverse=False)


def _infer_partition(model: DocRNN, partition: Iterable[Any]) -> np.ndarray:
    return model.infer_vectors(partition)
