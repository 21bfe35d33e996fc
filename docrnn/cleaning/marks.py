"""The stretches of a text that are set aside, and what is left between them."""

from collections.abc import Iterable

Mark = tuple[int, int, str]  # a start, an end, and the reason that a user is shown


def in_order(marks: Iterable[Mark]) -> list[Mark]:
    """Sort marks, and join neighbours of one kind. Where two overlap, the earlier one holds."""
    found: list[Mark] = []
    for start, end, reason in sorted(marks, key=lambda mark: (mark[0], -mark[1])):
        done = found[-1][1] if found else 0
        if end > max(start, done):
            joins = found and start <= done and found[-1][2] == reason
            found.append((found.pop()[0] if joins else max(start, done), end, reason))
    return found


def between(marks: Iterable[Mark], length: int) -> list[tuple[int, int]]:
    """What the marks leave of a text."""
    edges = [0, *(edge for mark in in_order(marks) for edge in mark[:2]), length]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def without(text: str, marks: Iterable[Mark]) -> str:
    pieces = (text[start:end] for start, end in between(marks, len(text)))
    return "".join(each if each[-1].isspace() else each + " " for each in pieces).strip()


def shifted(marks: Iterable[Mark], by: int) -> list[Mark]:
    return [(start + by, end + by, reason) for start, end, reason in marks]
