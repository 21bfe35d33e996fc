"""Duplicates: MinHash proposes pairs, and a comparison of their words decides.

Vectors play no part. They put texts on one subject together, which is more than being copies.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from numbers import Real

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from docrnn.analysis import mail
from docrnn.analysis.wording import STRICT, Comparer
from docrnn.cleaning import Cleaner
from docrnn.search import Document, Index
from docrnn.search.fields.filters import Where
from docrnn.search.keywords import fulltext
from docrnn.search.view import view
from docrnn.text.languages import stop_words
from docrnn.utils.matrices import blocks

_BANDS, _BAND_HASHES = 40, 3
_LEAST_AGREEMENT = 0.35  # the share of their runs of four characters that two texts must share
_WINDOW = 2  # a crowded bucket is compared in a chain, not pair by pair
_RARE_WORDS = 3
_NEAREST = 4  # the pairs of one text that are compared word by word
_LONGEST_HASHED, _LONGEST_RANKED = 100_000, 1000  # characters
_PAIRS_AT_ONCE = 1 << 16


def duplicates(
    index: Index, threshold: float = 0.95, *, where: Where | None = None
) -> list[list[Document]]:
    """Return groups of near-identical documents, largest first.

    Case, punctuation, typos, greetings, signatures, footers and quoted replies make no difference.
    Another number or a negation always does.

        index.remove(copy.id for group in duplicates(index) for copy in group[1:])

    Args:
        threshold: The share of two texts' words that must be the same, from 0.5 to 1. From 0.95 up,
            only words such as "the" and "please" may differ. Below that, any may, and a group may
            be a chain of such pairs.
        where: Compare only the documents that pass this filter, as in `Index.search`.
    """
    if not isinstance(threshold, Real) or not 0.5 <= float(threshold) <= 1:
        raise ValueError(f"threshold must be a number from 0.5 to 1, not {threshold!r}.")
    with view(index, where) as now:
        boilerplate, language = mail.boilerplate_of(now), fulltext.language(now.sql)
        found = groups(now.readable(now.slots), float(threshold), boilerplate, language)
        return [list(now.read(now.slots[group])) for group in found]


def groups(
    texts: Iterable[str], threshold: float, boilerplate: Cleaner, language: str = "english"
) -> list[list[int]]:
    """Return the positions of the texts in each group."""
    same: dict[mail.Reading, list[int]] = {}
    for position, text in enumerate(texts):
        if (reading := mail.read(text, boilerplate, stop_words(language))).wording:
            same.setdefault(reading, []).append(position)
    wordings = [reading.wording for reading in same]
    comparer = Comparer(set(wordings), language, threshold)
    # A group is kept under its first reading, with the details of all.
    first, details = list(range(len(same))), [dict(reading.details) for reading in same]
    members = [[n] for n in first]
    for a, b in _candidates(wordings, comparer.uses):
        kept, joining = sorted((first[a], first[b]))
        if kept == joining or _conflict(details[kept], details[joining]):
            continue
        # "carx" is a slip for "card" and for "cart", and must not make copies of those.
        pair = (kept, joining) if threshold >= STRICT else (a, b)
        if comparer.are_copies(*(wordings[n] for n in pair)):
            for n in members[joining]:
                first[n] = kept
            members[kept] += members[joining]
            details[kept] |= details[joining]
            members[joining] = []
    positions = list(same.values())
    found = [sorted(position for n in each for position in positions[n]) for each in members]
    return sorted((each for each in found if len(each) > 1), key=lambda g: (-len(g), g[0]))


def _conflict(a: dict[str, str], b: dict[str, str]) -> bool:
    return any(a[key] != b[key] for key in a.keys() & b.keys())


def _candidates(wordings: list[str], uses: Counter[str]) -> list[list[int]]:
    """The pairs worth comparing, nearest first: a few for each text, however many are alike."""
    a, b = _colliding(wordings, uses)
    heads = np.array([wording[:_LONGEST_RANKED] for wording in wordings], object)
    distances = np.zeros(len(a), int)
    for part in blocks(np.arange(len(a)), _PAIRS_AT_ONCE):
        distances[part] = cpdist(heads[a[part]], heads[b[part]], scorer=Levenshtein.distance)
    order = np.lexsort((b - a, distances))
    pairs = np.column_stack((a, b))[order]
    by_text = np.argsort(pairs.ravel(), kind="stable")
    texts = pairs.ravel()[by_text]
    is_near = np.arange(len(texts)) - np.searchsorted(texts, texts) < _NEAREST
    # Readings of one wording differ only in details, and must all get the chance to join.
    chosen = np.union1d(by_text[is_near] // 2, np.flatnonzero(distances[order] == 0))
    return pairs[chosen].tolist()


def _colliding(wordings: list[str], uses: Counter[str]) -> tuple[np.ndarray, np.ndarray]:
    """The pairs with the same numbers that agree on a band of hashes and on enough of the rest."""
    count = len(wordings)
    random = np.random.default_rng(0)
    factors = random.integers(2**32, size=(_BANDS * _BAND_HASHES, 1), dtype=np.uint32) | 1
    signatures = np.empty((count, len(factors)), np.uint32)
    for row, wording in zip(signatures, wordings, strict=True):
        row[:] = _signature(wording, factors)
        row ^= np.uint32(zlib.crc32(" ".join(re.findall(r"\d+", wording)).encode()))
    pairs = np.zeros(0, np.int64)
    for band in range(_BANDS + 1):
        # The next hashes order each bucket, so that its most alike texts stand together.
        hashes = signatures.take(
            range(band * _BAND_HASHES, (band + 3) * _BAND_HASHES), 1, mode="wrap"
        )
        keys = np.bitwise_xor.reduce(hashes[:, :_BAND_HASHES], axis=1)
        if band == _BANDS:  # notices from one template agree on most hashes, but not on their names
            keys = np.array([_rarest_words(wording, uses) for wording in wordings], np.uint32)
        order = np.lexsort((*hashes[:, _BAND_HASHES:].T, keys))
        for gap in range(1, _WINDOW + 1):
            near = np.flatnonzero(keys[order[gap:]] == keys[order[:-gap]])
            a, b = order[near], order[near + gap]
            pairs = np.concatenate((pairs, np.minimum(a, b) * count + np.maximum(a, b)))
    alike = []
    for part in blocks(np.unique(pairs), _PAIRS_AT_ONCE):
        a, b = np.divmod(part, max(1, count))
        alike.append(part[(signatures[a] == signatures[b]).mean(axis=1) >= _LEAST_AGREEMENT])
    return np.divmod(np.concatenate(alike), max(1, count))


def _rarest_words(wording: str, uses: Counter[str]) -> int:
    """A hash of the rarest that another text has too, which leaves out most slips."""
    shared = [(uses[word], word) for word in set(wording.split()) if uses[word] > 1]
    return zlib.crc32(repr(sorted(shared)[:_RARE_WORDS]).encode())


def _signature(wording: str, factors: np.ndarray) -> np.ndarray:
    """For each factor, the least hash among the text's runs of four characters."""
    codes = np.frombuffer(f"  {wording}  ".encode("utf-32-le", "surrogatepass"), "<u4")
    pairs = codes[:-1] * 0x9E3779B1 + codes[1:]
    runs = (pairs[:-2] * 0x85EBCA77 + pairs[2:]) * 0xC2B2AE3D
    runs ^= runs >> 15
    return (factors * runs[:_LONGEST_HASHED]).min(axis=1)
