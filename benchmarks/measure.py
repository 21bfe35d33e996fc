"""Train one method on one corpus; time it and score its vectors."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchmarks import datasets, machine
from benchmarks.datasets import Corpus, Row
from benchmarks.embedders import Documents, Embedder, tag
from benchmarks.jobs import Job, Result
from benchmarks.methods import GLOVE, METHODS

T = TypeVar("T")
SINGLE_CALLS = 300
AS_IS = "as is"


def timed(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    start = time.perf_counter()
    value = function(*arguments)
    return value, time.perf_counter() - start


def create(job: Job, folder: Path, workers: int) -> Any:
    """The job's untrained embedder."""
    settings = job.settings
    if settings.get("pretrained") == GLOVE:
        settings["pretrained"] = str(folder / GLOVE)
    return METHODS[job.method].embedder(settings, job.seed, workers)


def quality(job: Job, folder: Path, workers: int) -> Result:
    """The inductive, transductive, validation and speed tasks."""
    corpus = _corpus(job, folder)
    train, test = _tokens(job, corpus.train), _tokens(job, corpus.test)
    result: Result = {
        "train_documents": len(train),
        "test_documents": len(test),
        "corpus_mb": machine.peak_mb(),
    }
    embedder: Embedder = create(job, folder, workers)
    if job.task == "transductive":
        vectors, result["train_s"] = timed(embedder.fit, train + test)
        train_vectors, test_vectors = vectors[: len(train)], vectors[len(train) :]
    else:
        train_vectors, result["train_s"] = timed(embedder.fit, train)
        test_vectors, result["bulk_s"] = timed(embedder.infer, test)
    result["peak_mb"] = machine.peak_mb()
    if job.task in ("inductive", "speed"):
        result["single_ms"] = _single_call_ms(embedder, test)
        with tempfile.TemporaryDirectory() as saved:
            embedder.save(Path(saved))
            result["file_mb"] = sum(file.stat().st_size for file in Path(saved).iterdir()) / 1e6

    candidates = {AS_IS: train_vectors}
    if METHODS[job.method].reinfer and job.task in ("inductive", "validation"):
        candidates["inferred again"], result["reinfer_s"] = timed(embedder.infer, train)

    # Only now: scikit-learn must count towards the time and memory of its own methods alone.
    from benchmarks import metrics

    dense = isinstance(test_vectors, np.ndarray)
    scores = result["scores"] = {}
    for name, vectors in candidates.items():
        scores[name] = metrics.score(corpus, vectors, test_vectors)
        if dense and not METHODS[job.method].ours and job.task != "speed":
            centred = "centred" if name == AS_IS else f"{name}, centred"
            scores[centred] = metrics.score(corpus, *metrics.centre(vectors, test_vectors))
    if dense and corpus.kind == "labels" and job.task == "inductive":
        result["pca"] = metrics.pca_sample(test_vectors, metrics.labels_of(corpus.test))
    return result | embedder.details()


def growth(job: Job, folder: Path, workers: int) -> Result:
    """Search old documents with new ones; `extra["steps"]` is 2 to grow a model, or 1."""
    from benchmarks import metrics

    rows = _corpus(job, folder).train
    rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))]
    documents, labels, half = _tokens(job, rows), metrics.labels_of(rows), len(rows) // 2
    embedder = create(job, folder, workers)
    start = time.perf_counter()
    if job.extra["steps"] == 1:
        embedder.fit(documents)
    else:
        embedder.fit(documents[:half])
        more = tag(documents[half:], first=half)
        embedder.model.build_vocab(more, update=True)
        embedder.model.train(more)
    seconds = time.perf_counter() - start
    vectors = embedder.model.dv.vectors
    scores = metrics.search(vectors[:half], labels[:half], vectors[half:], labels[half:])
    return {"train_s": seconds, "train_documents": len(rows), "scores": {AS_IS: scores}}


def _corpus(job: Job, folder: Path) -> Corpus:
    corpus = datasets.load(job.corpus, folder, job.extra.get("files", ()))
    if job.task == "validation":
        corpus = datasets.validation_split(corpus)
    return replace(corpus, train=datasets.sample(corpus.train, job.size)) if job.size else corpus


def _tokens(job: Job, rows: list[Row]) -> Documents:
    return [datasets.tokenise(row.text, METHODS[job.method].tokens) for row in rows]


def _single_call_ms(embedder: Embedder, documents: Documents) -> float:
    chosen = np.random.default_rng(0).permutation(len(documents))[:SINGLE_CALLS]
    embedder.infer_one(documents[0])  # the first call may fill caches
    _, seconds = timed(lambda: [embedder.infer_one(documents[i]) for i in chosen])
    return 1000 * seconds / len(chosen)
