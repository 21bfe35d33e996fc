"""The tables of the suites other than the main one."""

from __future__ import annotations

from benchmarks import suites
from benchmarks.datasets import TITLES
from benchmarks.embedders import Doc2VecEmbedder
from benchmarks.markdown import MISSING, amount, share, table
from benchmarks.methods import COMMON, METHODS
from benchmarks.summary import Entry, Summary, spell
from benchmarks.tables import MEASURES

# The project's goals: the least ratio to the reference, and the least score.
_SPEED_GOALS = {
    "train_s": ("training, imports included (s)", 2),
    "single_ms": ("`infer_vector`, one call (ms)", 5),
    "bulk_s": ("all test documents, in bulk (s)", 10),
}
_GOALS = [
    ("20ng", "f1", 0.80),
    ("20ng", "p_at_10", 0.69),
    ("order", "f1", 0.98),
    ("lee-halves", "found_first", 0.95),
]
_QUICK = [("topics", "f1", None), ("topics", "p_at_10", None), ("order-small", "f1", None)]
_VARIANTS = ("as is", "centred", "inferred again", "inferred again, centred")


def speed(summary: Summary) -> str:
    parts = []
    for ours in summary.select("speed", method="docrnn"):
        references = summary.select("speed", method="pv-dbow", corpus=ours.job.corpus)
        if not references:
            parts.append(f"{ours.corpus_title}: {ours.title} has F1 {ours.cell('f1')}.")
            continue
        pair, rows = (ours, references[0]), []
        for key, (title, goal) in _SPEED_GOALS.items():
            mine, theirs = (entry.mean(key) or 0.0 for entry in pair)
            rows.append([title, amount(mine), amount(theirs), f"{theirs / mine:.1f}", str(goal)])
        rows += [[MEASURES[key], *(e.cell(key) for e in pair)] for key in ("f1", "p_at_10")]
        rows.append(["device", *(entry.runs[0]["device"] for entry in pair)])
        parts.append(
            table([ours.corpus_title, ours.title, "Doc2Vec", "times as fast", "goal"], rows)
        )
    return "\n\n".join(parts) or table([], [])


def tune(summary: Summary) -> str:
    entries = [e for e in summary.select("validation") if "recipe" not in e.job.overrides]
    rows = [[entry.corpus_title, *_variants(entry)] for entry in entries]
    done = [(entry.job.corpus, entry.job.settings) for entry in entries]
    for job in suites.plan("tune", suites.Choice()):
        if job.corpus in dict(done) and (job.corpus, job.settings) not in done:
            rows.append([TITLES[job.corpus], _family(job.method), spell(job.overrides), MISSING])
    return table(["F1 / P@10 on", "method", "settings", *_VARIANTS, "train (s)"], rows)


def parts(summary: Summary) -> str:
    rows = (
        [entry.corpus_title, title, entry.cell("f1"), entry.cell("p_at_10")]
        for title, recipe in suites.PARTS.items()
        for entry in summary.select("validation", overrides={"recipe": recipe})
    )
    return table(["validation split of", "", "F1", "P@10"], rows)


def postprocessing(summary: Summary) -> str:
    entries = summary.select(corpus="20ng", size=None)
    rows = (_variants(entry)[:-1] for entry in entries if len(entry.runs[0]["scores"]) > 1)
    return table(["F1 / P@10", "settings", *_VARIANTS], rows)


def _variants(entry: Entry) -> list[str]:
    cells = []
    for name in _VARIANTS:
        found = [run["scores"][name] for run in entry.runs if name in run["scores"]]
        keys = [
            key for key in ("f1", "p_at_10", "pearson", "found_first") if found and key in found[0]
        ]
        cells.append(" / ".join(share(sum(s[key] for s in found) / len(found)) for key in keys))
    shown = {
        key: value
        for key, value in entry.job.settings.items()
        if key in entry.job.overrides or key not in (*COMMON, "dm", "pretrained")
    }
    return [_family(entry.job.method), spell(shown), *cells, amount(entry.mean("train_s"))]


