"""Trends, saved themes and the map, on dressed tickets with planted incidents."""

from __future__ import annotations

import random
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks import corpora, main, markdown, tickets
from benchmarks.corpora import Corpus
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("banking77", "stackoverflow")
_TICKETS, _NEW_TICKETS, _TOP = 3000, 15, 3
_LAST_WEEK = tickets.FIRST_DAY + timedelta(days=tickets.DAYS - 7)


def week(corpus: Corpus, options: Options) -> Figures:
    """Index seven weeks, save their themes, and add an eighth.

    Each trial's dates are a field of their own, and `where` lets in one new topic at a time.
    """
    from docrnn import Index, analysis

    rng, trials = random.Random(options.seed), 2 if options.quick else 10
    pairs = [(row.answer, row.text) for row in corpus.train.rows]
    labels = sorted({label for label, _ in pairs})
    usual = tickets.tickets(pairs, min(17, len(labels) * 2 // 3), options.seed)[:_TICKETS]
    known = sorted({ticket.label for ticket in usual})
    unknown = [label for label in rng.sample(labels, len(labels)) if label not in known]

    def in_last_week(days: int = 7) -> datetime:
        return _LAST_WEEK + timedelta(days=days * rng.random())

    created = [ticket.created for ticket in usual]
    dates = {"created": created}
    dates |= {f"shuffled {n}": rng.sample(created, len(created)) for n in range(trials)}
    dates["busy"] = [in_last_week() if rng.random() < 0.3 else day for day in created]
    dates["half-finished"] = [day + timedelta(days=2) for day in rng.sample(created, len(created))]
    tripled = rng.sample(known, min(trials, len(known)))
    for label in tripled:
        own = [at for at, ticket in enumerate(usual) if ticket.label == label]
        early = [at for at in own if created[at] < _LAST_WEEK]
        moved = rng.sample(early, min(len(early), 2 * (len(own) - len(early))))
        dates[label] = [in_last_week() if at in moved else day for at, day in enumerate(created)]
    rows = [
        (ticket.id, ticket.text, {"new": ""} | {name: own[at] for name, own in dates.items()})
        for at, ticket in enumerate(usual)
    ]
    label_of: dict[Any, str] = {ticket.id: ticket.label for ticket in usual}
    planted = []
    for trial in range(trials):
        label = unknown[trial % len(unknown)]
        for n, text in enumerate(rng.sample([t for own, t in pairs if own == label], _NEW_TICKETS)):
            metadata = {"new": str(trial), "created": in_last_week()}
            planted.append((f"new {trial} {n}", tickets.dress(text, rng), metadata))
            label_of[planted[-1][0]] = "new"
    old = [row for row, day in zip(rows, created, strict=True) if day < _LAST_WEEK]
    latest = [row for row, day in zip(rows, created, strict=True) if day >= _LAST_WEEK]

    def is_found(found: list[Any], label: str) -> bool:
        top = [trend.ids for trend in found[:_TOP] if trend.kind != "falling"]
        return any(2 * sum(label_of[id] == label for id in ids) >= len(ids) for ids in top)

    def numbers() -> dict[Any, int]:
        return {id: theme.number for theme in analysis.themes(index) for id in theme.ids}

    with tempfile.TemporaryDirectory() as folder:
        settings: Any = {"seed": options.seed, "workers": options.workers} | options.settings
        with Index.build(Path(folder, "a"), *zip(*old, strict=True), **settings) as index:
            analysis.themes(index, len(known), save=True)
            index.add(*zip(*latest, strict=True))
            before, start = numbers(), time.perf_counter()
            found = {name: analysis.trends(index, name) for name in dates}
            seconds, start = (time.perf_counter() - start) / len(dates), time.perf_counter()
            analysis.save_map(index, Path(folder, "map.html"))
            map_seconds = time.perf_counter() - start
            index.add(*zip(*planted, strict=True))
            new = [
                analysis.trends(index, "created", where={"new": ["", str(trial)]})
                for trial in range(trials)
            ]
            assigned = numbers()
            analysis.themes(index, refit=True, where={"new": ""})
            after = numbers()
    calm = [each for name, each in found.items() if name not in tripled]
    return {
        "new": [sum(is_found(each, "new") for each in new), trials],
        "tripled": [sum(is_found(found[label], label) for label in tripled), len(tripled)],
        "alarms": [sum(map(bool, calm)), len(calm)],
        "usual_unassigned": sum(id not in before for id, *_ in latest) / len(latest),
        "new_unassigned": sum(id not in assigned for id, *_ in planted) / len(planted),
        "kept": sum(after.get(id) == number for id, number in before.items()) / len(before),
        "seconds": seconds,
        "map_seconds": map_seconds,
    }


_COLUMNS = {
    "new": "new topics found",
    "tripled": "tripled topics found",
    "alarms": "calm runs with an alarm",
    "usual_unassigned": "unassigned: usual tickets",
    "new_unassigned": "unassigned: new topics",
    "kept": "same theme after a refit",
    "seconds": "trends, s",
    "map_seconds": "map, s",
}


def jobs(options: Options) -> Jobs:
    return main.grid({"week": ("week", week)}, CORPORA, options)


def tables(results: Results) -> dict[str, str]:
    def cell(key: str, value: Any) -> str:
        if isinstance(value, list):
            return "{} of {}".format(*value)
        return markdown.amount(value) if "seconds" in key else markdown.share(value)

    rows = (
        [name, *(cell(key, results["week"][name][key]) for key in _COLUMNS)]
        for name in (*corpora.NAMES, "own")
        if name in results["week"]
    )
    return {"trends": markdown.table(["", *_COLUMNS.values()], rows)}
