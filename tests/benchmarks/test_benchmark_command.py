"""The benchmark command: what it plans, runs, resumes and reports."""

import json
import re
from pathlib import Path

import pytest

from benchmarks import jobs, machine, markdown, report, suites
from benchmarks.__main__ import main
from benchmarks.embedders import DocRNNEmbedder
from benchmarks.jobs import Job
from benchmarks.methods import METHODS, SPEED_REFERENCE
from benchmarks.suites import Choice


@pytest.fixture
def command(tmp_path, capsys):
    """Run the command with an empty data folder, so that it never downloads."""

    def call(*arguments):
        status = main([*map(str, arguments), "--data", str(tmp_path), "--out", str(tmp_path)])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return call


def store(out, job, f1, seconds=1.0, **more):
    scores = {name: {"f1": value, "p_at_10": value / 2} for name, value in f1.items()}
    result = {"scores": scores, "train_documents": 9, "test_documents": 9, "device": "CPU"}
    result |= dict.fromkeys(("train_s", "bulk_s", "single_ms"), seconds)
    jobs.write(job, result | more | machine.describe(1), out)


@pytest.fixture
def sections(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.figures.draw", lambda *_: [])
    return lambda docs=None: report.write(tmp_path, docs)


def test_own_files_are_measured_drawn_and_resumed(tmp_path, command):
    file = tmp_path / "a|<b>$^$.csv"
    rows = [f"{label},{word} {word} and so on" for label, word in (("$^$", "x"), ("_b", "y"))] * 20
    file.write_text("\n".join(["label,text", *rows]))
    arguments = "--train", file, "--methods", "pv-dbow-small", "--settings", '{"epochs": 2}'
    assert command(*arguments)[0] == 0

    (path,) = tmp_path.glob("jobs/*.json")
    result = json.loads(path.read_text())
    assert (result["train_documents"], result["test_documents"]) == (28, 12)
    assert (result["passes"], len(result["scores"])) == (2, 4)
    assert result["peak_mb"] > result["corpus_mb"] > 0
    assert "gensim" in result["versions"]
    assert r"### a\|\<b\>\$^\$.csv" in (tmp_path / "report.md").read_text()
    assert {p.name for p in tmp_path.glob("figures/*")} == {"pca.png", "quality-time.png"}
    assert ": stored" in command(*arguments)[1]


def test_missing_data_skips_a_job_and_a_failure_spares_the_rest(tmp_path, command):
    store(tmp_path, Job("lee", "bow"), {"as is": 0.5})
    status, printed = command(
        "--corpora", "imdb", "topics", "--methods", "pv-dm", "--settings", '{"no_such": 1}'
    )
    assert "imdb-train.jsonl.gz is missing" in printed
    assert "failed: inductive topics pv-dm" in printed
    assert "Bag of words" in printed
    assert status == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report"], "holds no results"),
        (["--test", "a.csv"], "--test needs --train"),
        (["--train", "absent.csv"], "Cannot read"),
        (["--settings", '{"passes": 1}'], "--settings needs --methods"),
        (["growth", "--methods", "lsa"], "no such job"),
        (["speed", "--methods", "docrnn"], "always runs both sides"),
    ],
)
def test_misuse_is_explained(command, arguments, message):
    status, printed = command(*arguments)
    assert status == 2
    assert message in printed


def test_the_default_plan_repeats_the_leaders_and_keeps_slow_rows_small():
    plan = suites.plan("main", Choice())
    repeated = {(job.corpus, job.method) for job in plan if job.seed == 3}
    assert repeated == {("20ng", "docrnn"), ("20ng", "pv-dbow-tuned")}
    assert {job.corpus for job in plan if job.method == "published"} == {"20ng-subset", "lee"}
    assert suites.plan("main", Choice(["imdb"], ["minilm"], [4])) == [Job("imdb", "minilm", 4)]


