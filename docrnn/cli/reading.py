"""How commands open a corpus: as the options say, or as `train` did; and what they report."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from docrnn.cli.stderr import say
from docrnn.readers import FileCorpus, read_corpus
from docrnn.readers.fields import Entry, usual_subject
from docrnn.readers.options import Field
from docrnn.readers.sources import find_files
from docrnn.tokenizer import tokenize

_FIELDS = ("text", "tag")
_LAYOUT = ("format", "encoding", "delimiter", "header_line", "quoted", "sheet")


class ReportedCorpus(FileCorpus):
    """Says what its first whole reading found."""

    is_reported = False
    is_for_training = False  # later texts should be read as the first were

    def entries(self) -> Iterator[Entry]:
        documents, empty, read_from = 0, 0, set()
        for entry in super().entries():
            if self.is_for_training and not (documents or self.is_reported or self.options.text):
                _mention_subject(entry)
            documents, empty = documents + 1, empty + entry.is_empty
            read_from.add((entry.text_fields, entry.tag_fields))
            yield entry
        if not self.is_reported:
            fields = "".join(sorted(_in_words(*taken) for taken in read_from if taken[0]))
            say(f"documents read: {documents:,} ({empty:,} empty){fields}")
        self.is_reported = True


def _in_words(texts: tuple[Field, ...], tags: tuple[Field, ...]) -> str:
    text, tag = (", ".join(map(repr, fields)) for fields in (texts, tags))
    return f"; text in {text}" + (f", tags in {tag}" if tags else "")


def _mention_subject(entry: Entry) -> None:
    """A ticket's subject often says more than its description, and nobody chose to drop it."""
    subject = usual_subject(entry.names)
    if subject and entry.text_fields and subject not in entry.text_fields:
        both = " ".join(f"--text {shlex.quote(str(f))}" for f in (subject, *entry.text_fields))
        say(f"{subject!r} is not part of the text. To read it too, pass {both}")


def files_of(args: Namespace) -> list[str]:
    return [file.location for file in find_files(args.corpus, args.format)]


def given_options(args: Namespace) -> dict[str, Any]:
    """The reading options that the command line has. `train` keeps them in the model."""
    given = {name: getattr(args, name) for name in _FIELDS + _LAYOUT}
    given["pretokenized"] = args.pretokenized or None
    return {name: value for name, value in given.items() if value is not None}


def open_corpus(
    args: Namespace, trained_with: dict[str, Any] | None = None, split: Any = None
) -> FileCorpus:
    """Open `args.corpus`. Options that it leaves out come from `trained_with`, if they fit."""
    earlier, given = trained_with or {}, given_options(args)
    choices = ({**kept, **given} for kept in _subsets(earlier) if earlier)
    corpus = _open(args.corpus, next((c for c in choices if _fits(args.corpus, c)), given), split)
    reported = ReportedCorpus(corpus.files, corpus.options)
    reported.is_for_training = trained_with is None
    return reported


def read(args: Namespace, source: Any, text: list[str], tag: list[str], split: Any) -> FileCorpus:
    """Open another file than the corpus, with the command's options for files."""
    layout = {name: getattr(args, name) for name in _LAYOUT}
    return _open(source, {**layout, "text": text, "tag": tag}, split)


def _subsets(earlier: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """As many of the fields as fit; and another file's layout only if this one needs it."""
    if earlier.get("header_line") == 0:  # columns by number would fit any table
        yield {}
    for fields, layout in product([_FIELDS, ("text",), ("tag",), ()], [(), _LAYOUT]):
        yield {name: value for name, value in earlier.items() if name in fields + layout}


def _fits(source: list[str], options: dict[str, Any]) -> bool:
    with suppress(ValueError):
        corpus = _open(source, options)
        first = corpus.files[0].location
        if "://" in first or os.path.isfile(first):  # trying a pipe would use it up
            return next(corpus.entries(), None) is not None
    return False


def _open(source: Any, options: dict[str, Any], split: Any = None) -> FileCorpus:
    fields = [options.get(name) or [] for name in _FIELDS]
    if options.get("header_line") == 0:
        if not all(name.isdecimal() for names in fields for name in names):
            raise ValueError("With --header-line 0, give fields as column numbers from 0.")
        fields = [[int(name) for name in names] for names in fields]
    split = split or (str.split if options.get("pretokenized") else tokenize)
    layout: dict[str, Any] = {name: options.get(name) for name in _LAYOUT}
    return read_corpus(source, fields[0], fields[1], **layout, tokenizer=split)
