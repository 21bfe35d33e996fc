"""What a teacher costs in training, and saves in inference. One job times every method."""

from __future__ import annotations

from functools import partial

from benchmarks import corpora, encoding, methods, sources, teacher
from benchmarks.machine import afresh, timed
from benchmarks.markdown import amount, table
from benchmarks.options import Figures, Jobs, Options, Results, Unavailable

CORPORA = ("stackoverflow", "20ng")
_TEACHERS_TEXTS = 300  # MiniLM would take minutes over all of them
TITLES = {
    "docrnn-glove": "DocRNN with GloVe",
    "docrnn-minilm": "DocRNN with MiniLM",
    "minilm": "MiniLM itself",
    "model2vec": "model2vec",
}


def jobs(options: Options) -> Jobs:
    for name in options.corpora or (["topics"] if options.quick else CORPORA):
        yield "all", name, partial(_all, name, options)


def _all(name: str, options: Options) -> Figures:
    teacher.minilm(options)  # downloaded now, and so not timed
    figures = {}
    for method in TITLES:
        try:
            figures[method] = afresh(_time, method, name, options)
        except Unavailable as reason:
            print(f"skipped {method}: {reason}")
    return figures


def _time(method: str, name: str, options: Options) -> Figures:
    corpus = corpora.load(name, options)
    test = corpus.test.sample(_TEACHERS_TEXTS) if method == "minilm" else corpus.test
    if method.startswith("docrnn"):
        source = (
            sources.locate(sources.GLOVE, options.data) if "glove" in method else teacher.MINILM
        )
        model, train_s = timed(methods.train_docrnn, corpus.train, options, pretrained=source)
    else:
        model = teacher.minilm(options) if method == "minilm" else encoding.peer()
        train = corpus.train.sample(_TEACHERS_TEXTS) if method == "minilm" else corpus.train
        train_s = timed(model.encode, train.texts)[1] * len(corpus.train) / len(train)
    model.encode(test.texts[:50])  # the first call may fill caches
    seconds = timed(model.encode, test.texts)[1]
    return {"train_s": train_s, "text_ms": 1000 * seconds / len(test)}


def tables(results: Results) -> dict[str, str]:
    rows = [
        [name, TITLES[method], amount(f["train_s"]), amount(f["text_ms"])]
        + [amount(figures["minilm"]["text_ms"] / f["text_ms"])]
        for name, figures in results["all"].items()
        for method, f in figures.items()
    ]
    header = ["", "", "training (s)", "inference (ms a text)", "times as fast as MiniLM"]
    return {"teacher-speed": table(header, rows)}
