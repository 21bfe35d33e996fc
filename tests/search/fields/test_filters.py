"""Typed fields, and what `where` keeps."""

import datetime
import random

import numpy as np
import pytest

from docrnn import Index
from docrnn.search.fields import columns
from docrnn.search.index import view

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NOON = datetime.datetime(2025, 5, 6, 12, tzinfo=datetime.UTC)


@pytest.fixture
def holding(empty):
    """Index one document for each cell, in the field "x"."""

    def holding(*cells, start=0):
        ids = range(start, start + len(cells))
        empty.add(ids, ["t0w1"] * len(cells), ({"x": cell} for cell in cells))
        return empty

    return holding


def kept(index, condition, name="x"):
    return sorted(hit.id for hit in index.search("t0w1", 999, where={name: condition}))


@pytest.mark.parametrize(
    ("cells", "condition", "expected"),
    [
        (["80.00", "1,250.00", "1,200", ""], {">=": 500}, [1, 2]),
        (["3,5", "1.200", "1.250,50"], {">": "1.199"}, [1, 2]),
        (["2", "5", "10"], {">=": "04"}, [1, 2]),
        (["2", "5", "10"], {">=": "3,5"}, [1, 2]),
        (["2", "5", "10"], {">=": ["4", 2]}, [1, 2]),
        (["$5", "$19.99", "(3.00)", 7.5, float("inf")], {">": 0, "<": 10}, [0, 3]),
        ([[1, 20], [8], []], {">": 5, "<": 10}, [1]),
        (["007", "7", "7.0", 7], 7, [1, 2, 3]),
        (["007", "7", "7.0", 7], "007", [0]),
        (["007", "12"], {"<": 10}, [0]),
        (["1.1", "1.10"], "1.10", [1]),
        (["19.90", "5"], "19.9", [0]),
        (["1,200", "5"], 5, [1]),
        (["1745012345678901234", "1745012345678901235"], 1745012345678901234, [0]),
        (["1745012345678901234", "1745012345678901235"], "1745012345678901234", [0]),
        (["Cafe\u0301 ", "Cafe"], "Café", [0]),
        (["１２", "3"], {">": 5}, [0]),
        (["1745012345678901234", 1745012345678901235], {">": 1745012345678901234}, [1]),
        (["not yet", "never", "2025-03-31 14:30"], "2025-03-31", [2]),
        ([True, "TRUE", "false"], True, [0, 1]),
        (["07/Feb/25 09:12", "26/Nov/23 16:40"], {">=": "2024-01-01"}, [0]),
        (["25/12/2023", "03/04/2024"], {">=": "2024-04-01"}, [1]),
        (["12/25/2023", "03/04/2024"], {">=": "2024-04-01"}, []),
        (["25/12/2023", "03/04/2024"], "3/4/2024", [1]),
        (["25/04/2025", "04/25/2025", "26/04/2025"], "2025-04-25", [0, 1]),
        (["03/04/2025", "04/25/2025", *["25/01/2025"] * 11], {">": "2025-04-01"}, [0, 1]),
        (["1.5", "2,5", "3"], {">": 2}, [1, 2]),
        (["0.5", "1745012345678901234", "1745012345678901235"], 1745012345678901235, [2]),
        (["03/04/2024", "05/06/2024"], "03/04/2024", [0]),
        (["01/01/2024", "02/02/2024"], {">": "2024-01-01"}, [1]),
        (["2025-03-31 14:30", "2025-04-01"], {"<=": "2025-03-31"}, [0]),
        (["2025-03-31 14:30", "2025-04-01"], {">": datetime.date(2025, 3, 31)}, [1]),
        (["2025-03-31 14:30", "2025-04-01"], "2025-03-31", [0]),
        (["2025-03-31 14:30", "2025-04-01"], {"!=": "2025-03"}, [1]),
        (["2024-12-31 23:59", "2025-01-01"], {"<=": "2024"}, [0]),
        (["2024-12-31 23:59", "2025-01-01"], {">=": 2025}, [1]),
        (["2025-05-06T09:30:00-07:00", "2025-05-06T13:00:00+02:00"], {">=": NOON}, [0]),
        (["2025-05-06T23:30:00-07:00", "2025-05-07T01:00:00+09:00"], "2025-05-06", [0]),
        (["a", "b", "", None, ["a", "c"]], {"!=": "a"}, [1, 2, 3]),
        (["a", "b", "c"], {"!=": ("a", "b")}, [2]),
        ([1, 2, 3], {"!=": 2, "<": 3}, [0]),
        (["apple", "pear", ""], {"<": "m"}, [0]),
    ],
)
def test_where_reads_a_column_as_it_is_written(holding, cells, condition, expected):
    assert kept(holding(*cells), condition) == expected


@pytest.mark.parametrize(
    ("cells", "condition", "first", "second"),
    [
        (["03/04/2025", "01/02/2025"], {">=": "2025-04-01"}, "day-first", "month-first"),
        (["24-03-15", "16-01-02"], {">=": "2020-01-01"}, "year-first", "day-first"),
        (["1,200", "80"], {">=": 500}, "decimal-point", "decimal-comma"),
        (["1.200", "80"], {"<": 2}, "decimal-point", "decimal-comma"),
        (
            ["25/03/01", "24/12/30"],
            {">=": "2025-01-01", "<": "2026-01-01"},
            "year-first",
            "day-first",
        ),
    ],
)
def test_an_open_question_is_asked_and_its_answer_kept(holding, cells, condition, first, second):
    index = holding(*cells)
    with pytest.raises(ValueError, match=f"'x'.*'({'|'.join(cells)})'.*set_types.*{first}"):
        kept(index, condition)
    index.set_types({"X": first})
    with Index.open(index._store.database.path) as other:
        assert kept(other, condition) == [0]
    index.set_types({"x": second})
    assert kept(index, condition) == []


