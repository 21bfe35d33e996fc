"""The commands that make and use an index: index, search and remove."""

import contextlib
import itertools
import json
import logging
import math
import re
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from docrnn.cli import commands
from docrnn.cli.reading import open_corpus
from docrnn.cli.reports import check_report, line, report, report_arguments
from docrnn.cli.shared import (
    Command,
    check_output,
    corpus_arguments,
    load_model,
    positive,
)
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus
from docrnn.search import Document, Index, IndexFileError
from docrnn.search.answers import MODES
from docrnn.search.database import index_path, remove_logs
from docrnn.search.metadata import check_keys
from docrnn.utils.progress import progress_bar

logger = logging.getLogger(__name__)

_TRAINING_OPTIONS = ("vector_size", "min_count", "passes", "seed", "workers", "pretrained")
_CONDITION = re.compile(r"(.+?)(>=|<=|>|<|=)(.*)", re.DOTALL)


def index_argument(parser: ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="a file from `docrnn index`")


def training_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("training")
    for name in _TRAINING_OPTIONS:
        kind, metavar, text = commands.TRAINING_OPTIONS[name]
        group.add_argument("--" + name.replace("_", "-"), type=kind, metavar=metavar, help=text)


def training_settings(args: Namespace) -> dict[str, Any]:
    return {name: value for name in _TRAINING_OPTIONS if (value := getattr(args, name)) is not None}


def _index_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="INDEX", help="the index file to write")
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--update", action="store_true", help="add to the index, and replace known ids")
    training_arguments(parser)


def index(args: Namespace) -> None:
    settings = training_settings(args)
    if sum(map(bool, (args.update, args.model, settings))) > 1:
        args.parser.error("give only one of --update, --model and the training options")
    corpus, target = open_corpus(args), index_path(args.output)
    check_output(args.output, [args.model, *(file.location for file in corpus.files)])
    with contextlib.ExitStack() as stack:
        exists = args.update or (target.is_file() and target.stat().st_size > 0)
        try:
            old = stack.enter_context(Index.open(target)) if exists else None
        except IndexFileError as error:
            message = f"{args.output} exists, and is no index that can be changed. Move it away."
            raise IndexFileError(message) from error
        model = load_model(args.model) if args.model else None
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory("", ".docrnn-", target.parent))
        )
        spool = stack.enter_context(tempfile.TemporaryFile("w+", encoding="ascii", dir=folder))
        documents = _spooled(corpus, spool, bool(args.tag), args.update)
        if old is not None and args.update:
            total = _fill(old, documents())
        else:
            model = model or _trained(documents(), corpus.options.tokenizer, settings)
            with Index.create(folder / "index", model) as new:
                total = _fill(new, documents())
                if old is not None:
                    old._replace_with(new)
            if old is None:
                remove_logs(target)
                (folder / "index").replace(target)
    print(f"Saved {args.output}: {total:,} documents.")


def _spooled(
    corpus: FileCorpus, spool: IO[str], tagged: bool, updating: bool
) -> Callable[[], Iterator[Document]]:
    """Read the corpus once, and settle its ids: the tags, else a column "id", else numbers."""
    ids, count, column = set(), 0, None
    for count, record in enumerate(corpus.records(), 1):
        if count == 1 and not tagged:
            column = next((key for key in record.fields if key.strip().lower() == "id"), None)
        id = record.id if tagged else record.fields.get(column or "")
        ids.add(id if type(id) in (str, int) else "")
        spool.write(json.dumps(record) + "\n")
    if not count:
        raise ValueError("The corpus holds no documents, so nothing was written.")
    if tagged and len(ids) < count:
        logger.warning("%d rows repeat an id. The last of each is kept.", count - len(ids))
    if column and len(ids - {""}) < count:
        logger.warning("The field %r has gaps or repeats, so rows are numbered instead.", column)
        column = None
    if updating and not tagged and not column:
        raise ValueError("Row numbers would replace other documents. Name the ids with --tag.")

    def documents() -> Iterator[Document]:
        spool.seek(0)
        for id, text, fields in map(json.loads, spool):
            yield Document(fields.pop(column) if column else id, text, fields)

    return documents


def _trained(documents: Iterable[Document], split: Any, settings: dict[str, Any]) -> DocRNN:
    from gensim.models.doc2vec import TaggedDocument

    tagged = (TaggedDocument(split(d.text), [n]) for n, d in enumerate(documents))
    return DocRNN(tagged, **settings)


def _fill(index: Index, documents: Iterable[Document]) -> int:
    with progress_bar(documents, desc="indexing", unit=" documents") as bar:
        a, b, c = itertools.tee(bar, 3)
        index.add((d.id for d in a), (d.text for d in b), (d.metadata for d in c))
    return len(index)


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
        with index._transaction() as (sql, _):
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
    if name in index:
        return name
    if re.fullmatch(r"-?[0-9]{1,18}", name) and int(name) in index:
        return int(name)
    raise ValueError(f"The index has no document with the id {name!r}.")


def _remove_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    parser.add_argument("ids", nargs="+", metavar="ID", help="the documents to erase")


def remove(args: Namespace) -> None:
    with Index.open(args.index) as index:
        count = index.remove([_find_id(index, name) for name in args.ids])
        print(f"Removed {count:,}; {len(index):,} remain. The model may still know their words.")


COMMANDS = (
    Command("index", "make a corpus searchable", _index_arguments, index),
    Command("search", "find documents in an index", _search_arguments, search),
    Command("remove", "erase documents from an index", _remove_arguments, remove),
)
