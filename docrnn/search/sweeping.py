"""Pair an index's documents with each other, in time that grows with their number and no faster.

Candidates come from each document's heaviest words, and are then scored as `similar` scores them.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from docrnn.search.documents import Pair
from docrnn.search.keywords import lexicon
from docrnn.search.matching import Matcher
from docrnn.search.storage.blocks import words_of
from docrnn.search.storage.view import View
from docrnn.utils.matrices import blocks
from docrnn.utils.threads import in_parallel

_HEAVIEST, _CANDIDATES = 30, 20  # words of a document, and other documents for it
_LONGEST_RUN = 200  # documents that are paired through one word
_ROWS_AT_ONCE = 512


def strongest(now: View, allowed: np.ndarray, topn: int, most: int | None) -> list[Pair]:
    """Each allowed document with its `topn` best matches. A pair stands once."""
    if len(slots := np.flatnonzero(allowed)) < 2:
        return []
    matcher = Matcher(now)
    rows = matcher.table.rows
    keys = _in_runs(_heaviest(rows[slots], _HEAVIEST))
    holders = keys.T.tocsr()

    def best(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        near = _heaviest(keys[own] @ holders, 1 + max(_CANDIDATES, 2 * topn))
        a, b = slots[np.repeat(own, np.diff(near.indptr))], slots[near.indices]
        vectors = matcher.vectors[a]
        by_vector = np.einsum("ij,ij->i", vectors, matcher.vectors[b])
        near.data = matcher.joined((rows[a] * rows[b]).sum(axis=1), by_vector, vectors)
        near.data[a == b] = 0
        near.eliminate_zeros()
        top = _heaviest(near, topn).tocoo()
        return np.sort([slots[own[top.row]], slots[top.col]], axis=0).T, top.data

    found = in_parallel(best, blocks(np.arange(len(slots)), _ROWS_AT_ONCE), -1)
    pairs, scores = map(np.concatenate, zip(*found, strict=True))
    pairs, first = np.unique(pairs, axis=0, return_index=True)
    order = np.argsort(-scores[first], kind="stable")[:most]
    pairs, scores = pairs[order], scores[first][order].tolist()
    used = np.unique(pairs).tolist()
    read = dict(zip(used, now.read(used), strict=True))
    described = zip(pairs.tolist(), scores, _shared(now, matcher, pairs), strict=True)
    return [Pair(read[a], read[b], score, words) for (a, b), score, words in described]


def _heaviest(rows: sparse.csr_array, count: int) -> sparse.csr_array:
    """Each row's greatest values, in falling order."""
    sizes = np.diff(rows.indptr)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(owners - rows.data.astype(np.float64) / 2)  # no value is above 1
    kept = order[np.arange(len(order)) - rows.indptr[owners] < count]
    starts = np.append(0, np.cumsum(sizes.clip(max=count)))
    return sparse.csr_array((rows.data[kept], rows.indices[kept], starts), rows.shape)


def _in_runs(rows: sparse.csr_array) -> sparse.csr_array:
    """Split each common word into several columns, or a template would pair all with all.

    Documents with the same heaviest words share a run.
    """
    sizes, padded = np.diff(rows.indptr), np.append(rows.indices, [0, 0])
    first, second = (np.repeat(padded[rows.indptr[:-1] + at], sizes) for at in (0, 1))
    order = np.lexsort((second, first, rows.indices))
    words = rows.indices[order]
    starts_run = (np.arange(len(words)) - words.searchsorted(words)) % _LONGEST_RUN == 0
    columns = np.empty_like(order)
    columns[order] = np.cumsum(starts_run)
    return sparse.csr_array((rows.data, columns, rows.indptr), (len(sizes), starts_run.sum() + 1))


def _shared(now: View, matcher: Matcher, pairs: np.ndarray) -> Iterator[list[str]]:
    """The stems that count most in each pair, as its first document writes them."""
    table, firsts = matcher.table, np.unique(pairs[:, 0]).tolist()
    spelled = lexicon.spellings(now.sql)
    texts = dict(zip(firsts, words_of(now.sql, firsts), strict=True))
    for some in blocks(pairs, 8 * _ROWS_AT_ONCE):
        both = _heaviest(table.rows[some[:, 0]] * table.rows[some[:, 1]], _HEAVIEST)
        for (first, _), stems in zip(some, np.split(both.indices, both.indptr[1:-1]), strict=True):
            places = (table.roots[texts[first]] == stems[:, None]).argmax(axis=1)
            yield matcher.shown(spelled[word] for word in texts[first][places].tolist())
