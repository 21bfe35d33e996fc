"""Giel and Diaz's Table 1 and PCA plot, redone."""

from __future__ import annotations

import gzip
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import main, markdown, methods, metrics, sources
from benchmarks.corpora import Corpus
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("20ng", "20ng-subset")
_PLOTTED_GROUPS, _PLOTTED_POSTS = 5, 40


def _average_glove(corpus: Corpus, options: Options) -> Figures:
    with gzip.open(sources.locate(sources.GLOVE, options.data), "rt", encoding="utf8") as lines:
        glove = {word: np.array(numbers, np.float32) for word, *numbers in map(str.split, lines)}
    train, test = (
        np.array(
            [np.mean([glove[w] for w in words if w in glove] or [glove["."]], 0) for words in texts]
        )
        for texts in (corpus.train.tokens, corpus.test.tokens)
    )
    return methods.flattered(corpus, [train], test)


def _counts(corpus: Corpus, options: Options, idf: bool) -> Figures:
    return metrics.score(corpus, *methods.weighted(corpus, use_idf=idf, sublinear_tf=False))


def _published(corpus: Corpus, options: Options) -> Figures:
    from docrnn import DocRNN

    train, test = (
        [re.findall(r"\w+|\.(?=\s|$)", text.lower()) for text in split.texts]
        for split in (corpus.train, corpus.test)
    )
    glove = sources.locate(sources.GLOVE, options.data)
    settings: Any = methods.COMMON | {"passes": 5, "pretrained": glove, "seed": options.seed}
    model = DocRNN.as_published(methods.tagged(train), **settings)
    return metrics.score(corpus, model.dv.vectors, model.infer_vectors(test))


def _pca(corpus: Corpus, options: Options) -> Figures:
    from sklearn.decomposition import PCA

    labels, names = np.array(corpus.test.answers), sorted(set(corpus.test.answers))
    groups = names[:: max(1, len(names) // _PLOTTED_GROUPS)]
    rows = np.concatenate([np.flatnonzero(labels == group)[:_PLOTTED_POSTS] for group in groups])
    vectors = methods.train_docrnn(corpus.train, options).infer_vectors(
        corpus.test.take(rows).tokens
    )
    points = PCA(2, random_state=0).fit_transform(vectors)
    return {group: points[labels[rows] == group].T.tolist() for group in groups}


METHODS: dict[str, tuple[str, main.Method]] = {
    "glove": ("average GloVe", _average_glove),
    "counts": ("bag of words", partial(_counts, idf=False)),
    "tfidf": ("plain tf-idf", partial(_counts, idf=True)),
    "published": ("as published", _published),
    "pca": ("", _pca),
}


def jobs(options: Options) -> Jobs:
    left_out = {("published", "20ng"), ("pca", "20ng-subset")}  # the full softmax takes hours
    return (job for job in main.grid(METHODS, CORPORA, options) if job[:2] not in left_out)


def tables(results: Results) -> dict[str, str]:
    rows = [
        [METHODS[method][0], name, markdown.share(figures["f1"])]
        for method in METHODS
        if method != "pca"
        for name, figures in results.get(method, {}).items()
        if "f1" in figures
    ]
    return {"paper": markdown.table(["", "corpus", "F1"], sorted(rows, key=lambda row: row[1]))}


def draw(results: Results, folder: Path) -> None:
    from matplotlib.figure import Figure

    if groups := results.get("pca", {}).get("20ng"):
        figure = Figure(figsize=(6, 4), layout="constrained")
        axes = figure.subplots()
        for group, (x, y) in groups.items():
            axes.scatter(x, y, s=14, label=group)
        axes.set(xlabel="first component", ylabel="second component")
        axes.legend(fontsize="small")
        folder.mkdir(exist_ok=True)
        figure.savefig(folder / "pca.png", dpi=110)
