"""Time and memory beside tuned PV-DBOW. One job measures both, so that its ratios hold."""

from __future__ import annotations

import importlib
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, machine, methods, metrics
from benchmarks.corpora import Corpus, Row, Split
from benchmarks.machine import afresh, timed
from benchmarks.markdown import amount, share, table
from benchmarks.options import Figures, Jobs, Options, Results

_SINGLE_CALLS = 300


def jobs(options: Options) -> Jobs:
    for name in options.corpora or ["topics" if options.quick else "20ng"]:
        yield "both", name, partial(_both, name, options)


def _both(name: str, options: Options) -> Figures:
    repeats = 1 if options.quick else 3

    def median(measure: Any, *arguments: Any) -> float:
        return float(statistics.median(measure(*arguments) for _ in range(repeats)))

    query = " ".join(corpora.words(corpora.load(name, options).test.texts[0])[:10])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours = afresh(_docrnn, name, options, folder)
        ours["similar_s"] = median(_command, "similar", folder / "model.h5", query)
        ours["search_s"] = median(_command, "search", folder / "index.db", query)
        ours["small_s"] = median(afresh, _small, True, options)
        peer = afresh(_doc2vec, name, options, folder)
        peer["small_s"] = median(afresh, _small, False, options)
    return {"docrnn": ours, "pv-dbow": peer}


def _docrnn(name: str, options: Options, folder: Path) -> Figures:
    corpus = _tokenised(name, options)
    model, seconds = timed(methods.train_docrnn, corpus.train, options)
    figures = {"train_s": seconds} | _use(model, model.infer_vectors, corpus, folder / "model.h5")

    from docrnn import Index

    with Index.create(folder / "index.db", model) as index:
        index.add(corpus.train.ids, corpus.train.texts)
    total = {
        key: sum(epoch[key] for epoch in model.history)
        for key in ("seconds", "host_seconds", "gigaflops")
    }
    return figures | {
        "device": str(model.history[-1]["device"]),
        "host_share": total["host_seconds"] / total["seconds"],
        "step_gflops": total["gigaflops"] / total["seconds"],
        "matmul_gflops": _matmul_gflops(),
    }


def _doc2vec(name: str, options: Options, folder: Path) -> Figures:
    corpus = _tokenised(name, options)
    model, seconds = timed(methods.train_doc2vec, corpus.train, options, **methods.TUNED_DBOW)
    bulk = partial(methods.infer_doc2vec, model, workers=options.workers)
    return {"train_s": seconds} | _use(model, bulk, corpus, folder / "doc2vec")


def _tokenised(name: str, options: Options) -> Corpus:
    corpus = corpora.load(name, options)
    _ = corpus.train.tokens, corpus.test.tokens  # cached now, and so not timed
    return corpus


def _use(model: Any, bulk: Any, corpus: Corpus, file: Path) -> Figures:
    vectors, bulk_s = timed(bulk, corpus.test.tokens)
    sample = corpus.test.sample(_SINGLE_CALLS).tokens
    model.infer_vector(sample[0])  # the first call may fill caches
    _, single_s = timed(lambda: [model.infer_vector(words) for words in sample])
    peak_mb = machine.peak_mb()
    model.save(str(file))
    return {
        "single_ms": 1000 * single_s / len(sample),
        "bulk_s": bulk_s,
        "peak_mb": peak_mb,
        "file_mb": sum(part.stat().st_size for part in file.parent.glob(f"{file.name}*")) / 1e6,
    } | metrics.score(corpus, model.dv.vectors, vectors)


def _small(ours: bool, options: Options) -> float:
    """Seconds to train on the Lee corpus, once gensim and a bare TensorFlow are imported."""
    from gensim.test.utils import datapath

    lines = Path(datapath("lee_background.cor")).read_text("latin1").splitlines()
    stories = Split([Row(str(i), line) for i, line in enumerate(lines)])
    if not ours:
        return timed(methods.train_doc2vec, stories, options, **methods.TUNED_DBOW)[1]
    importlib.import_module("tensorflow")
    return timed(methods.train_docrnn, stories, options)[1]


def _command(*arguments: Any) -> float:
    command = [sys.executable, "-m", "docrnn", *map(str, arguments)]
    return timed(subprocess.run, command, check=True, capture_output=True)[1]


def _matmul_gflops(size: int = 2048) -> float:
    """The best rate of a large float32 product in TensorFlow, on its default device."""
    import tensorflow as tf

    matrix = tf.constant(np.random.default_rng(0).random((size, size), np.float32))
    fastest = min(timed(lambda: float((matrix @ matrix)[0, 0]))[1] for _ in range(5))
    return 2 * size**3 / fastest / 1e9


_ROWS = {
    "train_s": "training, imports included (s)",
    "single_ms": "inference, one call (ms)",
    "bulk_s": "inference, all test documents (s)",
    "small_s": "training on 300 stories, beyond the imports (s)",
    "peak_mb": "peak memory (MB)",
    "file_mb": "model file (MB)",
    "similar_s": "`docrnn similar`, from start to answer (s)",
    "search_s": "`docrnn search`, from start to answer (s)",
}


def tables(results: Results) -> dict[str, str]:
    return {"speed": "\n\n".join(_report(*item) for item in results["both"].items())}


def _report(name: str, figures: Figures) -> str:
    ours, peer = figures["docrnn"], figures["pv-dbow"]
    rows = [
        [title, amount(ours[key])]
        + ([amount(peer[key]), amount(peer[key] / ours[key])] if key in peer else ["", ""])
        for key, title in _ROWS.items()
    ]
    quality = [
        " / ".join(share(s[m]) for m in ("f1", "p10", "ndcg") if m in s) for s in (ours, peer)
    ]
    return (
        table([name, "DocRNN", "PV-DBOW", "PV-DBOW ÷ DocRNN"], [*rows, ["quality", *quality, ""]])
        + f"\n\nTrained on: {ours['device']}. The host's share of a topic step is "
        f"{ours['host_share']:.0%}. The steps reach {amount(ours['step_gflops'])} GFLOP/s, "
        f"{ours['step_gflops'] / ours['matmul_gflops']:.0%} of the "
        f"{amount(ours['matmul_gflops'])} of a large matrix product."
    )
