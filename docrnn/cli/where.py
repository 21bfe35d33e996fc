"""`--where` and `--type`, for every command that takes them."""

import contextlib
import json
import logging
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Any

from docrnn.search import Index
from docrnn.search.fields import columns, filters
from docrnn.themes import saved

logger = logging.getLogger(__name__)

_TEST = re.compile(r"(.+?)(>=|<=|!=|==|>|<|=)(.*)", re.DOTALL)


def where_argument(parser: ArgumentParser) -> None:
    tests = "FIELD=VALUE, or with !=, >=, >, <=, <; repeat it for more values or conditions"
    parser.add_argument(
        "--where", action="append", default=[], type=_test, metavar="TEST", help=tests
    )
    type_argument(parser)


def type_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--type",
        action="append",
        default=[],
        type=_type,
        metavar="FIELD=TYPE",
        help=f"how a field is written, which the index remembers: {', '.join(columns.TYPES)}, auto",
    )


def where_of(args: Namespace, index: Index) -> dict[str, Any] | None:
    """The tests as `where`. An unknown field is an error, and an unknown value gets a warning."""
    if args.type:
        index.set_types(dict(args.type))
    where: dict[str, dict[str, list[Any]]] = {}
    with index._store.reading() as (sql, _):
        for typed, sign, text in args.where:
            name = field.name if (field := columns.find(sql, typed)) else typed
            meanings = _meanings(text) if sign in ("=", "!=") else []
            if saved.is_field(sql, name):  # the filter itself warns of an unknown theme
                meanings = meanings[:1]
            elif absent := filters.absent(sql, name, meanings):
                logger.warning("%s", absent)
            where.setdefault(name, {}).setdefault(sign, []).extend(meanings or [text.strip()])
    return where or None


def check_types(args: Namespace, names: Iterable[str]) -> None:
    """Refuse a misspelt field before the work starts."""
    known = {name.strip().casefold(): name for name in names}
    for name, _ in args.type:
        if name.strip().casefold() not in known:
            listed = columns.listed(list(known.values()), name, 20)
            raise ValueError(f"--type names {name!r}, but the fields are: {listed}.")


def settle_types(args: Namespace, index: Index) -> None:
    """After a write: keep `--type`, and warn of each field that is still in doubt."""
    if args.type:
        index.set_types(dict(args.type))
    with index._store.reading() as (sql, _):
        for doubt in columns.doubts(sql):
            logger.warning("%s", doubt)


def _test(text: str) -> tuple[str, str, str]:
    match = _TEST.fullmatch(text)
    if not match or match[2] + match[3][:1] in ("=>", "<>"):
        raise ArgumentTypeError(f"expected a test such as queue=billing or 'stars>=4': {text!r}")
    return match[1].strip(), "=" if match[2] == "==" else match[2], match[3]


def _type(text: str) -> tuple[str, str | None]:
    name, _, type = text.rpartition("=")
    if not name or type not in (*columns.TYPES, "auto"):
        raise ArgumentTypeError(
            f"expected a field, =, and one of {', '.join(columns.TYPES)}, auto: {text!r}"
        )
    return name, None if type == "auto" else type


def _meanings(text: str) -> list[Any]:
    """A command line has only text: "true" may also stand for True, and "" for None."""
    meanings: list[Any] = [text.strip()]
    with contextlib.suppress(ValueError, RecursionError):
        if (value := json.loads(text.strip().lower() or "null")) is None or isinstance(value, bool):
            meanings.append(value)
    return meanings
