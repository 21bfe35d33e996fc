"""`--where` and `--type`, for every command that takes them."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from docrnn.search import Index
from docrnn.search.fields import columns, filters
from docrnn.search.index import view

_TEST = re.compile(r"(.+?)(>=|<=|!=|==|>|<|=)(.*)", re.DOTALL)
_TYPES = (*columns.TYPES, "auto")


def where_argument(parser: ArgumentParser) -> None:
    text = "FIELD=VALUE, or with !=, >=, >, <=, <; repeat it for more values or conditions"
    parser.add_argument("--where", action="append", type=_test, metavar="TEST", help=text)
    type_argument(parser)


def type_argument(parser: ArgumentParser) -> None:
    text = f"how a field is written, which the index remembers: {', '.join(_TYPES)}"
    add = parser.add_argument
    add("--type", action="append", default=[], type=_type, metavar="FIELD=TYPE", help=text)


def where_of(args: Namespace, index: Index) -> filters.Where | None:
    """Keep `--type` in the index, and return the tests as `where`."""
    if args.type:
        index.set_types(dict(args.type))
    if not args.where:
        return None
    with view(index) as now:
        return filters.typed(now, args.where)


def _test(text: str) -> tuple[str, str, str]:
    match = _TEST.fullmatch(text)
    if not match or match[2] + match[3][:1] in ("=>", "<>"):
        raise ArgumentTypeError(f"expected a test such as queue=billing or 'stars>=4': {text!r}")
    return match[1].strip(), match[2].replace("==", "="), match[3].strip()


def _type(text: str) -> tuple[str, str | None]:
    name, _, type = text.rpartition("=")
    if not name or type not in _TYPES:
        raise ArgumentTypeError(f"expected a field, =, and one of {', '.join(_TYPES)}: {text!r}")
    return name, None if type == "auto" else type
