"""The commands that find documents which stand out: duplicates and outliers."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.cli.arguments import Command, index_argument, positive
from docrnn.cli.reports import add_themes, check_report, line, report, report_arguments
from docrnn.cli.where import where_argument, where_of
from docrnn.search import Index

logger = logging.getLogger(__name__)


def _duplicates_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    text = "how much of two texts must be the same, from 0.5 to 1 (default: 0.95)"
    parser.add_argument("--threshold", type=float, default=0.95, metavar="SHARE", help=text)
    where_argument(parser)
    report_arguments(parser)


def duplicates(args: Namespace) -> None:
    check_report(args, args.index)
    with Index.open(args.index) as index:
        groups = analysis.duplicates(index, args.threshold, where=where_of(args, index))
        add_themes(index, (each for group in groups for each in group))
    if not groups:
        logger.warning("No two documents are near-identical.")
    rows = [{"group": n} | each._asdict() for n, group in enumerate(groups, 1) for each in group]
    columns = ("group", "id", "text")
    report(args, columns, rows, lambda: (line(*map(row.get, columns)) for row in rows))


def _outliers_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    parser.add_argument("-n", "--topn", type=positive, default=10, help="how many (default: 10)")
    where_argument(parser)
    report_arguments(parser)


def outliers(args: Namespace) -> None:
    check_report(args, args.index)
    with Index.open(args.index) as index:
        hits = analysis.outliers(index, args.topn, where=where_of(args, index))
        add_themes(index, hits)

    def lines() -> Iterator[str]:
        for hit in hits:
            row, words = line(hit.id, f"{hit.score:.3f}", hit.text), ", ".join(hit.words)
            if sys.stdout.isatty():
                yield from (row, line("", f"unusual: {words}"))
            else:  # a script expects one line a document
                yield f"{row}\t{line(words)}"

    rows = [hit._asdict() | {"score": round(hit.score, 4), "words": hit.words} for hit in hits]
    report(args, ("id", "score", "text", "words"), rows, lines)


COMMANDS = (
    Command("duplicates", "list near-identical documents", _duplicates_arguments, duplicates),
    Command("outliers", "list the documents least like the rest", _outliers_arguments, outliers),
)
