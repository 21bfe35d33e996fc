"""A few lines of a hit, round the words that matched."""

import bisect
import re
from collections.abc import Collection, Iterator

from docrnn.readers.markup import readable
from docrnn.search.keywords.terms import words_of

LENGTH = 240  # characters: three lines of a terminal

_SENTENCE_END = re.compile(r"[.!?] |[。！？]")


def snippet(passage: str, words: Collection[str]) -> str:
    """The stretch of a passage with most of the words, on one line. "…" stands for a cut.

    >>> snippet("Filler comes first. " * 30 + "The kettle\\nleaks.", {"kettle"})[-37:]
    'Filler comes first. The kettle leaks.'
    """
    text = " ".join(readable(passage).split())
    if len(text) <= LENGTH:
        return text
    first, last = _densest(list(_matches(text, words)))
    earliest = max(0, min(first - (LENGTH - last + first) // 2, len(text) - LENGTH))
    start = earliest and _start(text, earliest, first)
    end = start + LENGTH
    if end < len(text) and (space := text.rfind(" ", max(last, end - 40), end + 1)) > 0:
        end = space
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def marks(text: str, words: Collection[str]) -> list[tuple[int, int]]:
    """Where the words stand in a text: spans in order, of which no two touch."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in _matches(text, words):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _matches(text: str, words: Collection[str]) -> Iterator[tuple[int, int, str]]:
    for piece in re.finditer(r"\S+", text) if words else ():
        found = []
        for word in {word for word in words_of(piece[0]) if word in words}:
            pattern = re.escape(word)
            if word.isascii():
                pattern = f"(?<![a-z0-9]){pattern}(?![a-z0-9])"
            # A word may be stored in another form than it is written in: then mark all its piece.
            spans = [match.span() for match in re.finditer(pattern, piece[0], re.IGNORECASE)]
            found += [(*span, word) for span in spans or [(0, len(piece[0]))]]
        yield from ((piece.start() + a, piece.start() + b, word) for a, b, word in sorted(found))


def _densest(matches: list[tuple[int, int, str]]) -> tuple[int, int]:
    """The span of the matches that fit in a snippet and hold most different words."""
    starts, best = [start for start, _, _ in matches], ((0, 0), (0, 0))
    for at, start in enumerate(starts):
        near = matches[at : bisect.bisect(starts, start + LENGTH * 3 // 4)]
        worth = len({word for _, _, word in near}), len(near)
        if worth > best[0]:
            best = worth, (start, min(near[-1][1], start + LENGTH))
    return best[1]


def _start(text: str, earliest: int, latest: int) -> int:
    """The start of a sentence, or else of a word, between two places."""
    if sentence := _SENTENCE_END.search(text, earliest, latest):
        return sentence.end()
    return text.find(" ", earliest, latest) + 1 or earliest
