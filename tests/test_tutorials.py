"""Run each tutorial in this process, and check that it shows what it says."""

import runpy
from pathlib import Path

import jupytext
import pytest

from docrnn.teachers import load_teacher

TUTORIALS = sorted((Path(__file__).parent.parent / "tutorials").glob("*.py"))

CLAIMS = {
    "teacher": lambda t: t["found"] == t["QUERIES"],
    "sequences": lambda t: t["neighbours"]["sync"] == ["sync"] * 5,
    "logs": lambda t: set(t["ranked"][:4]) == set(t["FAULTS"]) <= set(t["alarms"]),
    "tickets": lambda t: (
        len(t["about_money"]) == 3
        and t["unassigned"]
        == set(t["found"][0].ids)
        == {row["id"] for row in t["tickets"] if "kettle" in row["body"]}
    ),
    "quickstart": lambda t: "twice" in t["hit"].text and "kettle" in t["trend"].name.lower(),
    "vectors": lambda t: t["same"] and "fire" in t["stories"][t["matches"][0][0]].lower(),
    "migrating": lambda t: t["repeatable"] and t["found"] >= 270,
    "classifying": lambda t: (
        sum(t["right"]) > 0.9 * len(t["right"]) > 0.45 * len(t["routes"])
        and t["suspects"][0].position == t["slip"]
        and (t["recipe"].reason, t["tags"]) == ("unfamiliar", [["USA", "space"]])
    ),
    "growing": lambda t: t["from_archive"] > t["from_scratch"] and len(t["model"].dv) == 350,
    "language_model": lambda t: t["as_written"] < t["out_of_order"] and abs(t["start"] - 40) < 3,
}


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_a_tutorial_runs_and_leaves_no_files(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if path.stem == "teacher":
        try:
            load_teacher("sentence-transformers/all-MiniLM-L6-v2")
        except OSError as error:
            pytest.skip(f"MiniLM cannot be downloaded: {error}")
    assert CLAIMS[path.stem](runpy.run_path(str(path), run_name="__main__"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_a_tutorial_opens_as_a_notebook(path):
    cells = jupytext.read(path).cells
    assert cells[0].cell_type == "markdown" and cells[0].source.startswith("# ")
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    assert len(code) > 1
    for source in code:
        compile(source, path.name, "exec")
