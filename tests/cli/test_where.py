"""`--where`, `--type` and `--language`, and how `search` shows its hits."""

import csv
import io
import json
import sys

import pytest

from docrnn import Index
from docrnn.cli import main

LONG = (
    "T0w1 t0w2 t0w3. " * 200 + "\fT1w1 t1w2 t1w3. " + "T1w4 t1w5. " * 30 + "Two walruses \x1b[2J."
)
ROWS = [
    ("id", "text", "Queue", "Due (UTC)", "stars", "page"),
    ("a", "t0w1 t0w2", "billing", "03/04/2025", "2", "x"),
    ("b", "t0w1 t0w3", "cards", "01/02/2025", "5", "y"),
    ("c.pdf", LONG, "", "", "10", "z"),
]


@pytest.fixture
def run(trained_model, tmp_path, capsys, monkeypatch):
    def run(*arguments, code=0):
        capsys.readouterr()
        assert main(arguments) == code, capsys.readouterr().err
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    trained_model.save("model.h5")
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows(ROWS)
    run.indexing = run("index", "a.csv", "-o", "a.db", "--model", "model.h5").err
    return run


def kept(run, *tests, more=()):
    options = [part for test in tests for part in ("--where", test)]
    out, err = run("search", "a.db", "t0w1", "--json", *options, *more)
    return sorted(hit["id"] for hit in json.loads(out)), err


def test_tests_combine_in_any_letter_case(run):
    assert kept(run, "queue=billing", "QUEUE = cards") == (["a", "b"], "")
    assert kept(run, "queue!=billing", "queue!=") == (["b"], "")
    assert kept(run, "stars>=04", "stars>=2", "stars!=10") == (["b"], "")


def test_a_value_that_nothing_has_shows_those_there_are(run):
    found, err = kept(run, "queue=Cards")
    assert not found and "'Cards' as its 'Queue'. They have: 'cards', 'billing'." in err
    assert "'Queue'" in run("search", "a.db", "x", "--where", "qeue=cards", code=1).err


def test_the_option_that_a_message_names_settles_a_column_for_good(run):
    test = "due (utc)>=2025-04-01"
    refusal = run("search", "a.db", "t0w1", "--where", test, code=1).err
    for said in run.indexing, refusal:
        assert "--type 'Due (UTC)=day-first' or --type" in said and "set_types" not in said
    assert kept(run, test, more=["--type", "Due (UTC)=day-first"]) == (["a"], "")
    assert "warning" not in run("index", "a.csv", "-o", "a.db", "--update").err
    assert kept(run, test) == (["a"], "")
    assert "Due (UTC) (moment), stars (number)" in run("info", "a.db").out


def test_index_takes_a_language_and_types(run):
    command = "index", "a.csv", "-o", "b.db", "--model", "model.h5"
    assert "Unknown language" in run(*command, "--language", "xx", code=1).err
    assert "'stars'" in run(*command, "--type", "star=text", code=1).err
    run(*command, "--language", "de", "--type", "Stars=text")
    with Index.open("b.db") as index:
        assert (index.language, index.fields["stars"]) == ("german", "text")


def test_a_terminal_shows_the_snippet_with_its_words_marked(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    head, *lines = run("search", "a.db", "walrus").out.splitlines()
    assert head.startswith("c.pdf") and head.endswith("page 2") and len(lines) <= 4
    assert "\x1b[1mwalruses\x1b[0m" in lines[-1] and "\x1b[2J" not in lines[-1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "*walruses*" in run("search", "a.db", "walrus").out


def test_json_and_csv_carry_the_snippet_after_the_released_columns(run):
    (hit,) = json.loads(run("search", "a.db", "walrus", "--json").out)
    assert "walruses" in hit["snippet"] and "walruses" in hit["text"][slice(*hit["span"])]
    header, row = csv.reader(io.StringIO(run("search", "a.db", "walrus", "--csv").out))
    assert header == ["id", "score", "text", *ROWS[0][2:], "snippet", "hit.page"]
    assert row[-3:] == ["z", hit["snippet"], "2"]


def test_offset_gives_the_next_page(run):
    whole = run("search", "a.db", "t0w1").out.splitlines()
    assert run("search", "a.db", "t0w1", "--offset", "1", "-n", "1").out.splitlines() == whole[1:2]
    assert "No more" in run("search", "a.db", "--like", "a", "--offset", "9").err


def test_json_has_no_infinity(run):
    with Index.open("a.db") as index:
        index.add(["d"], ["t2w1"], [{"ratio": float("inf")}])
    out = run("search", "a.db", "t2w1", "--json").out
    assert json.loads(out, parse_constant=pytest.fail)[0]["metadata"] == {"ratio": None}
