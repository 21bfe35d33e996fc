"""From a document to the texts that keywords and the model see of it."""

import bisect
from typing import NamedTuple

from docrnn.cleaning import Cleaner
from docrnn.readers.markup import readable
from docrnn.search.documents import Document
from docrnn.text.passages import Span, passages

_ANCHORS = (48, 24, 12, 6)  # characters from a passage's start, to be found again in its HTML
_MOST_MARKUP = 200_000  # characters between two passages


class Passage(NamedTuple):
    span: Span  # in the stored text
    readable: str
    cleaned: str


class Cut(NamedTuple):
    """Keywords see `readable`, and the model `cleaned`. A short document has no `passages`."""

    document: Document
    readable: str
    cleaned: str
    passages: list[Passage]

    @property
    def cleaned_passages(self) -> list[str]:
        return [passage.cleaned for passage in self.passages]


def cut(document: Document, boilerplate: Cleaner) -> Cut:
    text = readable(document.text)
    spans = passages(text)
    whole = Cut(document, text, boilerplate.strip(text), [])
    if len(spans) > 1:
        kept = boilerplate.kept(text)
        stored = spans if text == document.text else _in_markup(document.text, text, spans)
        for span, (start, end) in zip(stored, spans, strict=True):
            first = max(bisect.bisect_left(kept, (start, start)) - 1, 0)
            near = kept[first : bisect.bisect_left(kept, (end, end))]
            cleaned = " ".join(text[max(a, start) : min(b, end)] for a, b in near)
            whole.passages.append(Passage(span, text[start:end], cleaned.strip()))
    return whole


def _in_markup(markup: str, text: str, spans: list[Span]) -> list[Span]:
    """Where the passages of `text` lie in the HTML that reads as it, give or take a few words."""
    starts, earliest = [], 0
    for start, end in spans:
        anchors = (text[start : min(end, start + length)] for length in _ANCHORS)
        places = (markup.find(anchor, earliest, earliest + _MOST_MARKUP) for anchor in anchors)
        starts.append(next((place for place in places if place >= 0), earliest))
        earliest = min(starts[-1] + (end - start) * 9 // 10, len(markup))
    return list(zip(starts, [*starts[1:], len(markup)], strict=True))
