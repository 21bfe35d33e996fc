"""Time and memory on a streamed corpus of any size."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks import machine
from benchmarks.jobs import Job, Result
from benchmarks.measure import create, timed
from benchmarks.methods import METHODS
from benchmarks.synthetic import ZipfStream


class _Tagged:
    def __init__(self, stream: ZipfStream) -> None:
        self.stream = stream

    def __iter__(self) -> Iterator[Any]:
        from gensim.models.doc2vec import TaggedDocument

        return (TaggedDocument(words, [i]) for i, words in enumerate(self.stream))


def measure(job: Job, folder: Path, workers: int) -> Result:
    """Train on `job.size` documents of `extra["length"]` tokens; `extra["on_disk"]` maps `dv`."""
    stream = ZipfStream(job.size or 1, job.extra["length"])
    with tempfile.TemporaryDirectory() as scratch:
        if job.extra["on_disk"]:
            path = str(Path(scratch) / "vectors.npy")
            job = replace(job, overrides=job.overrides | {"vectors_path": path})
        embedder = create(job, folder, workers)
        _, seconds = timed(embedder.build, _Tagged(stream))
        first = next(iter(stream))
        result = {
            "tokens": stream.tokens,
            "train_s": seconds,
            "infer_s": timed(embedder.infer_one, first)[1],
            "peak_mb": machine.peak_mb(),
            "vectors_mb": embedder.model.dv.vectors.nbytes / 1e6,
        } | embedder.details()
        if METHODS[job.method].ours and not job.extra["on_disk"]:
            embedder.save(Path(scratch))
            load, file = type(embedder.model).load, str(Path(scratch) / "model")
            del embedder
            for key, mmap in (("load_s", None), ("mmap_s", "r")):
                _, result[key] = timed(lambda m: load(file, mmap=m).infer_vector(first[:100]), mmap)
    return dict(result)
