"""`docrnn themes`: what a collection is about."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.cli.arguments import Command, index_argument, positive
from docrnn.cli.reports import Row, check_report, line, report, report_arguments
from docrnn.search import Index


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


COMMANDS = (
    Command("themes", "divide an index's documents into themes", _themes_arguments, themes),
)
