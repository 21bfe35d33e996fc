"""Ids as files and command lines give them, where ticket 1042 and ticket "1042" are one."""

import re
from typing import TYPE_CHECKING

from docrnn.search.documents import Id
from docrnn.search.storage.tables import Tables

if TYPE_CHECKING:
    from docrnn.search.index import Index

# pandas writes 7 as 7.0 once its column has had a gap. "007" is a name.
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0)?")


def spellings(id: Id) -> list[Id]:
    """The id itself, and then the other ways in which a file may have written it."""
    if isinstance(id, int) and id.bit_length() > 63:
        return [str(id)]
    if not (match := _WHOLE_NUMBER.fullmatch(str(id))) or int(match[1]).bit_length() > 63:
        return [id]
    return list(dict.fromkeys([id, match[1], int(match[1]), f"{match[1]}.0"]))


def held(now: Tables, id: Id) -> list[Id]:
    """The spellings of an id that the index holds."""
    return [each for each in spellings(id) if now.slot_of(each) is not None]


def stored(index: "Index", typed: str) -> list[Id]:
    """The ids that a text on the command line means."""
    with index._store.reading() as now:
        found = [id for id in held(now, typed) if str(id) == typed] or held(now, typed)[:1]
        # Where rows were numbered, row 7 is not ticket "7".
        return found[:1] if now.setting("reading", {}).get("has_numbers") else found


def required(index: "Index", typed: str) -> Id:
    if not (found := stored(index, typed)):
        raise ValueError(f"The index has no document with the id {typed!r}.")
    return found[0]