def _family(method: str) -> str:
    return METHODS[method].title.partition(", tuned")[0]


def targets(summary: Summary) -> str:
    rows = []
    for corpus, measure, goal in _GOALS + _QUICK:
        ours = summary.one(corpus, "docrnn")
        peers = [
            entry.score(measure) or 0.0
            for entry in summary.select(corpus=corpus, size=None)
            if METHODS[entry.job.method].embedder is Doc2VecEmbedder
        ]
        if ours or peers:
            score = ours.score(measure) if ours else None
            met = "" if score is None or goal is None else "yes" if score >= goal else "no"
            cells = share(score), share(max(peers, default=None)), share(goal) if goal else "", met
            rows.append([f"{TITLES[corpus]}, {MEASURES[measure]}", *cells])
    timings = [summary.select("speed", corpus="20ng", method=m) for m in ("docrnn", "pv-dbow")]
    if all(timings):
        mine, theirs = (entries[0].mean("train_s") or 0.0 for entries in timings)
        cells = amount(mine), amount(theirs), "no slower", "yes" if mine <= theirs else "no"
        rows.append(["20 Newsgroups, training in the `speed` suite (s)", *cells])
    return table(["", "DocRNN", "Doc2Vec's best", "goal", "met"], rows)


def pretrained(summary: Summary) -> str:
    rows = []
    for seeded in sorted(summary.select(method="docrnn-glove"), key=_documents):
        job = seeded.job
        plain = summary.select(
            method="docrnn",
            corpus=job.corpus,
            size=job.size,
            overrides=job.overrides,
            extra=job.extra,
        )
        cells = [
            entries[0].cell(key) if entries else share(None)
            for key in ("f1", "p_at_10")
            for entries in (plain, [seeded])
        ]
        title = f"{seeded.corpus_title} {spell(job.overrides)}".strip()
        rows.append([title, f"{_documents(seeded):,}", *cells])
    return table(["", "training documents", "F1", "F1, GloVe", "P@10", "P@10, GloVe"], rows)


def _documents(entry: Entry) -> int:
    return int(entry.runs[0]["train_documents"])


def growth(summary: Summary) -> str:
    ways = {1: "both halves at once", 2: "one half, then the other"}
    rows = (
        [
            entry.corpus_title,
            f"{entry.title}: {ways[entry.job.extra['steps']]}",
            entry.cell("p_at_10"),
            amount(entry.mean("train_s")),
        ]
        for entry in sorted(summary.select("growth"), key=lambda e: e.job.extra["steps"])
    )
    return table(["", "trained on", "P@10, new to old", "train (s)"], rows)


def scale(summary: Summary) -> str:
    entries = sorted(
        summary.select("scale"), key=lambda e: (not e.ours, e.job.extra["on_disk"], e.job.size)
    )
    training, loading, notes = [], [], []
    for entry in entries:
        run, seconds = entry.runs[0], entry.mean("train_s") or 0.0
        name = entry.title if entry.ours else "PV-DBOW"
        name += ", `vectors_path`" if entry.job.extra["on_disk"] else ""
        per_token = 1e6 * seconds / run["tokens"]
        figures = [seconds, per_token, per_token / run["passes"], entry.mean("peak_mb")]
        sizes = [f"{entry.job.size:,}", f"{run['tokens']:,}", f"{run['passes']:.3g}"]
        training.append([name, *sizes, *map(amount, figures), amount(run["vectors_mb"])])
        if entry.job.size == 1:
            notes.append(f"Inferring the single document takes {amount(run['infer_s'])} s.")
        elif "mmap_s" in run:
            loading.append([sizes[0], amount(entry.mean("load_s")), amount(entry.mean("mmap_s"))])
    header = ["", "documents", "tokens", "passes", "train (s)", "µs a token", "µs a trained token"]
    parts = [table([*header, "peak (MB)", "`dv` (MB)"], training), *notes]
    if loading:
        header = ["documents", "load and first vector (s)", 'the same with `mmap="r"` (s)']
        parts.append(table(header, loading))
    return "\n\n".join(parts)
