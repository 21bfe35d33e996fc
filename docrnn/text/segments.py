"""Cut a text into the segments that the recurrent layer reads, each from a fresh state."""

import itertools
from collections.abc import Sequence

import numpy as np

from docrnn.config import Config
from docrnn.text.vocabulary import Text, Vocabulary

LONGEST_SENTENCE = 256  # a longer one is cut, to bound a batch's memory

Span = tuple[int, int]
Segment = tuple[Text, int, int]


def sentence_end_id(config: Config, vocabulary: Vocabulary) -> int | None:
    """None if segments have a fixed length; -1, which no token has, if the mark is no word."""
    return None if config.sentence_end is None else vocabulary.index.get(config.sentence_end, -1)


def cut(text: Text, start: int, stop: int, steps: int, sentence_end: int | None) -> list[Span]:
    """Cut text[start:stop] every `steps` tokens, or else after each `sentence_end` id."""
    return list(itertools.pairwise(bounds(text, start, stop, steps, sentence_end)))


def bounds(text: Text, start: int, stop: int, steps: int, sentence_end: int | None) -> list[int]:
    """Where each of the segments of `cut` starts, and then `stop`."""
    if sentence_end is None:
        return [*range(start, stop, steps), stop]
    ends = (start + 1 + (text[start:stop] == sentence_end).nonzero()[0]).tolist()
    sentences = itertools.pairwise([start, *ends, stop])
    return [*(first for a, b in sentences for first in range(a, b, LONGEST_SENTENCE)), stop]


def evenly_spaced(length: int, steps: int, most: int) -> list[Span]:
    """Choose at most `most` of a text's segments."""
    count = -(-length // steps)
    chosen = range(count) if count <= most else (count * n // most for n in range(most))
    return [(n * steps, min((n + 1) * steps, length)) for n in chosen]


def stack(segments: Sequence[Segment], steps: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs x and the targets y, each (steps, segments).

    A document's first input is the unknown token. So is padding, which is thus never predicted.
    """
    steps = steps or max((stop - start for _, start, stop in segments), default=1)
    window = np.zeros((len(segments), steps + 1), np.int32)
    for row, (text, start, stop) in enumerate(segments):
        window[row, int(start == 0) : stop - start + 1] = text[max(start - 1, 0) : stop]
    window = np.ascontiguousarray(window.T)
    return window[:-1], window[1:]
