"""`docrnn classify`: label new texts, and keep their columns."""

import collections
import contextlib
import csv
import io
import itertools
import json
import logging
import sys
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from docrnn.cli.arguments import Command, corpus_arguments
from docrnn.cli.labelled import named
from docrnn.cli.reading import open_corpus
from docrnn.cli.reports import as_cell, as_json, check_report, line, report_arguments
from docrnn.cli.stderr import printable, say
from docrnn.readers import FileCorpus
from docrnn.readers.corpus import Record
from docrnn.readers.sources import extension
from docrnn.utils.files import replacing

if TYPE_CHECKING:
    from docrnn.classification.classifier import DocRNNClassifier

logger = logging.getLogger(__name__)

Column = tuple[str, int]  # a name, and how many earlier columns have it too


class Routed(NamedTuple):
    record: Record
    cells: dict[Column, Any]  # the user's
    answer: list[Any]  # the label or None, its confidence, and the deciding words if asked for


def _arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("classifier", metavar="CLASSIFIER", help="a file from `docrnn learn`")
    corpus_arguments(parser)
    add("--min-confidence", type=_share, default=0, metavar="P", help="give no label below this")
    add("--explain", action="store_true", help="add the words that decided")
    report_arguments(parser)


def _share(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"expected a number from 0 to 1, such as 0.9, received {text!r}")


def classify(args: Namespace) -> None:
    from docrnn.classification.classifier import DocRNNClassifier

    classifier = DocRNNClassifier.load(args.classifier)
    corpus = open_corpus(args, classifier._read_with)
    check_report(args, args.classifier, *(file.location for file in corpus.files))
    rows = _routed(classifier, corpus, args)
    names = ["label", "confidence", *["words"] * args.explain]
    if args.output:
        options: Any = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
        with replacing(args.output) as path, path.open("w", **options) as file:
            file.writelines(_formatted(extension(args.output)[1:], names, rows))
    elif args.json or args.csv:
        for text in _formatted("json" if args.json else "csv", names, rows):
            print(printable(text.rstrip()) + "\n" if sys.stdout.isatty() else text, end="")
    else:
        for record, _, (label, confidence, *words) in rows:
            shown = ["" if label is None else label, f"{confidence:.2f}", *map(", ".join, words)]
            print(line(record.id, *shown, record.text))


def _routed(
    classifier: "DocRNNClassifier", corpus: FileCorpus, args: Namespace
) -> Iterator[Routed]:
    from docrnn.classification.classifier import unknown_texts
    from docrnn.classification.review import deciding_words

    router, classes = classifier._router, classifier.classes_.tolist()
    read, waiting = itertools.tee((named(each), _cells(*each)) for each in corpus.described())
    split = args.pretokenized or classifier._read_with.get("pretokenized")
    tally = collections.Counter[str]()
    for answers in router.answers(r.text.split() if split else r.text for r, _ in read):
        extras = [deciding_words(router, answers)] if args.explain else []
        for shares, known, *words in zip(*answers[1:], *extras, strict=True):
            sure = known and shares.max() >= args.min_confidence
            tally.update(rows=1, labelled=int(sure), unknown=int(not known))
            label = classes[shares.argmax()] if sure else None
            yield Routed(*next(waiting), [label, round(float(shares.max()), 4), *words])
    if tally["unknown"]:
        logger.warning(unknown_texts(tally["unknown"], tally["rows"]))
    say(f"labelled {tally['labelled']:,} of {tally['rows']:,} documents")


def _cells(record: Record, entry: Any) -> dict[Column, Any]:
    pairs = list(itertools.zip_longest(entry.names, entry.cells[: len(entry.names)], fillvalue=""))
    if not entry.text_fields:  # a line, or a whole file
        pairs = [("id", record.id), *pairs, ("text", record.text)]
    repeats = collections.defaultdict[str, Any](itertools.count)
    return {(name, next(repeats[name])): cell for name, cell in pairs}


def _formatted(format: str, ours: list[str], rows: Iterable[Routed]) -> Iterator[str]:
    """The rows wait in a file, since the last may bring a column that the header needs."""
    with tempfile.TemporaryFile("w+") as spool:
        places: dict[Column, int] = {}
        for _, cells, answer in rows:
            own = [(places.setdefault(column, len(places)), cell) for column, cell in cells.items()]
            spool.write(json.dumps([own, answer], default=str) + "\n")
        theirs = [name for name, _ in places]
        while set(ours) & set(theirs):
            ours = [f"predicted_{name}" if name in theirs else name for name in ours]
        spool.seek(0)
        waiting = map(json.loads, spool)
        if format == "csv":
            yield _csv_line([*theirs, *ours])
            for own, answer in waiting:
                answer[2:] = map(", ".join, answer[2:])
                yield _csv_line([*map(dict(own).get, range(len(theirs))), *answer])
            return
        objects = (_object(own, theirs) | dict(zip(ours, a, strict=True)) for own, a in waiting)
        if format == "jsonl":
            yield from (as_json(each) + "\n" for each in objects)
        else:
            yield "[\n"
            for this, following in itertools.pairwise(itertools.chain(objects, [None])):
                yield as_json(this) + ("\n" if following is None else ",\n")
            yield "]\n"


def _csv_line(cells: list[Any]) -> str:
    csv.writer(text := io.StringIO()).writerow(map(as_cell, cells))
    return text.getvalue()


def _object(cells: list[tuple[int, Any]], names: list[str]) -> dict[str, Any]:
    """Columns of one name become a list."""
    values = collections.defaultdict(list)
    for place, cell in cells:
        values[names[place]].append(cell)
    return {name: own if own[1:] else own[0] for name, own in values.items()}


COMMANDS = (Command("classify", "label new texts with a classifier", _arguments, classify),)
