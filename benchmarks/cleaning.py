"""What the cleaning keeps of real posts, and what it does to tickets, bug reports and topics."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, markdown, methods, metrics, sources, tickets
from benchmarks.corpora import Corpus, Split
from benchmarks.options import Figures, Jobs, Options, Results
from docrnn.cleaning import Cleaner

_LABELLED = Path(__file__).with_name("post_lines.txt")
_KINDS = {"o": "own text", "q": "quotations", "a": "attributions", "s": "signatures"}
_TICKETS = {
    "bare": ("bare", False),
    "letters": ("letters", False),
    "one line": ("one line", False),
    "letters, not cleaned": ("letters", True),
}
_ASKED, _POSTS = 500, 3000
_COLUMNS = {
    "lines": _KINDS,
    "tickets": {"nmi": "themes, NMI", "p10": "similar, P@10"},
    "bugs": {"mrr": "tf-idf, MRR", "kept": "share of the text"},
    "topics": {"f1": "F1", "p10": "P@10", "tfidf_f1": "tf-idf, F1", "tfidf_p10": "tf-idf, P@10"},
}


def _lines(options: Options) -> Figures:
    """The share of words that is kept, for each kind of line."""
    test = corpora.load("20ng", Options(options.data)).test
    texts = dict(zip(test.ids, test.texts, strict=True))
    labelled = [row.split() for row in _LABELLED.read_text().splitlines() if row[0] != "#"]
    cleaner = Cleaner.learn(texts[id] for id, *_ in labelled)
    kept, every = Counter[str](), Counter[str]()
    for id, *labels in labelled:
        text, kinds = texts[id], dict[int, str]()
        for label in labels:
            first, _, last = label[1:].partition("-")
            kinds |= dict.fromkeys(range(int(first), int(last or first) + 1), label[0])
        spans = cleaner.kept(text)
        for word in re.finditer(r"\w+", text):
            kind = kinds.get(text.count("\n", 0, word.start()), "o")
            every[kind] += 1
            kept[kind] += any(start <= word.start() < end for start, end in spans)
    return {kind: kept[kind] / every[kind] for kind in _KINDS}


def _tickets(dressing: str, keep: bool, options: Options) -> Figures:
    from sklearn.metrics import normalized_mutual_info_score as nmi

    from docrnn import Index, analysis

    made = tickets.of_questions(dressing, options)
    texts, truth = [each.text for each in made], [each.label for each in made]
    settings: Any = {"seed": options.seed, "workers": options.workers} | options.settings
    with (
        tempfile.TemporaryDirectory() as folder,
        Index.build(
            Path(folder, "a"), range(len(texts)), texts, keep_boilerplate=keep, **settings
        ) as index,
    ):
        found = np.full(len(truth), -1)
        for number, theme in enumerate(analysis.themes(index, len(set(truth)))):
            found[np.array(theme.ids)] = number
        asked = range(min(_ASKED, len(texts)))
        alike = [truth[int(hit.id)] == truth[n] for n in asked for hit in index.similar(n, 10)]
    return {"nmi": nmi(truth, found), "p10": np.mean(alike)}


def _bugs(cleans: bool, options: Options) -> Figures:
    """Each report with a linked duplicate is a query, by stemmed and sublinear tf-idf."""
    import Stemmer
    from sklearn.feature_extraction.text import TfidfVectorizer

    reports = sources.records("hadoop-bugs.jsonl.gz", options.data)
    whole = [f"{report['title']}\n\n{report['text']}" for report in reports]
    texts = list(map(Cleaner.learn(whole).strip, whole)) if cleans else whole
    tfidf = TfidfVectorizer(analyzer=Stemmer.Stemmer("english").stemWords, sublinear_tf=True)
    rows, ids = tfidf.fit_transform(map(corpora.words, texts)), np.array([r["id"] for r in reports])
    ranks = []
    for n in (n for n, report in enumerate(reports) if report["duplicates"]):
        order = np.argsort(-(rows @ rows[n].T).toarray().ravel(), kind="stable")
        ranks.append(1 + np.isin(ids[order[order != n]], reports[n]["duplicates"]).argmax())
    kept = sum(map(len, texts)) / sum(map(len, whole))
    return {"mrr": np.mean(1 / np.array(ranks)), "kept": kept}


def _topics(cleans: bool, options: Options) -> Figures:
    corpus = corpora.load("20ng", options).at_most(_POSTS)
    strip = (Cleaner.learn(corpus.train.texts) if cleans else Cleaner.none()).strip

    def cleaned(split: Split) -> Split:
        return replace(split, rows=[row._replace(text=strip(row.text)) for row in split.rows])

    corpus = Corpus(corpus.name, cleaned(corpus.train), cleaned(corpus.test))
    peer = metrics.score(corpus, *methods.weighted(corpus))
    return methods.docrnn(corpus, options) | {f"tfidf_{key}": peer[key] for key in peer}


def jobs(options: Options) -> Jobs:
    every: list[Any] = [
        ("tickets", name, partial(_tickets, *how)) for name, how in _TICKETS.items()
    ]
    if not options.quick:
        every.append(("lines", "20ng", _lines))
        for name, cleans in (("as written", False), ("cleaned", True)):
            every.append(("bugs", name, partial(_bugs, cleans)))
            every.append(("topics", name, partial(_topics, cleans)))
    for row, column, measure in every:
        if row in (options.methods or _COLUMNS):
            yield row, column, partial(measure, options)


def tables(results: Results) -> dict[str, str]:
    return {
        f"cleaning-{row}": markdown.table(
            ["", *columns.values()],
            (
                [name, *(markdown.share(figures[key]) for key in columns)]
                for name, figures in results[row].items()
            ),
        )
        for row, columns in _COLUMNS.items()
        if row in results
    }
