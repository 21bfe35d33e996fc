"""Count the n-grams of `inference/kneser_ney.py`."""

import itertools
from typing import NamedTuple

import numpy as np

from docrnn.inference.kneser_ney import CODE_BITS, END, contexts_of
from docrnn.utils.matrices import Arrays

_DISCOUNT, _DISCOUNT_POWER = 0.75, 0.3  # a count c loses 0.75 * c ** 0.3
_COMMON = 4  # uses of a pair of tokens
_PART_TOKENS = 2048  # of a long document, which count as a document of their own


class Counts(NamedTuple):
    """In any order and with repeats, so that the counts of two corpora can simply be joined."""

    contexts: np.ndarray  # hashes
    totals: np.ndarray  # of each context's n-grams, before any is discounted or dropped
    owners: np.ndarray  # each n-gram's context
    codes: np.ndarray  # its last token
    counts: np.ndarray  # discounted


def counted(codes: np.ndarray, longest: int, old: Arrays) -> Arrays:
    """The stored arrays for the n-grams of up to `longest` tokens, added to the `old` ones."""
    places, is_first = np.arange(len(codes)), np.roll(codes, 1) == END
    starts = np.maximum.accumulate(places * is_first)
    documents = np.cumsum((places - starts) % _PART_TOKENS == 0)
    weights, parts = np.ones(len(codes), np.float32), []
    levels = list(enumerate(itertools.islice(contexts_of(codes), longest)))
    for length, (hashes, reaches) in reversed(levels):
        keys = hashes + codes  # sorted, the n-grams of one context lie together
        order = places[reaches][np.argsort(keys[reaches])]
        firsts = _changes(keys[order])
        counts, held = np.add.reduceat(weights[order], firsts), order[firsts]
        # A shorter n-gram counts once for each token that it follows.
        weights[order], weights[held] = 0, 1
        # What only one document holds is dropped, or its text could be read back from the file.
        by_key = documents[order]
        is_kept = np.minimum.reduceat(by_key, firsts) < np.maximum.reduceat(by_key, firsts)
        openings = _changes(hashes[held])
        totals = np.add.reduceat(counts, openings)
        if length <= 2:  # but a pair tells little, and so does one word after a common pair
            is_common = (totals >= _COMMON) | (length < 2)
            is_kept |= np.repeat(is_common, np.diff(openings, append=len(held)))
        is_used = np.logical_or.reduceat(is_kept, openings)
        contexts = hashes[held[openings[is_used]]], totals[is_used]
        counts, held = counts[is_kept], held[is_kept]
        discounted = counts - _DISCOUNT * counts**_DISCOUNT_POWER
        parts.append(Counts(*contexts, hashes[held], codes[held], discounted))
    if "contexts" in old:
        rows, last = np.divmod(old["ngrams"], 1 << CODE_BITS)
        contexts = old["contexts"], old["totals"]
        parts.append(Counts(*contexts, old["contexts"][rows], last, old["counts"]))
    return _stored(Counts(*map(np.concatenate, zip(*parts, strict=True))))


def _stored(found: Counts) -> Arrays:
    contexts, rows = np.unique(found.contexts, return_inverse=True)
    keys = contexts.searchsorted(found.owners) << CODE_BITS | found.codes
    ngrams, slots = np.unique(keys, return_inverse=True)
    totals, counts = np.bincount(rows, found.totals), np.bincount(slots, found.counts)
    sums = {"totals": totals.astype(np.float32), "counts": counts.astype(np.float32)}
    return {"contexts": contexts, "ngrams": ngrams, **sums}


def _changes(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.diff(values, prepend=values[:1] - 1))
