"""From a document to the texts that keywords and the model see of it."""

import bisect
import itertools
import re
from typing import NamedTuple

from docrnn.cleaning import Cleaner
from docrnn.readers.markup import readable
from docrnn.search.documents import Document
from docrnn.search.keywords.terms import words_of
from docrnn.text.passages import Span, passages

_LONGEST_TITLE = _LONGEST_LINK = 300  # characters
_UNBROKEN = re.compile(r"\S+")
_ANCHORS = (48, 24, 12, 6)  # characters from a passage's start, to be found again in its HTML
_MOST_MARKUP = 200_000  # characters between two passages


class Passage(NamedTuple):
    """The model sees `cleaned`. Keywords see `set_aside` too, and weigh the title more."""

    span: Span  # in the stored text
    cleaned: str
    set_aside: str
    is_opening: bool


class Prepared(NamedTuple):
    """A short document is its own only passage."""

    document: Document
    cleaned: str
    passages: list[Passage]

    @property
    def embedded(self) -> list[str]:
        """The texts that get a vector: its own, and if it is long, its passages'."""
        return [self.cleaned, *(each.cleaned for each in self.passages if len(self.passages) > 1)]


def prepare(document: Document, cleaner: Cleaner) -> Prepared:
    text = readable(document.text)
    spans, kept = passages(text), cleaner.kept(text)
    cleaned, set_aside = _apart(text, kept, 0, len(text))
    if len(spans) == 1:
        return Prepared(document, cleaned, [Passage(spans[0], cleaned, set_aside, True)])
    stored = spans if text == document.text else _in_markup(document.text, text, spans)
    parts = [
        Passage(place, *_apart(text, kept, *span), is_opening=span[0] <= kept[0][0] < span[1])
        for place, span in zip(stored, spans, strict=True)
    ]
    return Prepared(document, cleaned, parts)


def zones(cleaned: str, set_aside: str = "", is_opening: bool = True) -> list[list[str]]:
    """The words of a text's title, of the rest of it, and of what was set aside."""
    title, _, body = cleaned.strip().partition("\n")
    if len(title) > _LONGEST_TITLE or not is_opening:
        title, body = "", cleaned
    return [words_of(text) for text in (title, body, set_aside)]


def _apart(text: str, kept: list[Span], start: int, end: int) -> tuple[str, str]:
    """What is kept of a stretch of a text, and what is set aside."""
    near = kept[max(bisect.bisect(kept, (start,)) - 1, 0) : bisect.bisect(kept, (end,))]
    edges = [start, *(min(max(edge, start), end) for span in near for edge in span), end]
    spans = list(itertools.pairwise(edges))
    aside = (_in_whole_words(text, a, b) for a, b in spans[::2] if a < b)
    return " ".join(text[a:b] for a, b in spans[1::2]).strip(), " ".join(aside).strip()


def _in_whole_words(text: str, start: int, end: int) -> str:
    """Widen a stretch that cuts a link or a name, so that keywords still find that as typed."""
    before = _UNBROKEN.match(text[max(0, start - _LONGEST_LINK) : start + 1][::-1])
    after = _UNBROKEN.match(text, end - 1, end + _LONGEST_LINK)
    return text[start + 1 - before.end() if before else start : after.end() if after else end]


def _in_markup(markup: str, text: str, spans: list[Span]) -> list[Span]:
    """Where the passages of `text` lie in the HTML that reads as it, give or take a few words."""
    starts, earliest = [], 0
    for start, end in spans:
        anchors = (text[start : min(end, start + length)] for length in _ANCHORS)
        places = (markup.find(anchor, earliest, earliest + _MOST_MARKUP) for anchor in anchors)
        starts.append(next((place for place in places if place >= 0), earliest))
        earliest = min(starts[-1] + (end - start) * 9 // 10, len(markup))
    return list(zip(starts, [*starts[1:], len(markup)], strict=True))
