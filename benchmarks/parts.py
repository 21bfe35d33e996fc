"""What each part of the recipe gives: DocRNN without it, on validation splits."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from benchmarks import corpora, main, markdown, methods
from benchmarks.options import Jobs, Options, Results

CORPORA = ("stackoverflow", "banking77", "protein", "cranfield")
PARTS: dict[str, tuple[str, main.Method]] = {
    "all": ("the recipe", methods.docrnn),
    "order": ("no order block", partial(methods.docrnn, order=0)),
    "spectral": ("no spectral view", partial(methods.docrnn, _fixed={"spectral": 0})),
    "spelling": ("no spelling", partial(methods.docrnn, _fixed={"spelling": 0})),
}


def jobs(options: Options) -> Jobs:
    return main.grid(PARTS, CORPORA, replace(options, validation=True))


def tables(results: Results) -> dict[str, str]:
    titles = {name: title for name, (title, _) in PARTS.items()}
    return {"parts": markdown.scores(results, titles, corpora.ALL)}
