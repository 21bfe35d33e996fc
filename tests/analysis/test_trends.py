import datetime
import random
import shutil

import numpy as np
import pytest
from scipy import stats

from docrnn import Index
from docrnn.analysis import significance, themes, trends

FIRST = datetime.date(2025, 1, 6)
SHARES = [0.45, 0.45, 0.1]


def add(index, name, count, days, topics, text="{}"):
    """The model knows the words of topics 0 to 2 only. `topics` has the share of each."""
    rng, texts, dates = random.Random(f"{name}0"), [], []
    chosen = rng.choices(range(len(topics)), topics, k=count)
    for topic in chosen:
        own = [f"t{topic}w{rng.randrange(30 if topic < 3 else 12)}" for _ in range(5)]
        dates.append({"created": FIRST + datetime.timedelta(rng.choice(days))})
        words = " ".join(rng.sample([*own, *(f"c{rng.randrange(20)}" for _ in range(3))], 8))
        texts.append(text.format(words, dates[-1]["created"]))
    ids = [f"{name} {n}" for n in range(count)]
    index.add(ids, texts, dates)
    return {
        topic: {id for id, own in zip(ids, chosen, strict=True) if own == topic} for topic in chosen
    }


@pytest.fixture(scope="module")
def calm(folder):
    with Index.open(shutil.copy(folder / "empty.db", folder / "calm.db")) as index:
        add(index, "old", 560, range(21, 49), SHARES)
    return folder / "calm.db"


@pytest.fixture
def weeks(calm, tmp_path):
    """Four calm weeks."""
    with Index.open(shutil.copy(calm, tmp_path)) as index:
        yield index


