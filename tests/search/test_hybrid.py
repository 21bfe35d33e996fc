"""The hybrid ranking's arithmetic, pages of results, and batches of queries."""

import numpy as np
import pytest

from docrnn.search import ranking
from docrnn.search.storage.view import Layout


def test_the_ranking_by_hand():
    x, y, z = np.eye(100, dtype=np.float32)[:3]
    vectors, keyword = np.array([x, 0.6 * x + 0.8 * y, z, y]), np.array([0, 4, 2, 0], np.float32)
    layout = Layout(np.arange(4), np.ones(4, bool), np.arange(0))
    scores = ranking.fused(keyword, x, vectors, layout.is_document, layout, 10, 0.4)
    # The last shares no word and is no nearer than chance. The others lead with weights 3, 6 and
    # 2, so the query becomes x + (6.6 x + 4.8 y + 2 z) / 11. Its products with them are 17.6, 14.4
    # and 2, over 11.
    first, second, third = 0.4, 0.6 + 0.4 * 14.4 / 17.6, 0.6 * 2 / 4 + 0.4 * 2 / 17.6
    pull = 2 * 0.6**2  # the first is like the second, which scores higher
    expected = [first + pull * (second - first) / (1 + pull), second, third, 0]
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("mode", ["hybrid", "keyword", "vector"])
def test_pages_fit_together_past_the_candidates_too(index, monkeypatch, mode):
    monkeypatch.setattr(ranking, "CANDIDATES", 14)
    expected = index.search("t1w3 t2w4 c1", 140, mode=mode)
    monkeypatch.setattr(ranking, "_ROWS_AT_ONCE", 50)  # as in an index that needs threads
    whole = index.search("t1w3 t2w4 c1", 140, mode=mode)
    pages = [index.search("t1w3 t2w4 c1", 7, mode=mode, offset=n) for n in range(0, 140, 7)]
    assert sum(pages, []) == whole == expected and len(whole) > 40
    assert index.similar(1, 3, offset=2) == index.similar(1, 5)[2:]


def test_search_many_gives_what_search_does(index):
    queries, options = [f"t{n % 3}w{n // 3}" for n in range(40)], {"where": {"n": {">": 9}}}
    found = index.search_many(iter(queries), 3, **options)
    assert found == [index.search(query, 3, **options) for query in queries]
    assert index.search_many([]) == []
    with pytest.raises(TypeError, match="list of queries"):
        index.search_many("t0w1")
    with pytest.raises(ValueError, match="offset"):
        index.search("t0w1", offset=-1)
