"""Find the text and tag fields among the names that a file offers, and read their values."""

import functools
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from docrnn.readers.options import Field, Unreadable, option

_USUAL_TEXT_NAMES = {"body", "content", "contents", "document", "sentence", "review", "abstract"}
# What help desks and trackers call their columns, as `loose` spells them, the likeliest first.
_ITEM = "(ticket|issue|case|incident|request|conversation|complaint|problem|bug|task|workitem)"
_DESCRIPTIONS = (
    f"{_ITEM}?(description|descriptiontext|beschreibung|descripción|descrição|descrizione)",
    f"{_ITEM}?(initial|first|customer)?(message|details)|({_ITEM}|message|e?mail)(text|body)",
)
_SUBJECTS = (f"{_ITEM}?(subject|summary|title|shortdescription)",)
_TICKET_IDS = (f"{_ITEM}(key|#|number|no[.]?|nr[.]?)", f"{_ITEM}id", "number")


class Entry(NamedTuple):
    """A document as the file has it."""

    line: int
    text: str | list[str]  # a list where the file has a list of strings
    tags: list[str | int] | None = None  # None: number it
    others: Iterable[tuple[str, Any]] = ()  # the other fields, until the next entry is read
    text_fields: tuple[Field, ...] = ()  # as `text=` would name them; none in a whole file
    tag_fields: tuple[Field, ...] = ()
    names: Sequence[str] = ()  # of all the fields, in the file's order
    cells: Sequence[Any] = ()  # their values; a table's row may stop short
    title_fields: tuple[str, ...] = ()  # the subject, if the text was given its line

    @classmethod
    def whole(cls, line: int, text: str, tag: str, about: dict[str, str]) -> "Entry":
        """A file or a message: its text is no field, and `about` holds its title and the like."""
        about = {k: unicodedata.normalize("NFC", v) for k, v in about.items() if v}
        return cls(line, text, [tag], about.items(), names=list(about), cells=list(about.values()))

    @property
    def is_empty(self) -> bool:
        return not self.text or (isinstance(self.text, str) and self.text.isspace())

    def titled(self) -> "Entry":
        """With the row's subject as the text's first line: it often says more than the rest."""
        name = usual_subject(tuple(self.names)) if self.text_fields else None
        if not name or name in (*self.text_fields, *self.tag_fields):
            return self
        title, text = dict(zip(self.names, self.cells, strict=False)).get(name), self.text
        if isinstance(title, str) and isinstance(text, str) and not text.startswith(title):
            text = f"{title}\n{text}"
        return self._replace(text=text, title_fields=(name,))


@functools.lru_cache(1024)
def loose(name: str) -> str:
    """A name without its case, padding and word separators: "Doc ID " matches "doc_id"."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if not c.isspace() and c not in "_-\ufeff")


def positions(field: Field | None, names: Sequence[str]) -> list[int]:
    """Where a field is, by its exact name or else loosely. None is "text", or a usual name."""
    if isinstance(field, int):
        return [field] if field < len(names) else []
    keys = [loose(name[:200]) for name in names]
    wanted = "text" if field is None else field
    return (
        [i for i, name in enumerate(names) if name == wanted]
        or [i for i, key in enumerate(keys) if key == loose(wanted)]
        or [i for i, key in enumerate(keys) if field is None and key in _USUAL_TEXT_NAMES]
    )


def text_positions(names: Sequence[str]) -> list[int]:
    """Where the text is if nobody said: under a usual name, or else under a help desk's."""
    found = positions(None, names) or _matching(_DESCRIPTIONS, names)
    return found or (_matching(_TICKET_IDS, names) and _matching(_SUBJECTS, names))


def usual_id(names: Iterable[str]) -> str | None:
    """The field that is named like the documents' ids: "id", "Ticket ID", "Issue key"."""
    listed = list(names)
    return next((listed[i] for i in _matching(("id", *_TICKET_IDS), listed)), None)


@functools.lru_cache  # it is asked for every row
def usual_subject(names: tuple[str, ...]) -> str | None:
    return next((names[i] for i in _matching(_SUBJECTS, names)), None)


def _matching(patterns: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the names that match the first pattern that any matches."""
    keys = [loose(name[:200]) for name in names]
    matches = ([i for i, key in enumerate(keys) if re.fullmatch(p, key)] for p in patterns)
    return next(filter(None, matches), [])


def locate(field: Field | None, role: str, names: Sequence[str], line: int) -> list[int]:
    """The position of a field. Only a text can have several: the columns of one name."""
    found = text_positions(names) if field is None else positions(field, names)
    found = [0] if field is None and len(names) == 1 else found
    if len(found) == 1 or (role == "text" and len({names[i] for i in found}) == 1):
        return found
    cause = f"there is {'more than one' if found else 'no'} field {field!r}"
    cause = "cannot tell which field holds the text" if field is None else cause
    # Cut short: in a table without a header these are the user's documents.
    listed = [repr(name[:30]) for name in names[:12]] + ["..."] * (len(names) > 12)
    raise Unreadable(f"{cause} among [{', '.join(listed)}]. Choose with {option(role)}.", line)


def as_text(values: list[Any], line: int) -> str | list[str]:
    """Join the values of the text fields; null and NaN are no text."""
    items = [item for v in values for item in (v if isinstance(v, list) else [v])]
    if any(isinstance(item, dict | list | bytes) for item in items):
        fix = f"Choose a field with {option('text')}, such as 'post.body' for a nested one."
        raise Unreadable(f"the text is not a string or a list of strings. {fix}", line)
    passages = [str(item) for item in items if item is not None and item == item]
    return passages if all(isinstance(value, list) for value in values) else "\n".join(passages)


def as_tags(values: list[Any], line: int) -> list[str | int] | None:
    """Turn the values of the tag fields into strings and ints."""
    tags: list[str | int] = []
    for tag in (item for v in values for item in (v if isinstance(v, list) else [v])):
        if tag is None or tag == "" or tag != tag:  # its vector could never be looked up
            fix = f"Fill it in, or drop {option('tag')} to number the rows."
            raise Unreadable(f"the tag is empty. {fix}", line)
        if isinstance(tag, dict | list):
            raise Unreadable(f"the tag is not a string or a number. See {option('tag')}.", line)
        if isinstance(tag, float) and tag.is_integer():
            tag = int(tag)  # pandas writes 7 as 7.0 once its column has had a gap
        tag = json.dumps(tag) if isinstance(tag, bool | float) else tag
        tags.append(tag if isinstance(tag, int) else unicodedata.normalize("NFC", str(tag)))
    return tags if values else None


def by_name(cells: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    """Gather the values of the columns that share a name."""
    gathered: dict[str, list[Any]] = {}
    for name, value in cells:
        gathered.setdefault(name, []).append(value)
    return gathered


def plain(value: Any) -> Any:
    """As JSON can hold it: NaN and infinity become None, and a date a string."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
