"""Cut a long text into passages, where its author paused."""

import re

from docrnn.tokenizer import tokenize

Span = tuple[int, int]

# In tokens. A text of up to `_WHOLE` is one passage.
_SHORTEST, _USUAL, _LONGEST, _WHOLE = 60, 150, 300, 400
_MOST_TOKEN_CHARACTERS = 8  # on average; it bounds a passage that has few tokens or none

_PAGE = re.compile(r"\S(?:[^\f]*\S)?")
_SENTENCE_END = r"""(?:[.!?…؟।]["'”’)\]]*(?=\s)|[。！？]["”’」』）]*)"""
_PARAGRAPH_ENDS = [re.compile(r"\n\s*?\n\s*"), re.compile(_SENTENCE_END + r"[ \t\r]*\n\s*")]
_OTHER_PAUSES = [re.compile(p + r"\s*") for p in (_SENTENCE_END, r"\n", r"[\s，、；]")]


def passages(text: str) -> list[Span]:
    r"""Return each passage's (start, end), in order. Only whitespace lies between them.

    A short text is one passage, from its start to its end. No passage crosses a form feed, which
    ends a page.

    >>> passages("A short text. "), passages("Page one.\fPage two.")
    ([(0, 14)], [(0, 9), (10, 19)])
    """
    if "\f" not in text and _is_short(text):
        return [(0, len(text))]
    spans = []
    for page in _PAGE.finditer(text):
        start, stop = page.span()
        while start < stop:
            end = _cut(text, start, stop)
            piece = text[start:end]
            if piece.strip():
                spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
            start = end
    return spans or [(0, len(text))]


def _is_short(text: str) -> bool:
    if len(text) > _WHOLE * _MOST_TOKEN_CHARACTERS:
        return False
    return len(text) <= _WHOLE or len(tokenize(text)) <= _WHOLE


def _cut(text: str, start: int, stop: int) -> int:
    """Where the passage from `start` ends: with its paragraph, or else near the usual length."""
    ahead = text[start : min(stop, start + _USUAL * _MOST_TOKEN_CHARACTERS)]
    scale = min(len(ahead) / max(len(tokenize(ahead)), 1), _MOST_TOKEN_CHARACTERS)
    first, usual, last = (start + int(n * scale) for n in (_SHORTEST, _USUAL, _LONGEST))
    until = min(last, stop - (first - start))  # so as to leave no scrap
    for pause in _PARAGRAPH_ENDS:
        if found := pause.search(text, first, until):
            return found.end()
    if stop <= last:
        return stop
    for pause in _OTHER_PAUSES:
        if ends := [found.end() for found in pause.finditer(text, first, until)]:
            return min(ends, key=lambda end: abs(end - usual))
    return usual
