"""Duplicates and outliers, on corpora whose answers are known."""

from __future__ import annotations

import contextlib
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, main, markdown, planting, tickets
from benchmarks.corpora import Corpus
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("banking77", "stackoverflow", "20ng")
_DRESSINGS = ("letters", "one line")
_MOST_DOCUMENTS, _MOST_WORDS = 5000, 400_000
_PLANTED, _ODD = 1600, 30
_RARE_LABELS, _RARE_EACH = 0.25, 3


@contextlib.contextmanager
def _untrained(texts: list[str]) -> Iterator[Any]:
    """An index whose ids are the texts' positions. Its vectors play no part."""
    from docrnn import DocRNN, Index

    model = DocRNN(vector_size=8, min_count=1)
    model.build_vocab(texts)
    with tempfile.TemporaryDirectory() as folder, Index.create(Path(folder, "a"), model) as index:
        index.add(range(len(texts)), texts)
        yield index


def _smaller(corpus: Corpus) -> Corpus:
    words = np.mean([len(text.split()) for text in corpus.train.texts])
    return corpus.at_most(min(_MOST_DOCUMENTS, int(_MOST_WORDS / words)))


def duplicates(corpus: Corpus, options: Options) -> Figures:
    texts = tickets.worded(_smaller(corpus).train, options)
    return _copies_found(*planting.plant(texts, _PLANTED, options.seed))


def dressed_duplicates(dressing: str, options: Options) -> Figures:
    rng, bare = (
        random.Random(options.seed),
        [each.text for each in tickets.of_questions("bare", options)],
    )

    def dress(text: str) -> str:
        return tickets.dress(text, rng, dressing, earlier=rng.choice(bare))

    return _copies_found(*planting.plant(bare, _PLANTED, options.seed, dress))


def _copies_found(texts: list[str], planted: list[planting.Planted]) -> Figures:
    from docrnn import analysis

    with _untrained(texts) as index:
        groups = [[int(each.id) for each in group] for group in analysis.duplicates(index)]
    return planting.score(groups, planted)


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
    return _outliers_found(odd, [each.text for each in tickets.of_questions(dressing, options)])


def _outliers_found(odd: list[str], usual: list[str]) -> Figures:
    from sklearn.metrics import roc_auc_score

    from docrnn import analysis

    with _untrained(usual + odd) as index:
        hits = analysis.outliers(index, len(index))
    is_odd = [int(hit.id) >= len(usual) for hit in hits]
    auc = roc_auc_score(is_odd, [hit.score for hit in hits])
    return {"planted": len(odd), "found": sum(is_odd[: len(odd)]), "auc": auc}


METHODS: dict[str, tuple[str, main.Method]] = {
    "duplicates": ("duplicates", duplicates),
    "outliers": ("outliers", rare_labels),
}
_ON_TICKETS = {
    "duplicates": (dressed_duplicates, _DRESSINGS),
    "outliers": (reviews_among_tickets, ("bare", *_DRESSINGS)),
}
_COLUMNS = {
    "duplicates": {
        "precision": "precision",
        "strict": "precision, all pairs",
        **{change: f"recall: {change}" for change in planting.COPIES},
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
