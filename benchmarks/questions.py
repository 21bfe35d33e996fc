"""Cleaner, duplicates, themes and outliers, on corpora whose answers are known."""

from __future__ import annotations

import contextlib
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, main, markdown, methods, planting, tickets
from benchmarks.corpora import Corpus, Split
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("banking77", "stackoverflow", "20ng")
_DRESSINGS = ("letters", "one line")
_MOST_DOCUMENTS, _MOST_WORDS = 5000, 400_000
_PLANTED, _ODD, _ASKED = 1600, 30, 500
_RARE_LABELS, _RARE_EACH = 0.25, 3
_SPELLED = str.maketrans("0123456789_", "aeioubdgkmx")  # a generated word with digits is a number


@contextlib.contextmanager
def _built(texts: list[str], options: Options, **settings: Any) -> Iterator[Any]:
    """An index whose ids are the texts' positions."""
    from docrnn import Index

    settings |= {"seed": options.seed, "workers": options.workers} | options.settings
    with (
        tempfile.TemporaryDirectory() as folder,
        Index.build(Path(folder, "a"), range(len(texts)), texts, **settings) as index,
    ):
        yield index


@contextlib.contextmanager
def _untrained(texts: list[str]) -> Iterator[Any]:
    """For the questions in which vectors play no part."""
    from docrnn import DocRNN, Index

    model = DocRNN(vector_size=8, min_count=1)
    model.build_vocab(texts)
    with tempfile.TemporaryDirectory() as folder, Index.create(Path(folder, "a"), model) as index:
        index.add(range(len(texts)), texts)
        yield index


def _smaller(corpus: Corpus) -> Corpus:
    words = np.mean([len(text.split()) for text in corpus.train.texts])
    return corpus.at_most(min(_MOST_DOCUMENTS, int(_MOST_WORDS / words)))


def _texts(split: Split, options: Options) -> list[str]:
    return (
        [text.translate(_SPELLED) + "." for text in split.texts] if options.quick else split.texts
    )


def _tickets(dressing: str, options: Options) -> list[tickets.Ticket]:
    train = corpora.load("topics" if options.quick else "banking77", options).train
    pairs = zip(train.answers, _texts(train, options), strict=True)
    if dressing == "bare":
        return [each._replace(text=each.bare) for each in tickets.tickets(pairs, seed=options.seed)]
    return tickets.tickets(pairs, seed=options.seed, dressing=dressing)


def _nmi(found: list[Any], truth: list[Any]) -> float:
    from sklearn.metrics import normalized_mutual_info_score

    labels = np.full(len(truth), -1)
    for number, theme in enumerate(found):
        labels[np.array(theme.ids)] = number
    return normalized_mutual_info_score(truth, labels)


def boilerplate(dressing: str, options: Options) -> Figures:
    from docrnn import analysis

    made, figures = _tickets(dressing, options), {}
    texts, truth = [each.text for each in made], [each.label for each in made]
    for keep in (False,) if dressing == "bare" else (False, True):
        prefix = "kept_" * keep
        with _built(texts, options, keep_boilerplate=keep) as index:
            figures[f"{prefix}nmi"] = _nmi(analysis.themes(index, len(set(truth))), truth)
            asked = range(min(_ASKED, len(texts)))
            alike = [truth[hit.id] == truth[n] for n in asked for hit in index.similar(n, 10)]
            figures[f"{prefix}p10"] = np.mean(alike)
    return figures


def duplicates(corpus: Corpus, options: Options) -> Figures:
    texts = _texts(_smaller(corpus).train, options)
    return _copies_found(*planting.plant(texts, _PLANTED, options.seed))


def dressed_duplicates(dressing: str, options: Options) -> Figures:
    rng, bare = random.Random(options.seed), [each.text for each in _tickets("bare", options)]

    def dress(text: str) -> str:
        return tickets.dress(text, rng, dressing, earlier=rng.choice(bare))

    return _copies_found(*planting.plant(bare, _PLANTED, options.seed, dress))


def _copies_found(texts: list[str], planted: list[planting.Planted]) -> Figures:
    from docrnn import analysis

    with _untrained(texts) as index:
        groups = [[int(each.id) for each in group] for group in analysis.duplicates(index)]
    return planting.score(groups, planted)


