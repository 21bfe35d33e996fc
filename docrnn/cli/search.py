"""`docrnn search`."""

import logging
import os
import shutil
import sys
import textwrap
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import Any

from docrnn.cli.arguments import Command, index_argument, positive
from docrnn.cli.reports import add_themes, check_report, line, report, report_arguments
from docrnn.cli.stderr import printable
from docrnn.cli.where import where_argument, where_of
from docrnn.search import Hit, Index
from docrnn.search.answers import MODES
from docrnn.search.indexing import ids
from docrnn.search.snippets import marks

logger = logging.getLogger(__name__)


def _search_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("query", nargs="?", metavar="TEXT", help="the text to look for")
    add("--like", metavar="ID", help="look for documents like this one")
    add("-n", "--topn", type=positive, default=10, help="how many at most (default: 10)")
    add("--offset", type=_offset, default=0, metavar="N", help="skip the best N, for a later page")
    where_argument(parser)
    add("--mode", choices=MODES, default="hybrid", help="how to rank (default: hybrid)")
    report_arguments(parser)


def _offset(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number from 0, received {text!r}")
    return int(text)


def search(args: Namespace) -> None:
    if (args.query is None) == (args.like is None):
        args.parser.error("give either TEXT or --like")
    check_report(args, args.index)
    with Index.open(args.index) as index:
        options: dict[str, Any] = {"where": where_of(args, index), "offset": args.offset}
        if args.like is None:
            hits = index.search(args.query, args.topn, mode=args.mode, **options)
        elif found := ids.stored(index, args.like):
            hits = index.similar(found[0], args.topn, **options)
        else:
            raise ValueError(f"The index has no document with the id {args.like!r}.")
        add_themes(index, hits)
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
            yield "    " + _marked(text, hit._words)


def _marked(text: str, words: frozenset[str]) -> str:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    on, off = ("*", "*") if is_plain else ("\x1b[1m", "\x1b[0m")
    shown, at = "", 0
    for start, end in marks(text, words):
        shown, at = shown + printable(text[at:start]) + on + printable(text[start:end]) + off, end
    return shown + printable(text[at:])


COMMANDS = (Command("search", "find documents in an index", _search_arguments, search),)
