"""`docrnn themes` and `trends`: what a collection is about, and what has changed."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.analysis import Theme, clustering, periods
from docrnn.cli.arguments import index_argument, positive
from docrnn.cli.outputs import check_output
from docrnn.cli.reports import Row, check_report, line, report, report_arguments
from docrnn.cli.where import where_argument, where_of
from docrnn.readers.markup import readable
from docrnn.readers.sources import extension
from docrnn.search import Document, Hit, Index
from docrnn.search.documents import Id
from docrnn.themes.saved import UNASSIGNED
from docrnn.writers.tables import FORMATS

_EXAMPLES, _SUBTHEMES, _OPENING = 3, 5, 160


def themes_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("-n", "--count", type=positive, help="how many broad themes (default: as many as show)")
    add("--fine", action="store_true", help="list the subthemes alone")
    add("--documents", action="store_true", help="list every document with its themes")
    add("--seed", type=int, default=1, metavar="N", help="the random seed (default: 1)")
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
        found, left = clustering.survey(index, args.count, args.seed, where, args.save, args.refit)
        if args.documents:
            return _list_documents(args, index, found, left)
    shown = [each for theme in found for each in theme.subthemes] if args.fine else found

    def lines() -> Iterator[str]:
        for theme in shown:
            yield line(_heading(theme), ", ".join(theme.words))
            parts = theme.subthemes if len(theme.subthemes) > 1 else []
            yield from (line("", _heading(each)) for each in parts[:_SUBTHEMES])
            if parts[_SUBTHEMES:]:
                yield f"\tand {len(parts) - _SUBTHEMES} more (--fine lists them)"
            yield from map(_example, theme.typical[: 1 if parts else _EXAMPLES])
        if rest := len(left):
            share = 100 * rest / (rest + sum(theme.size for theme in shown))
            yield f"Unassigned: {rest:,} documents ({share:.1f}%)"

    names = {theme.number: theme.name for theme in found}
    columns: tuple[str, ...] = ("subtheme", "theme", "theme_name") if args.fine else ("theme",)
    columns += ("size", "words", "typical", "name", "share", *["subthemes"] * (not args.fine))
    report(args, columns, [_summary(theme, names) for theme in shown], lines)


def _heading(theme: Theme) -> str:
    kind = "Subtheme" if theme.parent else "Theme"
    return f"{kind} {theme.number}, {theme.size:,} documents: {theme.name} ({theme.share:.1f}%)"


def _example(document: Document | Hit) -> str:
    opening = " ".join(readable(document.text).split())
    return line("", document.id, opening[:_OPENING] + "..." * (len(opening) > _OPENING))


def _summary(theme: Theme, names: dict[int, str]) -> Row:
    typical = [{"id": hit.id, "text": hit.text} for hit in theme.typical]
    row = {"size": theme.size, "words": theme.words, "typical": typical, "name": theme.name}
    row["share"] = round(theme.share, 2)
    if up := theme.parent:
        return {"subtheme": theme.number, "theme": up, "theme_name": names[up]} | row
    parts = [{"subtheme": s.number, "name": s.name, "size": s.size} for s in theme.subthemes]
    return {"theme": theme.number} | row | {"subthemes": parts}


def _list_documents(args: Namespace, index: Index, found: list[Theme], left: list[Id]) -> None:
    added = ("theme", "theme_name", "subtheme", "subtheme_name")
    groups = [((t.number, t.name, s.number, s.name), s.ids) for t in found for s in t.subthemes]
    rows = [
        dict(zip(added, own, strict=True)) | index[id]._asdict()
        for own, ids in [*groups, ((None, UNASSIGNED) * 2, left)]
        for id in ids
    ]
    level = "subtheme" if args.fine else "theme"
    lines = (line(row[level] or UNASSIGNED, row["id"], row["text"]) for row in rows)
    report(args, ("theme", "id", "text", *added[1:]), rows, lambda: lines)


def trends_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("--date", metavar="FIELD", help="the field with the dates (default: the only one)")
    add("--by", choices=periods.PERIODS, default="week", help="the latest period (default: week)")
    add("--since", metavar="DATE", help="the start of the latest period, in place of --by")
    where_argument(parser)
    report_arguments(parser, ".csv or .json; or a chart as .html, .png, .svg or .pdf")


def trends(args: Namespace) -> None:
    figure = None
    if args.output and extension(args.output)[1:] not in FORMATS:
        check_output(args, args.index)
        figure, args.output = args.output, None
    check_report(args, args.index)
    with Index.open(args.index) as index:
        options = {"by": args.by, "since": args.since, "where": where_of(args, index)}
        found = analysis.trends(index, args.date, figure=figure, **options)
        examples = [[index[id] for id in trend.ids[:_EXAMPLES]] for trend in found]

    def lines() -> Iterator[str]:
        for trend, documents in zip(found, examples, strict=True):
            counts = f"{trend.seen:,} seen, {trend.expected:,.1f} expected"
            yield line(f"{trend.kind}: {trend.name}", counts, ", ".join(trend.words))
            yield from map(_example, documents)

    rows = [trend._asdict() | {"partial": trend.partial} for trend in found]
    for row in rows:
        row |= {name: round(row[name], 1) for name in ("expected", "strength")}
    columns = ("kind", "name", "seen", "expected", "strength", "words", "ids", "partial")
    report(args, columns, rows, lines)
