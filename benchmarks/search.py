"""An index from `Index.build` in each of its modes, beside `bm25s`."""

from __future__ import annotations

import random
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, markdown, methods, metrics
from benchmarks.corpora import Corpus, Row, Split
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("cranfield", "scifact", "banking77", "stackoverflow")
TITLES = {"hybrid": "hybrid", "keyword": "keyword", "vector": "vector", "bm25": "`bm25s`, stemmed"}
_DOCUMENTS, _QUERIES = 2000, 500  # of a labelled corpus


def _collection(name: str, options: Options) -> Corpus:
    """A labelled corpus serves too: a test text asks for the training texts with its label."""
    corpus = corpora.load(name, options)
    if corpus.is_search:
        return corpus
    documents, by_label = corpus.train.sample(_DOCUMENTS), defaultdict(list)
    for row in documents.rows:
        by_label[row.answer].append(row.id)
    asked = corpus.test.sample(20 if options.quick else _QUERIES)
    queries = [row._replace(answer=by_label[row.answer]) for row in asked.rows]
    return Corpus(name, documents, Split([row for row in queries if row.answer]))


def _mistyped(corpus: Corpus) -> Corpus:
    """Swap two letters in the longest word of each query."""
    rng, rows = random.Random(0), []
    for id, text, answer in corpus.test.rows:
        word = max(text.split(), key=len)
        at = rng.randrange(max(1, len(word) - 1))
        slip = word[:at] + word[at : at + 2][::-1] + word[at + 2 :]
        rows.append(Row(id, text.replace(word, slip), answer))
    return Corpus(corpus.name, corpus.train, Split(rows))


def _figures(corpus: Corpus, find: Any) -> Figures:
    ids, answers = np.array(corpus.train.ids), corpus.test.answers
    clean = [ids[rows] for rows in find(corpus)]
    figures = {"ndcg": metrics.ndcg(clean, answers)}
    if corpus.name in corpora.GROUPS["Search"]:
        figures["odd_queries"] = metrics.ndcg(clean[1::2], answers[1::2])
        figures["mistyped"] = metrics.ndcg([ids[rows] for rows in find(_mistyped(corpus))], answers)
    return figures


def _modes(name: str, options: Options) -> dict[str, Figures]:
    from docrnn import Index

    def find(mode: str, corpus: Corpus) -> list[list[Any]]:
        found = index.search_many(corpus.test.texts, mode=mode)
        return [[hit.id for hit in hits] for hits in found]

    corpus = _collection(name, options)
    texts = corpus.train.texts
    settings: dict[str, Any] = {"seed": options.seed, "workers": options.workers} | options.settings
    with (
        tempfile.TemporaryDirectory() as folder,
        Index.build(Path(folder, "a"), range(len(texts)), texts, **settings) as index,
    ):
        return {mode: _figures(corpus, partial(find, mode)) for mode in TITLES if mode != "bm25"}


def jobs(options: Options) -> Jobs:
    measured: dict[str, dict[str, Figures]] = {}  # one training serves every mode

    def measure(method: str, name: str) -> Figures:
        if method == "bm25":
            return _figures(_collection(name, options), methods.bm25_nearest)
        if name not in measured:
            measured[name] = _modes(name, options)
        return measured[name][method]

    for name in options.corpora or (["topics"] if options.quick else CORPORA):
        for method in TITLES:
            if method in (options.methods or TITLES):
                yield method, name, partial(measure, method, name)


def tables(results: Results) -> dict[str, str]:
    variants = {"ndcg": "{}", "odd_queries": "{}, held-out half", "mistyped": "{}, with a typo"}
    cells = {
        method: {
            title.format(name): {"ndcg": figures[key]}
            for key, title in variants.items()
            for name, figures in by_corpus.items()
            if key in figures
        }
        for method, by_corpus in results.items()
    }
    names = dict.fromkeys([*CORPORA, *(name for each in results.values() for name in each)])
    rows = [title.format(name) for title in variants.values() for name in names]
    return {"search": markdown.scores(cells, TITLES, rows)}
