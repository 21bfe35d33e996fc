"""Every method on the ten corpora."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from benchmarks import corpora, markdown, methods
from benchmarks.options import Figures, Jobs, Options, Results

Method = Callable[[corpora.Corpus, Options], Figures]

METHODS: dict[str, tuple[str, Method]] = {
    "docrnn": ("DocRNN", methods.docrnn),
    "docrnn-no-lm": ("DocRNN, `lm_weight=0`", partial(methods.docrnn, lm_weight=0)),
    "docrnn-100": ("DocRNN, 100 wide", partial(methods.docrnn, vector_size=100)),
    "pv-dbow": ("PV-DBOW", partial(methods.doc2vec, dm=0)),
    "pv-dm": ("PV-DM", partial(methods.doc2vec, dm=1)),
    "tfidf": ("tf-idf", methods.tfidf),
    "lsa": ("LSA", methods.lsa),
    "bm25": ("BM25", methods.bm25),
}
TITLES = {name: title for name, (title, _) in METHODS.items()}


def grid(offered: Mapping[str, tuple[str, Method]], names: Iterable[str], options: Options) -> Jobs:
    """A job for each chosen method on each chosen corpus; `names` are the default corpora."""

    def measure(method: Method, name: str) -> Figures:
        return method(corpora.load(name, options), options)

    for name in options.corpora or (["topics"] if options.quick else names):
        for key, (_, method) in offered.items():
            if key in (options.methods or offered):
                yield key, name, partial(measure, method, name)


def jobs(options: Options) -> Jobs:
    return grid(METHODS, corpora.TEN, options)


def tables(results: Results) -> dict[str, str]:
    peers = {name: title for name, title in TITLES.items() if not name.startswith("docrnn-")}
    tuned = [method for method in ("pv-dbow", "pv-dm", "tfidf") if method in results]
    chosen = [
        [name, *(_settings(results[method].get(name, {})) for method in tuned)]
        for name in corpora.ALL
        if any(name in results[method] for method in tuned)
    ]
    return {
        "main": markdown.scores(results, peers, corpora.ALL),
        "recurrence": markdown.beside(results, TITLES, "docrnn", "docrnn-no-lm"),
        "narrow": markdown.beside(results, TITLES, "docrnn", "docrnn-100"),
        "tuning": markdown.table(["", *(TITLES[method] for method in tuned)], chosen),
    }


def _settings(figures: Figures) -> str:
    settings = figures.get("settings", {})
    if "ngrams" in settings:
        return " to ".join(map(str, dict.fromkeys(settings["ngrams"]))) + "-grams"
    return ", ".join(f"{name}={value:g}" for name, value in settings.items() if name != "dm")
