"""Find many words' ids at once, in NumPy: a dictionary takes twice as long, and holds the GIL."""

from collections.abc import Sequence

import numpy as np

_WIDTH = 16  # bytes; a word must be shorter to be found here
_MASKS = (np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8) * np.uint8(255)).view(np.uint64)  # by length
_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_NO_WORD = "?" * _WIDTH


class QuickLookup:
    """A hash table with one word in each slot. It says where only a dictionary can tell."""

    def __init__(self, words: Sequence[str]) -> None:
        self._heads = _heads([_NO_WORD, *(_NO_WORD if "\0" in word else word for word in words)])
        bits = len(words).bit_length() + 2
        self._shift, self._ids = np.uint64(64 - bits), np.zeros(1 << bits, np.int32)
        short = (~_is_long(self._heads)).nonzero()[0][::-1]
        slots = self._slots(self._heads[short])
        self._ids[slots] = short  # earlier words are commoner, and win
        self._is_crowded = np.bincount(slots, minlength=len(self._ids)) > 1

    def find(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return each word's id, counted from 1 or else 0, and the places of doubtful zeros."""
        heads = _heads(words)
        if len(heads) != len(words):  # one holds a NUL
            return np.zeros(len(words), np.int32), np.arange(len(words))
        slots = self._slots(heads)
        ids = self._ids.take(slots)
        differences = self._heads.take(ids, 0)
        differences ^= heads
        ids *= (differences[:, 0] | differences[:, 1]) == 0
        missed = (ids == 0).nonzero()[0]
        return ids, missed[self._is_crowded[slots[missed]] | _is_long(heads[missed])]

    def _slots(self, heads: np.ndarray) -> np.ndarray:
        mixed = heads[:, 0] * _FACTORS[0]
        mixed += heads[:, 1] * _FACTORS[1]
        mixed >>= self._shift
        return mixed.view(np.int64)


def _is_long(heads: np.ndarray) -> np.ndarray:
    return heads.view(np.uint8)[:, -1] != 0  # type: ignore[no-any-return]


def _heads(words: Sequence[str]) -> np.ndarray:
    """(words, 2): the first bytes of each word, and then zeros."""
    data = "\0".join(words).encode("utf-8", "surrogatepass") + bytes(_WIDTH)
    room = len(data) - _WIDTH + 1
    ends = (np.frombuffer(data, np.uint8, room) == 0).nonzero()[0]
    starts = np.append(0, ends[:-1] + 1)
    heads = (
        np.ndarray(room, f"V{_WIDTH}", data, strides=(1,))[starts].view(np.uint64).reshape(-1, 2)
    )
    heads &= _MASKS.take(ends - starts, 0, mode="clip")
    return heads
