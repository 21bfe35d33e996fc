"""Infer document vectors on a Dask cluster. Workers need docrnn, but never import TensorFlow."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from docrnn.cli.embedding import Embedder, UnnumberedBatch, infer_batches
from docrnn.errors import warn_of_empty
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus
from docrnn.text.documents import texts

try:
    import dask.array as da
    from dask.bag import Bag
    from dask.delayed import delayed
    from distributed import Client, Future, KilledWorker
except ImportError as error:
    raise ImportError(
        'This needs the "dask" extra. In a checkout of docrnn, run: pip install ".[dask]"'
    ) from error

__all__ = ["infer_vectors"]

_CONNECT_SECONDS = 10
_WHOLE_FILES_PER_TASK = 256
_TASKS_AHEAD_PER_THREAD = 2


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
    shared = _as_task(model)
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


def infer_files(model: DocRNN, corpus: FileCorpus, scheduler: str) -> Iterator[UnnumberedBatch]:
    """Have a cluster's workers read and embed the files; yield their results in order."""
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise OSError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        shared = client.compute(_as_task(model))
        pending: deque[Future] = deque()
        try:
            for part in _parts(corpus):
                pending.append(client.submit(_infer_part, shared, part, pure=False))
                # Finished parts wait in the workers' memory, so only a few run ahead.
                if len(pending) > _TASKS_AHEAD_PER_THREAD * sum(client.nthreads().values()):
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except KilledWorker as error:
            raise RuntimeError(
                "Workers died again and again on one file. Give them more memory, or split the "
                "corpus into smaller files."
            ) from error


def _as_task(model: DocRNN) -> Any:
    # A task, not scattered data: each worker gets it once, and the scheduler can send it again
    # when every worker that held it has died. One thread each, since Dask fills the cores itself.
    return delayed(Embedder(model, workers=1), traverse=False)


def _parts(corpus: FileCorpus) -> Iterator[FileCorpus]:
    whole_files = all(file.format == "files" for file in corpus.files)
    step = _WHOLE_FILES_PER_TASK if whole_files else 1
    for start in range(0, len(corpus.files), step):
        yield replace(corpus, files=corpus.files[start : start + step])


def _infer_partition(embed: Embedder, partition: Iterable[Any]) -> np.ndarray:
    vectors = embed(texts(partition))
    warn_of_empty(int((~vectors.any(axis=1)).sum()), len(vectors))
    return vectors


def _infer_part(embed: Embedder, part: FileCorpus) -> list[UnnumberedBatch]:
    return list(infer_batches(embed, part))
