"""Time and memory beside tuned PV-DBOW. The two take turns, and each round has its own ratio."""

from __future__ import annotations

import csv
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import corpora, machine, methods, tickets
from benchmarks.corpora import Corpus, Split
from benchmarks.machine import afresh, timed
from benchmarks.markdown import amount, table
from benchmarks.options import Figures, Jobs, Options, Results

_ROUNDS = 2
_SAMPLE = 1000  # texts. On all of them the peer would take as long as in training
_SHORT = (("banking77", 3000), ("banking77", 10_003))
_ROWS = {
    "bare_s": "training, without the import (s)",
    "train_s": "training, with the import (s)",
    "train_cpu_s": "the same, in CPU seconds",
    "single_ms": "inference, one call (ms)",
    "bulk_ms": "inference in bulk, a document (ms)",
    "peak_mb": "peak memory (MB)",
    "file_mb": "model file (MB)",
    "index_s": "`docrnn index`, start to finish (s)",
    "search_s": "`docrnn search`, start to answer (s)",
}


def jobs(options: Options) -> Jobs:
    short = () if options.corpora else [("topics", 200)] if options.quick else _SHORT
    for number, (name, count) in enumerate(short):
        title = f"{count:,} of {name}"
        yield "both", title, partial(_short, name, count, not number, options)
    for name in options.corpora or ["topics" if options.quick else "20ng"]:
        yield "both", name, partial(_in_turns, partial(_long, name, options), options)
    if not options.corpora:
        yield "both", "tickets", partial(_commands, options)


def _in_turns(measure: Callable[[bool], Figures], options: Options) -> Figures:
    """Each side's figures, with a value for each round. Every measurement has a new process."""
    found: Figures = {"docrnn": {}, "pv-dbow": {}}
    for _ in range(1 if options.quick else _ROUNDS):
        for side, figures in found.items():
            for key, value in afresh(measure, side == "docrnn").items():
                figures.setdefault(key, []).append(value)
    return found


def _short(name: str, count: int, with_memory: bool, options: Options) -> Figures:
    found = _in_turns(partial(_bare, name, count, options), options)
    for side in found if with_memory else ():
        found[side]["peak_mb"] = [afresh(_peak, name, count, options, side == "docrnn")]
    return found


def _bare(name: str, count: int, options: Options, ours: bool) -> Figures:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for package in ["gensim.models", *["docrnn.model", "tensorflow"] * ours]:
        importlib.import_module(package)
    return {"bare_s": _train(corpora.load(name, options).train.sample(count), options, ours)[1]}


def _peak(name: str, count: int, options: Options, ours: bool) -> float:
    _train(corpora.load(name, options).train.sample(count), options, ours)
    return machine.peak_mb()


def _train(documents: Split, options: Options, ours: bool) -> tuple[Any, float, float]:
    """The model, its seconds, and its CPU seconds."""
    _, began = documents.tokens, time.process_time()  # cached now, and so not timed
    train, given = (
        (methods.train_docrnn, {}) if ours else (methods.train_doc2vec, methods.TUNED_DBOW)
    )
    model, seconds = timed(train, documents, options, **given)
    return model, seconds, time.process_time() - began


def _long(name: str, options: Options, ours: bool) -> Figures:
    corpus = corpora.load(name, options)
    _ = corpus.test.tokens
    model, seconds, cpu_seconds = _train(corpus.train, options, ours)
    figures = {"train_s": seconds, "train_cpu_s": cpu_seconds}
    figures |= _inference(model, corpus, options, ours) | {"peak_mb": machine.peak_mb()}
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model")
        figures["file_mb"] = sum(part.stat().st_size for part in Path(folder).iterdir()) / 1e6
    return figures | ({"device": model.device} if ours else {})


def _inference(model: Any, corpus: Corpus, options: Options, ours: bool) -> Figures:
    texts, few = corpus.test.tokens, corpus.test.sample(_SAMPLE).tokens
    model.infer_vector(few[0])  # the first call may fill caches
    if ours:
        bulk_s = statistics.median(timed(model.infer_vectors, texts)[1] for _ in range(3))
    else:
        bulk_s = timed(methods.infer_doc2vec, model, few, options.workers)[1]
        bulk_s *= sum(map(len, texts)) / sum(map(len, few))
    single_s = timed(lambda: [model.infer_vector(words) for words in few])[1]
    return {"single_ms": 1000 * single_s / len(few), "bulk_ms": 1000 * bulk_s / len(texts)}


def _commands(options: Options) -> Figures:
    def seconds(*arguments: Any) -> float:
        command = [sys.executable, "-m", "docrnn", *map(str, arguments)]
        return timed(subprocess.run, command, check=True, capture_output=True)[1]

    split = corpora.load("topics" if options.quick else "banking77", options).train
    made = tickets.tickets(zip(split.answers, split.texts, strict=True))
    found: Figures = {"index_s": [], "search_s": []}
    for _ in range(1 if options.quick else _ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            source, index = Path(folder, "tickets.csv"), Path(folder, "tickets.db")
            with source.open("w", encoding="utf8", newline="") as file:
                csv.writer(file).writerows([("id", "date", "text"), *(each[:3] for each in made)])
            found["index_s"].append(seconds("index", source, "-o", index))
            found["search_s"].append(seconds("search", index, split.texts[0][:60]))
    return {"docrnn": found, "pv-dbow": {}, "title": f"{len(made):,} tickets"}


def tables(results: Results) -> dict[str, str]:
    rows, devices = [], set()
    for name, found in results["both"].items():
        ours, peer = found["docrnn"], found["pv-dbow"]
        devices.update(ours.get("device", ()))
        for key in (key for key in _ROWS if key in ours):
            theirs = peer.get(key, [])
            ratios = [their / our for their, our in zip(theirs, ours[key], strict=False)]
            cells = map(_median_and_range, (ours[key], theirs, ratios))
            rows.append([found.get("title", name), _ROWS[key], *cells])
    header = ["texts", "median (least to most)", "DocRNN", "PV-DBOW", "PV-DBOW ÷ DocRNN"]
    trained_on = "".join(f"\n\nTrained on the {device}." for device in devices)
    return {"speed": table(header, rows) + trained_on}


def _median_and_range(values: list[float]) -> str:
    if not values:
        return ""
    least, median, most = map(amount, (min(values), statistics.median(values), max(values)))
    return median if least == most else f"{median} ({least} to {most})"
