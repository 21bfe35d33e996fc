"""`docrnn search`."""

import contextlib
import json
import logging
import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from docrnn.cli.arguments import Command, index_argument, positive
from docrnn.cli.reports import check_report, line, report, report_arguments
from docrnn.search import Index, ids
from docrnn.search.answers import MODES
from docrnn.search.metadata import check_keys

logger = logging.getLogger(__name__)

_CONDITION = re.compile(r"(.+?)(>=|<=|>|<|=)(.*)", re.DOTALL)


def _search_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("query", nargs="?", metavar="TEXT", help="the text to look for")
    add("--like", metavar="ID", help="look for documents like this one")
    add("-n", "--topn", type=positive, default=10, help="how many at most (default: 10)")
    conditions = "FIELD=VALUE, or with >=, >, <=, <; repeat it for more values or conditions"
    add("--where", action="append", default=[], type=_condition, metavar="TEST", help=conditions)
    add("--mode", choices=MODES, default="hybrid", help="how to rank (default: hybrid)")
    report_arguments(parser)


def search(args: Namespace) -> None:
    if (args.query is None) == (args.like is None):
        args.parser.error("give either TEXT or --like")
    check_report(args, args.index)
    where = _where(args.where)
    with Index.open(args.index) as index:
        with index._store.reading() as (sql, _):
            check_keys(sql, where)
        if args.like is None:
            hits = index.search(args.query, args.topn, where=where, mode=args.mode)
        else:
            hits = index.similar(_find_id(index, args.like), args.topn, where=where)
    if not hits:
        logger.warning("No document matches.")
    rows = [hit._asdict() | {"score": round(hit.score, 4)} for hit in hits]
    columns = ("id", "score", "text")
    report(args, columns, rows, lambda: (line(h.id, f"{h.score:.3f}", h.text) for h in hits))


def _condition(text: str) -> tuple[str, ...]:
    if not (match := _CONDITION.fullmatch(text)) or match[1].endswith("!"):
        raise ArgumentTypeError(f"expected a test such as queue=billing or 'stars>=4': {text!r}")
    return match.groups()


def _where(conditions: list[tuple[str, str, str]]) -> dict[str, Any]:
    where: dict[str, Any] = {}
    for key, operator, text in conditions:
        key, values = key.strip(), _meanings(text.strip())
        condition = where.setdefault(key, [] if operator == "=" else {})
        if isinstance(condition, list) != (operator == "="):
            raise ValueError(f"Give either values or a range for {key!r}, not both.")
        if operator == "=":
            condition += [text, *values]
        else:
            condition[operator] = values[-1]
    return where


def _meanings(text: str) -> list[Any]:
    """A command line has only text: "3" may also stand for 3, "true" for True, and "" for None."""
    with contextlib.suppress(ValueError):
        value = json.loads(text or "null")
        if value is None or (isinstance(value, int | float) and abs(value) < math.inf):
            return [text, value]
    return [text]


def _find_id(index: Index, name: str) -> str | int:
    if not (found := ids.stored(index, name)):
        raise ValueError(f"The index has no document with the id {name!r}.")
    return found[0]


COMMANDS = (Command("search", "find documents in an index", _search_arguments, search),)
