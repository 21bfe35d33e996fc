"""Duplicates: MinHash proposes pairs, and a comparison of their words decides.

Vectors play no part. They put texts on one subject together, which is more than being copies.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from numbers import Real

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from docrnn.analysis.mail import Message, read_message
from docrnn.search import Document, Index
from docrnn.search.view import view
from docrnn.utils.rows import blocks

_WHOLE, _OWN, _QUOTED = range(3)  # the fields of a Message
_LONGEST_STOCK_PHRASE = 12  # words
_BANDS, _BAND_HASHES = 40, 3
_LEAST_AGREEMENT = 0.35  # the share of their runs of four characters that two texts must share
_WINDOW = 3  # a crowded bucket is compared in a chain, not pair by pair
_LONGEST_ALIGNED = 20_000  # words; aligning takes time by the square
_LONGEST_HASHED = 100_000  # characters
_MOST_TYPOS = 0.3  # as a share of the words
_CODE_WEIGHT = 4  # in words: letters from one template are not copies
_DIGIT = re.compile(r"\d")
_LONGEST_TYPO = 6  # words in a row


def duplicates(index: Index, threshold: float = 0.95) -> list[list[Document]]:
    """Return groups of near-identical documents, largest first.

    Case, punctuation, typos, greetings, sign-offs and quoted replies make no difference.

        index.remove(copy.id for group in duplicates(index) for copy in group[1:])

    Args:
        threshold: The share of two texts that must be the same, from 0.5 to 1. Each document of a
            group is that close to at least one other.
    """
    if not isinstance(threshold, Real) or not 0.5 <= float(threshold) <= 1:
        raise ValueError(f"threshold must be a number from 0.5 to 1, not {threshold!r}.")
    with view(index) as now:
        found = groups((document.text for document in now.read(now.slots)), threshold)
        return [list(now.read(now.slots[group])) for group in found]


def groups(texts: Iterable[str], threshold: float) -> list[list[int]]:
    """Return the positions of the texts in each group."""
    from scipy.cluster.hierarchy import DisjointSet

    messages = list(map(read_message, texts))
    joined = DisjointSet(range(len(messages)))
    first: dict[Message, int] = {}
    for position, message in enumerate(messages):
        if message.whole:
            joined.merge(first.setdefault(message, position), position)
    entries = [
        (reading, position, wording)
        for reading in (_OWN, _WHOLE, _QUOTED)
        for message, position in first.items()
        if (wording := message[reading])
    ]
    repeating: set[int] = set()  # their own words are a copy, so their quotes are beside the point
    for pair in _candidates([wording for _, _, wording in entries]):
        one, other = (entries[each] for each in pair)
        (reading_a, a, wording_a), (reading_b, b, wording_b) = one, other
        if reading_a != _OWN and (a in repeating or b in repeating):
            continue
        if joined.connected(a, b) or not _comparable(
            reading_a, reading_b, messages[a], messages[b]
        ):
            continue
        if likeness(wording_a, wording_b, threshold) >= threshold:
            joined.merge(a, b)
            repeating |= {each for reading, each, _ in (one, other) if reading == _OWN}
    found = [sorted(group) for group in joined.subsets() if len(group) > 1]
    return sorted(found, key=lambda group: (-len(group), group[0]))


def _comparable(reading_a: int, reading_b: int, a: Message, b: Message) -> bool:
    """Replies are not copies for sharing only a stock phrase, or only what they quote."""
    if reading_a == reading_b == _OWN:
        return a.own.count(" ") >= _LONGEST_STOCK_PHRASE
    if reading_a == reading_b == _WHOLE:
        return _repeats(a.whole, b.own) and _repeats(b.whole, a.own)
    if reading_a == _WHOLE:
        return _repeats(b.quoted, a.own)
    return reading_b == _WHOLE


def _repeats(text: str, part: str) -> bool:
    """Whether `text` has at least half of the pairs of words in `part`."""
    pairs = set(itertools.pairwise(part.split()))
    return 2 * len(pairs.intersection(itertools.pairwise(text.split()))) >= len(pairs)


def likeness(a: str, b: str, least: float = 0) -> float:
    """The share of two texts' words that match in order, typos forgiven; or 0 if below `least`.

    >>> likeness("my card was decliend", "my card was declined")
    1.0
    >>> likeness("refund my order today", "refund my order now")
    0.75
    """
    if min(len(a), len(b)) < (2 * least - 1.1) * max(len(a), len(b)):
        return 0.0
    words_a, words_b = a.split()[:_LONGEST_ALIGNED], b.split()[:_LONGEST_ALIGNED]
    longest, edits = max(len(words_a), len(words_b)), Levenshtein.editops(words_a, words_b)
    if len(edits) > (1 - least + _MOST_TYPOS) * longest + 3:
        return 0.0
    different = end_a = end_b = 0
    for start_a, start_b, size in edits.as_matching_blocks():
        different += _different(words_a[end_a:start_a], words_b[end_b:start_b])
        end_a, end_b = start_a + size, start_b + size
    return max(0.0, 1 - different / longest)


def _different(a: list[str], b: list[str]) -> int:
    """How many words differ, in a stretch where none is the same."""
    most, text_a, text_b = max(len(a), len(b)), " ".join(a), " ".join(b)
    if not a or not b:
        return most
    if len(a) == len(b) > 1:
        moved_space = "".join(a) == "".join(b)
        return 0 if moved_space else sum(_different([x], [y]) for x, y in zip(a, b, strict=True))
    # One digit makes another order, and one Chinese character another word.
    digits_a, digits_b = _DIGIT.findall(text_a), _DIGIT.findall(text_b)
    if most == 1 and len(digits_a) == len(digits_b) > 2 and digits_a != digits_b:
        return _CODE_WEIGHT
    is_exact = (digits_a and digits_b and digits_a != digits_b) or max(text_a) >= "\u2e80"
    if is_exact or most > _LONGEST_TYPO:
        return most
    slips = min(len(a), len(b)) + (len(a) != len(b) and min(len(text_a), len(text_b)) > 7)
    return 0 if OSA.distance(text_a, text_b, score_cutoff=slips) <= slips else most


def _candidates(wordings: list[str]) -> Iterator[list[int]]:
    """Yield, in order, the pairs that agree on a band of hashes and on enough of the rest."""
    count = len(wordings)
    random = np.random.default_rng(0)
    factors = random.integers(2**32, size=(_BANDS * _BAND_HASHES, 1), dtype=np.uint32) | 1
    signatures = np.empty((count, len(factors)), np.uint32)
    for row, wording in zip(signatures, wordings, strict=True):
        row[:] = _signature(wording, factors)
    pairs = [np.zeros(0, np.int64)]
    for band in range(_BANDS):
        # The next hashes order each bucket, so that its most alike texts stand together.
        hashes = signatures.take(
            range(band * _BAND_HASHES, (band + 2) * _BAND_HASHES), 1, mode="wrap"
        )
        keys = np.bitwise_xor.reduce(hashes[:, :_BAND_HASHES], axis=1)
        order = np.lexsort((*hashes[:, _BAND_HASHES:].T, keys))
        for gap in range(1, _WINDOW + 1):
            for near in blocks(np.flatnonzero(keys[order[gap:]] == keys[order[:-gap]]), 1 << 16):
                a, b = order[near], order[near + gap]
                alike = (signatures[a] == signatures[b]).mean(axis=1) >= _LEAST_AGREEMENT
                pairs.append((np.minimum(a, b) * count + np.maximum(a, b))[alike])
        pairs = [np.unique(np.concatenate(pairs))]
    for part in blocks(pairs[0], 1 << 16):
        yield from np.transpose(np.divmod(part, count)).tolist()


def _signature(wording: str, factors: np.ndarray) -> np.ndarray:
    """For each factor, the least hash among the text's runs of four characters."""
    codes = np.frombuffer(f"  {wording}  ".encode("utf-32-le"), "<u4")
    pairs = codes[:-1] * 0x9E3779B1 + codes[1:]
    runs = (pairs[:-2] * 0x85EBCA77 + pairs[2:]) * 0xC2B2AE3D
    runs ^= runs >> 15
    return (factors * runs[:_LONGEST_HASHED]).min(axis=1)
