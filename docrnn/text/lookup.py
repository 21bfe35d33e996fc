"""Look up thousands of tokens at once, in NumPy, with no Python object for any of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from docrnn.text.checking import check_tokens
from docrnn.tokenizer import WORD_BYTES, tokenize
from docrnn.utils.hashing import scramble
from docrnn.utils.matrices import spans

_WIDTH = 8  # bytes in a key
# By a token's length: fills its key up with 0xFF, which UTF-8 never holds.
_FILLERS = np.array([(1 << 64) - (1 << 8 * size) for size in range(_WIDTH + 1)], np.uint64)
_NUL = b"\xfe"  # stands for one within a token; UTF-8 never holds this byte either
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Packed(NamedTuple):
    """Some texts' tokens, as spans of one run of UTF-8."""

    data: bytes
    offsets: np.ndarray  # (tokens,), in `data`
    sizes: np.ndarray  # (tokens,), in bytes
    starts: np.ndarray  # (texts + 1,), each text's first token

    @classmethod
    def of_strings(cls, texts: Sequence[str]) -> "Packed":
        """The tokens that `tokenize` finds. In plain ASCII, its table of bytes is all its rule."""
        parts = [
            (text if text.isascii() and "\x1b" not in text else " ".join(tokenize(text))).encode()
            for text in texts
        ]
        data = b" ".join([b"", *parts, b" " * _WIDTH]).translate(WORD_BYTES)
        inside = np.frombuffer(data, np.uint8) != ord(" ")
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        offsets = edges[::2] + 1
        firsts = np.cumsum(np.array([0, *map(len, parts)]) + 1)
        return cls(data, offsets, edges[1::2] - edges[::2], offsets.searchsorted(firsts))

    @classmethod
    def of_joined(cls, texts: Sequence[bytes]) -> "Packed":
        """Each text is what `joined` made of its tokens."""
        data = b"".join([b"\0", *texts, b" " * _WIDTH])
        gaps = (np.frombuffer(data, np.uint8) == 0).nonzero()[0]
        offsets, firsts = gaps[:-1] + 1, np.cumsum([1, *map(len, texts)])
        return cls(data, offsets, gaps[1:] - offsets, offsets.searchsorted(firsts))

    def words(self, places: np.ndarray) -> list[str]:
        found = zip(self.offsets[places].tolist(), self.sizes[places].tolist(), strict=True)
        return [_decoded(self.data[at : at + size]) for at, size in found]

    def keys(self) -> np.ndarray:
        """(tokens,): each token's first bytes as a number, plus a hash of any further ones."""
        keys = self._numbers(self.offsets, self.sizes)
        long = (self.sizes > _WIDTH).nonzero()[0]
        if len(long):
            sizes = self.sizes[long]
            counts = (sizes - 1) // _WIDTH
            skipped = spans(np.ones_like(counts), counts) * _WIDTH
            further = self._numbers(
                self.offsets[long].repeat(counts) + skipped, sizes.repeat(counts) - skipped
            )
            further += skipped.astype(np.uint64) * _GOLDEN
            keys[long] += np.add.reduceat(scramble(further), counts.cumsum() - counts)
        return keys

    def _numbers(self, offsets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        windows = np.ndarray(len(self.data) - _WIDTH + 1, "<u8", self.data, strides=(1,))
        numbers = windows[offsets]
        numbers |= _FILLERS.take(sizes, mode="clip")
        return numbers


class KeyTable:
    """A hash table of 64-bit keys, with one in each slot. Binary search finds the others."""

    def __init__(self, keys: np.ndarray, first_id: int) -> None:
        self._keys = np.append(np.zeros(first_id, np.uint64), keys.view(np.uint64))  # by id
        ids = np.arange(first_id, len(self._keys), dtype=np.int32)
        bits = len(keys).bit_length() + 2
        self._shift, self._ids = np.uint64(64 - bits), np.zeros(1 << bits, np.int32)
        slots = self._slots(self._keys[ids])
        self._ids[slots[::-1]] = ids[::-1]  # earlier words are commoner, and win
        others = np.append(0, ids[self._ids[slots] != ids])
        self._other_ids = others[np.argsort(self._keys[others])]
        self._other_keys = self._keys[self._other_ids]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's id, or 0."""
        keys = keys.view(np.uint64)
        ids = self._ids.take(self._slots(keys))
        missed = ((self._keys.take(ids) != keys) & (ids != 0)).nonzero()[0]
        keys = keys[missed]
        places = self._other_keys[:-1].searchsorted(keys)
        ids[missed] = self._other_ids[places] * (self._other_keys[places] == keys)
        return ids

    def _slots(self, keys: np.ndarray) -> np.ndarray:
        mixed = keys * _GOLDEN
        mixed >>= self._shift
        return mixed.view(np.int64)


def joined(words: Sequence[str], position: int = 0) -> bytes:
    """The tokens in UTF-8, each followed by a NUL. `position` is for error messages."""
    try:
        data = "\0".join(words).encode("utf-8", "surrogatepass") + b"\0"
    except TypeError:
        check_tokens(words, position)
        raise
    if data.count(0) == len(words):
        return data
    return b"".join(w.encode(errors="surrogatepass").replace(b"\0", _NUL) + b"\0" for w in words)


def parted(data: bytes) -> list[str]:
    """The tokens that were `joined`."""
    return list(map(_decoded, data.split(b"\0")[:-1]))


def _decoded(token: bytes) -> str:
    return token.replace(_NUL, b"\0").decode(errors="surrogatepass")
