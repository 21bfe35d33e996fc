import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from docrnn.analysis import isolation, outliers

pytestmark = pytest.mark.filterwarnings("ignore:.*no word that the model knows")

RECIPE = "Whisk the eggs, and fold the eggs into the flour."


@pytest.fixture(params=["in one round", "in several"])
def rounds(request, monkeypatch):
    if request.param == "in several":
        sizes = {"_PAIRS_A_ROUND": 2000, "_FEWEST_COMPARED": 30, "_ROWS": 50, "_COLUMNS": 7}
        for name, size in sizes.items():
            monkeypatch.setattr(isolation, name, size)


@pytest.mark.parametrize("topn", [5, 500])
def test_a_score_is_the_tfidf_distance_to_ten_other_documents(index, rounds, topn):
    index.remove(range(14, 120, 3))  # leaves four of one topic
    rows = TfidfVectorizer(sublinear_tf=True).fit_transform(each.text for each in index)
    expected = 1 - np.sort((rows @ rows.T).toarray())[:, -11:-1].mean(axis=1)
    hits = outliers(index, topn)
    assert {hit.id for hit in hits[:4]} == {2, 5, 8, 11}
    assert [hit.score for hit in hits[:4]] == pytest.approx(sorted(expected)[:-5:-1], abs=1e-5)
    assert len(hits) == min(topn, len(index))


def test_an_odd_text_is_found_under_a_common_footer_and_explained(index):
    footer = "\nThis message is private, and is meant for its addressee alone. " * 5
    index.add(range(0, 120, 2), [index[n].text + footer for n in range(0, 120, 2)])
    index.add(["recipe", "blank"], [RECIPE + footer, " "])
    [hit] = pickle.loads(pickle.dumps(outliers(index, 1)))
    assert tuple(hit) == ("recipe", 1, RECIPE + footer, {})
    assert hit.words[0] == "eggs"
    assert set(hit.words) == {"eggs", "whisk", "fold", "flour"}


def test_a_filter_chooses_the_documents_compared(index):
    index.add(["misfiled"], [index[0].text], [{"topic": 1}])
    assert outliers(index, 1)[0].id != "misfiled"
    assert outliers(index, 1, where={"topic": 1})[0].id == "misfiled"


def test_too_few_documents(empty_index):
    assert outliers(empty_index) == []
    empty_index.add(range(2), [RECIPE] * 2)
    assert [hit.score for hit in outliers(empty_index)] == pytest.approx([0, 0], abs=1e-6)
