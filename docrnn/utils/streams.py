"""Cut a stream into lists of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def in_batches(
    items: Iterable[_Item], size_of: Callable[[_Item], int], most_size: int, most_items: int
) -> Iterator[list[_Item]]:
    """An item that is larger than `most_size` comes alone."""
    batch, room = list[_Item](), most_size
    for item in items:
        size = size_of(item)
        if batch and (size > room or len(batch) == most_items):
            yield batch
            batch, room = [], most_size
        batch.append(item)
        room -= size
    if batch:
        yield batch
