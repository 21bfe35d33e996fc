"""`docrnn evaluate`: compare methods on labelled texts."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.analysis.evaluation import compare
from docrnn.cli.arguments import positive, training_arguments, training_settings
from docrnn.cli.labelled import inputs, labelled_arguments, labelled_rows
from docrnn.cli.reports import check_report, report, report_arguments
from docrnn.cli.stderr import say
from docrnn.readers.markup import readable
from docrnn.tokenizer import tokenize

_LEAST_GAP = 0.005  # closer scores are a tie


def evaluate_options(parser: ArgumentParser) -> None:
    labelled_arguments(parser)
    add = parser.add_argument
    add("--max-documents", type=positive, default=10_000, metavar="N", help="default: 10000")
    training_arguments(parser)
    report_arguments(parser)


def evaluate(args: Namespace) -> None:
    from docrnn.classification.labels import numbered

    check_report(args, *inputs(args))
    _, texts, labels = labelled_rows(args)
    found, answers = numbered(labels, args.label_separator, len(texts))
    if found.form != "one":
        raise ValueError("evaluate takes one label a row. For several, see `docrnn learn`.")
    labels = [None if answer < 0 else found.classes[answer] for answer in answers]
    split, settings = str.split if args.pretokenized else tokenize, training_settings(args)
    scores, labelled, trained, tested = compare(
        map(readable, texts), labels, args.max_documents, split, **settings
    )
    counts = f"{labelled:,} of {len(texts):,} rows have a label: {trained:,} were trained on"
    counts += f", and {tested:,} tested."
    if args.json or args.csv or args.output:
        say(counts)

    def lines() -> Iterator[str]:
        yield f"{'':8} {'F1':>6} {'P@10':>6} {'seconds':>8}"
        yield from (f"{s.method:8} {s.f1:6.3f} {s.p10:6.3f} {s.seconds:8.1f}" for s in scores)
        yield from ("", counts, *verdicts(scores))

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