def themes(corpus: Corpus, options: Options) -> Figures:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.metrics import normalized_mutual_info_score as nmi
    from sklearn.preprocessing import normalize

    from docrnn import analysis

    corpus = _smaller(corpus)
    truth = corpus.train.answers
    count = len(set(truth))
    with _built(corpus.train.texts, options) as index:
        found = analysis.themes(index)
        figures = {
            "nmi": _nmi(analysis.themes(index, count), truth),
            "automatic": _nmi(found, truth),
        }
    weighted, _ = methods.weighted(corpus, (1, 1))
    reduced = TruncatedSVD(min(300, *weighted.shape), random_state=0).fit_transform(weighted)
    means = KMeans(count, n_init=4, random_state=options.seed)
    lsa = max(nmi(truth, means.fit_predict(normalize(reduced[:, :n]))) for n in (100, 300))
    return figures | {"labels": count, "chosen": len(found), "lsa": lsa}


def rare_labels(corpus: Corpus, options: Options) -> Figures:
    """A quarter of the labels keep three documents each: those are the outliers."""
    rows = _smaller(corpus).train.rows
    labels = np.random.default_rng(options.seed).permutation(sorted({row.answer for row in rows}))
    rare = labels[: max(1, int(_RARE_LABELS * len(labels)))].tolist()
    odd = [[row.text for row in rows if row.answer == label][:_RARE_EACH] for label in rare]
    return _outliers_found(sum(odd, []), [row.text for row in rows if row.answer not in rare])


def reviews_among_tickets(dressing: str, options: Options) -> Figures:
    rng = random.Random(options.seed)
    if options.quick:
        odd = [" ".join("".join(rng.sample("chjlpqvyz", 5)) for _ in range(9)) for _ in range(_ODD)]
    else:
        odd = rng.sample(corpora.load("sst2", options).train.texts, _ODD)
    if dressing != "bare":
        odd = [tickets.dress(text, rng, dressing) for text in odd]
    return _outliers_found(odd, [each.text for each in _tickets(dressing, options)])


def _outliers_found(odd: list[str], usual: list[str]) -> Figures:
    from sklearn.metrics import roc_auc_score

    from docrnn import analysis

    with _untrained(usual + odd) as index:
        hits = analysis.outliers(index, len(index))
    is_odd = [int(hit.id) >= len(usual) for hit in hits]
    auc = roc_auc_score(is_odd, [hit.score for hit in hits])
    return {"planted": len(odd), "found": sum(is_odd[: len(odd)]), "auc": auc}


METHODS: dict[str, tuple[str, main.Method]] = {
    name: (name, method)
    for name, method in {
        "duplicates": duplicates,
        "themes": themes,
        "outliers": rare_labels,
    }.items()
}
_ON_TICKETS = {
    "boilerplate": (boilerplate, ("bare", *_DRESSINGS)),
    "duplicates": (dressed_duplicates, _DRESSINGS),
    "outliers": (reviews_among_tickets, ("bare", *_DRESSINGS)),
}
_COLUMNS = {
    "boilerplate": {
        "nmi": "themes, NMI",
        "kept_nmi": "with boilerplate kept",
        "p10": "similar, P@10",
        "kept_p10": "with boilerplate kept",
    },
    "duplicates": {
        "precision": "precision",
        "recall": "recall",
        "strict": "precision, all pairs",
        **{change: f"recall: {change}" for change in planting.COPIES},
    },
    "themes": {
        "labels": "labels",
        "nmi": "NMI",
        "lsa": "k-means on LSA",
        "chosen": "automatic count",
        "automatic": "its NMI",
    },
    "outliers": {"planted": "planted", "found": "found among as many", "auc": "area under ROC"},
}


def jobs(options: Options) -> Jobs:
    yield from main.grid(METHODS, CORPORA, options)
    for question, (measure, dressings) in _ON_TICKETS.items():
        if not options.corpora and question in (options.methods or _ON_TICKETS):
            for dressing in ["letters"] if options.quick else dressings:
                yield question, f"tickets, {dressing}", partial(measure, dressing, options)


def tables(results: Results) -> dict[str, str]:
    def cell(value: Any) -> str:
        return str(value) if isinstance(value, int | str) else markdown.share(value)

    names = [*(f"tickets, {each}" for each in ("bare", *_DRESSINGS)), *corpora.ALL]
    return {
        question: markdown.table(
            ["", *columns.values()],
            (
                [name, *(cell(results[question][name].get(key, "")) for key in columns)]
                for name in names
                if name in results[question]
            ),
        )
        for question, columns in _COLUMNS.items()
        if question in results
    }
