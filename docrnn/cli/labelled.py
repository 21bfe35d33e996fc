"""Read texts with their labels: from a field, from the subfolders that hold them, or an index."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from docrnn.cli.arguments import corpus_arguments
from docrnn.cli.reading import given_options, open_corpus
from docrnn.readers.fields import positions
from docrnn.search import Index
from docrnn.search.storage.database import is_sqlite
from docrnn.search.view import view
from docrnn.writers.tables import with_cells

_NAMES_SHOWN = 20


class Labelled(NamedTuple):
    ids: list[Any]
    texts: list[str]
    labels: list[Any]  # None or blank where there is none, and a list where there are several


def labelled_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    text = "the label's field (default: label, or the subfolder that a file is in)"
    add = parser.add_argument
    add("--label", metavar="FIELD", help=text)
    add("--label-separator", metavar="MARK", help="between labels, or none (default: found out)")


def inputs(args: Namespace) -> list[str]:
    return args.corpus if _is_index(args) else [f.location for f in open_corpus(args).files]


def read_labelled(args: Namespace) -> Labelled:
    if _is_index(args):
        if given_options(args).keys() - {"pretokenized", "titled"}:
            args.parser.error("an index has been read already: leave out the options for files")
        with Index.open(args.corpus[0]) as index, view(index) as now:
            args.pretokenized |= now.encoder.split is str.split
            found, names, places = _read(index, args.label)
        paths = [p for p in places if isinstance(p, str) and PurePosixPath(p).suffix]
    else:
        corpus = open_corpus(args)
        found, names, places = _read((row[0] for row in with_cells(corpus)), args.label)
        paths = [file.name for file in corpus.files]
    if args.label is None and not positions("label", names):
        folders = _subfolders(paths)
        found = found._replace(labels=[folders.get(str(place)) for place in places])
    if found.labels.count(None) == len(found.labels):
        raise ValueError(
            f"No document has the field {args.label or 'label'!r}. Name one with --label, from: "
            f"{', '.join(names[:_NAMES_SHOWN]) or '(there is only text)'}. Or give a folder that "
            "has a subfolder for each label."
        )
    return found


def _is_index(args: Namespace) -> bool:
    return len(args.corpus) == 1 and is_sqlite(args.corpus[0])


def _read(records: Any, label: str | None) -> tuple[Labelled, list[str], list[Any]]:
    """Also return the names of all the fields, and what may be each document's path."""
    found, seen, places = Labelled([], [], []), dict[str, None](), []
    for id, text, fields in records:
        places.append(fields.get("mailbox", id))
        names = list(fields)
        seen |= dict.fromkeys(names)
        value = next((fields[names[n]] for n in positions(label or "label", names)), None)
        for column, cell in zip(found, (id, text, value), strict=True):
            column.append(cell)
    if not any(isinstance(cell, list) and cell[1:] for cell in found.labels):
        found.labels[:] = [next(iter(c), None) if isinstance(c, list) else c for c in found.labels]
    return found, list(seen), places


def _subfolders(paths: list[str]) -> dict[str, str]:
    """For each file, the first folder that not all of them are in."""
    folders = [PurePosixPath(path).parent.parts for path in paths]
    shared = len(os.path.commonprefix(folders))
    return {path: own[shared] for path, own in zip(paths, folders, strict=True) if own[shared:]}
