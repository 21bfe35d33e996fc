"""Find the text and tag fields among the names that a table or a JSON object offers."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from docrnn.readers.options import Field, option, problem

# Tried, when there is no field called "text", if exactly one of them is present.
_USUAL_TEXT_NAMES = {"body", "content", "contents", "document", "sentence", "review", "abstract"}


class Record(NamedTuple):
    """A document as the file has it."""

    passages: str | list[str]  # a list where the file has a list of strings
    tags: list[str | int] | None  # None: number it


def loose(name: str) -> str:
    """A name without its case, padding and word separators: "Doc ID " matches "doc_id"."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if not c.isspace() and c not in "_-\ufeff")


def positions(field: str, names: Sequence[str]) -> list[int]:
    """Where a field is among the names: exact matches if there are any, or else loose ones."""
    exact = [i for i, name in enumerate(names) if name == field]
    wanted = loose(field)
    return exact or [i for i, name in enumerate(names) if loose(name) == wanted]


def text_positions(names: Sequence[str]) -> list[int]:
    """The fields that could hold the text, when the user named none."""
    usual = [i for i, name in enumerate(names) if loose(name) in _USUAL_TEXT_NAMES]
    return positions("text", names) or usual


def locate(field: Field | None, role: str, names: Sequence[str], file: str, line: int) -> int:
    """The position of one field; None asks for the text by its usual names."""
    if field is None:
        found = [0] if len(names) == 1 else text_positions(names)
    elif isinstance(field, int):
        found = [field] if field < len(names) else []
    else:
        found = positions(field, names)
    if len(found) != 1:
        raise unknown_field(field, role, names, file, line, several=bool(found))
    return found[0]


def unknown_field(
    field: Field | None, role: str, names: Sequence[str], file: str, line: int, several: bool
) -> ValueError:
    """The error for a field that is missing, or that matches more than one name."""
    if field is None:
        cause = "cannot tell which field holds the text"
    else:
        cause = f"there is {'more than one' if several else 'no'} field {field!r}"
    # Cut short: in a table without a header these are the user's documents.
    listed = [repr(name[:30]) for name in names[:12]] + ["..."] * (len(names) > 12)
    return problem(file, line, f"{cause} among [{', '.join(listed)}]. Choose with {option(role)}.")


def missing_tag(file: str, line: int) -> ValueError:
    """The error for a record whose tag is empty: its vector could never be looked up."""
    return problem(
        file, line, f"the tag is empty. Fill it in, or drop {option('tag')} to number the rows."
    )
