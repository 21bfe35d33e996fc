"""`docrnn evaluate`: compare methods on labelled texts."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.cli.arguments import positive, training_arguments, training_settings
from docrnn.cli.labelled import inputs, labelled_arguments, labelled_rows
from docrnn.cli.reports import check_report, report, report_arguments
from docrnn.cli.stderr import say
from docrnn.tokenizer import tokenize


def evaluate_options(parser: ArgumentParser) -> None:
    labelled_arguments(parser)
    add = parser.add_argument
    add("--max-documents", type=positive, default=10_000, metavar="N", help="default: 10000")
    training_arguments(parser)
    report_arguments(parser)


def evaluate(args: Namespace) -> None:
    check_report(args, *inputs(args))
    _, texts, labels = labelled_rows(args)
    scores = analysis.evaluate(
        texts,
        labels,
        max_documents=args.max_documents,
        label_separator=args.label_separator,
        tokenizer=str.split if args.pretokenized else tokenize,
        **training_settings(args),
    )
    if args.json or args.csv or args.output:
        say(scores.counts)

    def lines() -> Iterator[str]:
        yield f"{'':8} {'F1':>6} {'P@10':>6} {'seconds':>8}"
        yield from (f"{s.method:8} {s.f1:6.3f} {s.p10:6.3f} {s.seconds:8.1f}" for s in scores)
        yield from ("", scores.counts, *scores.verdicts())

    rounded = (analysis.Score(method, *(round(x, 4) for x in rest)) for method, *rest in scores)
    report(args, analysis.Score._fields, [score._asdict() for score in rounded], lines)
