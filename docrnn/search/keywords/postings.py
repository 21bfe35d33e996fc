"""Where each word occurs: the blocks' words, sorted in memory so that any is found at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from docrnn.search.storage import blocks
from docrnn.search.storage.blocks import SEGMENT_ROWS, ZONE_BITS, ZONES
from docrnn.search.storage.view import View
from docrnn.utils.threads import in_parallel

# An occurrence is one number. From the top: its word, slot in the segment, position and zone.
_WORD_SHIFT = 32
_SLOT_SHIFT = _WORD_SHIFT - (SEGMENT_ROWS - 1).bit_length()


class Occurrences(NamedTuple):
    """In order of slot and position. `places` holds both, so its differences are distances."""

    places: np.ndarray
    zones: np.ndarray

    def only(self, is_kept: np.ndarray) -> "Occurrences":
        return Occurrences(self.places[is_kept], self.zones[is_kept])

    @property
    def slots(self) -> np.ndarray:
        return self.places >> (_SLOT_SHIFT - ZONE_BITS)

    @property
    def positions(self) -> np.ndarray:
        return self.places & ((1 << (_SLOT_SHIFT - ZONE_BITS)) - 1)


class Postings:
    """Each segment of the slots is sorted apart, so that a change costs the sorting of one."""

    def __init__(self, now: View) -> None:
        sql, cache, lengths = now.sql, now.cache, now.lengths
        wanted = list(enumerate(blocks.segment_revisions(sql)))
        held = {key: cache.sorted_words[key] for key in wanted if key in cache.sorted_words}
        cache.sorted_words, stale = held, [key for key in wanted if key not in held]
        read = ((lengths[at * SEGMENT_ROWS :], *blocks.segment_words(sql, at)) for at, _ in stale)
        held.update(zip(stale, in_parallel(lambda each: _sorted(*each), read, -1), strict=True))
        self._segments = [held[key] for key in wanted]

    def find(self, numbers: Sequence[int]) -> Occurrences:
        """The occurrences of any of these words."""
        bounds = (np.array(numbers, np.int64)[:, None] + np.arange(2)) << _WORD_SHIFT
        parts = [np.zeros(0, np.int64)]
        for at, keys in enumerate(self._segments):
            for (word, _), (start, stop) in zip(bounds, keys.searchsorted(bounds), strict=True):
                parts.append(keys[start:stop] + ((at << _WORD_SHIFT) - word))
        found = np.sort(np.concatenate(parts), kind="stable")
        return Occurrences(found >> ZONE_BITS, found & ZONES)

    def holding(self, phrase: Sequence[int]) -> np.ndarray:
        """The slots that hold these words in a row."""
        found = self.find(phrase[:1])
        for distance, number in enumerate(phrase[1:], 1):
            found = found.only(np.isin(found.places + distance, self.find([number]).places))
        return found.slots[np.diff(found.slots, prepend=-1) > 0]


def _sorted(lengths: np.ndarray, counts: np.ndarray, words: np.ndarray) -> np.ndarray:
    slots, firsts = np.arange(len(counts)), np.cumsum(counts) - counts
    keys = np.repeat((slots << _SLOT_SHIFT) - (firsts << ZONE_BITS), counts)
    keys += np.arange(0, len(words) << ZONE_BITS, 1 << ZONE_BITS)
    keys += words & ZONES
    keys += (words >> ZONE_BITS).astype(np.int64) << _WORD_SHIFT
    # A long document is found through its passages.
    keys = keys[np.repeat(lengths[:SEGMENT_ROWS] >= 0, counts[: len(lengths)])]
    keys.sort()
    return keys
