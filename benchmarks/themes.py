"""Themes found with no count given: how well they match known labels, and how long they take."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import machine, main, markdown, sources
from benchmarks.corpora import Corpus
from benchmarks.options import Figures, Jobs, Options, Results
from benchmarks.synthetic import ZipfStream

CORPORA = ("banking77", "stackoverflow", "20ng")
_SCORED, _TIMED, _LARGE = 6_000, 10_000, 1_000_000
_WORDS, _SUBJECTS, _SUBJECT_WORDS = 8, 50, 20


def _built(folder: str, texts: Sequence[str], options: Options) -> Any:
    from docrnn import Index

    settings: Any = {"seed": options.seed, "workers": options.workers} | options.settings
    return Index.build(Path(folder, "a.db"), range(len(texts)), texts, **settings)


def _timed(index: Any) -> Figures:
    from docrnn import analysis

    found, seconds = machine.timed(lambda: analysis.themes(index))
    return {
        "documents": len(index),
        "themes": len(found),
        "subthemes": sum(len(theme.subthemes) for theme in found),
        "largest": found[0].share / 100,
        "seconds": seconds,
    }


def labelled(corpus: Corpus, options: Options) -> Figures:
    """Score both levels on a sample, beside k-means that is told the count. Then time more."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score

    from docrnn import analysis, tokenize

    rows = corpus.train.take(np.random.default_rng(0).permutation(len(corpus.train))[:_TIMED])
    texts, truth = rows.texts[:_SCORED], rows.answers[:_SCORED]

    def score(found: list[Any]) -> list[float]:
        numbers = np.zeros(len(truth), int)
        for theme in found:
            numbers[theme.ids] = theme.number
        return [adjusted_rand_score(truth, numbers), len(found)]

    with tempfile.TemporaryDirectory() as folder, _built(folder, texts, options) as index:
        found, count = analysis.themes(index), len(set(truth))
        vectors = index.model.infer_vectors([tokenize(index.cleaned(n)) for n in range(len(texts))])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        told = KMeans(count, n_init=4, random_state=options.seed).fit_predict(vectors)
        index.add(range(len(texts), len(rows)), rows.texts[len(texts) :])
        return _timed(index) | {
            "broad": score(found),
            "fine": score([each for theme in found for each in theme.subthemes]),
            "told": [adjusted_rand_score(truth, told), count],
        }


def bug_reports(options: Options) -> Figures:
    reports = sources.records("hadoop-bugs.jsonl.gz", options.data)
    texts = [f"{each['title']}\n{each['text']}" for each in reports]
    with tempfile.TemporaryDirectory() as folder, _built(folder, texts, options) as index:
        return _timed(index)


def generated(size: int, options: Options) -> Figures:
    """Short texts, in each of which a third of the words are those of one of 50 subjects."""
    rng = np.random.default_rng(0)
    own = _SUBJECT_WORDS * rng.integers(_SUBJECTS, size=(size, 1))
    own = own + rng.integers(_SUBJECT_WORDS, size=(size, _WORDS // 2))
    words = zip(ZipfStream(size, _WORDS), own, strict=True)
    texts = (" ".join([*common, *(f"t{n}" for n in rare)]) for common, rare in words)
    first = list(itertools.islice(texts, _TIMED))
    with tempfile.TemporaryDirectory() as folder, _built(folder, first, options) as index:
        index.add(range(len(first), size), texts)
        return _timed(index)


def jobs(options: Options) -> Jobs:
    yield from main.grid({"labelled": ("labelled", labelled)}, CORPORA, options)
    if not (options.quick or options.corpora) and "bugs" in (options.methods or ["bugs"]):
        yield "bugs", "hadoop-bugs", partial(bug_reports, options)
    if not options.corpora and "generated" in (options.methods or ["generated"]):
        for size in options.sizes or [300 if options.quick else _LARGE]:
            yield "generated", f"generated, {size:,}", partial(generated, size, options)


def tables(results: Results) -> dict[str, str]:
    scores = (
        [name, *(f"{markdown.share(of[k][0])} ({of[k][1]})" for k in ("broad", "fine", "told"))]
        for name, of in results.get("labelled", {}).items()
    )
    sizes = (
        [name.partition(",")[0], *(f"{of[key]:,}" for key in ("documents", "themes", "subthemes"))]
        + [f"{of['largest']:.0%}", markdown.amount(of["seconds"])]
        for row in results.values()
        for name, of in row.items()
    )
    header = ["", "documents", "themes", "subthemes", "largest theme", "seconds"]
    return {
        "themes": markdown.table(["", "themes", "subthemes", "k-means, told the count"], scores),
        "themes-time": markdown.table(header, sizes),
    }
