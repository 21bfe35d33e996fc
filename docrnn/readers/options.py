"""How to read a corpus: the options, their checks, and how messages name them."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from docrnn.tokenizer import tokenize

RECORD_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet")
DOCUMENT_FORMATS = ("pdf", "docx", "html", "eml")
FORMATS = ("lines", "files", *RECORD_FORMATS, *DOCUMENT_FORMATS, "mbox")

MOST_BYTES = 100_000_000  # of a document, unpacked

Field = str | int


class Unreadable(ValueError):
    """What is wrong with a file, or with one line of it. `unpacked` puts the file's name first."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.place = " " if line is None else f", line {line}: "


@dataclass(frozen=True)
class Options:
    """The arguments of `read_corpus`, checked. Empty or None means "find it out"."""

    text: tuple[Field, ...] = ()
    tag: tuple[Field, ...] = ()
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    quoted: bool | None = None
    tokenizer: Callable[[str], list[str]] = tokenize
    sheet: str | None = None
    titled: bool = False  # start each text with its row's subject, which stays a field too

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}.")
        if not is_encoding(self.encoding or "utf-8"):
            raise ValueError(f"Unknown encoding {self.encoding!r}. Try utf-8 or cp1251.")
        if self.delimiter is not None and not re.fullmatch('[^"\r\n]', self.delimiter):
            raise ValueError(f"delimiter must be one character, not {self.delimiter!r}.")
        if self.header_line is not None and not _is_count(self.header_line):
            raise ValueError(f"header_line must be from 1, or 0 for none: {self.header_line!r}.")
        if self.quoted not in (None, True, False):
            raise TypeError(f"quoted must be True, False or None, not {self.quoted!r}.")
        if not callable(self.tokenizer):
            raise TypeError("tokenizer must be a function from a str to a list, like str.split.")

    @property
    def has_fields(self) -> bool:
        """Whether an option was given that plain text cannot use."""
        table = (self.delimiter, self.header_line, self.quoted, self.sheet)
        return bool(self.text or self.tag) or any(value is not None for value in table)


def as_fields(name: str, value: Field | Sequence[Field] | None) -> tuple[Field, ...]:
    """Turn the `text` or `tag` argument into a tuple of names and positions."""
    fields = () if value is None else value if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(field, str) or _is_count(field) for field in fields):
        raise TypeError(f"{name} must be a name, a position from 0 or a list of those: {value!r}.")
    return tuple(fields)  # type: ignore[arg-type]


def is_encoding(name: str) -> bool:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        return False
    return True


def option(name: str, value: object = ...) -> str:
    """Spell an option for both kinds of user: `header_line=3 (--header-line 3)`."""
    flag = name.replace("_", "-")
    if value is ...:
        return f"{name}= (--{flag})"
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    return f"{name}={value!r} (--{flag} {value})"


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        limit = f"the limit for one document, {MOST_BYTES // 10**6} MB unpacked"
        raise Unreadable(f"is larger than {limit}. Split it, or save its text as .txt.")


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0
