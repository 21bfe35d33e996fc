"""DocRNNClassifier beside the strong tf-idf, fastText and MiniLM, with all labels and with few."""

from __future__ import annotations

import functools
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, machine, markdown, metrics, teacher
from benchmarks.corpora import GROUPS, Corpus, Split
from benchmarks.markdown import amount, share
from benchmarks.options import Figures, Jobs, Options, Results, Unavailable

SHORT = ("banking77", "stackoverflow", "sst2")
CORPORA = (*SHORT, "tunes", "protein", "20ng", "imdb")
_TIMED = ("banking77", "20ng", "imdb")  # each in a process of its own
FEW = ", few"  # after a corpus's name
_WORD_OR_MARK = r"\w+|[^\w\s]"
_LARGE = 3_000_000  # characters; above it the peer has no runs of them, and no pair seen once
_FASTTEXT_EXAMPLES = 300_000  # it trains on about this many, in 15 to 500 epochs
_NOISY, _CHANGED = 3000, 150

Labels = list[Any]  # of the training texts; None where it is withheld


def few_labels(split: Split, seed: int) -> Labels:
    """Keep 10 labels of each class, or 50 where there are only two classes."""
    answers, random = np.array(split.answers), np.random.default_rng(seed)
    size = 10 if len(classes := np.unique(answers)) > 2 else 50
    kept = {n for c in classes for n in random.permutation(np.flatnonzero(answers == c))[:size]}
    return [label if n in kept else None for n, label in enumerate(split.answers)]


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal size."""
    bins = np.array_split(np.argsort(confidences), 10)
    return float(sum(abs(np.sum(confidences[rows] - right[rows])) for rows in bins) / len(right))


def _raw(split: Split) -> list[Any]:
    return split.tokens if split.symbols else split.texts


def _labelled(corpus: Corpus, labels: Labels) -> Corpus:
    kept = (n for n, label in enumerate(labels) if label is not None)
    return Corpus(corpus.name, corpus.train.take(kept), corpus.test)


def classifier(options: Options, **settings: Any) -> Any:
    from docrnn import DocRNNClassifier

    settings |= {"seed": options.seed, "workers": options.workers} | options.settings
    return DocRNNClassifier(**settings)


def _ours(corpus: Corpus, labels: Labels, options: Options, **settings: Any) -> Figures:
    if "pretrained" in settings:
        teacher.minilm(options)  # skip the job, rather than fail, if it cannot be had
    measure = functools.partial(_measured, corpus, labels, options, settings)
    if corpus.name in _TIMED and not (options.quick or None in labels):
        return machine.afresh(measure)
    return {name: value for name, value in measure().items() if name in ("f1", "calibration")}


def _measured(corpus: Corpus, labels: Labels, options: Options, settings: Any) -> Figures:
    start = time.perf_counter()
    fitted = classifier(options, **settings).fit(_raw(corpus.train), labels)
    train_s = time.perf_counter() - start
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        probabilities, predict_s = machine.timed(fitted.predict_proba, _raw(corpus.test))
        fitted.save(path := Path(folder, "classifier.h5"))
        file_mb = path.stat().st_size / 1e6
    guesses = fitted.classes_[probabilities.argmax(1)]
    return {
        "f1": metrics.f1(corpus, guesses),
        "calibration": calibration_error(probabilities.max(1), guesses == corpus.test.answers),
        "train_s": train_s,
        "texts_per_s": len(guesses) / predict_s,
        "file_mb": file_mb,
        "peak_mb": machine.peak_mb(),
    }


def _svm(corpus: Corpus, train: Any, test: Any) -> Figures:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(dual=True, random_state=0).fit(train, corpus.train.answers)
    return {"f1": metrics.f1(corpus, svm.predict(test))}


def tfidf(train: Split) -> Any:
    """The strong tf-idf, fitted: words, their pairs, and runs of characters."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import Normalizer

    weigher = functools.partial(TfidfVectorizer, sublinear_tf=True)
    words = functools.partial(weigher, token_pattern=_WORD_OR_MARK, ngram_range=(1, 2))
    if train.symbols:
        parts = [weigher(token_pattern=r"\S+", lowercase=False, ngram_range=(1, 3))]
    elif sum(map(len, train.texts)) > _LARGE:
        parts = [words(min_df=2)]
    else:
        parts = [words(), weigher(analyzer="char_wb", ngram_range=(2, 5), min_df=2)]
    return make_pipeline(make_union(*parts), Normalizer()).fit(train.texts)


def strong_tfidf(corpus: Corpus, labels: Labels, options: Options) -> Figures:
    corpus = _labelled(corpus, labels)
    weigh = tfidf(corpus.train).transform
    return _svm(corpus, weigh(corpus.train.texts), weigh(corpus.test.texts))


