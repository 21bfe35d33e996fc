"""`docrnn.Index` in each of its modes, beside `bm25s`."""

from __future__ import annotations

import contextlib
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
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


@contextlib.contextmanager
def indexed(documents: Split, options: Options) -> Iterator[tuple[Any, Any]]:
    """A model trained on the documents, and an index of them whose ids are their positions."""
    from docrnn import Index, tokenize

    own = Split(documents.rows)
    vars(own)["tokens"] = list(map(tokenize, documents.texts))  # as `docrnn index` does
    model = methods.train_docrnn(own, options)
    with tempfile.TemporaryDirectory() as folder, Index.create(Path(folder, "a"), model) as index:
        index.add(range(len(documents)), documents.texts)
        yield model, index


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
    clean, mistyped = ([ids[rows] for rows in find(c)] for c in (corpus, _mistyped(corpus)))
    return {
        "ndcg": metrics.ndcg(clean, answers),
        "odd_queries": metrics.ndcg(clean[1::2], answers[1::2]),
        "mistyped": metrics.ndcg(mistyped, answers),
    }


def _modes(name: str, options: Options) -> dict[str, Figures]:
    def find(mode: str, corpus: Corpus) -> list[list[int]]:
        return [[hit.id for hit in index.search(text, mode=mode)] for text in corpus.test.texts]

    corpus = _collection(name, options)
    with indexed(corpus.train, options) as (_, index):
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
            if key == "ndcg" or name in corpora.GROUPS["Search"]
        }
        for method, by_corpus in results.items()
    }
    names = dict.fromkeys([*CORPORA, *(name for each in results.values() for name in each)])
    rows = [title.format(name) for title in variants.values() for name in names]
    return {"search": markdown.scores(cells, TITLES, rows)}
