"""Earlier reports of a bug, beside tf-idf and `bm25s`; and whether a score can be thresholded."""

from __future__ import annotations

import csv
import os
import tempfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, machine, markdown, methods, sources
from benchmarks.corpora import Corpus, Row, Split
from benchmarks.options import Figures, Jobs, Options, Results

TITLES = {
    "hybrid": "`similar`",
    "keyword": "`similar`, keywords alone",
    "vector": "`similar`, vectors alone",
    "tfidf": "stemmed, sublinear tf-idf",
    "bm25": "`bm25s`, stemmed",
}
_DEPTH, _PAIRS = 100, (100, 1000)
_OTHER_SUBJECTS, _ASKED = ("stackoverflow", "sst2"), 300


def _reports(options: Options) -> list[dict[str, Any]]:
    if not options.quick:
        return sources.records("hadoop-bugs.jsonl.gz", options.data)
    texts = [text.split() for text in corpora.load("topics", options).train.texts[:50]]
    halves = [" ".join(words[start::2]) for words in texts for start in (0, 1)]
    return [
        {"id": str(n), "title": "", "text": text, "duplicates": [str(n ^ 1)]}
        for n, text in enumerate(halves)
    ]


def _ranks(reports: Split, found: Iterable[Iterable[str]]) -> Figures:
    """`found` has the ids that each report with a duplicate finds, best first."""
    ranks = []
    for row, ids in zip(_linked(reports).rows, found, strict=True):
        others = (id for id in ids if id != row.id)
        ranks.append(next((n for n, id in enumerate(others, 1) if id in row.answer), np.inf))
    first, ten = (np.mean(np.array(ranks) <= depth) for depth in (1, 10))
    return {"first": first, "ten": ten, "mrr": np.mean(1 / np.array(ranks))}


def _swept(reports: Split, pairs: list[tuple[Any, Any]]) -> Figures:
    links = {frozenset((row.id, other)) for row in reports.rows for other in row.answer}
    return {f"pairs_{n}": len(links & set(map(frozenset, pairs[:n]))) for n in _PAIRS}


def _linked(reports: Split) -> Split:
    return Split([row for row in reports.rows if row.answer])


def _split(reports: list[dict[str, Any]]) -> Split:
    return Split([Row(r["id"], f"{r['title']}\n{r['text']}", r["duplicates"]) for r in reports])


def _index(options: Options) -> dict[str, Figures]:
    from docrnn import Index

    reports = _split(records := _reports(options))
    with tempfile.TemporaryDirectory() as folder:
        export, path = Path(folder, "bugs.csv"), Path(folder, "bugs.db")
        with export.open("w", newline="", encoding="utf8") as file:
            writer = csv.DictWriter(file, ["id", "title", "text"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(records)
        before = sum(os.times()[2:4])
        machine.command("index", export, "--text", "title", "--text", "text", "-o", path)
        costs = {"cpu_s": sum(os.times()[2:4]) - before, "file_mb": path.stat().st_size / 1e6}
        with Index.open(path) as index:
            figures = {}
            for mode in ("hybrid", "keyword", "vector"):
                found = (index.similar(id, _DEPTH, mode=mode) for id in _linked(reports).ids)
                figures[mode] = _ranks(reports, ([str(hit.id) for hit in hits] for hits in found))
            pairs = [(pair.first.id, pair.second.id) for pair in index.pairs(most=max(_PAIRS))]
    figures["hybrid"] |= _swept(reports, pairs) | costs
    return figures


def _tfidf(options: Options) -> Figures:
    import Stemmer
    from sklearn.feature_extraction.text import TfidfVectorizer

    reports, stemmer = _split(_reports(options)), Stemmer.Stemmer("english")
    rows = TfidfVectorizer(analyzer=stemmer.stemWords, sublinear_tf=True).fit_transform(
        reports.tokens
    )
    cosines, ids = (rows @ rows.T).toarray(), np.array(reports.ids)
    asked = cosines[np.isin(ids, _linked(reports).ids)]
    strongest = np.argsort(-np.triu(cosines, 1), axis=None, kind="stable")[: max(_PAIRS)]
    pairs = list(zip(*ids[np.array(np.divmod(strongest, len(ids)))], strict=True))
    return _ranks(reports, ids[np.argsort(-asked)[:, : 1 + _DEPTH]]) | _swept(reports, pairs)


def _bm25(options: Options) -> Figures:
    reports = _split(_reports(options))
    nearest = methods.bm25_nearest(Corpus("bugs", reports, _linked(reports)), 1 + _DEPTH)
    return _ranks(reports, np.array(reports.ids)[nearest])


def _thresholds(options: Options) -> Figures:
    """How well the best score tells a collection's own questions from those on other subjects."""
    from sklearn.metrics import roc_auc_score

    from docrnn import Index

    corpus = corpora.load("banking77", options)
    own = corpus.test.sample(2 * _ASKED).texts
    others = [
        t for n in _OTHER_SUBJECTS for t in corpora.load(n, options).test.sample(_ASKED).texts
    ]
    is_own = [True] * len(own) + [False] * len(others)
    with (
        tempfile.TemporaryDirectory() as folder,
        Index.build(Path(folder, "a"), corpus.train.ids, corpus.train.texts) as index,
    ):
        found = {"search": index.search_many(own + others, 1), "match": index.match(own + others)}
    return {
        call: roc_auc_score(is_own, [hits[0].score if hits else 0 for hits in answers])
        for call, answers in found.items()
    }


def jobs(options: Options) -> Jobs:
    ours = cache(partial(_index, options))  # one index serves every mode
    peers = {"tfidf": partial(_tfidf, options), "bm25": partial(_bm25, options)}
    for method in TITLES:
        if method in (options.methods or TITLES):
            yield method, "hadoop", peers.get(method, lambda mode=method: ours()[mode])
    if not options.quick and "scores" in (options.methods or ["scores"]):
        yield "scores", "banking77", partial(_thresholds, options)


def tables(results: Results) -> dict[str, str]:
    cells = {method: results[method]["hadoop"] for method in TITLES if method in results}
    rows = [
        [
            TITLES[method],
            *(markdown.share(figures[key]) for key in ("first", "ten", "mrr")),
            *(str(figures.get(f"pairs_{n}", "")) for n in _PAIRS),
        ]
        for method, figures in cells.items()
    ]
    header = ["", "hit@1", "hit@10", "MRR", *(f"links in the first {n:,} pairs" for n in _PAIRS)]
    blocks = {"earlier-reports": markdown.table(header, rows)}
    if costs := cells.get("hybrid"):
        seconds, size = markdown.amount(costs["cpu_s"]), markdown.amount(costs["file_mb"])
        blocks["index-costs"] = f"`docrnn index` takes {seconds} CPU seconds, and writes {size} MB."
    if auc := results.get("scores", {}).get("banking77"):
        search, match = markdown.share(auc["search"]), markdown.share(auc["match"])
        blocks["thresholds"] = f"The AUC is {search} for `search`, and {match} for `match`."
    return blocks
