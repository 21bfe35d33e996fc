"""Routing: how well texts of no known class are told apart, and several labels a text."""

from __future__ import annotations

import functools
import warnings
from typing import Any

import numpy as np

from benchmarks import classify, corpora, markdown, sources, synthetic
from benchmarks.markdown import share
from benchmarks.options import Figures, Jobs, Options, Results

UNSEEN = ("banking77", "stackoverflow")
SEVERAL = "nlupp-banking"
_CUT = 0.05  # the default of `route`
_OUTSIDERS = {"banking77": "sst2", "stackoverflow": "banking77"}
_TITLES = {"docrnn": "DocRNNClassifier", "tfidf": "strong tf-idf", "tfidf-cut": "with a tuned cut"}

Tagged = tuple[list[str], list[list[str]]]


def _unseen(name: str, options: Options) -> Figures:
    """Train without a quarter of the classes, and look for their texts among the test texts."""
    from sklearn.metrics import roc_auc_score

    corpus = corpora.load(name, options)
    classes = np.random.default_rng(options.seed).permutation(np.unique(corpus.train.answers))
    seen = classes[len(classes) // 4 :]
    train = corpus.train.take(np.flatnonzero(np.isin(corpus.train.answers, seen)))
    known = np.isin(corpus.test.answers, seen)
    classifier = classify.classifier(options, recurrent=False)  # familiarity leaves it out
    classifier.fit(train.texts, train.answers)
    with warnings.catch_warnings(action="ignore"):
        confidences = classifier.predict_proba(corpus.test.texts).max(1)
    familiarities = classifier.familiarity(corpus.test.texts)
    figures = {
        "confidence_auc": roc_auc_score(known, confidences),
        "auc": roc_auc_score(known, familiarities),
        "kept": np.mean(familiarities[known] >= _CUT),
        "caught": np.mean(familiarities[~known] < _CUT),
    }
    if name in _OUTSIDERS:
        others = corpora.load(_OUTSIDERS[name], options).test.sample(1000).texts
        figures["outsiders_caught"] = np.mean(classifier.familiarity(others) < _CUT)
    return figures


def _tagged(options: Options) -> tuple[Tagged, Tagged]:
    """The training and test texts, with their labels. Generated ones join two topics' texts."""
    rows: list[dict[str, Any]]
    if options.quick:
        pairs = synthetic.topics(400)
        twos = zip(pairs[::2], pairs[1::2], strict=True)
        rows = [{"text": f"{a} {b}", "labels": [x, y]} for (x, a), (y, b) in twos]
    else:
        rows = sources.records(f"{SEVERAL}-train.jsonl.gz", options.data)
    if options.quick or options.validation:
        train, test = rows[: len(rows) * 3 // 4], rows[len(rows) * 3 // 4 :]
    else:
        train, test = rows, sources.records(f"{SEVERAL}-test.jsonl.gz", options.data)
    first, second = (([r["text"] for r in p], [r["labels"] for r in p]) for p in (train, test))
    return first, second


def _several(method: str, options: Options) -> Figures:
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    (texts, labels), (new, answers) = _tagged(options)
    binarizer = MultiLabelBinarizer().fit(labels + answers)
    flags, truth = binarizer.transform(labels), binarizer.transform(answers)
    if method == "docrnn":
        found = classify.classifier(options).fit(texts, flags).predict(new)
    else:
        found = _one_against_the_rest(texts, flags, new, tuned=method == "tfidf-cut")
    return {each: f1_score(truth, found, average=each) for each in ("micro", "macro")}


def _one_against_the_rest(texts: list[str], flags: Any, new: list[str], tuned: bool) -> Any:
    from sklearn.metrics import f1_score
    from sklearn.model_selection import cross_val_predict
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    weigher, cut = classify.tfidf(corpora.Split([corpora.Row("", text) for text in texts])), 0.0
    svm, terms = OneVsRestClassifier(LinearSVC(dual=True, random_state=0)), weigher.transform(texts)
    if tuned:
        held = cross_val_predict(svm, terms, flags, method="decision_function")
        cut = max(
            np.linspace(-0.6, 0, 13), key=lambda c: f1_score(flags, held > c, average="micro")
        )
    return svm.fit(terms, flags).decision_function(weigher.transform(new)) > cut


def jobs(options: Options) -> Jobs:
    if "familiarity" in (options.methods or ["familiarity"]):
        for name in options.corpora or (["topics"] if options.quick else UNSEEN):
            yield "familiarity", name, functools.partial(_unseen, name, options)
    for method in _TITLES:
        if method in (options.methods or _TITLES):
            column = "topics" if options.quick else SEVERAL
            yield method, column, functools.partial(_several, method, options)


def tables(results: Results) -> dict[str, str]:
    measures = {
        "confidence_auc": "AUC of the probability",
        "auc": "AUC of `familiarity`",
        "kept": "known texts kept",
        "caught": "unseen classes caught",
        "outsiders_caught": "another corpus caught",
    }
    unseen = [
        [name, *(share(cell[key]) if key in cell else "" for key in measures)]
        for name, cell in results.get("familiarity", {}).items()
    ]
    several = [
        [f"{name}, {title}", share(cell["micro"]), share(cell["macro"])]
        for method, title in _TITLES.items()
        for name, cell in results.get(method, {}).items()
    ]
    return {
        "familiarity": markdown.table(["", *measures.values()], unseen) if unseen else "",
        "several-labels": markdown.table(["", "micro F1", "macro F1"], several) if several else "",
    }
