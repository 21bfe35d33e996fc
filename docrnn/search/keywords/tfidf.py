"""Whole documents as tf-idf rows of length 1, whose cosine treats both texts alike.

A stem weighs `(1 + log count) * idf`, less the later it first stands and more if that is in the
title: the opening says what a report is about, and a pasted log does not.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docrnn.search.keywords import lexicon
from docrnn.search.storage import blocks
from docrnn.search.storage.blocks import SEGMENT_ROWS, SET_ASIDE, TITLE, ZONE_BITS, ZONES
from docrnn.search.storage.view import View
from docrnn.utils.threads import in_parallel

_HALF = 50  # a stem that first stands this many words in has half its squared weight
_TITLE_WEIGHT = 1.2
_IDF_POWER = 1.25


class Bag(NamedTuple):
    """One text's stems that the index holds: their columns, weights, and words as written."""

    columns: np.ndarray
    weights: np.ndarray
    words: list[str]


class Table:
    """`rows` is (slots, stems), and empty where there is no document.

    `roots` gives the column of each word's stem.
    """

    def __init__(self, now: View) -> None:
        self.roots, is_document = lexicon.roots(now.sql), now.layout.is_document
        width = max(1, len(self.roots))

        def weigh(segment: tuple[int, np.ndarray, np.ndarray]) -> sparse.csr_array:
            first, counts, words = segment
            own = is_document[first : first + SEGMENT_ROWS]
            slots = np.repeat(np.arange(len(counts)), counts)
            is_read = own[slots] & (words & ZONES != SET_ASIDE)
            slots, words = slots[is_read], words[is_read]
            stems = self.roots[words >> ZONE_BITS]
            rows, at, weights = _weighed(slots, stems, words & ZONES == TITLE)
            starts = rows.searchsorted(np.arange(len(own) + 1)).astype(np.int32)
            return sparse.csr_array((weights, stems[at], starts), (len(own), width))

        firsts = range(0, len(is_document), SEGMENT_ROWS)
        read = ((first, *blocks.segment_words(now.sql, first // SEGMENT_ROWS)) for first in firsts)
        self.rows = sparse.vstack(list(in_parallel(weigh, read, -1)), "csr")
        frequencies = np.bincount(self.rows.indices, minlength=width + 1)  # the last: unknown
        idf = 1 + np.log((1 + np.count_nonzero(is_document)) / (1 + frequencies))
        self._idf = (idf**_IDF_POWER).astype(np.float32)
        self.rows.data *= self._idf[self.rows.indices]
        lengths = np.sqrt(self.rows.power(2).sum(axis=1))
        self.rows.data /= np.repeat(lengths, np.diff(self.rows.indptr))

    def bags(self, sql: sqlite3.Connection, texts: Sequence[list[list[str]]]) -> list[Bag]:
        """Weigh texts, given as their zones. A word that the index lacks counts as the rarest."""
        terms = lexicon.terms(sql, {word for title, body, _ in texts for word in (*title, *body)})
        unknown, bags = len(self._idf) - 1, []
        columns = {
            word: self.roots[term.number_like(word)] if term.words else unknown + at
            for at, (word, term) in enumerate(terms.items())
        }
        for title, body, _ in texts:
            words = [*title, *body]
            stems = np.array([columns[word] for word in words], np.int64)
            _, at, weights = _weighed(0 * stems, stems, np.arange(len(words)) < len(title))
            weights *= self._idf[stems[at].clip(max=unknown)]
            weights /= np.linalg.norm(weights) or 1
            at, weights = at[stems[at] < unknown], weights[stems[at] < unknown]
            bags.append(Bag(stems[at], weights, [words[each] for each in at]))
        return bags

    def cosines(self, bag: Bag) -> np.ndarray:
        """(slots,)."""
        query = np.zeros(self.rows.shape[1], np.float32)
        query[bag.columns] = bag.weights
        return self.rows @ query

    def shared(self, bag: Bag, slot: int) -> list[str]:
        """The words of a text that a document shares, from the one that counts most."""
        own = slice(*self.rows.indptr[slot : slot + 2])
        _, mine, theirs = np.intersect1d(bag.columns, self.rows.indices[own], True, True)
        shares = bag.weights[mine] * self.rows.data[own][theirs]
        return [bag.words[at] for at in mine[np.argsort(-shares, kind="stable")]]


def _weighed(
    rows: np.ndarray, stems: np.ndarray, is_title: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From occurrences in order, each row's stems: the row, the first place and the weight."""
    _, at, counts = np.unique(rows << 32 | stems, return_index=True, return_counts=True)
    positions = at - rows.searchsorted(rows[at])
    weights = (1 + np.log(counts)) * (1 + positions / _HALF) ** -0.5
    weights[is_title[at]] *= _TITLE_WEIGHT
    return rows[at], at, weights.astype(np.float32)
