"""Which row of `dv` each tag gets."""

import itertools
from collections.abc import Container, Iterable, Iterator

from docrnn.text.checking import Tag

Shared = dict[Tag, int]  # the documents behind each tag that has several


def numbered(documents: Iterable[list[Tag] | None], first: int) -> Iterator[list[Tag]]:
    """Tag each document that came as a bare text with its position, counted from `first`."""
    return ([n] if tags is None else tags for n, tags in enumerate(documents, first))


def new_tags(documents: Iterable[list[Tag]], known: Container[Tag]) -> list[Tag]:
    """Return the tags that are not known yet, once each, in row order."""
    every_tag = itertools.chain.from_iterable(documents)
    return in_row_order(list(dict.fromkeys(tag for tag in every_tag if tag not in known)))


def in_row_order(tags: list[Tag]) -> list[Tag]:
    """Ints first, ascending, so that tags 0 to n-1 are rows 0 to n-1; the rest as they came."""
    numbers: list[Tag] = [*sorted(tag for tag in tags if isinstance(tag, int))]
    return numbers + [tag for tag in tags if not isinstance(tag, int)]
