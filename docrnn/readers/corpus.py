"""`read_corpus`: files in, tokenised and tagged documents out."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

from docrnn.readers.fields import Record
from docrnn.readers.jsonl import read_jsonl
from docrnn.readers.lines import read_lines
from docrnn.readers.options import Field, Options, as_fields, option, problem
from docrnn.readers.sources import File, Source, find_files
from docrnn.readers.table import read_table
from docrnn.tokenizer import tokenize

if TYPE_CHECKING:
    from gensim.models.doc2vec import TaggedDocument

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')
_HEADER_START = re.compile(r'(\S*[,;\t|]"?text"?([,;\t|]\S*)?|"?text"?[,;\t|]\S+)\s*', re.I)


@dataclass(frozen=True, repr=False)
class FileCorpus:
    """Documents in files. Each iteration reads them again, and holds one at a time."""

    files: tuple[File, ...]
    options: Options

    def __iter__(self) -> Iterator["TaggedDocument"]:
        from gensim.models.doc2vec import TaggedDocument  # gensim takes a second to import

        for number, (words, tags) in enumerate(self.unnumbered()):
            yield TaggedDocument(words, [number] if tags is None else tags)

    def __repr__(self) -> str:
        others = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        return f"<FileCorpus of {self.files[0].location}{others}>"

    def unnumbered(self) -> Iterator[tuple[list[str], list[str | int] | None]]:
        """Yield (words, tags), with None for the tags where a document is to get its number."""
        tokenizer = self.options.tokenizer
        for file in self.files:
            for passages, tags in _records(file, self.options):
                if tags is not None:
                    tags = [
                        unicodedata.normalize("NFC", t) if isinstance(t, str) else t for t in tags
                    ]
                if isinstance(passages, str):
                    yield tokenizer(passages), tags
                elif tokenizer is str.split:
                    yield passages, tags
                else:
                    yield tokenizer("\n".join(passages)), tags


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
    tokenizer: Callable[[str], list[str]] = tokenize,
) -> FileCorpus:
    """Stream `TaggedDocument`s from files, as often as they are asked for.

    Args:
        source: A path, URL, folder or pattern such as "logs/*.jsonl.gz", or a list of those.
        text: The field that holds the text: a name, a column's position from 0, or a list of
            fields to join. By default "text", the only field, or one with a name like "body".
        tag: The field, or fields, to tag documents by. By default documents are numbered from
            0, and the text files of a folder are tagged with their paths inside it.
        format: "lines" (a document a line), "files" (a document a file), "jsonl", "csv" or
            "tsv". By default the extension decides.
        encoding: Needed only if it isn't UTF-8, UTF-16, UTF-32 or Windows-1252.
        delimiter: Needed only if it isn't a comma, tab, semicolon or bar.
        header_line: The line of a table's header, from 1; 0 if there is none.
        quoted: Whether double quotes in a table enclose fields or are plain characters.
        tokenizer: A function from a text to its tokens. `str.split` suits files that are
            tokenised already, and keeps a JSON list of tokens as it is.

    Raises:
        ValueError: While iterating, if a file is damaged or ambiguous. The message names the
            file, the line and the option that settles it.
    """
    options = Options(
        text=as_fields("text", text),
        tag=as_fields("tag", tag),
        format=format,
        encoding=encoding,
        delimiter=delimiter,
        header_line=header_line,
        quoted=quoted,
        tokenizer=tokenizer,
    )
    files = find_files(source, format)
    plain = next((file for file in files if file.format in ("lines", "files")), None)
    if plain and (options.text or options.tag or options.describes_table):
        raise ValueError(
            f"{plain.location} is read as plain text, which has no fields. Drop the options for "
            f"fields and tables, or pass {option('format', 'csv')} or {option('format', 'jsonl')}."
        )
    return FileCorpus(files, options)


def _records(file: File, options: Options) -> Iterator[Record]:
    # Opened once a pass, so that a pipe works too.
    with closing(read_lines(file.location, options.encoding)) as stream:
        start = list(islice(stream, 1))
        lines = chain(start, stream)
        format = file.format or _guess_format(file.location, "".join(start)[:1000], options)
        if format == "files":
            yield Record("".join(lines), [file.name])
        elif format == "lines":
            yield from (Record(line.rstrip("\r\n"), None) for line in lines)
        elif format == "jsonl":
            yield from read_jsonl(file.location, lines, options)
        else:
            yield from read_table(file.location, lines, options, tabs=format == "tsv")


def _guess_format(file: str, first_line: str, options: Options) -> str:
    """Choose a format for a file whose extension doesn't name one."""
    is_json = _JSON_START.match(first_line)
    if options.text or options.tag or options.describes_table:
        return "jsonl" if is_json else "csv"
    if is_json or _HEADER_START.fullmatch(first_line):
        kind, format = ("JSON", "jsonl") if is_json else ("a table's header", "csv")
        raise problem(
            file,
            1,
            f"this looks like {kind}. Pass {option('format', format)}, or "
            f"{option('format', 'lines')} if each line is a document.",
        )
    return "lines"