def test_the_type_follows_the_whole_column(holding):
    index = holding("03/04/2025")
    holding("25/12/2024", start=1)
    assert index.fields == {"x": "moment"} and kept(index, "2025-04-03") == [0]
    holding("12/25/2024", start=1)
    assert kept(index, "2025-03-04") == [0]
    holding("1", "2")
    assert index.fields == {"x": "number"}
    index.remove([0, 1])
    assert index.fields == {}


@pytest.mark.parametrize(
    ("cells", "condition", "expected", "message"),
    [
        ([5, "ask", "", 7], {">": 0}, [0, 3], "1 of 3 cells.*numbers, such as 'ask'"),
        (["a", "b", "2"], {">": "1"}, [2], "2 of 3 cells"),
        (["2025-05-06 13:00 IST", "2025-05-06 13:00"], {">": NOON}, [1], "IST"),
        (["1.9.0", "1.10.0"], {">": "1.9.5"}, [1], "compared as text"),
    ],
)
def test_a_range_says_what_it_skipped_or_assumed(holding, cells, condition, expected, message):
    index = holding(*cells)
    with pytest.warns(UserWarning, match=f"'x'.*{message}"):
        assert kept(index, condition) == expected


@pytest.mark.parametrize(
    ("cells", "condition", "message"),
    [
        (["3 Ramadan 1445"], {">": "2024-01-01"}, "no dates, but cells such as '3 Ramadan 1445'"),
        (["03/04/2025", "25/01/2025", "01/26/2025"], "2025-04", "'03/04/2025'.*day-first"),
        (["high"], {">": 3}, "no numbers"),
        ([1700000000], {">": "2024-01-01"}, "unix-time"),
        (["2024-01-01"], {">": "yesterday"}, "like 2025-03-31"),
        (["2024-01-01"], {">": "03/04/2024"}, "two ways"),
        ([1], {">": "1,200"}, "two ways"),
        ([1], {">": None}, "must be all numbers"),
    ],
)
def test_a_range_that_cannot_be_right_is_refused(holding, cells, condition, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kept(holding(*cells), condition)


def test_dates_written_as_numbers(holding):
    index = holding(45352, "45352.75", 45353)
    index.set_types({"x": "excel-date"})
    assert kept(index, "2024-03-01") == [0, 1] and kept(index, "2024-03-01 18:00") == [1]
    index = holding(1_700_000_000, "1710000000000", None)
    index.set_types({"x": "unix-time"})
    assert kept(index, "2023-11-14") == [0] and kept(index, {">": "2024-03-08"}) == [1]


def test_a_name_in_any_case_is_found_and_a_misspelt_one_warns(holding):
    index = holding("a")
    assert kept(index, "a", "X") == [0]
    with pytest.warns(UserWarning, match="field 'xx'. They have: 'x'"):
        assert kept(index, "a", "xx") == []
    with pytest.raises(ValueError, match="day-first"):
        index.set_types({"x": "date"})


def test_fields_agree_with_a_dict_through_changes(holding):
    rng, cells = random.Random(0), {}
    for _ in range(12):
        start, new = rng.randrange(40), [rng.choice([1, "2", 3.5, None]) for _ in range(9)]
        index = holding(*new, start=start)
        cells |= enumerate(new, start)
    index.remove(gone := rng.sample(sorted(cells), 10))
    numbers = {id: float(cell or np.nan) for id, cell in cells.items() if id not in gone}
    assert kept(index, {">=": 2}) == sorted(id for id, n in numbers.items() if n >= 2)
    assert kept(index, None) == sorted(id for id, n in numbers.items() if np.isnan(n))


def test_dates_without_separators_are_numbers_and_dates(holding):
    index = holding("20250301", 20250401, "20250501")
    assert kept(index, {">=": "2025-04-01"}) == kept(index, {">=": 20250401}) == [1, 2]
    assert kept(index, "2025-04") == [1]


def test_a_named_order_is_kept_to_and_other_dates_are_warned_of(holding):
    index = holding("25/04/2025", "04/25/2025", "26/04/2025")
    index.set_types({"x": "day-first"})
    with pytest.warns(UserWarning, match="'04/25/2025'"):
        assert kept(index, "2025-04-25") == [0]


def test_a_field_that_only_removed_documents_had_leaves_no_trace(holding):
    index = holding("kept")
    index.add([1, 2], ["t0w1"] * 2, [{"Diagnosis": "zygomycosis"}, {"Surname": "Quixote"}])
    index.set_types({"Diagnosis": "text", "Surname": "text"})
    index.add([2], ["t0w1"], [{"x": "new"}])
    index.remove([1])
    assert index.fields == {"x": "text"}
    content = index._store.database.path.read_bytes()
    assert b"kept" in content
    assert not [word for word in (b"Diagnosis", b"zygomyc", b"Surname", b"Quix") if word in content]


def test_the_dates_of_a_field(holding):
    with view(holding("März 2025", "", ["2025-04", "2024-12"])) as now:
        slots, moments = columns.moments(now, "x")
        assert slots.tolist() == [0, 2]
        assert moments.astype("M8[D]").astype(str).tolist() == ["2025-03-01", "2024-12-01"]