def test_settings_never_reach_the_speed_reference():
    ours, reference, _ = suites.plan("speed", Choice(settings={"epochs": 1}))
    assert ours.settings["epochs"] == 1
    assert (reference.settings["epochs"], reference.settings["sample"]) == (40, 1e-5)


def test_tune_scores_given_settings_on_the_validation_split():
    plan = suites.plan("tune", Choice(["20ng"], ["docrnn"], settings={"passes": 2}))
    assert plan == [Job("20ng", "docrnn", task="validation", overrides={"passes": 2})]


def test_a_result_is_dropped_when_its_method_changes(tmp_path, monkeypatch):
    store(tmp_path, Job("20ng", "lsa"), {"as is": 0.5})
    assert len(jobs.read_all(tmp_path)) == 1
    monkeypatch.setitem(METHODS["lsa"].settings, "vector_size", 7)
    assert jobs.read_all(tmp_path) == []


def test_tables_give_the_spread_the_peers_best_and_the_losses(tmp_path, sections):
    for seed, f1 in enumerate((0.70, 0.72, 0.77), 1):
        store(tmp_path, Job("20ng", "docrnn", seed), {"as is": f1})
    store(tmp_path, Job("20ng", "lsa"), {"as is": 0.6, "centred": 0.8})
    store(tmp_path, Job("20ng", "bow"), {"as is": 0.5})
    store(tmp_path, Job("20ng", "bow", task="transductive"), {"as is": 0.99})
    found = sections()
    assert "| DocRNN | .730 (.700 to .770) |" in found["corpora"]
    assert "| 20 Newsgroups | F1 | .730 | LSA .800 |" in found["losses"]
    assert "| LSA | .800 | .400 | not measured |" in found["headline"]
    assert "| 20 Newsgroups, F1 | .730 | not measured | .800 | no |" in found["targets"]
    assert ".990" in found["transductive"]
    assert ".990" not in found["corpora"]


def test_speed_is_the_references_time_over_ours(tmp_path, sections):
    store(tmp_path, Job("20ng", "docrnn", task="speed"), {"as is": 0.8}, seconds=20)
    store(tmp_path, Job("20ng", "pv-dbow", 1, "speed", SPEED_REFERENCE), {"as is": 0.7}, seconds=70)
    assert "| 20 | 70 | 3.5 | 2 |" in sections()["speed"]


def test_docs_change_only_between_their_markers(tmp_path, sections):
    store(tmp_path, Job("20ng", "bow"), {"as is": 0.5})
    page = tmp_path / "docs" / "benchmarks.md"
    page.parent.mkdir()
    page.write_text("Before\n<!-- begin scale -->\nold\n<!-- end scale -->\nAfter\n")
    sections(page.parent)
    assert page.read_text() == (
        "Before\n<!-- begin scale -->\nNot measured.\n<!-- end scale -->\nAfter\n"
    )


def test_the_documentation_has_a_place_for_every_section():
    pages = (Path(__file__).parents[2] / "docs").glob("*.md")
    text = "".join(page.read_text("utf8") for page in pages)
    assert set(re.findall(r"<!-- begin (\w+) -->", text)) == {*report.SECTIONS, *report.OWN_TABLES}


def test_a_part_of_the_recipe_can_be_taken_out(topic_documents):
    texts = [document.words for document in topic_documents]
    vectors = [
        DocRNNEmbedder({"vector_size": 8, "passes": 1, "recipe": recipe}, 1, -1).fit(texts)
        for recipe in ({}, {"whitening": 0.15}, {"whitening": 0})
    ]
    assert (vectors[0] == vectors[1]).all()
    assert abs(vectors[0] - vectors[2]).max() > 0.01


def test_numbers_are_short():
    assert [markdown.share(x) for x in (0.8016, 1, -0.05)] == [".802", "1.000", "-.050"]
    assert [markdown.amount(x) for x in (0.0123, 2, 9.99, 1234.5)] == [
        "0.012",
        "2.0",
        "10",
        "1,234",
    ]
