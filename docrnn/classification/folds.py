"""Cut the labelled texts into folds, so that no copy or reply vouches for its original."""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array

from docrnn.classification.features import Text
from docrnn.utils.matrices import blocks

_FEW_SCORES, _MANY_SCORES = 20_000, 600_000  # ten folds below the first, three above the second
_ROUNDS, _LEAST_AGREEING = 16, 4  # of MinHash
_LEAST_COSINE = 0.65
_LONGEST_THREAD = 30  # more messages than this share only a stock phrase
_SMALL_GROUP, _LARGEST_SHARE = 12, 0.15  # of a class: the rest must remain to learn from
# What marks a line as an earlier message's: a quotation, or the subject of a reply.
_EARLIER = re.compile(r"\s*(?:>\s*|(?:subject|re|fwd?|aw|wg|sv|r|rv|tr)\s*:\s*)*", re.IGNORECASE)


def grouped(
    texts: Sequence[Text], keys: list[str], terms: csr_array, labels: np.ndarray
) -> np.ndarray:
    """For each row, the first row of its group: its copies, near-copies and thread.

    Args:
        texts: As they were given, with their quotations.
        keys: The same for copies. They stay together whatever their labels.
    """
    groups, first = DisjointSet(range(len(keys))), dict[str, int]()
    for row, key in enumerate(keys):
        groups.merge(first.setdefault(key, row), row)
    largest = np.maximum(_SMALL_GROUP, _LARGEST_SHARE * np.bincount(labels))[labels]
    for a, b in itertools.chain(_threads(texts, labels), _near_copies(terms, labels)):
        if groups.subset_size(a) + groups.subset_size(b) <= largest[a]:
            groups.merge(a, b)
    roots: dict[int, int] = {}
    return np.array([roots.setdefault(groups[row], row) for row in range(len(keys))])


def halves(groups: np.ndarray, labels: np.ndarray, scores: int) -> np.ndarray:
    """Each row's half of a fold: a run of groups, since a file has an incident's rows together."""
    count = 20 if scores < _FEW_SCORES else 10 if scores < _MANY_SCORES else 6
    owners = labels[groups]
    order = np.lexsort((groups, owners))
    ranks = np.argsort(order)[groups] - owners[order].searchsorted(owners)
    # Each class starts at another half, so that small classes fill them all.
    return (ranks * count // np.bincount(owners)[owners] + 2 * owners) % count


def _near_copies(terms: csr_array, labels: np.ndarray) -> list[list[int]]:
    """Pairs of one class, the closest first. Sorting by MinHash finds them in linear time."""
    random, shared = np.random.default_rng(0), np.bincount(terms.indices) > 1

    def min_hash() -> np.ndarray:
        draws = (random.random(len(shared), np.float32) * shared)[terms.indices]
        return csr_array((draws, terms.indices, terms.indptr), terms.shape).max(1).toarray().ravel()

    hashes = np.array([min_hash() for _ in range(_ROUNDS)])
    orders = [np.lexsort((*np.roll(hashes, n, 0)[:3], labels)) for n in range(_ROUNDS)]
    pairs = np.unique(np.sort(np.vstack([np.c_[o[:-1], o[1:]] for o in orders])), axis=0)
    a, b = pairs.T
    pairs = pairs[(labels[a] == labels[b]) & (sum(h[a] == h[b] for h in hashes) >= _LEAST_AGREEING)]
    products = (terms[some[:, 0]] * terms[some[:, 1]] for some in blocks(pairs, 2000))
    cosines = np.concatenate([product.sum(1) for product in products])
    return pairs[np.argsort(-cosines, kind="stable")[: np.sum(cosines >= _LEAST_COSINE)]].tolist()


def _threads(texts: Sequence[Text], labels: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of one class that share a line which one of them quotes, or a reply's subject."""

    def lines(text: Text) -> Iterator[tuple[str, bool]]:
        for line in text.lower().splitlines() if isinstance(text, str) else ():
            own = _EARLIER.sub("", line, 1)
            yield own.strip(), len(own) < len(line.lstrip())

    earlier = {line for text in texts for line, is_earlier in lines(text) if is_earlier and line}
    holders = collections.defaultdict(list)
    for row, text in enumerate(texts if earlier else ()):
        for line in sorted(earlier.intersection(line for line, _ in lines(text))):
            holders[line, labels[row]].append(row)
    for rows in sorted(holders.values(), key=len):
        yield from itertools.pairwise(rows if len(rows) <= _LONGEST_THREAD else ())
