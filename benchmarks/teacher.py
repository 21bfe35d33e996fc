"""DocRNN with a teacher, beside the teacher itself and model2vec."""

from __future__ import annotations

from functools import partial
from typing import Any

from benchmarks import corpora, main, markdown, methods, sources
from benchmarks.corpora import Corpus
from benchmarks.options import Figures, Jobs, Options, Results, Unavailable

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CORPORA = ("stackoverflow", "banking77", "20ng-subset", "20ng", "cranfield")


def minilm(options: Options) -> Any:
    from docrnn.teachers import load_teacher

    try:
        return load_teacher(MINILM, options.workers)
    except (ImportError, OSError) as error:
        raise Unavailable(str(error)) from error


def model2vec(options: Options) -> Any:
    """model2vec's default distillation of MiniLM, kept in the cache: only that needs PyTorch."""
    folder = sources.cache() / "model2vec-minilm"
    try:
        from model2vec import StaticModel

        if not folder.exists():
            from model2vec.distill import distill

            distill(MINILM).save_pretrained(folder)
    except (ImportError, OSError) as error:
        raise Unavailable(f'{error}. Try: pip install "model2vec[distill]"') from error
    return StaticModel.from_pretrained(folder)


def _alone(load: Any, corpus: Corpus, options: Options) -> Figures:
    encode = load(options).encode
    return methods.flattered(corpus, [encode(corpus.train.texts)], encode(corpus.test.texts))


def _taught(corpus: Corpus, options: Options, **settings: Any) -> Figures:
    minilm(options)  # skip the job, rather than fail, if it cannot be had
    return methods.docrnn(corpus, options, pretrained=MINILM, **settings)


def _with_glove(corpus: Corpus, options: Options) -> Figures:
    return methods.docrnn(corpus, options, pretrained=sources.locate(sources.GLOVE, options.data))


METHODS: dict[str, tuple[str, main.Method]] = {
    "docrnn": ("DocRNN", methods.docrnn),
    "docrnn-glove": ("with GloVe", _with_glove),
    "docrnn-minilm": ("DocRNN with MiniLM", _taught),
    "no-extra-words": ("no extra words", partial(_taught, _fixed={"extra_words": 0})),
    "minilm": ("MiniLM itself", partial(_alone, minilm)),
    "model2vec": ("model2vec", partial(_alone, model2vec)),
}
TITLES = {name: title for name, (title, _) in METHODS.items()}


def jobs(options: Options) -> Jobs:
    return main.grid(METHODS, CORPORA, options)


def tables(results: Results) -> dict[str, str]:
    shown = {name: TITLES[name] for name in ("docrnn-minilm", "minilm", "model2vec")}
    return {
        "teacher": markdown.scores(results, shown, corpora.ALL),
        "extra-words": markdown.beside(results, TITLES, "docrnn-minilm", "no-extra-words"),
        "glove": markdown.beside(results, TITLES, "docrnn", "docrnn-glove"),
    }
