import shutil
from pathlib import Path

import pytest

from benchmarks import store
from benchmarks.__main__ import RESULTS, main

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def no_data_folder(monkeypatch):
    monkeypatch.delenv("DOCRNN_DATA", raising=False)


def test_every_method_runs_without_data_and_partial_runs_add_up(tmp_path):
    quick = ["--quick", "--out", str(tmp_path), "--methods"]
    assert main([*quick, "docrnn", "pv-dbow"]) == 0
    store.add(tmp_path, "main", "pv-dbow", "topics", {"f1": 0.5})
    assert main([*quick, "pv-dbow", "tfidf", "lsa", "bm25", "--resume"]) == 0
    f1 = {method: cells["topics"]["f1"] for method, cells in store.read(tmp_path, "main").items()}
    assert f1.pop("pv-dbow") == 0.5
    assert len(f1) == 4 and min(f1.values()) > 0.9


def test_the_docs_show_the_stored_results(tmp_path):
    pages = ["README.md", "docs/benchmarks.md"]
    (tmp_path / "docs").mkdir()
    for page in pages:
        shutil.copy(ROOT / page, tmp_path / page)
    assert main(["report", "--docs", str(tmp_path / "docs")]) == 0
    for page in pages:
        assert (tmp_path / page).read_text("utf8") == (ROOT / page).read_text("utf8")

    results = shutil.copytree(RESULTS, tmp_path / "results")
    store.add(results, "main", "docrnn", "20ng", {"f1": 0.0123, "p10": 0.0456})
    assert main(["report", "--out", str(results), "--docs", str(tmp_path / "docs")]) == 0
    assert ".046" in (tmp_path / "README.md").read_text("utf8")
    assert ".046" in (tmp_path / "docs/benchmarks.md").read_text("utf8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "typo"], "no method 'typo'"),
        (["--corpora", "tunes", "--methods", "lsa", "--data", "."], "Nothing could be measured"),
        (["--data", "absent"], "no folder absent"),
        (["--test", "a.csv"], "--test needs --train"),
        (["--validation", "--docs", "docs"], "standard protocol"),
    ],
)
def test_mistakes_are_explained(arguments, message, tmp_path, capsys):
    assert main([*arguments, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
