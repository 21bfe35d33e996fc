"""`read_corpus`: files in, tokenised and tagged documents out."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from docrnn.readers.fields import Entry, by_name, plain
from docrnn.readers.formats import read_file
from docrnn.readers.options import RECORD_FORMATS, Field, Options, as_fields, option
from docrnn.readers.sources import File, Source, find_files
from docrnn.tokenizer import tokenize

if TYPE_CHECKING:
    from gensim.models.doc2vec import TaggedDocument

logger = logging.getLogger(__name__)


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
        return ((self.words(entry), entry.tags) for entry in self.entries())

    def words(self, entry: Entry) -> list[str]:
        """An entry's tokens. With `str.split`, a list in the file holds them already."""
        split, text = self.options.tokenizer, entry.text
        if isinstance(text, str):
            return split(text)
        return text if split is str.split else split("\n".join(text))

    def entries(self) -> Iterator[Entry]:
        """Yield each document as its file has it. Every other reading goes through this."""
        skipped = 0
        for file in self.files:
            try:
                warned = False
                for entry in read_file(file, self.options):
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
    for file in files if options.has_fields else ():
        if file.format not in (None, *RECORD_FORMATS):
            kind = "plain text" if file.format in ("lines", "files") else file.format
            fix = f"Drop the options for fields, or pass {option('format', 'csv')}."
            raise ValueError(f"{file.location} is read as {kind}, which has no fields. {fix}")
    return FileCorpus(files, options)


def _record(number: int, entry: Entry, combine: Callable[[list[str]], Any]) -> Record:
    """`combine` makes one value of those that a row has in columns of one name."""
    fields = {}
    for name, values in by_name(entry.others).items():
        filled = list(filter(None, values)) or values[:1]
        fields[name] = combine(filled) if filled[1:] else filled[0]
    text = entry.text if isinstance(entry.text, str) else "\n".join(entry.text)
    return Record(entry.tags[0] if entry.tags else number, text, plain(fields))
