"""Train with two worker processes on this machine: quality, agreement and bytes exchanged."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil

from benchmarks import datasets, markdown, metrics, sources
from benchmarks.datasets import BenchmarkError
from benchmarks.embedders import tag
from benchmarks.methods import COMMON
from docrnn import DocRNN


def run(data_folder: Path | None, out: Path, quick: bool) -> str:
    """Return the table. The traffic is all that crossed the loopback interface meanwhile."""
    name = "topics" if quick else "20ng"
    folder = sources.folder_with(name, data_folder)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch) / f"worker-{number}.h5" for number in range(2)]
        before = _loopback_bytes()
        _train_together(name, folder, paths)
        sent = _loopback_bytes() - before
        chief, other = map(DocRNN.load, paths)
    corpus = datasets.load(name, folder)
    test = chief.infer_vectors(datasets.tokenise(row.text) for row in corpus.test)
    scores = metrics.score(corpus, chief.dv.vectors, test)
    same = np.array_equal(chief.wv.vectors, other.wv.vectors)
    return markdown.table(
        ["two workers", "F1", "P@10", "identical word vectors", "MB sent by each, a step"],
        [
            [
                datasets.TITLES[name],
                markdown.share(scores["f1"]),
                markdown.share(scores["p_at_10"]),
                "yes" if same else "no",
                markdown.amount(sent / 2 / chief._ready().updates / 1e6),
            ]
        ],
    )


def _loopback_bytes() -> int:
    counters = psutil.net_io_counters(pernic=True)
    return sum(each.bytes_sent for name, each in counters.items() if name.startswith("lo"))


def _train_together(name: str, folder: Path, paths: list[Path]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}
    workers = []
    try:
        for index, path in enumerate(paths):
            task = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            workers.append(
                subprocess.Popen(
                    [sys.executable, "-m", __name__, name, str(folder.resolve()), str(path)],
                    cwd=Path(__file__).parent.parent,
                    env=os.environ | {"TF_CONFIG": task, "TF_CPP_MIN_LOG_LEVEL": "3"},
                )
            )
        if any(worker.wait() for worker in workers):
            raise BenchmarkError("A worker failed; its error is above.")
    finally:
        for worker in workers:
            worker.kill()


def _work(name: str, folder: str, path: str) -> None:
    import tensorflow as tf

    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    texts = [datasets.tokenise(row.text) for row in datasets.load(name, Path(folder)).train]
    DocRNN(tag(texts), strategy=strategy, **COMMON).save(path)


if __name__ == "__main__":
    _work(*sys.argv[1:])
