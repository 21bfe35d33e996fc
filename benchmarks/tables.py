"""The main suite's tables."""

from __future__ import annotations

from benchmarks import suites
from benchmarks.markdown import MISSING, amount, share, table
from benchmarks.methods import METHODS
from benchmarks.summary import Entry, Summary

MEASURES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "knn": "10-NN",
    "p_at_10": "P@10",
    "pearson": "Pearson r",
    "found_first": "found first",
}
COSTS = {
    "train_s": "train (s)",
    "single_ms": "one call (ms)",
    "bulk_s": "bulk (s)",
    "peak_mb": "peak (MB)",
    "file_mb": "file (MB)",
}
_HEADLINE_METHODS = [
    "docrnn",
    "docrnn-bigrams",
    "docrnn-no-lm",
    "pv-dbow-tuned",
    "pv-dbow",
    "pv-dm",
    "tfidf-sublinear",
    "tfidf-bigrams",
    "lsa",
]
_HEADLINE_COLUMNS = {
    "20NG F1": ("20ng", "f1"),
    "20NG P@10": ("20ng", "p_at_10"),
    "IMDB F1": ("imdb", "f1"),
    "IMDB P@10": ("imdb", "p_at_10"),
    "word order F1": ("order", "f1"),
}
# Table 1 of Giel and Diaz: precision, recall and F1, as printed.
_PAPER = {"glove": ".69 / .70 / .69", "bow": ".69 / .69 / .69", "tfidf": ".81 / .80 / .80"}


def headline(summary: Summary) -> str:
    rows = []
    for method in _HEADLINE_METHODS:
        cells = [summary.cell(corpus, method, key) for corpus, key in _HEADLINE_COLUMNS.values()]
        news = summary.one("20ng", method)
        cells += [amount(news.mean(key) if news else None) for key in ("train_s", "bulk_s")]
        rows.append([METHODS[method].title, *cells])
    return table(["", *_HEADLINE_COLUMNS, "20NG training (s)", "20NG inference (s)"], rows)


def corpora(summary: Summary) -> str:
    """A table for each corpus, and the default rows that it lacks."""
    parts = []
    for title, entries in summary.by_corpus().items():
        run, corpus = entries[0].runs[0], entries[0].job.corpus
        sizes = f"{run['train_documents']:,} training and {run['test_documents']:,} test documents."
        parts += [f"### {title}", sizes, _scores_and_costs(entries, COSTS)]
        planned = suites.plan("main", suites.Choice([corpus])) if corpus in suites.CORPORA else []
        absent = {job.method for job in planned} - {entry.job.method for entry in entries}
        if absent:
            names = "; ".join(METHODS[method].title for method in METHODS if method in absent)
            parts.append(f"{MISSING.capitalize()}: {names}.")
    return "\n\n".join(parts) or table([], [])


def losses(summary: Summary) -> str:
    """Every corpus and measure on which a peer beats DocRNN's defaults."""
    rows, compared = [], False
    for title, entries in summary.by_corpus().items():
        ours = next((e for e in entries if e.job.method == "docrnn" and not e.job.overrides), None)
        peers = [entry for entry in entries if not entry.ours]
        if not (ours and peers):
            continue
        compared = True
        for measure in ("f1", "knn", "p_at_10", "pearson", "found_first"):
            if (score := ours.score(measure)) is None:
                continue
            scores = sorted(((p.score(measure) or 0, p.title) for p in peers), reverse=True)
            ahead = [f"{name} {share(s)}" for s, name in scores if round(s, 3) > round(score, 3)]
            if ahead:
                rows.append([title, MEASURES[measure], share(score), "; ".join(ahead)])
    if compared and not rows:
        return "No measured peer scores higher than DocRNN."
    return table(["corpus", "measure", "DocRNN", "ahead of it"], rows)


def transductive(summary: Summary) -> str:
    entries = summary.select("transductive")
    return _scores_and_costs(entries, {"train_s": COSTS["train_s"]}) if entries else table([], [])


def paper(summary: Summary) -> str:
    def triple(corpus: str, method: str) -> str:
        cells = [summary.cell(corpus, method, key) for key in ("precision", "recall", "f1")]
        return MISSING if MISSING in cells else " / ".join(cells)

    printed = _PAPER | {"published": "at chance", "docrnn-free": "", "docrnn": ""}
    rows = (
        [METHODS[method].title, cell, triple("20ng", method), triple("20ng-subset", method)]
        for method, cell in printed.items()
    )
    return table(["precision / recall / F1", "the paper", "here", "here, on the subset"], rows)


def hardware(summary: Summary) -> str:
    lines = set()
    for run in (run for entry in summary.entries for run in entry.runs):
        machine = run["hardware"]
        versions = ", ".join(f"{k} {v}" for k, v in run["versions"].items() if k != "docrnn")
        lines.add(
            f"{machine['cpu']}, {machine['workers']} of {machine['cores']} cores, "
            f"{machine['memory_gb']} GB, {machine['system']}; {versions}."
        )
    return "\n\n".join(sorted(lines)) or table([], [])


def _scores_and_costs(entries: list[Entry], costs: dict[str, str]) -> str:
    measures = [key for key in MEASURES if entries[0].scores(key)]
    rows = (
        [
            entry.title,
            *(entry.cell(m) if m in ("f1", "p_at_10") else share(entry.score(m)) for m in measures),
            *(amount(entry.mean(key)) for key in costs),
        ]
        for entry in entries
    )
    return table(["", *(MEASURES[key] for key in measures), *costs.values()], rows)
