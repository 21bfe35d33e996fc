"""Smaller states: one that only infers vectors, and one that has forgotten some words."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from docrnn.network.weights import has_feature_rows
from docrnn.state.state import State
from docrnn.text.vocabulary import UNKNOWN, Vocabulary
from docrnn.utils.hashing import scramble
from docrnn.utils.matrices import Arrays


def for_vectors(state: State, half_precision: bool = False) -> State:
    """Drop what only `score`, `generate` and `wv` read. Half precision moves vectors by 0.0002."""
    weights = dict(state.weights)
    if half_precision:
        weights["G"] = weights["G"].astype(np.float16).astype(np.float32)
    return state.but(weights=weights, language={}, scoring={}, contexts={})


def without_words(state: State, words: Iterable[str]) -> State:
    """Like `for_vectors`, but `words` are unknown: their rows, counts and n-grams are gone."""
    old = state.vocabulary
    is_kept = np.ones(old.word_rows, bool)
    is_kept[[old.index[word] for word in words if word in old.index]] = False
    new_ids = ((np.cumsum(is_kept) - 1) * is_kept).astype(np.int32)
    keys, is_whole = _renumbered_ngrams(old, new_ids)
    rows = np.append(is_kept, is_whole)
    vocabulary = dataclasses.replace(
        old,
        words=[word for word, kept in zip(old.words, is_kept[1:], strict=True) if kept],
        keys=keys[is_whole],
        counts=old.counts[rows],
        frequencies=old.frequencies[rows],
    )

    def trimmed(arrays: Arrays) -> Arrays:
        return {n: a[rows[: len(a)]] if has_feature_rows(n) else a for n, a in arrays.items()}

    constants, reader = trimmed(state.constants), dict(state.reader)
    if "negatives" in constants:
        constants["negatives"] = new_ids[constants["negatives"]]
        constants["log_q"] = constants["log_q"] * (constants["negatives"] != UNKNOWN)
    if reader:  # its first row reads rare words, and its last starts a text
        has_row = is_kept[reader["words"]]
        reader["words"] = new_ids[reader["words"][has_row]]
        reader["L"] = reader["L"][np.pad(has_row, 1, constant_values=True)]
    return for_vectors(state).but(
        vocabulary=vocabulary,
        weights=trimmed(state.weights),
        optimizer=trimmed(state.optimizer),
        constants=constants,
        reader=reader,
    )


def _renumbered_ngrams(old: Vocabulary, new_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's key in the new ids, and whether all of its words are kept.

    A key is its prefix's key, scrambled, plus its last id. So the nearest scrambled prefix below a
    key is its own, and the difference is that id.
    """
    keys, new_ids = old.keys.view(np.uint64), new_ids.astype(np.uint64)
    new_keys, is_whole = np.zeros_like(keys), np.zeros(len(keys), bool)
    prefixes = new_ids.nonzero()[0].astype(np.uint64)
    new_prefixes = new_ids[prefixes]
    while len(prefixes):
        order = np.argsort(bases := scramble(prefixes))
        own = order[bases[order].searchsorted(keys) - 1]
        last = keys - bases[own]
        last = new_ids[np.where(last < old.word_rows, last, UNKNOWN)]
        found = last != UNKNOWN
        prefixes, new_prefixes = keys[found], scramble(new_prefixes[own[found]]) + last[found]
        new_keys[found], is_whole[found] = new_prefixes, True
    return new_keys.view(np.int64), is_whole
