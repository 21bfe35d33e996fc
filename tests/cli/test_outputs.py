"""A nightly script replaces yesterday's results without --force."""

import contextlib
import shutil
from pathlib import Path

import pytest

from docrnn.cli import main

SAMPLES = Path(__file__).parents[2] / "tutorials"
REPORTS = [
    "search tickets.db kettle",
    "match tickets.db",
    "match tickets.db new.csv",
    "duplicates tickets.db --threshold 0.5",
    "outliers tickets.db",
    "themes tickets.db",
    "themes tickets.db --fine",
    "themes tickets.db --documents",
    "trends tickets.db",
    "classify routing.h5 new.csv",
    "score model.h5 new.csv",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("nightly")):
        shutil.copy(SAMPLES / "tickets.csv", folder)
        shutil.copy(SAMPLES / "new.csv", folder)
        for command in (
            "train tickets.csv -o model.h5 --vector-size 32",
            "index tickets.csv -o tickets.db --model model.h5",
            "themes tickets.db --save",
            "learn tickets.csv --label queue -o routing.h5 --model model.h5 --no-recurrent",
        ):
            assert main(command.split()) == 0
    return folder


@pytest.mark.parametrize(
    ("command", "name"),
    [(command, name) for command in REPORTS for name in ("out.csv", "out.json.gz")]
    + [("infer model.h5 new.csv", f"out.{end}") for end in ("csv", "jsonl", "txt", "npy")],
)
def test_a_command_replaces_its_own_results(folder, tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(folder)
    arguments = [*command.split(), "-o", str(tmp_path / name)]
    assert main(arguments) == 0
    assert (tmp_path / name).stat().st_size > 100
    assert main(arguments) == 0


@pytest.mark.parametrize("content", ['["The lift is stuck"]', '[{"Ticket text": "It is stuck"}]'])
def test_results_do_not_replace_documents_in_json(folder, tmp_path, capsys, content):
    (own := tmp_path / "own.json").write_text(content)
    assert main(["search", str(folder / "tickets.db"), "kettle", "-o", str(own)]) == 1
    assert "a file of documents" in capsys.readouterr().err
    assert own.read_text() == content