def fasttext(corpus: Corpus, labels: Labels, options: Options) -> Figures:
    try:
        from fasttext import train_supervised
    except ImportError as error:
        raise Unavailable(f"{error}. Try: pip install fasttext") from error

    def lines(split: Split) -> list[str]:
        words = (re.findall(_WORD_OR_MARK, text.lower()) for text in split.texts)
        return [" ".join(tokens) for tokens in (split.tokens if split.symbols else words)]

    def run(corpus: Corpus, settings: dict[str, int]) -> float:
        classes, places = np.unique(corpus.train.answers, return_inverse=True)
        rows = [f"__label__{n} {t}\n" for n, t in zip(places, lines(corpus.train), strict=True)]
        settings = settings | {"epoch": int(np.clip(_FASTTEXT_EXAMPLES / len(rows), 15, 500))}
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(rows[n] for n in np.random.default_rng(0).permutation(len(rows)))
            file.flush()
            # Each thread fills a tenth of the first weights: with fewer, the rest may be NaN.
            settings |= {"dim": 50, "bucket": 1_000_000, "thread": 11, "verbose": 0}
            model = train_supervised(file.name, lr=0.7, **settings)
        found = (best[0].removeprefix("__label__") for best in model.predict(lines(corpus.test))[0])
        return metrics.f1(corpus, classes[list(map(int, found))])

    corpus, settings = _labelled(corpus, labels), {"wordNgrams": 3 if corpus.train.symbols else 2}
    if corpus.name in SHORT:
        choices = [{"wordNgrams": 1}, settings, settings | {"minn": 3, "maxn": 6}]
        settings = max(choices, key=functools.partial(run, corpus.validation()))
    return {"f1": run(corpus, settings), "settings": settings}


def minilm(corpus: Corpus, labels: Labels, options: Options) -> Figures:
    corpus, encode = _labelled(corpus, labels), teacher.minilm(options).encode
    return _svm(corpus, encode(corpus.train.texts), encode(corpus.test.texts))


def _suspects(name: str, options: Options) -> Figures:
    """Change one label in 20 at random, and count those among as many suspects."""
    rows = corpora.load(name, options).train.sample(_NOISY)
    random = np.random.default_rng(options.seed)
    classes, labels = np.unique(rows.answers, return_inverse=True)
    changed = random.permutation(len(rows))[: len(rows) * _CHANGED // _NOISY]
    labels[changed] += random.integers(1, len(classes), len(changed))
    fitted = classifier(options, recurrent=False).fit(_raw(rows), labels % len(classes))
    found = [suspect.position for suspect in fitted.suspects(len(changed))]
    return {"found": float(np.isin(found, changed).mean())}


Method = Callable[[Corpus, Labels, Options], Figures]
_WITH_FEW = (*SHORT, *(name + FEW for name in SHORT))
_ALL = (*_WITH_FEW, *CORPORA)
# Each one's title, its function, and the columns that it has by default.
METHODS: dict[str, tuple[str, Method, tuple[str, ...]]] = {
    "docrnn": ("DocRNNClassifier", _ours, _ALL),
    "docrnn-linear": ("`recurrent=False`", functools.partial(_ours, recurrent=False), SHORT[:1]),
    "docrnn-minilm": (
        "with a teacher",
        functools.partial(_ours, pretrained=teacher.MINILM),
        (SHORT[0], *_WITH_FEW[len(SHORT) :]),
    ),
    "tfidf": ("strong tf-idf", strong_tfidf, _ALL),
    "fasttext": ("fastText", fasttext, _ALL),
    "minilm": ("MiniLM, linear head", minilm, _WITH_FEW),
}


def jobs(options: Options) -> Jobs:
    def measure(method: Method, column: str) -> Figures:
        corpus = corpora.load(column.removesuffix(FEW), options)
        labels = few_labels(corpus.train, options.seed) if FEW in column else corpus.train.answers
        return method(corpus, labels, options)

    for name in options.corpora or (["topics"] if options.quick else CORPORA):
        if name in GROUPS["Search"]:
            continue
        for column in (name, name + FEW):
            for key, (_, method, usual) in METHODS.items():
                other = name not in CORPORA and not (options.quick and "minilm" in key)
                if key in (options.methods or METHODS) and (column in usual or other):
                    yield key, column, functools.partial(measure, method, column)
        if "suspects" in (options.methods or ["suspects"]) and name not in CORPORA[1:]:
            yield "suspects", name, functools.partial(_suspects, name, options)


def tables(results: Results) -> dict[str, str]:
    titles = {key: title for key, (title, *_) in METHODS.items() if key != "docrnn-linear"}
    names = dict.fromkeys([*CORPORA, *corpora.ALL])
    columns, costs = [*names, *(name + FEW for name in names)], []
    for column in columns:
        for key in ("docrnn", "docrnn-linear", "docrnn-minilm"):
            if cell := results.get(key, {}).get(column):
                keys = ("train_s", "texts_per_s", "file_mb", "peak_mb")
                sizes = [amount(cell[k]) if k in cell else "" for k in keys]
                title = column + ("" if key == "docrnn" else f", {METHODS[key][0]}")
                costs.append([title, share(cell["f1"]), share(cell["calibration"]), *sizes])
    header = ["", "F1", "calibration error", "training (s)", "texts a second", "file (MB)"]
    found = [f"{cell['found']:.0%} on {name}" for name, cell in results.get("suspects", {}).items()]
    return {
        "classify": markdown.scores(results, titles, columns),
        "classify-costs": markdown.table([*header, "peak memory (MB)"], costs),
        "suspects": f"Changed labels among the top suspects: {', '.join(found)}." if found else "",
    }
