"""`docrnn index`: from a corpus to an index."""

import contextlib
import itertools
import json
import logging
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from docrnn.cli.arguments import (
    Command,
    corpus_arguments,
    load_model,
    training_arguments,
    training_settings,
)
from docrnn.cli.checks import check_output
from docrnn.cli.reading import given_options, open_corpus
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus
from docrnn.search import Document, Index, IndexFileError
from docrnn.search.database import index_path, remove_logs
from docrnn.utils.progress import progress_bar

logger = logging.getLogger(__name__)


def _index_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="INDEX", help="the index file to write")
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--update", action="store_true", help="add to the index, and replace known ids")
    training_arguments(parser)


def index(args: Namespace) -> None:
    settings, target = training_settings(args), index_path(args.output)
    if sum(map(bool, (args.update, args.model, settings))) > 1:
        args.parser.error("give only one of --update, --model and the training options")
    inputs = [file.location for file in open_corpus(args).files]
    check_output(args.output, [args.model, args.pretrained, *inputs])
    with contextlib.ExitStack() as stack:
        old = stack.enter_context(_existing(target, args.update))
        model = old.model if old is not None and args.update else None
        model = load_model(args.model) if args.model else model
        corpus = open_corpus(args, model._read_with if model else None)
        spool = stack.enter_context(tempfile.TemporaryFile("w+", dir=target.parent))
        documents = _spooled(corpus, spool, args.update)
        if old is not None and args.update:
            total = _fill(old, documents())
        else:
            model = model or _trained(documents(), corpus.options.tokenizer, settings)
            model._read_with = model._read_with | given_options(args)
            total = _write(target, old, model, documents())
    print(f"Saved {args.output}: {total:,} documents.")


def _existing(path: Path, needed: bool) -> contextlib.AbstractContextManager[Index | None]:
    if needed:
        return Index.open(path)
    try:
        return (
            Index.open(path) if path.is_file() and path.stat().st_size else contextlib.nullcontext()
        )
    except IndexFileError as error:
        message = f"{path} exists, and is no index that can be replaced. Move it away."
        raise IndexFileError(message) from error


def _write(target: Path, old: Index | None, model: DocRNN, documents: Iterable[Document]) -> int:
    with tempfile.TemporaryDirectory(prefix=".docrnn-", dir=target.parent) as folder:
        staged = Path(folder, "index")
        with Index.create(staged, model) as new:
            total = _fill(new, documents)
            if old is not None:
                old._replace_with(new)
        if old is None:
            remove_logs(target)
            staged.replace(target)
    return total


def _spooled(
    corpus: FileCorpus, spool: IO[str], updating: bool
) -> Callable[[], Iterator[Document]]:
    """Read the corpus once, and settle its ids: the tags, else a column "id", else numbers."""
    ids, count, column, tagged = set(), 0, None, bool(corpus.options.tag)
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


COMMANDS = (Command("index", "make a corpus searchable", _index_arguments, index),)
