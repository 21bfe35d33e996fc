"""From a corpus of files to an index's documents: their ids, and how the index was read."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from docrnn.readers import FileCorpus
from docrnn.readers.fields import as_tags, positions, usual_id
from docrnn.readers.options import Field
from docrnn.search import documents
from docrnn.search.documents import Document, Id
from docrnn.search.fields import columns
from docrnn.search.indexing import building
from docrnn.search.indexing.ids import spellings
from docrnn.search.storage.view import View
from docrnn.text.remembering import options_of, read_alike, with_options
from docrnn.tokenizer import tokenize
from docrnn.utils.progress import notices
from docrnn.utils.replay import Replay

logger = logging.getLogger(__name__)

Types = Mapping[str, str | None] | None

_MOST_FIELDS = 1000  # of metadata, whose names are remembered


@dataclass
class Reading:
    """How a corpus was read. An index that was given its texts has none.

    Attributes:
        options: Those that it was read with.
        text: The fields that held the text; none for plain text, or if they vary by row.
        ids: "field", "paths" or "numbers".
        has_numbers: Whether the index's int ids are only the numbers of rows.
        folder: The one from which the paths start.
    """

    options: dict[str, Any] = field(default_factory=dict)
    format: str | None = None
    text: list[Field] = field(default_factory=list)
    ids: str | None = None
    id_field: Field | None = None
    metadata: list[str] = field(default_factory=list)
    has_numbers: bool = False
    folder: str | None = None

    @classmethod
    def of(cls, now: View) -> Self | None:
        stored = now.setting("reading")
        return None if stored is None else cls(**stored)

    def save(self, now: View, types: Mapping[str, str | None]) -> None:
        """Keep it for the next files, with the types that were named for these."""
        now.remember("reading", dataclasses.asdict(self))
        columns.declare(now, types)

    @property
    def field_options(self) -> dict[str, list[str]]:
        """The options that name the same fields in another file."""
        fields = {"text": self.text, "tag": [] if self.id_field is None else [self.id_field]}
        return {option: list(map(str, names)) for option, names in fields.items() if names}

    @property
    def layout(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name not in ("text", "tag")}

    @property
    def source_of_ids(self) -> str:
        paths = "the messages" if self.format == "mbox" else "the files' names"
        sources = {"paths": paths, "numbers": "row numbers", None: "an unknown field"}
        return sources.get(self.ids, repr(self.id_field))

    def __str__(self) -> str:
        text = f"text in {', '.join(map(repr, self.text))} and " if self.text else ""
        return f"{text}ids from {self.source_of_ids}"


class Rows:
    """A corpus, read once, with its ids settled: the tags, else a column of ids, else numbers.

    Attributes:
        names: Those of all the first row's fields.
    """

    def __init__(
        self, stored: Replay[list[Document]], corpus: FileCorpus, likely: Sequence[Field] = ()
    ) -> None:
        """`likely` names fields that may hold the ids, besides those with a usual name."""
        self._stored, self.reading = stored, Reading(options_of(corpus), corpus.files[0].format)
        self.names: Sequence[str] = ()
        self._read(corpus, likely)

    def __iter__(self) -> Iterator[Document]:
        first: dict[Id, Id] = {}  # how each number was first spelled
        for id, text, fields in (document for batch in self._stored for document in batch):
            if self._column:
                id = _as_id(fields.pop(self._column))
            id = spellings(id)[0]
            if self.reading.ids == "field" and len(spellings(id)) > 1:
                id = first.setdefault(str(id), id)
            yield Document(id, text, fields)

    def _read(self, corpus: FileCorpus, likely: Sequence[Field]) -> None:
        reading, texts, metadata = self.reading, set[tuple[Field, ...]](), dict[str, None]()
        tags, count = set[str](), 0
        offers: dict[str, set[str]] = {}  # the ids that each likely column would give

        def noted() -> Iterator[Document]:
            nonlocal count
            for count, ((id, text, fields), entry) in enumerate(corpus.described(), 1):
                if count == 1:
                    self.names = list(entry.names)
                    if entry.tags is None:
                        offers.update((name, set()) for name in _id_columns([*fields], likely))
                    reading.id_field = next(iter(entry.tag_fields), None)
                if entry.tags is None:
                    for name, ids in offers.items():
                        ids.add(str(_as_id(fields.get(name))))
                    reading.ids = "numbers"
                else:
                    tags.add(str(id))
                    reading.ids = reading.ids or ("field" if entry.tag_fields else "paths")
                texts.add(entry.text_fields)
                if len(metadata) < _MOST_FIELDS:
                    metadata.update(dict.fromkeys(fields))
                yield Document(id, text, fields)

        self._stored.extend(documents.in_lists(noted()))
        if not count:
            raise ValueError("The corpus holds no documents, so nothing was written.")
        if reading.ids != "numbers" and len(tags) < count:
            logger.warning("%d rows repeat an id. The last of each is kept.", count - len(tags))
        self._column = next((name for name in offers if len(offers[name] - {""}) == count), None)
        if self._column:
            reading.ids, reading.id_field = "field", self._column
        elif offers:
            message = "The field %r has gaps or repeats, so it cannot give the ids."
            logger.warning(message, [*offers][-1])
        reading.text = list(texts.pop()) if len(texts) == 1 else []
        reading.metadata = [name for name in metadata if name != self._column]
        reading.has_numbers = reading.ids == "numbers"
        reading.folder = _folder_of(corpus) if reading.ids == "paths" else None


def build(
    path: Path, corpus: FileCorpus, recipe: building.Recipe, types: Types, replace: bool
) -> None:
    """Make an index, and settle the recipe's tokeniser. A given model says how to read."""
    building.check_free(path, replace)
    earlier = dict(getattr(recipe.model or recipe.training.get("pretrained"), "_read_with", {}))
    tags = earlier.pop("tag", [])  # those that trained a model may well be categories
    corpus = read_alike(corpus, earlier if recipe.model else {})
    corpus = with_options(corpus, options_of(corpus) | {"titled": not corpus.options.text})
    split = str.split if earlier.get("pretokenized") else corpus.options.tokenizer
    recipe.tokenizer = recipe.tokenizer or (None if split is tokenize else split)
    with recipe.scratch(path) as stored:
        rows = Rows(stored, corpus, tags)
        reading, chosen = rows.reading, columns.checked_types(types, rows.reading.metadata)
        hint = ". Updates will need --tag" * reading.has_numbers
        notices.info("ids from %s%s", reading.source_of_ids, hint)

        building.build(path, rows, recipe, replace, lambda now: reading.save(now, chosen))


def _id_columns(names: list[str], likely: Iterable[Field]) -> list[str]:
    named = [names[at] for name in likely if isinstance(name, str) for at in positions(name, names)]
    return list(dict.fromkeys(filter(None, [*named[:1], usual_id(names)])))


def _as_id(cell: Any) -> Id:
    """Empty if the cell cannot be one."""
    with contextlib.suppress(ValueError):
        if not isinstance(cell, list | bool) and (tags := as_tags([cell], 0)):
            return tags[0]
    return ""


def _folder_of(corpus: FileCorpus) -> str | None:
    location, name = corpus.files[0].location, corpus.files[0].name
    if "://" in location or os.path.isabs(name) or os.pardir in name.split("/"):
        return None
    return os.path.realpath(location.rsplit(os.sep, name.count("/") + 1)[0] or os.sep)
