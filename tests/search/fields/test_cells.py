import datetime
import itertools
import math

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from docrnn.search.fields import cells

POINT, COMMA = "decimal-point", "decimal-comma"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" -12 ", {"number": -12}),
        ("04", {"number": 4}),
        ("5e-05", {"number": 5e-5}),
        ("1 200", {"number": 1200}),
        ("15%", {"number": 15}),
        (".5", {POINT: 0.5}),
        ("0.125", {POINT: 0.125}),
        ("1.23E+5", {POINT: 123_000}),
        ("1,250.50", {POINT: 1250.5}),
        ("1,200,000", {POINT: 1_200_000}),
        ("₹12,34,567", {POINT: 1_234_567}),
        ("CHF 1’250.50", {POINT: 1250.5}),
        ("-$3.50", {POINT: -3.5}),
        ("($1,200.00)", {POINT: -1200}),
        ("−3,5", {COMMA: -3.5}),
        ("1.250,50\xa0€", {COMMA: 1250.5}),
        ("1,200", {POINT: 1200, COMMA: 1.2}),
        ("1.200", {POINT: 1.2, COMMA: 1200}),
        *((text, {}) for text in ["", ".", "-", "nan", "1.2.3", "1,2,3", "10.0.0.1", "A1", "1_0"]),
    ],
)
def test_numbers(text, expected):
    assert cells.numbers(text) == expected


def written(microseconds):
    return str(datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=microseconds))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-31T00:00:00.000", {"moment": "2024-03-31 00:00:00"}),
        ("2024-03-31T10:00:00.123456789Z", {"moment": "2024-03-31 10:00:00.123456"}),
        ("2024/3/4 9:05", {"moment": "2024-03-04 09:05:00"}),
        ("2024年3月4日", {"moment": "2024-03-04 00:00:00"}),
        ("2024-03", {"moment": "2024-03-01 00:00:00"}),
        ("07/Feb/25 9:12 PM", {"moment": "2025-02-07 21:12:00"}),
        ("01/Feb/25 9:12 AM", {"moment": "2025-02-01 09:12:00"}),
        ("March 4th, 2024", {"moment": "2024-03-04 00:00:00"}),
        ("Wed Oct 10 20:19:24 +0000 2018", {"moment": "2018-10-10 20:19:24"}),
        ("25.12.2023, 14:00", {"day-first": "2023-12-25 14:00:00"}),
        ("12/25/2023 12:30 AM", {"month-first": "2023-12-25 00:30:00"}),
        ("3/4/2025", {"day-first": "2025-04-03 00:00:00", "month-first": "2025-03-04 00:00:00"}),
        ("24-03-15", {"day-first": "2015-03-24 00:00:00", "year-first": "2024-03-15 00:00:00"}),
        ("10/Oct/2000:13:55:36 -0700", {"moment": "2000-10-10 13:55:36"}),
        ("20240304T091500Z", {"moment": "2024-03-04 09:15:00"}),
        ("Monday, March 4, 2024 at 3pm", {"moment": "2024-03-04 15:00:00"}),
        ("14.1.2025 klo 14.30", {"day-first": "2025-01-14 14:30:00"}),
        ("4 fevrier 2025 à 9h05", {"moment": "2025-02-04 09:05:00"}),
        ("03/2024", {"moment": "2024-03-01 00:00:00"}),
        *(
            (text, {})
            for text in ["May 14", "PRO-25", "12:30", "1.2.10", "2023-02-30", "2024-1042"]
        ),
        *((text, {}) for text in ["4 Market Street", "2024-03-04-fix", "10.12.11.10", "2024/25"]),
    ],
)
def test_moments(text, expected):
    assert {way: written(moment.clock) for way, moment in cells.moments(text).items()} == expected


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2025-05-06T09:30:00-07:00", "16:30"),
        ("2025-05-06 09:30:00 UTC", "09:30"),
        ("Tue, 6 May 2025 09:30:00 PDT", "16:30"),
        ("Tue May 06 2025 09:30:00 GMT+0200 (Central European Summer Time)", "07:30"),
        ("2025-05-06 09:30:00 +0200 CEST", "07:30"),
        ("2025-05-06 09:30:00 +0000 UTC", "09:30"),
    ],
)
def test_time_zones(text, utc):
    moment = cells.moments(text)["moment"]
    assert written(moment.clock) == "2025-05-06 09:30:00"
    assert written(moment.clock - moment.offset)[11:16] == utc


def test_an_unknown_zone_is_not_guessed():
    assert cells.moments("2025-05-06 09:30 IST")["moment"].offset is None


@pytest.mark.parametrize(
    "text",
    [
        "1 Mar 2025",
        "1. März 2025",
        "Sa., 01. Mrz 2025",
        "01-Mär-25",
        "1er mars 2025",
        "sábado, 1 de marzo de 2025",
        "1º de março de 2025",
        "1 marzo 2025",
        "1 mrt. 2025",
        "1 marca 2025 r.",
        "1. března 2025",
        "2025. március 1.",
        "1. maaliskuuta 2025",
        "1 марта 2025 г.",
        "1 Μαρτίου 2025",
        "1 MAERZ 2025",
    ],
)
def test_month_names_of_other_languages(text):
    assert cells.moments(text) == cells.moments("2025-03-01") != {}


@pytest.mark.parametrize("language", cells._LANGUAGES.split())
def test_every_month_reads_as_its_language_writes_it(language):
    days = [datetime.date(2025, month, 14) for month in range(1, 13)]  # January's is a Tuesday
    for day, pattern in itertools.product(days, ["long", "full", "EEE d MMM y", "d-MMM-yy"]):
        text = format_date(day, pattern, language)
        assert cells.moments(text) == cells.moments(text.upper()) == cells.moments(str(day)), text


@pytest.mark.parametrize(
    ("short", "year"), [("75", 1975), ("69", 1969), ("68", 2068), ("05", 2005)]
)
def test_both_spellings_of_a_short_year_agree(short, year):
    expected = cells.moments(f"{year}-01-01")["moment"]
    assert cells.moments(f"01/01/{short}")["day-first"] == expected
    assert cells.moments(f"1-Jan-{short}") == {"moment": expected}


def test_a_month_alone_lasts_to_its_end():
    for text in "2024-02", "février 2024", "Feb-2024", "Feb-24", "févr.-24", "Feb '24", "2024年2月":
        assert cells.moments(text)["moment"].length == 29 * cells.DAY


PARTS = [*"0123456789-+/.,: TZe%$(²٣", "2024", "03", "Mar", "12:30", "pm", "9" * 20, "UTC"]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
@pytest.mark.filterwarnings("error")
def test_no_cell_is_an_error(text):
    assert not any(map(math.isnan, cells.numbers(text).values()))
    assert all(moment.length >= 1 for moment in cells.moments(text).values())
