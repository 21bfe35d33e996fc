"""`docrnn trends`: what is new, rising or falling in the latest period."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn.analysis import periods, trending
from docrnn.cli.arguments import Command, index_argument
from docrnn.cli.checks import check_output
from docrnn.cli.reports import check_report, line, report
from docrnn.cli.stderr import say
from docrnn.cli.where import where_argument, where_of
from docrnn.readers.markup import readable
from docrnn.readers.sources import extension
from docrnn.search import Index

_COLUMNS = ("kind", "name", "seen", "expected", "strength", "words", "ids")
_EXAMPLES = 3


def _trends_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("--date", metavar="FIELD", help="the field with the dates (default: the only one)")
    add("--by", choices=periods.DAYS, default="week", help="the last 1, 7 (default) or 30 days")
    add("--since", metavar="DATE", help="the start of the latest period, in place of --by")
    where_argument(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON")
    add("--csv", action="store_true", help="print CSV")
    text = "write .csv, .json or .jsonl; or draw the themes over time, in .html, .png, .svg or .pdf"
    add("-o", "--output", metavar="FILE", help=text)


def trends(args: Namespace) -> None:
    figure = None
    if args.output and extension(args.output) not in (".csv", ".json", ".jsonl"):
        figure, args.output = args.output, None
        check_output(figure, [args.index])
    check_report(args, args.index)
    with Index.open(args.index) as index:
        where = where_of(args, index)
        found, dated = trending.compare(index, args.date, args.by, args.since, where, figure)
        examples = [[index[id] for id in trend.ids[:_EXAMPLES]] for trend in found]
    within = dated.latest.sum()
    say(
        f"{dated}: {within:,} documents, after {len(dated.slots) - within:,} earlier ones."
        + " Nothing changed more than chance would explain." * (not found)
    )

    def lines() -> Iterator[str]:
        for trend, documents in zip(found, examples, strict=True):
            counts = f"{trend.seen:,} seen, {trend.expected:,.1f} expected"
            yield line(f"{trend.kind}: {trend.name}", counts, ", ".join(trend.words))
            yield from (line("", id, readable(text)) for id, text, _ in documents)

    rows = [
        trend._asdict() | {key: round(getattr(trend, key), 1) for key in ("expected", "strength")}
        for trend in found
    ]
    report(args, _COLUMNS, rows, lines)


COMMANDS = (Command("trends", "say what is new, rising or falling", _trends_arguments, trends),)
