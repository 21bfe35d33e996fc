import json
import sys

import pytest

from docrnn.analysis import save_map


def traces(path):
    call = path.read_text("utf-8").rpartition("Plotly.newPlot(")[2]
    return json.JSONDecoder().raw_decode(call[call.index("[") :])[0]


def test_a_map_is_one_page_with_a_colour_for_each_theme(index, tmp_path):
    save_map(index, tmp_path / "map.html", max_points=60)
    page = (tmp_path / "map.html").read_text("utf-8")
    assert "60 of 120" in page and "<script src" not in page and len(page) > 1e6
    drawn = traces(tmp_path / "map.html")
    assert sorted(trace["name"][3:5] for trace in drawn) == ["t0", "t1", "t2"]
    assert all(trace["name"][3:5] in note[20:] for trace in drawn for note in trace["hovertext"])


def test_texts_ids_and_labels_stay_text(index, tmp_path):
    markup = "</script><a href='x'>&lt;\ud83d"
    index.add([markup], [f"t0w1 {markup}"], [{"topic": markup}])
    save_map(index, tmp_path / "map.html", "topic", method="pca")
    *_, trace = traces(tmp_path / "map.html")
    assert trace["name"] == "&lt;/script&gt;&lt;a href='x'&gt;&amp;lt; "
    assert trace["hovertext"][0].count(trace["name"].strip()) == 3


def test_many_numbers_get_a_scale(index, tmp_path):
    save_map(index, tmp_path / "map.html", "n", method="pca")
    (trace,) = traces(tmp_path / "map.html")
    assert trace["marker"]["showscale"]


def test_a_map_that_cannot_be_drawn_is_not_written(index, empty_index, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="no documents"):
        save_map(empty_index, tmp_path / "map.html")
    with pytest.raises(ValueError, match="'topic', 'n'"):
        save_map(index, tmp_path / "map.html", "topik")
    monkeypatch.setitem(sys.modules, "plotly", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        save_map(index, tmp_path / "map.html")
    assert not (tmp_path / "map.html").exists()
