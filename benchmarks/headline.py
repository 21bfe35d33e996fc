"""The blocks that draw on several suites: the README's table, the losses and the machine."""

from __future__ import annotations

import statistics
from pathlib import Path

from benchmarks import corpora, main, store
from benchmarks.markdown import amount, share, table
from benchmarks.options import Results

_MEASURES = {"f1": "F1", "p10": "P@10", "ndcg": "nDCG@10"}
_COLUMNS = ("docrnn", "Doc2Vec", "tf-idf", "BM25", "MiniLM")
_PEERS = ("main pv-dbow", "main tfidf", "main bm25", "teacher minilm")
_TRACKER = ("duplicates hybrid", "", "duplicates tfidf", "duplicates bm25", "")
_ROUTING = ("classify docrnn", "", "classify tfidf", "", "classify minilm")
# A row's corpus and measure, and for each column the suite and method that give it.
_ROWS = {
    "Similar posts: 20 Newsgroups, P@10": ("20ng", "p10", ("main docrnn", *_PEERS)),
    "Search: Cranfield, nDCG@10": ("cranfield", "ndcg", ("search hybrid", *_PEERS)),
    "Earlier reports of a bug: Hadoop, MRR": ("hadoop", "mrr", _TRACKER),
    "Routing: Banking77, F1": ("banking77", "f1", _ROUTING),
    "The same, from 10 labels a class": ("banking77, few", "f1", _ROUTING),
}


def blocks(folder: Path) -> dict[str, str]:
    return {
        "headline": "\n\n".join(filter(None, [_peers(folder), _speed(folder)])),
        "losses": _losses(store.read(folder, "main")),
        "machine": _machines(store.read(folder, "machines")),
    }


def _peers(folder: Path) -> str:
    def figure(source: str, corpus: str, measure: str) -> float:
        suite, _, method = source.partition(" ")
        return store.read(folder, suite).get(method, {}).get(corpus, {}).get(measure, 0)

    rows = []
    for title, (corpus, measure, sources) in _ROWS.items():
        values = [figure(source, corpus, measure) for source in sources]
        cells = [f"**{share(v)}**" if v == max(values) else share(v) for v in values]
        rows.append([title, *(cell if v else "" for cell, v in zip(cells, values, strict=True))])
    return table(["", *_COLUMNS], rows)


def _speed(folder: Path) -> str:
    if not (sides := store.read(folder, "speed").get("both", {}).get("20ng")):
        return ""

    def ratio(key: str) -> str:
        pairs = zip(sides["pv-dbow"][key], sides["docrnn"][key], strict=True)
        return f"{amount(statistics.median(theirs / ours for theirs, ours in pairs))}×"

    return (
        f"On 20 Newsgroups and two cores, it trains {ratio('train_s')} as fast as a tuned Doc2Vec, "
        f"and infers {ratio('single_ms')} as fast, or {ratio('bulk_ms')} in bulk."
    )


def _losses(results: Results) -> str:
    rows = []
    for name in corpora.TEN:
        ours = results.get("docrnn", {}).get(name, {})
        for measure in (m for m in _MEASURES if m in ours):
            ahead = [
                f"{title} {share(value)}"
                for method, title in main.TITLES.items()
                if not method.startswith("docrnn")
                and round(value := results.get(method, {}).get(name, {}).get(measure, 0), 3)
                > round(ours[measure], 3)
            ]
            if ahead:
                rows.append([name, _MEASURES[measure], share(ours[measure]), "; ".join(ahead)])
    return table(["", "measure", "DocRNN", "ahead of it"], rows)


def _machines(machines: Results) -> str:
    lines = []
    for cells in machines.values():
        hardware, versions = cells["last"]["hardware"], cells["last"]["versions"]
        libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
        lines.append(
            "{cpu}, {cores} cores, {memory_gb} GB, {system}; ".format(**hardware) + libraries
        )
    return "\n\n".join(f"{line}." for line in dict.fromkeys(lines))
