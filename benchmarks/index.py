"""An index of 100,000 and of 1,000,000 generated documents: time and memory.

One document in twenty ends with the same template.
"""

from __future__ import annotations

import itertools
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import machine, markdown, methods
from benchmarks.corpora import Row, Split
from benchmarks.options import Figures, Jobs, Options, Results
from benchmarks.synthetic import ZipfStream

SIZES = (100_000, 1_000_000)
_LENGTH, _TRAINED_ON, _QUERIES, _QUERY_WORDS, _STEP = 40, 10_000, 100, 6, 1000
_ROWS = {
    "hybrid_ms": "median query (ms)",
    "slow_ms": "95th percentile (ms)",
    "filtered_ms": "median with `where`, a tenth passing (ms)",
    "dated_ms": "median with a range of dates, half passing (ms)",
    "keyword_ms": "median, keywords alone (ms)",
    "similar_ms": "median `similar` (ms)",
    "match_s": "`match` of 1,000 new texts, from opening the file (s)",
    "pairs_s": "`pairs`, the strongest 1,000 (s)",
    "one_thread": "queries a second, one thread",
    "two_threads": "queries a second, two threads",
    "command_s": "`docrnn search`, start to answer (s)",
    "build_s": "adding all (CPU s)",
    "first_s": "adding 1,000 to the empty index (CPU s)",
    "last_s": "adding 1,000 to the full index (CPU s)",
    "one_ms": "adding one (CPU ms)",
    "remove_s": "a call to `remove` (s)",
    "vectors_mb": "the vectors (MB)",
    "memory_mb": "memory for searching, beyond the imports (MB)",
    "matching_mb": "memory for `match` and `pairs` (MB)",
    "file_mb": "the file (MB)",
}


def _build(path: Path, size: int, options: Options) -> tuple[Figures, list[str]]:
    from docrnn import Index

    def add(start: int, count: int) -> float:
        ids = range(start, start + count)
        metadata = (
            {"queue": f"q{n % 10}", "day": f"2025-{1 + n % 12:02}-{1 + n % 28:02}"} for n in ids
        )
        before = time.process_time()
        index.add(ids, itertools.islice(texts, count), metadata)
        return time.process_time() - before

    sample = list(map(" ".join, ZipfStream(min(size, _TRAINED_ON), _LENGTH)))
    model = methods.train_docrnn(Split([Row("", text) for text in sample]), options)
    stream = enumerate(ZipfStream(size + 1, _LENGTH))
    texts = (" ".join(words) + ("" if n % 20 else f" {sample[0]}") for n, words in stream)
    step = min(_STEP, size // 3)
    with Index.create(path, model) as index:
        index.add([0], ["w1"])  # which loads the model
        times = [add(0, step), add(step, size - 2 * step), add(size - step, step)]
        figures = {"first_s": times[0], "last_s": times[2], "build_s": sum(times)}
        figures["one_ms"] = 1000 * add(size, 1)
        # Words of a document, frequent ones too: the hard case for keywords.
        rng = np.random.default_rng(0)
        chosen = (index[n].text.split() for n in rng.integers(size, size=_QUERIES))
        queries = [" ".join(rng.choice(words, _QUERY_WORDS)) for words in chosen]
    return figures | {"vectors_mb": 4e-6 * size * model.vector_size}, queries


def _search(path: Path, queries: list[str]) -> Figures:
    from docrnn import Index

    def times(**options: Any) -> list[float]:
        return [1000 * machine.timed(index.search, query, **options)[1] for query in queries]

    def rate(threads: int) -> float:
        with ThreadPoolExecutor(threads) as pool:
            return len(queries) / machine.timed(lambda: list(pool.map(index.search, queries)))[1]

    before = machine.peak_mb()
    with Index.open(path) as index:
        for query in queries[:2]:  # the second loads the vectors
            index.search(query)
        hybrid = times()
        return {
            "hybrid_ms": statistics.median(hybrid),
            "slow_ms": float(np.percentile(hybrid, 95)),
            "filtered_ms": statistics.median(times(where={"queue": "q3"})),
            "dated_ms": statistics.median(times(where={"day": {">=": "2025-07-01"}})),
            "keyword_ms": statistics.median(times(mode="keyword")),
            "memory_mb": machine.peak_mb() - before,
            "one_thread": rate(1),
            "two_threads": rate(2),
        }


def _match(path: Path, size: int) -> Figures:
    from docrnn import Index

    rng, before = np.random.default_rng(0), machine.peak_mb()
    ids = rng.integers(size, size=min(size, _STEP)).tolist()
    with Index.open(path) as index:
        new = [" ".join(rng.choice(index[id].text.split(), _LENGTH)) for id in ids]
        figures = {"match_s": machine.timed(index.match, new)[1]}
        times = [1000 * machine.timed(index.similar, id)[1] for id in ids[:_QUERIES]]
        figures["pairs_s"] = machine.timed(index.pairs, most=_STEP)[1]
    return figures | {
        "similar_ms": statistics.median(times),
        "matching_mb": machine.peak_mb() - before,
    }


def measure(size: int, options: Options) -> Figures:
    from docrnn import Index

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "index.db")
        figures, queries = _build(path, size, options)
        figures |= machine.afresh(_search, path, queries) | {"file_mb": path.stat().st_size / 1e6}
        figures |= machine.afresh(_match, path, size)
        figures["command_s"] = min(machine.command("search", path, queries[0]) for _ in range(2))
        with Index.open(path) as index:
            return figures | {"remove_s": machine.timed(index.remove, [1])[1]}


def jobs(options: Options) -> Jobs:
    for size in options.sizes or ([300] if options.quick else SIZES):
        yield "index", str(size), partial(measure, size, options)


def tables(results: Results) -> dict[str, str]:
    by_size = results.get("index", {})
    sizes = sorted(by_size, key=int)
    rows = [
        [title, *(markdown.amount(by_size[size][key]) for size in sizes)]
        for key, title in _ROWS.items()
        if all(key in figures for figures in by_size.values())
    ]
    return {"index": markdown.table(["documents", *(f"{int(n):,}" for n in sizes)], rows)}
