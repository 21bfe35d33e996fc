"""Outliers: the documents farthest from their nearest neighbours."""

import numpy as np

from docrnn.search import Hit, Index
from docrnn.search.documents import check_count
from docrnn.search.view import view
from docrnn.utils.rows import blocks, sample

_NEIGHBOURS = 10
_MOST_COMPARED = 20_000
_BLOCK_ROWS = 512


def outliers(index: Index, topn: int = 10) -> list[Hit]:
    """Return the documents least like the rest, strangest first.

    A score is 1 minus the mean cosine to the ten nearest documents, which in a large index are
    sought among 20,000. Empty documents are left out.

        for hit in outliers(index, 20):
            print(hit.id, hit.text)
    """
    check_count("topn", topn)
    with view(index) as now:
        if len(now.slots) < 2:
            return []
        vectors, others = now.vectors, sample(now.slots, _MOST_COMPARED)
        compared, count = vectors[others], min(_NEIGHBOURS, len(others) - 1)
        closeness = []
        for slots in blocks(now.slots, _BLOCK_ROWS):
            cosines = vectors[slots] @ compared.T
            _, own_row, own_column = np.intersect1d(slots, others, True, return_indices=True)
            cosines[own_row, own_column] = -np.inf
            cosines.partition(-count)
            closeness.append(cosines[:, -count:].mean(axis=1))
        scores = 1 - np.concatenate(closeness)
        strangest = np.argsort(-scores, kind="stable")[:topn]
        return now.hits(now.slots[strangest], scores[strangest])
