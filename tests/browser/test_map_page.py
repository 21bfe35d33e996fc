"""The map, in a real browser. `tox -e browser` runs these; they need Chromium or Chrome."""

import csv
import os
import shutil

import pytest

from docrnn import Index
from docrnn.analysis import rename_theme, save_map, themes, trends

pytestmark = pytest.mark.browser

SCRIPT = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1">'
ODD = {
    "script": f"t0w1 t0w2 narwhal {SCRIPT}",
    "quotes": "t1w1 narwhal, she said \"Café\",\nand 'left' &amp; " + "t1w2 " * 300 + "the end",
    "=1+1": '=HYPERLINK("x") narwhal t2w1 t2w2',
}
FLAGS = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("DOCRNN_BROWSER", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "Install Chromium, or name a browser in DOCRNN_BROWSER."
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, trained_model, topic_documents):
    folder = tmp_path_factory.mktemp("pages")
    with Index.create(folder / "topics.db", trained_model) as index:
        texts = [" ".join(document.words) for document in topic_documents]
        index.add(range(120), texts, [{"day": f"2025-01-{1 + n // 5:02}"} for n in range(120)])
        index.add([*ODD], ODD.values(), [{SCRIPT: "@cmd", "n": 2**60 + 1, "day": "2025-01-01"}] * 3)
        themes(index, 3, save=True)
        rename_theme(index, 1, "<img src=x onerror=ran=1>")
        save_map(index, folder / "map.html")
        save_map(index, folder / "sample.html", method="pca", max_points=100)
        trends(index, figure=folder / "trends.html")
    return folder


@pytest.fixture
def page(browser, folder):
    """Each test also checks that nothing was fetched, nothing failed and no text was run."""
    with browser.new_context(offline=True, viewport={"width": 1400, "height": 800}) as context:
        page, trouble = context.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda to: to.url.endswith(".html") or trouble.append(to.url))
        page.goto((folder / "map.html").as_uri())
        yield page
        assert not trouble and page.evaluate("window.ran") is None


def lit(page):
    """The middle of each point that is not dimmed."""
    return page.locator(".scatterlayer .point").evaluate_all(
        """points => points.filter(point => point.style.opacity > 0.5)
            .map(point => point.getBoundingClientRect())
            .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
    )


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_names_stand_on_the_clusters_and_counts_in_the_legend(page):
    names = page.locator(".annotation-text").all_text_contents()
    assert len(names) == 3 and "<img src=x onerror=ran=1>" in names
    entries = page.locator(".legendtext").all_text_contents()
    assert sum(int(entry.rpartition("(")[2][:-1]) for entry in entries) == len(lit(page)) == 123


def test_subthemes_are_named_from_close_up(page, folder):
    with Index.open(folder / "topics.db") as index:
        broad, fine = ({theme.name for theme in themes(index, fine=f)} for f in (False, True))
    signs = page.locator(".annotation-text")
    assert set(signs.all_text_contents()) == broad
    sign = signs.filter(has_text="<img").bounding_box()
    page.mouse.move(sign["x"] + sign["width"] / 2, sign["y"] + sign["height"] / 2)
    for _ in range(10):
        page.mouse.wheel(0, -100)
    page.wait_for_function("showsFine")
    shown = set(signs.all_text_contents())
    assert shown and shown <= fine and "<img src=x onerror=ran=1>" not in shown
    page.locator('[data-title="Reset axes"]').click()
    signs.filter(has_text="<img").wait_for()


def test_a_sample_says_what_it_leaves_out_beside_the_count(page, folder):
    assert not page.inner_text("#gap")
    page.goto((folder / "sample.html").as_uri())
    page.fill("#search", "no such word")
    assert page.inner_text("#count") == "0 of 100 selected"
    assert page.inner_text("#count + #gap").startswith("23 more documents are not on this map.")


def test_every_document_of_a_large_index_is_drawn_and_found(page, tmp_path, trained_model):
    with Index.create(tmp_path / "large.db", trained_model) as index:
        texts = (f"t{n % 3}w{n % 29} t{n % 3}w{n % 23} c{n % 20} #{n}." for n in range(6000))
        index.add(range(6000), texts)
        save_map(index, tmp_path / "large.html", method="pca")
    page.goto((tmp_path / "large.html").as_uri())
    assert page.evaluate("byId('map').data.flatMap(trace => trace.x).length") == 6000
    page.fill("#search", "#")
    assert page.inner_text("#count") == "6000 of 6000 selected" and len(downloaded(page)) == 6000
    page.fill("#search", "#5999.")
    assert [row["id"] for row in downloaded(page)] == ["5999"]


def test_a_search_lights_up_its_matches(page):
    for query, count in [
        ("NARWHAL", 3),
        ("cafe narwhal", 1),
        ("<script>", 1),
        (".*", 0),
        ("", 123),
    ]:
        page.fill("#search", query)
        assert len(lit(page)) == count
        assert page.inner_text("#count") == (f"{count} of 123 selected" if query else "")


@pytest.mark.parametrize(("id", "query"), [("script", 'onerror="window'), ("quotes", "café")])
def test_a_click_shows_the_whole_text_and_its_metadata(page, id, query):
    page.fill("#search", query)
    (point,) = lit(page)
    page.mouse.move(*point)
    page.wait_for_selector("#note")
    page.mouse.click(*point)
    page.wait_for_selector("#document")
    assert page.text_content("#id") == id and page.text_content("#text") == ODD[id]
    assert page.locator("dt").all_text_contents() == ["day", SCRIPT, "n", "theme", "subtheme"]
    assert page.locator("dd").all_text_contents()[:3] == ["2025-01-01", "@cmd", str(2**60 + 1)]


def test_the_matches_download_as_csv_that_no_spreadsheet_runs(page):
    page.fill("#search", "narwhal")
    rows = downloaded(page)
    assert [(row["id"], row["text"]) for row in rows] == [
        ("script", ODD["script"]),
        ("quotes", ODD["quotes"]),
        ("'=1+1", "'" + ODD["=1+1"]),
    ]
    assert rows[0][SCRIPT] == "'@cmd"


def test_an_area_downloads_as_csv(page):
    page.fill("#search", "t1w")
    (left, *_, right), (top, *_, bottom) = map(sorted, zip(*lit(page), strict=True))
    page.fill("#search", "narwhal")
    page.get_by_text("Select an area").click()
    page.mouse.move(left - 6, top - 6)
    page.mouse.down()
    for corner in [(right + 6, top - 6), (right + 6, bottom + 6), (left - 6, bottom + 6)]:
        page.mouse.move(*corner, steps=4)
    page.mouse.up()
    page.get_by_text("41 of 123 selected").wait_for()
    assert {row["id"] for row in downloaded(page)} == {"quotes", *map(str, range(1, 120, 3))}
    page.fill("#search", "narwhal")
    assert len(lit(page)) == len(downloaded(page)) == 3


def test_themes_are_drawn_over_time(page, folder):
    page.goto((folder / "trends.html").as_uri())
    assert "1 <img src=x onerror=ran=1>" in page.locator(".annotation-text").all_text_contents()
    assert page.locator(".scatterlayer .trace").count() >= 3
