"""Long documents, made by joining abstracts: is the right one found?"""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, markdown, methods
from benchmarks.corpora import Corpus, Row, Split
from benchmarks.options import Figures, Jobs, Options, Results

_JOINED = 25
_JOINTS = {"paragraphs": "\n\n", "run-on": " "}
_TITLES = {
    "paragraphs": "25 abstracts a document, as paragraphs",
    "run-on": "the same, with no line break",
    "bm25": "the same, whole, by `bm25s`",
    "apart": "each abstract a document",
}


def joined(corpus: Corpus, joint: str, size: int = _JOINED) -> Corpus:
    """A query's answers become the long documents that hold them."""
    rows = corpus.train.rows
    holder = {row.id: str(at // size) for at, row in enumerate(rows)}
    texts = (joint.join(corpus.train.texts[at : at + size]) for at in range(0, len(rows), size))
    queries = [
        row._replace(answer={holder.get(id) for id in row.answer}) for row in corpus.test.rows
    ]
    return Corpus(corpus.name, Split([Row(str(n), t) for n, t in enumerate(texts)]), Split(queries))


def _collection(options: Options) -> Corpus:
    if not options.quick:
        return corpora.load("scifact", options)
    rows = corpora.load("topics", options).train.rows
    queries = [Row(id, " ".join(text.split()[:6]), [id]) for id, text, _ in rows[::10]]
    return Corpus("topics", Split(rows), Split(queries))


def _figures(corpus: Corpus, found: list[list[str]]) -> Figures:
    marks = [
        [id in row.answer for id in ids] for row, ids in zip(corpus.test.rows, found, strict=True)
    ]
    return {"first": np.mean([any(m[:1]) for m in marks]), "ten": np.mean([any(m) for m in marks])}


def jobs(options: Options) -> Jobs:
    trained: dict[str, Any] = {}  # one training, on the passages, serves every row

    def measure(name: str) -> Figures:
        from docrnn import Index

        corpus = _collection(options)
        corpus = corpus if name == "apart" else joined(corpus, _JOINTS.get(name, " "))
        if name == "bm25":
            return _figures(corpus, [list(map(str, row)) for row in methods.bm25_nearest(corpus)])
        settings = trained or {"seed": options.seed, "workers": options.workers} | options.settings
        documents = corpus.train.ids, corpus.train.texts
        with (
            tempfile.TemporaryDirectory() as folder,
            Index.build(Path(folder, "index.db"), *documents, **settings) as index,
        ):
            trained["model"] = index.model
            found = index.search_many(corpus.test.texts)
        return _figures(corpus, [[str(hit.id) for hit in hits] for hits in found])

    for name in _TITLES:
        if name in (options.methods or _TITLES):
            yield name, "scifact", partial(measure, name)


def tables(results: Results) -> dict[str, str]:
    rows = [
        [title, *(markdown.share(results[name]["scifact"][key]) for key in ("first", "ten"))]
        for name, title in _TITLES.items()
        if name in results
    ]
    return {"passages": markdown.table(["", "right one first", "in the top ten"], rows)}
