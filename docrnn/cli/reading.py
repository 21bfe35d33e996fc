"""Open the corpus that a command's arguments name, and say what was read."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from docrnn.cli.stderr import say
from docrnn.readers import FileCorpus, read_corpus
from docrnn.readers.fields import Entry, usual_subject
from docrnn.readers.sources import find_files
from docrnn.text.remembering import FIELDS, LAYOUT, fields_of, read_alike, with_options
from docrnn.tokenizer import tokenize


class ReportedCorpus(FileCorpus):
    """Says what its first whole reading found."""

    is_reported = False

    def entries(self) -> Iterator[Entry]:
        documents, empty, read_from = 0, 0, set()
        for entry in super().entries():
            documents, empty = documents + 1, empty + entry.is_empty
            read_from.add((entry.title_fields, entry.text_fields, entry.tag_fields))
            yield entry
        if not self.is_reported:
            fields = "".join(sorted(_in_words(*taken) for taken in read_from if taken[1]))
            say(f"documents read: {documents:,} ({empty:,} empty){fields}")
        self.is_reported = True


def _in_words(*fields: tuple) -> str:
    roles = zip(("title", "text", "tags"), fields, strict=True)
    return "; " + ", ".join(f"{role} in {', '.join(map(repr, own))}" for role, own in roles if own)


def files_of(args: Namespace) -> list[str]:
    return [file.location for file in find_files(args.corpus, args.format)] if args.corpus else []


def given_options(args: Namespace) -> dict[str, Any]:
    """How a command that trains reads its corpus. What it saves remembers them."""
    given = {name: getattr(args, name) for name in FIELDS + LAYOUT}
    given["pretokenized"] = args.pretokenized or None
    is_label = usual_subject((getattr(args, "label", None) or "",))
    given["titled"] = not (args.text or is_label) or None
    return {name: value for name, value in given.items() if value is not None}


def open_corpus(
    args: Namespace, trained_with: dict[str, Any] | None = None, split: Any = None
) -> FileCorpus:
    """Open `args.corpus`, to train on it or else to read it like what was `trained_with`."""
    split = split or (str.split if args.pretokenized else tokenize)
    corpus = read(args, args.corpus, args.text, args.tag, split)
    corpus = ReportedCorpus(corpus.files, corpus.options)
    if trained_with is None:
        return with_options(corpus, given_options(args))
    return read_alike(corpus, trained_with)


def read(args: Namespace, source: Any, text: Any, tag: Any, split: Any) -> FileCorpus:
    """Open any source, with the command's options for files."""
    layout = {name: getattr(args, name) for name in LAYOUT}
    text, tag = (fields_of(layout | {"text": text, "tag": tag}, name) for name in FIELDS)
    return read_corpus(source, text, tag, **layout, tokenizer=split)
