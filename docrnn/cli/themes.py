"""`docrnn themes`: what a collection is about."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.analysis import clustering
from docrnn.cli.arguments import Command, index_argument, positive
from docrnn.cli.reports import Row, check_report, line, report, report_arguments
from docrnn.cli.stderr import say
from docrnn.cli.where import where_argument, where_of
from docrnn.readers.markup import readable
from docrnn.search import Index
from docrnn.themes.saved import UNASSIGNED


def _themes_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("-n", "--count", type=positive, help="how many (default: what separates them best)")
    add("--seed", type=int, default=1, metavar="N", help="the random seed (default: 1)")
    add("--documents", action="store_true", help="list every document with its theme")
    where_argument(parser)
    add = parser.add_argument_group("themes that last").add_mutually_exclusive_group().add_argument
    add("--save", action="store_true", help="keep them in the index, and assign new documents")
    add("--refit", action="store_true", help="save new ones; survivors keep number and name")
    add("--rename", nargs=2, metavar=("THEME", "NAME"), help="a theme is a number or a name")
    add("--merge", nargs="+", metavar="THEME", help="the first takes in the others")
    report_arguments(parser)


def themes(args: Namespace) -> None:
    check_report(args, args.index)
    with Index.open(args.index) as index:
        where = where_of(args, index)
        if args.rename:
            analysis.rename_theme(index, *args.rename)
        if args.merge:
            analysis.merge_themes(index, args.merge)
        found = clustering.survey(index, args.count, args.seed, where, args.save, args.refit)
        if found.before is not None:
            say(_saving(found))
        if args.documents:
            return _list_documents(args, index, found)

    def lines() -> Iterator[str]:
        for theme in found.themes:
            heading = f"Theme {theme.number}, {theme.size:,} documents: {theme.name}"
            yield line(f"{heading} ({theme.share:.1f}%)", ", ".join(theme.words))
            yield from (line("", hit.id, readable(hit.text)) for hit in theme.typical)
        if rest := len(found.unassigned):
            share = 100 * rest / (rest + sum(theme.size for theme in found.themes))
            yield f"Unassigned: {rest:,} documents ({share:.1f}%)"

    summaries: list[Row] = [
        {
            "theme": theme.number,
            "size": theme.size,
            "words": theme.words,
            "typical": [{"id": hit.id, "text": hit.text} for hit in theme.typical],
            "name": theme.name,
            "share": round(theme.share, 2),
        }
        for theme in found.themes
    ]
    report(args, ("theme", "size", "words", "typical", "name", "share"), summaries, lines)


def _saving(found: clustering.Survey) -> str:
    if not (before := found.before):
        return f"saved {len(found.after):,} themes"
    changes = {
        "new": [f"{n} {name!r}" for n, name in found.after.items() if n not in before],
        "gone": [f"{n} {name!r}" for n, name in before.items() if n not in found.after],
    }
    told = (f"; {change}: {', '.join(names)}" for change, names in changes.items() if names)
    return f"kept {len(before) - len(changes['gone'])} of {len(before)} themes{''.join(told)}"


def _list_documents(args: Namespace, index: Index, found: clustering.Survey) -> None:
    groups = [(theme.number, theme.name, theme.ids) for theme in found.themes]
    rows = [
        {"theme": number} | index[id]._asdict() | {"theme_name": name}
        for number, name, ids in [*groups, (None, UNASSIGNED, found.unassigned)]
        for id in ids
    ]
    columns = ("theme", "id", "text", *["theme_name"] * found.are_saved)
    lines = (line(row["theme"] or UNASSIGNED, row["id"], row["text"]) for row in rows)
    report(args, columns, rows, lambda: lines)


COMMANDS = (
    Command("themes", "divide an index's documents into themes", _themes_arguments, themes),
)
