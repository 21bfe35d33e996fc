"""Read new files as those were read that made a model, a classifier or an index."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

from docrnn.readers.corpus import FileCorpus
from docrnn.readers.options import DOCUMENT_FORMATS, Field, Options, option

FIELDS = ("text", "tag")
LAYOUT = ("format", "encoding", "delimiter", "header_line", "quoted", "sheet")


def options_of(corpus: FileCorpus) -> dict[str, Any]:
    """The options that a corpus was given, in the form that saved files hold."""
    own = corpus.options
    fields = {name: list(getattr(own, name)) or None for name in FIELDS}
    flags = {"pretokenized": own.tokenizer is str.split or None, "titled": own.titled or None}
    found = fields | {name: getattr(own, name) for name in LAYOUT} | flags
    return {name: value for name, value in found.items() if value is not None}


def with_options(corpus: FileCorpus, options: Mapping[str, Any]) -> FileCorpus:
    """The same files and tokeniser, with these options in place of the corpus's own."""
    layout: dict[str, Any] = {name: options.get(name) for name in LAYOUT}
    text, tag = (fields_of(options, name) for name in FIELDS)
    titled, files = bool(options.get("titled")), corpus.files
    if layout["format"] not in (None, corpus.options.format):
        whole = (*DOCUMENT_FORMATS, "mbox")
        files = tuple(
            f if f.format in whole else f._replace(format=layout["format"]) for f in files
        )
    new = Options(text, tag, **layout, tokenizer=corpus.options.tokenizer, titled=titled)
    return dataclasses.replace(corpus, files=files, options=new)


def fields_of(options: Mapping[str, Any], name: str) -> tuple[Field, ...]:
    """Where a table has no header, "2" is the third column."""
    fields = options.get(name) or ()
    if options.get("header_line") != 0:
        return tuple(fields)
    if not all(str(field).isdecimal() for field in fields):
        raise ValueError(f"With {option('header_line', 0)}, give fields as column numbers from 0.")
    return tuple(map(int, fields))


def read_alike(corpus: FileCorpus, earlier: Mapping[str, Any]) -> FileCorpus:
    """Take the options that the corpus was not given from `earlier`, as far as they fit."""
    given = options_of(corpus)
    if earlier.get("titled") and "text" not in given:
        given["titled"] = True
    first = corpus.files[0].location
    if earlier and ("://" in first or os.path.isfile(first)):  # trying a pipe would use it up
        for kept in _subsets(earlier):
            with suppress(ValueError):
                alike = with_options(corpus, kept | given)
                if next(FileCorpus.entries(alike), None):  # a subclass would report this trial
                    return alike
    return with_options(corpus, given)


def _subsets(earlier: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """As many of the fields as fit; and another file's layout only if this one needs it."""
    if earlier.get("header_line") == 0:  # columns by number would fit any table
        yield {}
    for fields, layout in product([FIELDS, ("text",), ("tag",), ()], [(), LAYOUT]):
        yield {name: value for name, value in earlier.items() if name in fields + layout}
