"""Odd sequences: learn from normal ones alone, then rank normal and abnormal ones."""

from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np

from benchmarks import corpora, methods
from benchmarks.corpora import Split
from benchmarks.markdown import share, table
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("hdfs", "tunes", "order")
_TITLES = {
    "surprise": "`surprise`",
    "mean": "perplexity",
    "worst": "the worst token, without the end",
    "counts": "nearest by token counts",
}


def jobs(options: Options) -> Jobs:
    for name in options.corpora or (["order"] if options.quick else CORPORA):
        yield "all", name, partial(_measure, name, options)


def _measure(name: str, options: Options) -> Figures:
    """The commonest label in training is normal, and the model sees no other."""
    from docrnn import DocRNN

    corpus = corpora.load(name, options)
    normal = Counter(corpus.train.answers).most_common(1)[0][0]
    train = Split([row for row in corpus.train.rows if row.answer == normal], corpus.train.symbols)
    settings: Figures = {"seed": options.seed, "workers": options.workers} | options.settings
    model, texts = DocRNN(methods.tagged(train.tokens), **settings), corpus.test.tokens
    scores = {
        "surprise": model.surprise(texts),
        "mean": model.score(texts, perplexity=True),
        "worst": [-values.min() for values in model.score(texts, per_token=True)],
        "counts": _distances(train.tokens, texts),
    }
    is_odd = np.array(corpus.test.answers) != normal
    return {key: judged(np.array(values), is_odd) for key, values in scores.items()}


def _distances(train: list[list[str]], test: list[list[str]]) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer

    bags = TfidfVectorizer(analyzer=list, use_idf=False, sublinear_tf=True).fit(train + test)
    cosines = bags.transform(test).toarray() @ bags.transform(train).toarray().T
    return np.round(1 - cosines.max(1), 9)  # type: ignore[no-any-return]


def judged(scores: np.ndarray, is_odd: np.ndarray) -> dict[str, float]:
    """The AUC, and the share of odd texts that score above 99% of the normal ones."""
    from sklearn.metrics import roc_auc_score

    cut = np.quantile(scores[~is_odd], 0.99)
    return {"auc": roc_auc_score(is_odd, scores), "found": float(np.mean(scores[is_odd] > cut))}


def tables(results: Results) -> dict[str, str]:
    rows = [
        [name, *(f"{share(f[key]['auc'])} / {share(f[key]['found'])}" for key in _TITLES)]
        for name, f in results["all"].items()
    ]
    return {"odd": table(["AUC / found at 1% false alarms", *_TITLES.values()], rows)}
