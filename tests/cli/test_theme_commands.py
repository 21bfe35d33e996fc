"""`docrnn themes`, `trends` and `plot`, on an index that keeps its themes."""

import csv
import io
import json

import pytest

from docrnn import Index
from docrnn.cli import main

KETTLES = ["The kettle leaks", "kettle leaks again", '=1+1 "kettle" leaks \x1b[2J'] * 4


@pytest.fixture
def run(tmp_path, trained_model, topic_documents, capsys, monkeypatch):
    """Document n is about topic n % 3, and there are four a day."""
    monkeypatch.chdir(tmp_path)
    with Index.create("a.db", trained_model) as index:
        days = [{"Created": f"{1 + n // 4:02}/01/2025", "topic": n % 3} for n in range(120)]
        index.add(range(120), [" ".join(document.words) for document in topic_documents], days)

    def run_command(command, *more, code=0):
        name, *options = command.split()
        capsys.readouterr()
        assert main([name, "a.db", *options, *more]) == code
        return capsys.readouterr()

    return run_command


def add_kettles():
    with Index.open("a.db") as index:
        texts = [f"<p>{text} c1</p>" for text in KETTLES]
        index.add(range(200, 212), texts, [{"Created": "30/01/2025"}] * 12)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_themes_are_saved_renamed_merged_and_refitted(run):
    out, err = run("themes -n 3 --save")
    assert "saved 3 themes" in err and out.count("40 documents: ") == out.count("(33.3%)") == 3
    run("themes --rename 2", "=Lost cards")
    rows = table(run("themes --merge 2 3 --csv").out)
    assert [(row["theme"], row["share"]) for row in rows] == [("1", "33.33"), ("2", "66.67")]
    assert rows[1]["name"] == "'=Lost cards"
    assert "kept 2 of 2 themes; new: 7 " in run("themes --refit").err
    assert "add --refit" in run("themes -n 5").err
    assert "no theme '3'. The themes are: 1 " in run("themes --rename 3 x", code=1).err


def test_the_theme_is_a_field_in_filters_and_exports(run, tmp_path):
    assert "with --save" in run("themes --merge 1 2", code=1).err
    names = {row["theme"]: row["name"] for row in json.loads(run("themes --save --json").out)}
    add_kettles()
    hits = table(run("search c1 --csv -n 99 --where", f"theme={names[2]}").out)
    assert len(hits) > 20 and {hit["theme"] for hit in hits} == {names[2]}
    assert "Unassigned: 12 documents (9.1%)" in run("themes").out
    rows = table(run("themes --documents --csv --where theme!=1 --where theme!=2").out)
    assert {(row["theme"], row["theme_name"]) for row in rows} == {
        ("3", names[3]),
        ("", "unassigned"),
    }
    assert "no theme '7'" in run("search c1 --where theme=7").err
    for command in ("duplicates", "outliers"):
        rows = table(run(f"{command} --csv --where theme=unassigned").out)
        assert {row["theme"] for row in rows} == {"unassigned"}
    run("plot -o map.svg --method pca --where topic=1")
    picture = (tmp_path / "map.svg").read_text("utf-8")
    assert sum(f"{name} (40)" in picture for name in names.values()) == 1


def test_both_levels_are_printed_and_exported_and_a_pipe_gets_openings(run):
    with Index.open("a.db") as index:
        index.add(range(120), [index[n].text + " c1" * 99 + " end" for n in range(120)])
    out = run("themes -n 2 --save").out
    assert "\n\tSubtheme 3, " in out and "...\n" in out and " end" not in out
    fine = json.loads(run("themes --fine --json").out)
    assert fine[0]["typical"][0]["text"].endswith(" end") and fine[0]["theme"] == 1
    rows = table(run("themes --documents --csv --where subtheme=3").out)
    assert [(row["theme"], row["subtheme_name"]) for row in rows] == [("1", fine[0]["name"])] * 40
    hits = table(run("search c1 --csv --where subtheme=3").out)
    assert {hit["subtheme"] for hit in hits} == {fine[0]["name"]}


def test_trends_are_printed_exported_and_drawn(run, tmp_path):
    out, err = run("trends --date created")
    assert not out and "2025-01-24 to 2025-01-30: 28 documents, after 92" in err
    assert "Nothing changed" in err and json.loads(run("trends --json").out) == []
    add_kettles()
    out, _ = run("trends --since 26/01/2025 -o trends.png")
    assert out.startswith("new: kettle leaks\t12 seen, 0.0 expected\t") and "\x1b" not in out
    assert "<p>" not in out
    assert (tmp_path / "trends.png").read_bytes().startswith(b"\x89PNG")
    run("trends -o trends.json")
    (row,) = json.loads((tmp_path / "trends.json").read_text("utf-8"))
    assert (row["kind"], row["seen"], sorted(row["ids"])) == ("new", 12, [*range(200, 212)])
    assert "with --by or --since, so" in run("trends --by month", code=1).err
