"""The blocks that draw on several suites: the README's table, the losses and the machine."""

from __future__ import annotations

import statistics
from pathlib import Path

from benchmarks import classify, corpora, main, markdown, store, teacher, teacher_speed
from benchmarks.markdown import amount, share, table
from benchmarks.options import Results

_CLASSIC = ("docrnn", "pv-dbow", "tfidf", "lsa", "bm25")
_MEASURES = {"f1": "F1", "p10": "P@10", "ndcg": "nDCG@10"}


def blocks(folder: Path) -> dict[str, str]:
    results = store.read(folder, "main")
    parts = [_speed(folder), _classifying(folder), _classic(results), _taught(folder)]
    return {
        "headline": "\n\n".join(filter(None, parts)),
        "losses": _losses(results),
        "machine": _machines(store.read(folder, "machines")),
    }


def _speed(folder: Path) -> str:
    cells = store.read(folder, "speed").get("both", {})
    if "20ng" not in cells:
        return ""

    def ratio(name: str, key: str) -> str:
        pairs = zip(*(cells[name][side][key] for side in ("pv-dbow", "docrnn")), strict=True)
        return f"{amount(statistics.median(theirs / ours for theirs, ours in pairs))}×"

    short = [f"{ratio(n, 'bare_s')} on {n}" for n in cells if "bare_s" in cells[n]["docrnn"]]
    return (
        f"**Speed.** On 20 Newsgroups it trains {ratio('20ng', 'train_s')} as fast as Doc2Vec "
        f"(PV-DBOW, 40 epochs), and infers {ratio('20ng', 'single_ms')} as fast, or "
        f"{ratio('20ng', 'bulk_ms')} in bulk. On short texts, leaving out TensorFlow's import, it "
        f"trains at {', '.join(short)}. Each is the mean of two rounds, taken in turns."
    )


def _classifying(folder: Path) -> str:
    titles = {key: classify.METHODS[key][0] for key in ("docrnn", "tfidf", "docrnn-minilm")}
    rows = [*classify.SHORT, *(name + classify.FEW for name in classify.SHORT)]
    scores = markdown.scores(store.read(folder, "classify"), titles, rows)
    return f'**The classifier**, by F1. "Few" is 10 labels a class, or 50 on sst2.\n\n{scores}'


def _classic(results: Results) -> str:
    labels = {
        name: f"{group}: {name}"
        for group, names in corpora.GROUPS.items()
        for name in names
        if name != "order"  # generated, and so no evidence for a headline
    }
    labelled = {m: {labels.get(name, name): f for name, f in results[m].items()} for m in results}
    scores = markdown.scores(labelled, {m: main.TITLES[m] for m in _CLASSIC}, labels.values())
    return f"**The vectors alone**, by F1 / P@10, or by nDCG@10 for search.\n\n{scores}"


def _taught(folder: Path) -> str:
    scores, times = (
        store.read(folder, "teacher"),
        store.read(folder, "teacher_speed").get("all", {}),
    )
    titles = {m: t for m, t in teacher_speed.TITLES.items() if m in scores and "glove" not in m}
    if not titles:
        return ""
    lines = [
        "**With a [teacher](docs/teachers.md)**, which only training needs.\n",
        markdown.scores(scores, titles, teacher.CORPORA),
    ]
    for key, row in (("train_s", "training (s)"), ("text_ms", "inference (ms a text)")):
        if titles.keys() <= times.get("20ng", {}).keys():
            cells = [f"20ng, {row}", *(amount(times["20ng"][m][key]) for m in titles)]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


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
