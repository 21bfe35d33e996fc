"""The commands that answer everyday questions: duplicates, themes, outliers and evaluate."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.cli.index import index_argument, training_arguments, training_settings
from docrnn.cli.reading import open_corpus
from docrnn.cli.reports import Row, check_report, line, report, report_arguments
from docrnn.cli.shared import Command, corpus_arguments, positive
from docrnn.search import Index

logger = logging.getLogger(__name__)

_LEAST_GAP = 0.005  # closer scores are a tie


def _duplicates_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    text = "how much of two texts must be the same, from 0.5 to 1 (default: 0.95)"
    parser.add_argument("--threshold", type=float, default=0.95, metavar="SHARE", help=text)
    report_arguments(parser)


def duplicates(args: Namespace) -> None:
    check_report(args, args.index)
    with Index.open(args.index) as index:
        groups = analysis.duplicates(index, args.threshold)
    if not groups:
        logger.warning("No two documents are near-identical.")
    rows = [{"group": n} | each._asdict() for n, group in enumerate(groups, 1) for each in group]
    columns = ("group", "id", "text")
    report(args, columns, rows, lambda: (line(*map(row.get, columns)) for row in rows))


def _themes_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("-n", "--count", type=positive, help="how many (default: what separates them best)")
    add("--seed", type=int, default=1, metavar="N", help="the random seed (default: 1)")
    add("--documents", action="store_true", help="list every document with its theme")
    report_arguments(parser)


def themes(args: Namespace) -> None:
    check_report(args, args.index)
    with Index.open(args.index) as index:
        found = dict(enumerate(analysis.themes(index, args.count, seed=args.seed), 1))
        if args.documents:
            rows = [{"theme": n} | index[id]._asdict() for n in found for id in found[n].ids]
            columns = ("theme", "id", "text")
            return report(args, columns, rows, lambda: (line(*map(r.get, columns)) for r in rows))

    def lines() -> Iterator[str]:
        for number, theme in found.items():
            yield line(f"Theme {number}, {theme.size:,} documents:", ", ".join(theme.words))
            yield from (line("", hit.id, hit.text) for hit in theme.typical)

    summaries: list[Row] = [
        {
            "theme": number,
            "size": theme.size,
            "words": theme.words,
            "typical": [{"id": hit.id, "text": hit.text} for hit in theme.typical],
        }
        for number, theme in found.items()
    ]
    report(args, ("theme", "size", "words", "typical"), summaries, lines)


def _outliers_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    parser.add_argument("-n", "--topn", type=positive, default=10, help="how many (default: 10)")
    report_arguments(parser)


def outliers(args: Namespace) -> None:
    check_report(args, args.index)
    with Index.open(args.index) as index:
        hits = analysis.outliers(index, args.topn)
    rows = [hit._asdict() | {"score": round(hit.score, 4)} for hit in hits]
    columns = ("id", "score", "text")
    report(args, columns, rows, lambda: (line(h.id, f"{h.score:.3f}", h.text) for h in hits))


def _evaluate_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    add = parser.add_argument
    add("--label", default="label", metavar="FIELD", help="the label's field (default: label)")
    add("--max-documents", type=positive, default=10_000, metavar="N", help="default: 10000")
    training_arguments(parser)
    report_arguments(parser)


def evaluate(args: Namespace) -> None:
    corpus = open_corpus(args)
    check_report(args, *(file.location for file in corpus.files))
    texts, labels, names = [], [], dict[str, None]()
    for _, text, fields in corpus.records():
        folded = {name.strip().casefold(): value for name, value in fields.items()}
        names |= dict.fromkeys(fields)
        texts.append(text)
        labels.append(fields.get(args.label, folded.get(args.label.casefold())))
    if labels.count(None) == len(labels):
        raise ValueError(
            f"No document has the field {args.label!r}. Name one with --label, from: "
            f"{', '.join(list(names)[:20]) or '(there is only text)'}."
        )
    options = {"max_documents": args.max_documents, "tokenizer": corpus.options.tokenizer}
    scores = analysis.evaluate(texts, labels, **options | training_settings(args))

    def lines() -> Iterator[str]:
        yield f"{'':8} {'F1':>6} {'P@10':>6} {'seconds':>8}"
        yield from (f"{s.method:8} {s.f1:6.3f} {s.p10:6.3f} {s.seconds:8.1f}" for s in scores)
        yield from ("", *verdicts(scores))

    rows = [
        {k: v if k == "method" else round(v, 4) for k, v in s._asdict().items()} for s in scores
    ]
    report(args, analysis.Score._fields, rows, lines)


def verdicts(scores: list[analysis.Score]) -> Iterator[str]:
    """Say how the first method did against the best of the others, on each measure."""
    ours, *others = scores
    for measure, task in (("f1", "Classifying (F1)"), ("p10", "Finding similar texts (P@10)")):
        rival = max(others, key=lambda score: getattr(score, measure))
        gap = getattr(ours, measure) - getattr(rival, measure)
        if abs(gap) < _LEAST_GAP:
            yield f"{task}: {ours.method} ties with {rival.method}."
        else:
            outcome = "beats" if gap > 0 else "loses to"
            yield f"{task}: {ours.method} {outcome} {rival.method} by {abs(gap):.3f}."


COMMANDS = (
    Command("duplicates", "list near-identical documents", _duplicates_arguments, duplicates),
    Command("themes", "divide an index's documents into themes", _themes_arguments, themes),
    Command("outliers", "list the documents least like the rest", _outliers_arguments, outliers),
    Command("evaluate", "compare methods on your labelled texts", _evaluate_arguments, evaluate),
)