@pytest.mark.filterwarnings("ignore:.*no word that the model knows")
@pytest.mark.parametrize("period", [{}, {"by": "day"}, {"since": "2025-02-20"}])
def test_a_new_topic_is_found_though_the_model_knows_none_of_its_words(weeks, period):
    add(weeks, "last", 150, range(49, 56), SHARES)
    planted = add(weeks, "new", 15, [55], [0, 0, 0, 1])[3]
    (trend,) = trends(weeks, date="Created", **period)
    assert trend.kind == "new" and trend.seen == len(trend.ids) and trend.expected < 1
    assert len(planted ^ set(trend.ids)) <= 3
    assert trend.words[0].startswith("t3") and "t3w" in trend.name


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("count", [150, 30])
def test_a_new_footer_is_no_finding_and_hides_none(weeks, count):
    footed = "{}.\n\nExample Ltd is registered in England. Consider nature before printing."
    add(weeks, "footed", count, range(49, 56), SHARES, footed)
    add(weeks, "bare", 150 - count, range(49, 56), SHARES)
    planted = add(weeks, "new", 15, [55], [0, 0, 0, 1])[3]
    again = [weeks[id] for id in sorted(planted)[: count // 10]]
    weeks.add(*zip(*((id, footed.format(text), own) for id, text, own in again), strict=True))
    (trend,) = trends(weeks)
    assert len(planted ^ set(trend.ids)) <= 3 and "t3w" in trend.name


@pytest.mark.filterwarnings("ignore:.*no word that the model knows")
@pytest.mark.parametrize(("last", "partial"), [(63, True), (84, False)])  # March 10th and 31st
def test_a_month_is_the_calendars_and_is_compared_by_its_shares(empty_index, last, partial):
    add(empty_index, "old", 500, range(54), SHARES)
    add(empty_index, "February", 30, [53], [0, 0, 0, 0, 1])
    add(empty_index, "March", 100, range(54, last + 1), SHARES)
    planted = add(empty_index, "new", 20, [54, last], [0, 0, 0, 1])[3]
    (trend,) = trends(empty_index, by="month")
    assert (trend.kind, trend.partial) == ("new", partial) and len(planted ^ set(trend.ids)) <= 3


def test_a_topic_that_triples_rises_and_nothing_else_seems_to_fall(empty_index):
    add(weeks := empty_index, "old", 1050, range(49), SHARES)  # the ratio needs a firm share
    usual = add(weeks, "last", 150, range(49, 56), SHARES)[2]
    planted = usual | add(weeks, "more", 2 * len(usual), range(49, 56), [0, 0, 1])[2]
    (trend,) = trends(weeks, "created")
    assert trend.kind == "rising" and len(planted & set(trend.ids)) > 0.7 * len(planted)
    assert 2 < trend.seen / trend.expected < 4


def test_a_topic_that_stops_falls_and_shows_its_earlier_documents(weeks):
    add(weeks, "last", 200, range(49, 56), [1, 1])
    (trend,) = trends(weeks)
    assert trend.kind == "falling" and trend.seen == 0 and 15 < trend.expected < 25
    assert np.mean(["t2w" in weeks[id].text for id in trend.ids]) > 0.9


def test_findings_come_strongest_first_and_a_flood_hides_none(weeks):
    add(weeks, "last", 150, range(49, 56), SHARES)
    small = add(weeks, "small", 20, range(49, 56), [0, 0, 0, 1])[3]
    flood = add(weeks, "flood", 400, range(49, 56), [0, 0, 0, 0, 1])[4]
    first, second = trends(weeks)
    assert len(flood ^ set(first.ids)) < 10 and len(small ^ set(second.ids)) < 4
    assert first.strength > second.strength
    assert trends(weeks, where={"created": {"<": "2025-02-24"}}) == []


@pytest.mark.parametrize(("count", "days"), [(150, 7), (600, 7), (40, 2)])
def test_a_calm_a_busy_and_a_half_finished_week_raise_no_alarm(weeks, count, days):
    themes(weeks, 3, save=True)
    add(weeks, "last", count, range(49, 49 + days), SHARES)
    assert trends(weeks, since=datetime.date(2025, 2, 24)) == []
    assert days == 7 or trends(weeks) == []  # whose week then starts earlier


def test_a_week_that_was_imported_four_times_raises_no_alarm_but_one_repeated_text_does(weeks):
    add(weeks, "last", 150, range(49, 56), SHARES)
    _, texts, metadata = zip(*(weeks[f"last {n}"] for n in range(150)), strict=True)
    weeks.add(range(450), texts * 3, metadata * 3)
    assert trends(weeks) == []
    weeks.remove(range(450))
    weeks.add(range(15), ["c1 the site is down"] * 15, metadata[:15])
    (trend,) = trends(weeks)
    assert trend.kind == "new" and set(trend.ids) == set(range(15))


def test_the_order_of_copies_and_dates_in_the_texts_raise_no_alarm(tmp_path, trained_model):
    with Index.create(tmp_path / "a.db", trained_model) as index:
        add(index, "old", 350, range(49), SHARES, text="c1 c2")
        add(index, "last", 100, range(49, 56), SHARES, text="c1 c2")
        assert trends(index) == []
        add(index, "old", 350, range(49), SHARES, text="{} on {:%A %d %b %Y}")
        add(index, "last", 100, range(49, 56), SHARES, text="{} on {:%A %d %b %Y}")
        assert trends(index) == trends(index, by="month") == []


def test_surprise_bounds_the_hypergeometric_tail_closely():
    here, there = np.array([15.0, 9, 60, 5, 4]), np.array([0.0, 6, 150, 30, 0])
    exact = -stats.hypergeom.logsf(here - 1, 3000, here + there, 390) / np.log(10)
    found = significance._surprise(here, there, 390, 2610)
    assert found[:3] == pytest.approx(exact[:3], abs=0.02) and all(found <= exact + 1e-6)
    assert found[3:].tolist() == [0, 0]  # too small an excess, and too few


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": "made"}, "no field 'made'|'created'"),
        ({"by": "year"}, "day, week, month"),
        ({"since": "soon"}, "Cannot read 'soon'"),
        ({"since": "2024-01-01"}, "nothing to compare: the dates run from 2025-01-06"),
        ({"since": "2026-01-01"}, "nothing to compare"),
        ({"figure": "trends.txt"}, r"\.html, \.png"),
    ],
)
def test_bad_options_name_the_fix(empty_index, options, message):
    add(empty_index, "old", 50, range(49), SHARES)
    with pytest.raises(ValueError, match=message):
        trends(empty_index, **options)


def test_doubtful_dates_are_named(index, empty_index):
    with pytest.raises(ValueError, match="Name the field"):
        trends(index)
    add(empty_index, "old", 200, range(49), SHARES)
    empty_index.add(["slip", "none"], ["c1", "c2"], [{"created": "2052-02-01"}, {}])
    with pytest.warns(UserWarning) as caught:
        assert trends(empty_index) == []
    messages = " ".join(str(each.message) for each in caught)
    assert (
        "to 2052-02-01, has 1 documents" in messages
        and "1 of 202 documents have no date" in messages
    )


def test_the_figure_has_a_panel_for_each_finding_and_theme(weeks, tmp_path):
    add(weeks, "last", 150, range(49, 56), SHARES)
    add(weeks, "new", 50, range(49, 56), [0, 0, 0, 1])
    names = [theme.name for theme in themes(weeks, 3, save=True)]
    for name in ("trends.html", "trends.svg"):
        (trend,) = trends(weeks, figure=tmp_path / name)
        page = (tmp_path / name).read_text("utf-8")
        assert all(name in page for name in [*names, f"new: {trend.name}"])
    page = (tmp_path / "trends.html").read_text("utf-8")
    assert f"From 2025-02-24: {trend.seen} of 200" in page and "From 2025-01-27: 0 of" in page
