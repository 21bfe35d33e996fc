"""`read_corpus`: files in, tokenised and tagged documents out."""

import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from docrnn.readers.decoding import read_lines
from docrnn.readers.fields import Entry
from docrnn.readers.mail import count_messages, read_mailbox
from docrnn.readers.objects import read_json, read_objects
from docrnn.readers.options import (
    DOCUMENT_FORMATS,
    RECORD_FORMATS,
    Field,
    Options,
    as_fields,
    option,
    problem,
)
from docrnn.readers.packing import office_format, unpacked
from docrnn.readers.parquet import parquet_rows
from docrnn.readers.sources import File, Source, find_files, format_of
from docrnn.readers.table import read_table
from docrnn.readers.whole_files import read_whole
from docrnn.readers.workbook import read_workbook
from docrnn.tokenizer import tokenize
from docrnn.utils.files import MODEL_MAGIC

if TYPE_CHECKING:
    from gensim.models.doc2vec import TaggedDocument

logger = logging.getLogger(__name__)

_MAGIC = {b"%PDF-": "pdf", b"PAR1\x15": "parquet"}
_NOT_TEXT = {
    MODEL_MAGIC: "is a model, not text. Open it with DocRNN.load",
    b"{\\rtf": "is Rich Text. Save it as .docx or plain text",
    b"\xd0\xcf\x11\xe0": "is locked with a password, or in an old format (.doc, .xls, .msg). "
    "Save it as .docx, .xlsx or .eml, without a password",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')
_HEADER_START = re.compile(r'(\S*[,;\t|]"?text"?([,;\t|]\S*)?|"?text"?[,;\t|]\S+)\s*', re.I)


class Record(NamedTuple):
    id: str | int  # the first tag
    text: str
    fields: dict[str, Any]  # those that are neither text nor tag, as JSON could hold them


@dataclass(frozen=True, repr=False)
class FileCorpus:
    """The documents that `read_corpus` found. Each iteration reads them again, one at a time."""

    files: tuple[File, ...]
    options: Options

    def __iter__(self) -> Iterator["TaggedDocument"]:
        from gensim.models.doc2vec import TaggedDocument  # gensim takes a second to import

        for number, (words, tags) in enumerate(self.unnumbered()):
            yield TaggedDocument(words, [number] if tags is None else tags)

    def __repr__(self) -> str:
        others = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        return f"<FileCorpus of {self.files[0].location}{others}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return FileCorpus, ((), None), ([tuple(file) for file in self.files], vars(self.options))

    def __setstate__(self, state: Any) -> None:
        if not isinstance(state, dict):  # the first release pickled the attributes themselves
            state = {"files": tuple(File(*f) for f in state[0]), "options": Options(**state[1])}
        vars(self).update(state)

    def records(self) -> Iterator[Record]:
        """Yield each document untokenised, as (id, text, its other fields)."""
        return (_record(number, entry, "\n".join) for number, entry in enumerate(self.entries()))

    def described(self) -> Iterator[tuple[Record, Entry]]:
        """Records in which columns of one name make a list, and where each came from."""
        for number, entry in enumerate(self.entries()):
            yield _record(number, entry, list), entry

    def unnumbered(self) -> Iterator[tuple[list[str], list[str | int] | None]]:
        """Yield (words, tags), with None for the tags where a document is to get its number."""
        split = self.options.tokenizer
        for _, text, tags, *_ in self.entries():
            if isinstance(text, list) and split is not str.split:
                text = "\n".join(text)
            yield split(text) if isinstance(text, str) else text, tags

    def entries(self) -> Iterator[Entry]:
        """Yield each document as its file has it. Every other reading goes through this."""
        skipped = 0
        for file in self.files:
            try:
                warned = False
                for entry in _read(file, self.options):
                    entry = entry.titled() if self.options.titled else entry
                    if entry.text_fields and not warned and (warned := entry.is_empty):
                        message = "%s, line %d: a row without text is read as an empty document."
                        logger.warning(message, file.location, entry.line)
                    yield entry
            except (ValueError, PermissionError, FileNotFoundError) as error:
                if not file.may_be_skipped:
                    raise
                logger.warning("Skipped: %s", error)
                skipped += 1
        if skipped:
            logger.warning("%d of %d files were skipped.", skipped, len(self.files))


FileCorpus.__module__ = "docrnn"  # the name in pickles


def read_corpus(
    source: Source | Sequence[Source],
    text: Field | Sequence[Field] | None = None,
    tag: Field | Sequence[Field] | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_line: int | None = None,
    quoted: bool | None = None,
    sheet: str | None = None,
    tokenizer: Callable[[str], list[str]] = tokenize,
) -> FileCorpus:
    """Stream `TaggedDocument`s from files, as often as they are asked for.

    Args:
        source: A path, URL, folder or pattern such as "logs/*.jsonl.gz", or a list of those.
        text: The field that holds the text: a name, a column's position from 0, or a list of
            fields to join. By default "text", the only field, or one with a name like "body"
            or "description".
        tag: The field, or fields, to tag documents by. By default documents are numbered from
            0, and files that are one document each are tagged with their paths.
        format: "lines" (a document a line), "files" (a document a file), "jsonl", "json",
            "csv", "tsv", "xlsx", "parquet", "pdf", "docx", "html", "eml" or "mbox". By default
            the extension decides.
        encoding: The files' encoding, such as "cp1250". By default it is detected.
        delimiter: Needed only if it isn't a comma, tab, semicolon or bar.
        header_line: The line of a table's header, from 1; 0 if there is none.
        quoted: Whether double quotes in a table enclose fields or are plain characters.
        sheet: The name of the sheet to read, if a workbook has several.
        tokenizer: A function from a text to its tokens. `str.split` suits files that are
            tokenised already, and keeps a JSON list of tokens as it is.

    Raises:
        ValueError: While iterating, if a file is damaged or ambiguous. The message names the
            file, the line and the option that settles it. But among several files that are one
            document each, one that cannot be read is skipped, with a logged warning.

    Example:
        model = DocRNN(read_corpus("reviews.csv", text=["title", "body"], tag="id"))
    """
    fields = as_fields("text", text), as_fields("tag", tag)
    options = Options(*fields, format, encoding, delimiter, header_line, quoted, tokenizer, sheet)
    files = find_files(source, format)
    plain = next((file for file in files if file.format not in (None, *RECORD_FORMATS)), None)
    if plain and options.has_fields:
        fix = f"Drop the options for fields, or pass {option('format', 'csv')}."
        kind = "plain text" if plain.format in ("lines", "files") else plain.format
        raise ValueError(f"{plain.location} is read as {kind}, which has no fields. {fix}")
    return FileCorpus(files, options)


def _record(number: int, entry: Entry, combine: Callable[[list[str]], Any]) -> Record:
    """`combine` makes one value of those that a row has in columns of one name."""
    by_name, fields = defaultdict(list), {}
    for name, value in entry.others:
        by_name[name].append(value)
    for name, values in by_name.items():
        filled = list(filter(None, values)) or values[:1]
        fields[name] = combine(filled) if filled[1:] else filled[0]
    plain = json.loads(json.dumps(fields, default=str), parse_constant=lambda _: None)
    text = entry.text if isinstance(entry.text, str) else "\n".join(entry.text)
    return Record(entry.tags[0] if entry.tags else number, text, plain)


def _read(file: File, options: Options) -> Iterator[Entry]:
    """The format is that of the content if it is binary, or else that of the name."""
    name = file.location
    if file.unwanted:
        raise ValueError(f"{name} {file.unwanted}.")
    with unpacked(name) as (stream, inner_name):  # opened once a pass, so that a pipe works too
        for magic, cause in _NOT_TEXT.items():
            if stream.peek().startswith(magic):
                raise ValueError(f"{name} {cause}.")
        by_content = _MAGIC.get(stream.peek()[:5]) or office_format(stream)
        format = by_content or (not options.format and format_of(inner_name)) or file.format
        if format == "parquet":
            yield from read_objects(name, enumerate(parquet_rows(file, stream), 1), options)
        elif format in DOCUMENT_FORMATS:
            yield read_whole(file, stream, format, options.encoding)
        elif by_content == "xlsx":
            yield from read_workbook(name, stream, options)
        elif format == "mbox" or (format is None and count_messages(stream.peek())):
            yield from read_mailbox(file, stream, options.encoding)
        else:
            yield from _read_text(file, stream, format, options)


def _read_text(file: File, stream: io.BufferedReader, format: str | None, options: Options) -> Any:
    lines = read_lines(file.location, stream, options.encoding)
    start = list(islice(lines, 1))
    lines = chain(start, lines)
    format = format or _guess_format(file.location, "".join(start)[:1000], options)
    if format == "files":
        if count_messages((text := "".join(lines)).encode()) > 1:
            raise ValueError(f"{file.location} is a mailbox. Name it as a corpus, or add .mbox.")
        return [Entry(1, text, [file.tag])]
    if format == "lines":
        return (Entry(number, line.rstrip("\r\n")) for number, line in enumerate(lines, 1))
    if format in ("json", "jsonl"):
        return read_json(file.location, lines, options, whole=format == "json")
    return read_table(file.location, lines, options, tabs=format == "tsv")


def _guess_format(file: str, first_line: str, options: Options) -> str:
    """A name that tells nothing means lines, unless the options speak of fields."""
    is_json = _JSON_START.match(first_line)
    if options.has_fields:
        return "jsonl" if is_json else "csv"
    if is_json or _HEADER_START.fullmatch(first_line):
        kind, format = ("JSON", "jsonl") if is_json else ("a table's header", "csv")
        fix = f"Pass {option('format', format)}, or {option('format', 'lines')} for plain text."
        raise problem(file, 1, f"this looks like {kind}. {fix}")
    return "lines"
