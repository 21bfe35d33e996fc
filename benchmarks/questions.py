"""Duplicates, themes and outliers, on corpora whose answers are known."""

from __future__ import annotations

from typing import Any

import numpy as np

from benchmarks import corpora, main, markdown, methods, planting
from benchmarks.corpora import Corpus, Row, Split
from benchmarks.options import Figures, Jobs, Options, Results
from benchmarks.search import indexed

CORPORA = ("banking77", "stackoverflow", "20ng")
_MOST_DOCUMENTS, _COPIES = 10_000, 1000
_RARE_LABELS, _RARE_EACH = 0.25, 3


def duplicates(corpus: Corpus, options: Options) -> Figures:
    from docrnn import analysis

    texts, planted = planting.plant(
        corpus.train.sample(_MOST_DOCUMENTS).texts, _COPIES, options.seed
    )
    # Vectors play no part, so a model of a few documents will do.
    with indexed(corpus.train.sample(200), options) as (_, index):
        index.add(range(len(texts)), texts)
        groups = [[int(each.id) for each in group] for group in analysis.duplicates(index)]
    return planting.score(groups, planted)


def themes(corpus: Corpus, options: Options) -> Figures:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.metrics import normalized_mutual_info_score as nmi
    from sklearn.preprocessing import normalize

    from docrnn import analysis

    corpus = corpus.at_most(_MOST_DOCUMENTS)
    truth, figures = corpus.train.answers, {}
    count = len(set(truth))
    with indexed(corpus.train, options) as (_, index):
        for name, asked in (("nmi", count), ("automatic", None)):
            found, labels = analysis.themes(index, asked), np.full(len(truth), -1)
            for number, theme in enumerate(found):
                labels[np.array(theme.ids)] = number
            figures[name] = nmi(truth, labels)
    weighted, _ = methods.weighted(corpus, (1, 1))
    reduced = TruncatedSVD(min(300, *weighted.shape), random_state=0).fit_transform(weighted)
    means = KMeans(count, n_init=4, random_state=options.seed)
    lsa = max(nmi(truth, means.fit_predict(normalize(reduced[:, :n]))) for n in (100, 300))
    return figures | {"labels": count, "chosen": len(found), "lsa": lsa}


def outliers(corpus: Corpus, options: Options) -> Figures:
    """A quarter of the labels keep three documents each: those are the outliers."""
    from sklearn.metrics import roc_auc_score

    from docrnn import analysis

    rows = corpus.train.sample(_MOST_DOCUMENTS // 2).rows
    labels = np.random.default_rng(options.seed).permutation(sorted({row.answer for row in rows}))
    rare = labels[: max(1, int(_RARE_LABELS * len(labels)))].tolist()
    odd: list[Row] = []
    for label in rare:
        odd += [row for row in rows if row.answer == label][:_RARE_EACH]
    documents = Split(odd + [row for row in rows if row.answer not in rare])
    truth, by_neighbours = np.arange(len(documents)) < len(odd), np.zeros(len(documents))
    with indexed(documents, options) as (model, index):
        for hit in analysis.outliers(index, len(documents)):
            by_neighbours[int(hit.id)] = hit.score
    openings = [words[:100] for words in documents.tokens]
    by_model = model.score(openings, np.zeros(model.vector_size), perplexity=True)
    return {
        "neighbours": roc_auc_score(truth, by_neighbours),
        "perplexity": roc_auc_score(truth, by_model),
    }


METHODS: dict[str, tuple[str, main.Method]] = {
    each.__name__: (each.__name__, each) for each in (duplicates, themes, outliers)
}
_COLUMNS = {
    "duplicates": {
        "precision": "precision",
        "recall": "recall",
        "strict": "precision, all pairs",
        **{change: f"recall: {change}" for change in planting.CHANGES},
    },
    "themes": {
        "labels": "labels",
        "nmi": "NMI",
        "lsa": "k-means on LSA",
        "chosen": "automatic count",
        "automatic": "its NMI",
    },
    "outliers": {"neighbours": "by neighbours", "perplexity": "by the language model"},
}


def jobs(options: Options) -> Jobs:
    return main.grid(METHODS, CORPORA, options)


def tables(results: Results) -> dict[str, str]:
    def cell(value: Any) -> str:
        return str(value) if isinstance(value, int) else markdown.share(value)

    return {
        question: markdown.table(
            ["", *columns.values()],
            (
                [name, *(cell(results[question][name][key]) for key in columns)]
                for name in (*corpora.NAMES, "own")
                if name in results[question]
            ),
        )
        for question, columns in _COLUMNS.items()
        if question in results
    }
