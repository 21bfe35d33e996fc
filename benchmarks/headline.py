"""The blocks that draw on several suites: the README's table, the losses and the machine."""

from __future__ import annotations

from pathlib import Path

from benchmarks import corpora, main, markdown, store, teacher, teacher_speed
from benchmarks.markdown import amount, share, table
from benchmarks.options import Results

_CLASSIC = ("docrnn", "pv-dbow", "tfidf", "lsa", "bm25")
_MEASURES = {"f1": "F1", "p10": "P@10", "ndcg": "nDCG@10"}


def blocks(folder: Path) -> dict[str, str]:
    results = store.read(folder, "main")
    parts = [_classic(results), _taught(folder)]
    return {
        "headline": "\n\n".join(filter(None, parts)),
        "losses": _losses(results),
        "machine": _machines(store.read(folder, "machines")),
    }


def _classic(results: Results) -> str:
    labels = {
        name: f"{group}: {name}"
        for group, names in corpora.GROUPS.items()
        for name in names
        if name != "order"  # generated, and so no evidence for a headline
    }
    labelled = {m: {labels.get(name, name): f for name, f in results[m].items()} for m in results}
    return markdown.scores(labelled, {m: main.TITLES[m] for m in _CLASSIC}, labels.values())


def _taught(folder: Path) -> str:
    scores, times = (
        store.read(folder, "teacher"),
        store.read(folder, "teacher_speed").get("all", {}),
    )
    titles = {m: t for m, t in teacher_speed.TITLES.items() if m in scores and "glove" not in m}
    if not titles:
        return ""
    lines = [markdown.scores(scores, titles, teacher.CORPORA)]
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
