"""From a document to the texts that keywords and the model see of it."""

import bisect
import itertools
import re
from collections.abc import Iterator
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
    set_aside: str = ""
    is_opening: bool = True

    def zones(self) -> list[list[str]]:
        """The words of its title, of the rest of the cleaned text, and of what was set aside."""
        title, _, body = self.cleaned.strip().partition("\n")
        if len(title) > _LONGEST_TITLE or not self.is_opening:
            title, body = "", self.cleaned
        return [words_of(text).split() for text in (title, body, self.set_aside)]


class Prepared(NamedTuple):
    """A short document is its `whole`, and has no `passages`."""

    document: Document
    whole: Passage
    passages: list[Passage]

    @property
    def cleaned(self) -> str:
        return self.whole.cleaned

    @property
    def searched(self) -> list[Passage]:
        return self.passages or [self.whole]


def prepare(document: Document, cleaner: Cleaner) -> Prepared:
    text = readable(document.text)
    spans, kept = passages(text), cleaner.kept(text)
    whole = Passage((0, len(document.text)), *_apart(text, kept, 0, len(text)))
    if len(spans) == 1:
        return Prepared(document, whole, [])
    stored = spans if text == document.text else _in_markup(document.text, text, spans)
    parts = [
        Passage(place, *_apart(text, kept, *span), is_opening=span[0] <= kept[0][0] < span[1])
        for place, span in zip(stored, spans, strict=True)
    ]
    return Prepared(document, whole._replace(set_aside=""), parts)


def whole(text: str, cleaner: Cleaner) -> Passage:
    """A text that is only to be compared with others."""
    return Passage((0, len(text)), cleaner.strip(readable(text)))


def texts_to_embed(batch: list[Prepared]) -> Iterator[str]:
    """Each document's, followed by those of its passages."""
    return (part.cleaned for each in batch for part in (each.whole, *each.passages))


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
