"""Outliers: the documents whose words are least like those of their nearest neighbours.

They are found by tf-idf. A pooled vector forgets rare words, which are what makes a text odd.
"""

import numpy as np
from scipy.sparse import csr_array

from docrnn.cleaning import Cleaner
from docrnn.search import Hit, Index
from docrnn.search.documents import check_count
from docrnn.search.fields.filters import Where
from docrnn.search.index import view
from docrnn.search.keywords import lexicon
from docrnn.tokenizer import tokenize
from docrnn.utils.matrices import blocks

_NEIGHBOURS, _WORDS = 10, 5
_LONGEST_READ = 20_000  # characters
_PAIRS_A_ROUND = 50_000_000
_FEWEST_COMPARED, _ENOUGH_COMPARED = 500, 20_000
_KEPT_A_ROUND = 4  # one in so many
_ROWS, _COLUMNS = 16_384, 256  # of a block of cosines


class Outlier(Hit):
    """A `Hit` with the `words` that make its document unusual, strangest first."""

    __module__ = "docrnn"
    words: list[str]


def outliers(index: Index, topn: int = 10, *, where: Where | None = None) -> list[Outlier]:
    """Return the documents least like the rest, strangest first.

    A score is 1 minus the mean tf-idf cosine to the ten nearest documents. Boilerplate and quoted
    history play no part, and empty documents are left out.

        for hit in outliers(index, 20):
            print(hit.id, hit.words)

    Args:
        where: Compare only the documents that pass this filter, as in `Index.search`.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    check_count("topn", topn)
    with view(index, where) as now:
        if len(now.slots) < 2:
            return []
        strip = (now.cleaner | Cleaner.learn(now.readable(now.slots))).strip
        # A text with no token gets one of its own, since scikit-learn refuses a collection of such.
        tfidf = TfidfVectorizer(
            analyzer=lambda text: tokenize(strip(text)[:_LONGEST_READ]) or [""],
            sublinear_tf=True,
            dtype=np.float32,
        )
        rows = csr_array(tfidf.fit_transform(now.readable(now.slots)))
        strangest, scores = _strangest(rows, topn)
        names, stop_words = tfidf.get_feature_names_out(), lexicon.stop_words(now.sql)
        found = [Outlier(*hit) for hit in now.hits(now.slots[strangest], scores)]
        for hit, row in zip(found, strangest, strict=True):
            held = slice(*rows.indptr[row : row + 2])
            words = names[rows.indices[held][np.argsort(-rows.data[held], kind="stable")]]
            hit.words = [word for word in words if word and word not in stop_words][:_WORDS]
        return found


def _strangest(rows: csr_array, topn: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and scores of the `topn` rows farthest from their neighbours.

    Each round compares the rows still in question with more of the others, and drops those that
    have found the closest neighbours. A score can only fall as more rows are seen.
    """
    count = rows.shape[0]
    unseen, left = np.random.default_rng(1).permutation(count), np.arange(count)
    nearest = np.zeros((count, min(_NEIGHBOURS, count - 1)), np.float32)
    while True:
        step = max(_FEWEST_COMPARED, _PAIRS_A_ROUND // len(left))
        _draw_nearer(nearest, rows, left, unseen[:step])
        unseen, scores = unseen[step:], 1 - nearest.mean(axis=1)
        order = np.lexsort((left, -scores))
        kept = order[: max(len(left) // _KEPT_A_ROUND, _KEPT_A_ROUND * topn)]
        # When most rows are asked for none can be dropped, and all pairs would take too long.
        is_enough = len(left) * (count - len(unseen)) >= count * _ENOUGH_COMPARED
        if not len(unseen) or is_enough:
            return left[order[:topn]], scores[order[:topn]].clip(0)
        left, nearest = left[kept], nearest[kept]


def _draw_nearer(nearest: np.ndarray, rows: csr_array, own: np.ndarray, others: np.ndarray) -> None:
    """Update `nearest`, (own, neighbours), the highest cosines so far, with those to `others`."""
    for part in blocks(np.arange(len(own)), _ROWS):
        by_word = rows[own[part]].tocsc()
        for columns in blocks(others, _COLUMNS):
            compared = rows[columns]
            words = np.unique(compared.indices)
            cosines = by_word[:, words].tocsr() @ compared[:, words].T.toarray(order="C")
            _, row, column = np.intersect1d(own[part], columns, True, return_indices=True)
            cosines[row, column] = 0
            both = np.hstack((cosines, nearest[part]))
            both.partition(len(columns))
            nearest[part] = both[:, len(columns) :]
