import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from docrnn.classification.labels import UNLABELLED, numbered


def read(given, separator=None):
    found, answers = numbered(
        given, separator, np.shape(given)[0] if hasattr(given, "shape") else len(given)
    )
    shown = found.shown(found.sets[answers].toarray())
    return [None if n == UNLABELLED else each for n, each in zip(answers, shown, strict=True)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["billing ", "Billing", "Billing", "x"], ["Billing"] * 3 + ["x"]),
        (["top_up", "Top up", "Top up", "C++", "C#"], ["Top up"] * 3 + ["C++", "C#"]),
        ([1, "1", 1.0, 2], [1, 1, 1, 2]),
        (["1", "1", "1.0", "2.0", "1.10", "1.1"], ["1", "1", "1", "2.0", "1.10", "1.1"]),
        ([-1, 0, 1, 2], [None, 0, 1, 2]),
        ([-1.0, 3.0, 7.0], [None, 3.0, 7.0]),
        (["-1", "1", "2"], [None, "1", "2"]),
        (["a", "b", -1], ["a", "b", None]),
        ([-1, 1], [-1, 1]),
        ([-2, -1, 0, 1, 2], [-2, -1, 0, 1, 2]),
        (["Food, drink", "Travel"], ["Food, drink", "Travel"]),
        (["a", "b", "a, b", "B,a", ""], [["a"], ["b"], ["a", "b"], ["a", "b"], None]),
        (["x, y; z", "z"], [["x, y", "z"], ["z"]]),
        (["a|b", "a"], [["a", "b"], ["a"]]),
        (["['a', 'b']", "[]", '["a"]'], [["a", "b"], [], ["a"]]),
        (["['a' 'b']", "['a'\n \"it's 1 2\"]"], [["a", "b"], ["a", "it's 1 2"]]),  # NumPy's way
        (["[ 3 12]", "[3]"], [[3, 12], [3]]),
        (["[bug]", "[task]"], ["[bug]", "[task]"]),
        (["[18-25]", "[26 - 40]"], ["[18-25]", "[26 - 40]"]),
        ([["b", "a", "a"], (), None, "b", np.array(["a"])], [["a", "b"], [], None, ["b"], ["a"]]),
        ([[0, 1], [1], [2, 0]], [[0, 1], [1], [0, 2]]),
        ([[0, 1, 1], [1, 0, 0]], [[1, 2], [0]]),
        ([[0, 1], [1, 1], [0, 0], None, [-1, -1]], [[1], [0, 1], [], None, None]),
        (
            pd.DataFrame({"z": [1, 0, None], "a": [1, 1, None]}, dtype="Int64"),
            [[*"za"], ["a"], None],
        ),
        (pd.DataFrame({"z": ["1", "0"], "a": ["1", "1"]}), [["z", "a"], ["a"]]),
        (np.array([[0, 1], [0, 0], [-1, -1]]), [[1], [], None]),
        (csr_array([[0, 1], [1, 1]]), [[1], [0, 1]]),
        (pd.DataFrame({"z": [True, True], "a": [False, True]}), [["z"], ["z", "a"]]),
        (pd.DataFrame({"1st": ["a", "b"], "2nd": ["b", None]}), [["a", "b"], ["b"]]),
        (pd.DataFrame({"flags": [[0, 1], [1, 1]]}), [[1], [0, 1]]),
        (pd.DataFrame({"queue": ["a", "b"]}), ["a", "b"]),
    ],
    ids=str,
)
def test_labels_are_read_as_they_were_meant(given, expected):
    assert read(given) == expected


@pytest.mark.parametrize("given", [["Austin, TX", "Dallas, TX"], ["Fees", "Fees, other", "Cards"]])
def test_a_comma_that_may_be_part_of_a_name_stops_and_names_the_option(given):
    with pytest.raises(ValueError, match=", (TX|other)' is one label or .*--label-separator"):
        read(given)
    assert read(given, "none") == given
    assert read(given, ",") == [sorted(cell.split(", ")) for cell in given]


def test_a_given_separator_splits_each_of_several_columns():
    assert read([["a, b", "c"], "a,b", "c"], ",") == [["a", "b", "c"], ["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("given", "message"),
    [([-1, 0, 1], "-1 is taken as a class"), (["a", "b", "nan"], "'nan' is taken as a class")],
)
def test_a_class_that_may_mean_unlabelled_gets_a_warning(given, message):
    with pytest.warns(UserWarning, match=message):
        assert read(given) == given


def test_score_reads_labels_as_fit_does(fit):
    texts = ["b1 b2", "d1 d2", "b1"]
    assert fit(texts, ["Billing", "login", None]).score(texts, ["billing ", "other", -1]) == 0.5
