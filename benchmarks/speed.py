"""Time and memory beside tuned PV-DBOW. Each training has a process to itself."""

from __future__ import annotations

import csv
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import corpora, machine, methods, tickets
from benchmarks.corpora import Split
from benchmarks.machine import afresh, timed
from benchmarks.markdown import amount, table
from benchmarks.options import Figures, Jobs, Options, Results

_SIDES = ("docrnn", "pv-dbow")
_ROUNDS = 3  # of inference
_SAMPLE = 600  # texts. On all of them the peer would take as long as in training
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
        yield "both", f"{count:,} of {name}", partial(_short, name, count, not number, options)
    for name in options.corpora or ["topics" if options.quick else "20ng"]:
        yield "both", name, partial(_long, name, options)
    if not options.corpora:
        yield "both", "tickets", partial(_commands, options)


def _short(name: str, count: int, with_memory: bool, options: Options) -> Figures:
    found = {side: afresh(_bare, name, count, options, side == "docrnn") for side in _SIDES}
    for side in _SIDES if with_memory else ():
        found[side]["peak_mb"] = [afresh(_peak, name, count, options, side == "docrnn")]
    return found


def _bare(name: str, count: int, options: Options, ours: bool) -> Figures:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for package in ["gensim.models", *["docrnn.model", "tensorflow"] * ours]:
        importlib.import_module(package)
    return {"bare_s": [_train(corpora.load(name, options).train.sample(count), options, ours)[1]]}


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


def _long(name: str, options: Options) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        found = {side: afresh(_saved, name, Path(folder, side), options) for side in _SIDES}
        inferring = afresh(_inference, name, Path(folder), options)
    return {side: found[side] | inferring[side] for side in _SIDES}


def _saved(name: str, folder: Path, options: Options) -> Figures:
    """Train the side that `folder` is named after, and leave its model there."""
    ours = folder.name == "docrnn"
    model, seconds, cpu_seconds = _train(corpora.load(name, options).train, options, ours)
    figures = {"train_s": [seconds], "train_cpu_s": [cpu_seconds], "peak_mb": [machine.peak_mb()]}
    folder.mkdir()
    model.save(f"{folder}/model")
    figures["file_mb"] = [sum(part.stat().st_size for part in folder.iterdir()) / 1e6]
    return figures | ({"device": [model.device]} if ours else {})


def _inference(name: str, folder: Path, options: Options) -> Figures:
    """The two take turns in one process, and each round has its own ratio."""
    from gensim.models import Doc2Vec

    from docrnn import DocRNN

    test = corpora.load(name, options).test
    texts, few = test.tokens, test.sample(_SAMPLE).tokens
    ours, peer = DocRNN.load(f"{folder}/docrnn/model"), Doc2Vec.load(f"{folder}/pv-dbow/model")
    bulk = [
        (partial(ours.infer_vectors, texts), texts),
        (partial(methods.infer_doc2vec, peer, few, options.workers), few),
    ]
    mean_length = sum(map(len, texts)) / len(texts)
    ours.infer_vectors(texts), ours.infer_vector(few[0])  # the first calls fill caches
    found: Figures = {side: {"single_ms": [], "bulk_ms": []} for side in _SIDES}
    for _ in range(1 if options.quick else _ROUNDS):
        for side, model, (infer, given) in zip(_SIDES, (ours, peer), bulk, strict=True):
            single_s = timed(list, map(model.infer_vector, few))[1]
            found[side]["single_ms"].append(1000 * single_s / len(few))
            token_s = timed(infer)[1] / sum(map(len, given))
            found[side]["bulk_ms"].append(1000 * token_s * mean_length)
    return found


def _commands(options: Options) -> Figures:
    def seconds(*arguments: Any) -> float:
        command = [sys.executable, "-m", "docrnn", *map(str, arguments)]
        return timed(subprocess.run, command, check=True, capture_output=True)[1]

    split = corpora.load("topics" if options.quick else "banking77", options).train
    made = tickets.tickets(zip(split.answers, split.texts, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        source, index = Path(folder, "tickets.csv"), Path(folder, "tickets.db")
        with source.open("w", encoding="utf8", newline="") as file:
            csv.writer(file).writerows([("id", "date", "text"), *(each[:3] for each in made)])
        found = {"index_s": [seconds("index", source, "-o", index)]}
        found["search_s"] = [seconds("search", index, text[:60]) for text in split.texts[:_ROUNDS]]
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
