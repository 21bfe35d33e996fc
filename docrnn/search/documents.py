"""Documents going into an index and coming out of it."""

import datetime
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from docrnn.search.keywords.snippets import snippet
from docrnn.text.checking import as_tag
from docrnn.text.passages import Span

Id = str | int

_BATCH_DOCUMENTS = 4096
_BATCH_CHARACTERS = 4_000_000
_ENDED = object()


class Document(NamedTuple):
    """A document as it was added."""

    id: Id
    text: str
    metadata: dict[str, Any]


class _HitFields(NamedTuple):
    id: Id
    score: float
    text: str
    metadata: dict[str, Any]


class Hit(_HitFields):
    """A document that was found. Its score runs from 0 to 1, and compares across queries.

    It unpacks into `id`, `score`, `text` and `metadata`.
    """

    _span: Span | None = None
    words: Sequence[str] = ()  # of the query or the text, that the document may share

    @property
    def span(self) -> Span:
        """The (start, end) in `text` of the passage that matched best. A short text is one."""
        return self._span or (0, len(self.text))

    @property
    def snippet(self) -> str:
        """A few lines of that passage, around the words that matched."""
        return snippet(self.text[slice(*self.span)], set(self.words))

    @property
    def page(self) -> int | None:
        """That passage's page in a PDF, from 1. None for a text without pages."""
        if "\f" not in self.text and not str(self.id).lower().endswith(".pdf"):
            return None
        start, end = self.span
        return 1 + self.text.count("\f", 0, end - len(self.text[start:end].lstrip()))


class Pair(NamedTuple):
    """Two documents in the order of the index, their score, and the words that count most."""

    first: Document
    second: Document
    score: float
    words: list[str]


def checked_id(id: Any) -> Id:
    tag = as_tag(id)
    if tag is None:
        raise TypeError(f"Expected a str or an int as an id, received {type(id).__name__}.")
    if isinstance(tag, int) and tag.bit_length() > 63:
        raise ValueError("An int id must fit in 64 bits. Give a longer one as a str.")
    return tag


def check_count(name: str, count: Any, least: int = 1) -> None:
    if not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} must be a whole number from {least}, not {count!r}.")


def checked(ids: Any, texts: Any, metadata: Any) -> Iterator[Document]:
    """Read the arguments of `add` side by side."""
    if hasattr(metadata, "itertuples"):  # a DataFrame, whose own iteration gives its column names
        metadata = metadata.convert_dtypes().to_dict("records") or None
    columns = {"ids": ids, "texts": texts} | ({} if metadata is None else {"metadata": metadata})
    for name, column in columns.items():
        single = isinstance(column, str | bytes | Mapping) or hasattr(column, "itertuples")
        if single or not isinstance(column, Iterable):
            raise TypeError(
                f"Expected a list as `{name}`, with an item for each document, received "
                f"{type(column).__name__}."
            )
    for position, row in enumerate(itertools.zip_longest(*columns.values(), fillvalue=_ENDED)):
        for name, item in zip(columns, row, strict=True):
            if item is _ENDED:
                raise ValueError(
                    f"`{name}` ends after {position:,} items, before the others. Give an item for "
                    "each document."
                )
        try:
            yield _document(*row)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Document {position}: {error}") from None


def _document(id: Any, text: Any, metadata: Any = None) -> Document:
    if not isinstance(text, str):
        raise TypeError(f"Expected a str as the text, received {type(text).__name__}.")
    if not isinstance(metadata, Mapping | None):
        raise TypeError(f"Expected a dict as metadata, received {type(metadata).__name__}.")
    return Document(checked_id(id), text, plain(metadata or {}))


def plain(value: Any) -> Any:
    """Return `value` as JSON holds it. Dates become ISO text."""
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]") if "ns" in value.dtype.name else value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat() if value == value else None  # pandas' NaT differs from itself
    if isinstance(value, Mapping):
        return {checked_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(plain, value))
    raise TypeError(
        f"Metadata holds text, numbers, dates, None, lists and dicts, not {type(value).__name__}."
    )


def checked_key(key: Any) -> str:
    if not isinstance(key, str):
        raise TypeError(f"Expected a str as a key of metadata, received {type(key).__name__}.")
    return key


def in_lists(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Cut a stream into lists of bounded size."""
    batch: list[Document] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """As `in_lists`, but of two in one list with one id, the later stays."""
    return (list({each.id: each for each in batch}.values()) for batch in in_lists(documents))
