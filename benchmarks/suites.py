"""Which jobs each suite runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.jobs import Job
from benchmarks.methods import METHODS, SPEED_REFERENCE

CORPORA = ("20ng", "imdb", "order", "lee", "20ng-subset")
LEADERS = ("docrnn", "pv-dbow-tuned")
# On a large corpus these take hours, so they run there only when both are named.
SLOW_METHODS, SMALL_CORPORA = ("published", "minilm"), ("20ng-subset", "lee")
MAIN_METHODS = tuple(name for name in METHODS if name != "docrnn-glove")
QUICK_METHODS = ("docrnn", "pv-dbow", "tfidf-sublinear")

SEARCH: dict[str, list[tuple[str, dict[str, Any]]]] = {
    "20ng": [
        ("pv-dbow-tuned", {"epochs": 40, "sample": 1e-5}),
        ("pv-dbow-tuned", {"epochs": 80, "sample": 1e-5}),
        ("pv-dbow-tuned", {"epochs": 20, "sample": 1e-4}),
        ("pv-dbow-tuned", {"epochs": 10, "sample": 1e-5, "dbow_words": 1, "window": 15}),
        ("pv-dm-tuned", {"epochs": 20, "sample": 1e-5}),
    ],
    "20ng-subset": [
        ("pv-dbow-small", {"epochs": epochs, "sample": sample})
        for epochs in (40, 100)
        for sample in (1e-3, 1e-4)
    ],
    "topics": [("pv-dbow-small", {"epochs": epochs, "sample": 1e-3}) for epochs in (10, 40)],
}
_ADDITIONS = ("noise", "weight_decay", "consolidation", "whitening", "landmarks")
PARTS: dict[str, dict[str, Any]] = {
    "the recipe": {},
    "without the recurrence": {"lm_weight": 0},
    "pooling every word in training": {"keep": 1},
    **{f"without {name.replace('_', ' ')}": {name: 0} for name in _ADDITIONS},
    "without the last five": dict.fromkeys(_ADDITIONS, 0),
}


@dataclass(frozen=True)
class Choice:
    """What the user asked for. Anything left empty takes the suite's default."""

    corpora: Sequence[str] = ()
    methods: Sequence[str] = ()
    seeds: Sequence[int] = ()
    sizes: Sequence[int] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    own: dict[str, Any] = field(default_factory=dict)  # the `extra` of the corpus "own"
    quick: bool = False

    @property
    def news(self) -> Sequence[str]:
        """The corpora of a suite that is about 20 Newsgroups."""
        return self.corpora or ["topics" if self.quick else "20ng"]


def plan(suite: str, choice: Choice) -> list[Job]:
    """The jobs of one of `SUITES`, narrowed or widened by `choice`."""
    jobs = []
    for job in SUITES[suite](choice):
        if choice.methods and job.method not in choice.methods:
            continue
        extra = job.extra | (choice.own if job.corpus == "own" else {})
        # The speed suite's reference is fixed.
        settings = choice.settings if suite != "speed" or job.method == "docrnn" else {}
        for seed in choice.seeds or [job.seed]:
            chosen = replace(job, seed=seed, overrides=job.overrides | settings, extra=extra)
            if chosen not in jobs:
                jobs.append(chosen)
    return jobs


def _main(choice: Choice) -> Iterator[Job]:
    named = choice.corpora and choice.methods
    for corpus in choice.corpora or (("order-small", "lee") if choice.quick else CORPORA):
        for method in choice.methods or (QUICK_METHODS if choice.quick else MAIN_METHODS):
            too_slow = method in SLOW_METHODS and corpus not in SMALL_CORPORA
            too_large = method == "pv-dbow-small" and corpus in ("20ng", "imdb")
            if not named and (too_slow or too_large):
                continue
            yield Job(corpus, method)
            if corpus == "20ng" and method in LEADERS:
                yield from (Job(corpus, method, seed) for seed in (2, 3))
                if not choice.seeds or 1 in choice.seeds:
                    yield Job(corpus, method, task="transductive")


def _speed(choice: Choice) -> Iterator[Job]:
    for corpus in choice.news:
        yield Job(corpus, "docrnn", task="speed")
        yield Job(corpus, "pv-dbow", task="speed", overrides=SPEED_REFERENCE)
    yield Job("order-small" if choice.quick else "order", "docrnn", task="speed")


def _tune(choice: Choice) -> Iterator[Job]:
    for corpus in choice.corpora or (["topics"] if choice.quick else ["20ng", "20ng-subset"]):
        search = SEARCH.get(corpus, SEARCH["20ng"])
        searched = {method for method, _ in search}
        if not choice.settings:
            yield from (Job(corpus, m, task="validation", overrides=s) for m, s in search)
        for method in choice.methods:
            if choice.settings or method not in searched:
                yield Job(corpus, method, task="validation")


def _parts(choice: Choice) -> Iterator[Job]:
    for corpus in choice.news:
        for recipe in PARTS.values():
            for seed in [1] if choice.quick else [1, 2]:
                yield Job(corpus, "docrnn", seed, "validation", {"recipe": recipe})


def _targets(choice: Choice) -> Iterator[Job]:
    small = ("topics", "order-small") if choice.quick else ("20ng", "order")
    for corpus in choice.corpora or (*small, "lee-halves"):
        yield Job(corpus, "docrnn")
        yield Job(corpus, "pv-dbow-tuned" if corpus in ("20ng", "imdb") else "pv-dbow-small")


def _pretrained(choice: Choice) -> Iterator[Job]:
    sizes: Sequence[int | None] = choice.sizes or ([100] if choice.quick else [500, 2000, None])
    # Real text even when quick: GloVe knows none of the generated words.
    for corpus in choice.corpora or ["20ng-subset" if choice.quick else "20ng"]:
        for size in sizes:
            yield from (Job(corpus, method, size=size) for method in ("docrnn", "docrnn-glove"))


def _growth(choice: Choice) -> Iterator[Job]:
    for corpus in choice.news:
        yield from (Job(corpus, "docrnn", task="growth", extra={"steps": n}) for n in (1, 2))


def _scale(choice: Choice) -> Iterator[Job]:
    def job(method: str, size: int, length: int = 100, on_disk: bool = False) -> Job:
        # One epoch, the least that Doc2Vec can do, and DocRNN's default cap on the vocabulary.
        peer = {"epochs": 1, "sample": 1e-5, "max_final_vocab": 100_000}
        extra = {"length": length, "on_disk": on_disk}
        return Job("zipf", method, 1, "scale", {} if method == "docrnn" else peer, size, extra)

    for size in choice.sizes or ([500] if choice.quick else [1, 10_000, 100_000, 1_000_000]):
        if size == 1:  # Doc2Vec would read only its first 10,000 tokens
            yield job("docrnn", 1, 50_000 if choice.quick else 10_000_000)
        else:
            yield from (
                job("docrnn", size),
                job("docrnn", size, on_disk=True),
                job("pv-dbow", size),
            )


SUITES: dict[str, Callable[[Choice], Iterator[Job]]] = {
    "main": _main,
    "speed": _speed,
    "tune": _tune,
    "parts": _parts,
    "targets": _targets,
    "pretrained": _pretrained,
    "growth": _growth,
    "scale": _scale,
}
