"""The commands that find documents: search, match, duplicates and outliers."""

import logging
import os
import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from docrnn.cli import reports
from docrnn.cli.arguments import corpus_arguments, index_argument, topn_argument
from docrnn.cli.reading import files_of, open_corpus
from docrnn.cli.reports import check_report, line, report, report_arguments
from docrnn.cli.stderr import printable, say
from docrnn.cli.where import where_argument, where_of
from docrnn.search import Hit, Index, exports
from docrnn.search.indexing import ids
from docrnn.search.keywords.snippets import marks
from docrnn.search.ranking import MODES
from docrnn.writers.tables import Annotated

logger = logging.getLogger(__name__)

_SHOWN_PAIRS = 20
_CLEAR = 0.6  # a score that chance need not be asked about


def search_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("query", nargs="?", metavar="TEXT", help="the text to look for")
    add("--like", metavar="ID", help="look for documents like this one")
    topn_argument(parser, 10)
    add("--offset", type=int, default=0, metavar="N", help="skip the best N, for a later page")
    where_argument(parser)
    add("--mode", choices=MODES, default="hybrid", help="how to rank (default: hybrid)")
    report_arguments(parser)


def search(args: Namespace) -> None:
    if (args.query is None) == (args.like is None):
        args.parser.error("give either TEXT or --like")
    check_report(args, args.index)
    with Index.open(args.index) as index:
        options: dict[str, Any] = {"where": where_of(args, index), "offset": args.offset}
        options["mode"] = args.mode
        if args.like is None:
            hits = index.search(args.query, args.topn, **options)
        else:
            hits = index.similar(ids.required(index, args.like), args.topn, **options)
        exports.add_themes(index, hits)
        top = hits[0].score if hits and not args.offset else 1
        if top < _CLEAR and top <= (chance := index.chance(args.query, mode=args.mode)):
            logger.warning("No hit is better than chance: random words score %.3f here.", chance)
    if not hits:
        logger.warning("No more documents match." if args.offset else "No document matches.")
    added = ("snippet", "page") if any(hit.page for hit in hits) else ("snippet",)
    report(args, ("id", "score", "text"), list(map(_row, hits)), lambda: _lines(hits), added)


def _row(hit: Hit) -> dict[str, Any]:
    row = hit._asdict() | {"score": round(hit.score, 4), "snippet": hit.snippet, "span": hit.span}
    return row | ({"page": hit.page} if hit.page else {})


def _lines(hits: list[Hit]) -> Iterator[str]:
    for hit in hits:
        if not sys.stdout.isatty():  # scripts read these lines
            yield line(hit.id, f"{hit.score:.3f}", hit.text)
            continue
        yield printable(f"{hit.id}  {hit.score:.3f}" + (f"  page {hit.page}" if hit.page else ""))
        width = max(40, shutil.get_terminal_size().columns - 5)
        for text in textwrap.wrap(hit.snippet, width, break_on_hyphens=False):
            yield "    " + _marked(text, hit.words)


def _marked(text: str, words: Sequence[str]) -> str:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    on, off = ("*", "*") if is_plain else ("\x1b[1m", "\x1b[0m")
    shown, at = "", 0
    for start, end in marks(text, words):
        shown, at = shown + printable(text[at:start]) + on + printable(text[start:end]) + off, end
    return shown + printable(text[at:])


def match_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    corpus_arguments(parser, nargs="*")
    topn_argument(parser, 3)
    where_argument(parser)
    report_arguments(parser)


def match(args: Namespace) -> None:
    check_report(args, args.index, *files_of(args))
    with Index.open(args.index) as index:
        where = where_of(args, index)
        if args.corpus:
            rows = exports.matched_rows(index, open_corpus(args, {}), args.topn, where)
            return reports.report_annotated(args, rows, "docrnn_", _shown_row)
        is_shown = sys.stdout.isatty() and not (args.output or args.csv or args.json)
        most = _SHOWN_PAIRS if is_shown else None
        pairs = list(map(exports.pair_row, index.pairs(args.topn, where, most=most)))
    report(args, exports.PAIR_COLUMNS, pairs, lambda: map(_shown_pair, pairs))
    if len(pairs) == most:
        say("these are the strongest pairs; -o FILE writes them all")


def _shown_row(row: Annotated) -> str:
    cells = list(row.added.values())
    matches = zip(cells[::4], cells[1::4], cells[2::4], strict=True)
    found = (line("", id, f"{score:.3f}", text) for id, score, text in matches if text is not None)
    return "\n".join([line(row.record.id, exports.opening(row.record.text)), *found])


def _shown_pair(pair: dict[str, Any]) -> str:
    first, second, score, opening, other, words = pair.values()
    return "\n".join(
        [line(first, second, f"{score:.3f}", words), line("", opening), line("", other)]
    )


def duplicates_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    text = "how much of two texts must be the same, from 0.5 to 1 (default: 0.95)"
    parser.add_argument("--threshold", type=float, default=0.95, metavar="SHARE", help=text)
    where_argument(parser)
    report_arguments(parser)


def duplicates(args: Namespace) -> None:
    from docrnn import analysis  # which a search need not wait for

    check_report(args, args.index)
    with Index.open(args.index) as index:
        groups = analysis.duplicates(index, args.threshold, where=where_of(args, index))
        exports.add_themes(index, (each for group in groups for each in group))
    if not groups:
        logger.warning("No two documents are near-identical.")
    rows = [{"group": n} | each._asdict() for n, group in enumerate(groups, 1) for each in group]
    columns = ("group", "id", "text")
    report(args, columns, rows, lambda: (line(*map(row.get, columns)) for row in rows))


def outliers_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    topn_argument(parser)
    where_argument(parser)
    report_arguments(parser)


def outliers(args: Namespace) -> None:
    from docrnn import analysis

    check_report(args, args.index)
    with Index.open(args.index) as index:
        hits = analysis.outliers(index, args.topn, where=where_of(args, index))
        exports.add_themes(index, hits)

    def lines() -> Iterator[str]:
        for hit in hits:
            row, words = line(hit.id, f"{hit.score:.3f}", hit.text), ", ".join(hit.words)
            if sys.stdout.isatty():
                yield from (row, line("", f"unusual: {words}"))
            else:  # a script expects one line a document
                yield f"{row}\t{line(words)}"

    rows = [hit._asdict() | {"score": round(hit.score, 4), "words": hit.words} for hit in hits]
    report(args, ("id", "score", "text", "words"), rows, lines)
