import json
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from docrnn.analysis import legend, maps, page, rename_theme, save_map, themes


def traces(path):
    return records(path)["traces"]


def signs(path):
    return [name for name, _, _, is_fine in records(path)["signs"] if not is_fine]


def records(path):
    start = path.read_text("utf-8").partition('id="records">')[2]
    return json.loads(start.partition("</script>")[0])


def test_a_map_is_one_page_with_a_colour_and_a_name_for_each_theme(index, tmp_path):
    save_map(index, tmp_path / "map.html", max_points=60, method="pca")
    text = (tmp_path / "map.html").read_text("utf-8")
    assert "60 of 120" in text and "<script src" not in text and len(text) > 1e6
    drawn, rows = traces(tmp_path / "map.html"), records(tmp_path / "map.html")["rows"]
    names = [theme.name for theme in themes(index)]
    assert sorted(signs(tmp_path / "map.html")) == sorted(names)
    for number, (trace, name) in enumerate(zip(drawn, names, strict=True), 1):
        assert trace["name"] == f"{number:02} {name} ({len(trace['x'])})"
        assert {rows[row][-2] for row in trace["customdata"]} == {name}
        assert len({rows[row][2] for row in trace["customdata"]}) == 1


def test_it_shows_the_saved_themes_unless_it_is_given_a_count(index, tmp_path):
    themes(index, 3, save=True)
    rename_theme(index, 2, "mine")
    index.add(["odd"], ["leek and potato soup t0w1"])
    save_map(index, tmp_path / "map.html", method="pca", where={"theme": {"!=": 1}})
    grey, mine, _ = (trace["name"] for trace in traces(tmp_path / "map.html"))
    assert (grey, mine) == ("unassigned (1)", "02 mine (40)")
    save_map(index, tmp_path / "map.html", method="pca", count=25)
    drawn = traces(tmp_path / "map.html")
    assert len({(trace["marker"]["color"], trace["marker"]["symbol"]) for trace in drawn}) == 25


def test_texts_ids_and_labels_stay_text(index, tmp_path):
    markup = "</script><a href='x'>&lt;\ud83d"
    index.add([markup], [f"t0w1 {markup} $part"], [{"topic": markup}])
    save_map(index, tmp_path / "map.html", "topic", method="pca")
    *_, trace = traces(tmp_path / "map.html")
    assert trace["name"] == "&lt;/script&gt;&lt;a href='x'&gt;&amp;lt;  (1)"
    assert records(tmp_path / "map.html")["rows"][-1][:3] == [markup, index[markup].text, markup]


def test_rows_without_a_label_are_told_from_those_with_a_rare_one(index, tmp_path):
    index.add(range(30), [f"t0w{n}" for n in range(30)], [{"topic": f"x{n}"} for n in range(30)])
    index.add(["a", "b"], ["t1w1", "t1w2"], [{}, {"topic": " "}])
    save_map(index, tmp_path / "map.html", "Topic", method="pca")
    colours = {trace["name"]: trace["marker"]["color"] for trace in traces(tmp_path / "map.html")}
    assert {"unlabelled (2)", "(other) (13)", "0 (30)"} < set(colours)
    assert len(set(colours.values())) == 22


def test_points_past_those_laid_out_are_placed_among_their_like(index, tmp_path, monkeypatch):
    monkeypatch.setattr(maps, "_MOST_LAID_OUT", 45)
    save_map(index, tmp_path / "map.html", "topic")
    clouds = [np.array([each["x"], each["y"]]).T for each in traces(tmp_path / "map.html")]
    centres = [cloud.mean(axis=0) for cloud in clouds]
    assert [cdist(cloud, centres).argmin(axis=1).tolist() for cloud in clouds] == [
        [topic] * 40 for topic in range(3)
    ]


def test_colours_can_be_told_apart():
    colours = [*legend.COLOURS, legend.LIGHT_GREY, legend.DARK_GREY]
    channels = [list(bytes.fromhex(colour[1:])) for colour in colours]
    assert pdist(channels).min() > 55


def test_many_numbers_get_a_scale(index, tmp_path):
    index.add(["none"], ["t0w1"])
    save_map(index, tmp_path / "map.html", "n", method="pca")
    grey, trace = traces(tmp_path / "map.html")
    assert trace["marker"]["showscale"] and grey["name"] == "unlabelled (1)"


def test_only_the_longest_texts_are_cut_when_the_page_would_be_huge(index, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_MOST_CHARACTERS", 30_000)
    index.add(["book"], ["t0w1 " * 5000])
    save_map(index, tmp_path / "map.html", method="pca")
    *rows, book = records(tmp_path / "map.html")["rows"]
    assert [row[1] for row in rows] == [index[id].text for id in range(120)]
    assert book[1].endswith("more characters are in the index]") and len(book[1]) < 11_000


def test_a_map_that_cannot_be_drawn_is_not_written(index, empty_index, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="no documents"):
        save_map(empty_index, tmp_path / "map.html")
    with pytest.raises(ValueError, match="'topic', 'n'"):
        save_map(index, tmp_path / "map.html", "topik")
    monkeypatch.setitem(sys.modules, "plotly", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        save_map(index, tmp_path / "map.html")
    assert not (tmp_path / "map.html").exists()
