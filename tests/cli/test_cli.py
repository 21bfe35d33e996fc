"""The `docrnn` command as its users meet it."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from docrnn import DocRNN, TaggedDocument
from docrnn.cli import app, arguments, main

READ = "docrnn: documents read: 120 (0 empty); text in 'text'"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, topic_documents, trained_model):
    """A corpus, a model that the command trained on it, and one with the user's own tokens."""
    folder = tmp_path_factory.mktemp("cli")
    rows = [
        f"doc{i};{' '.join(d.words).upper()};topic {i % 3}" for i, d in enumerate(topic_documents)
    ]
    (folder / "corpus.csv").write_text("\n".join(["id;text;label", *rows]), encoding="utf-16")
    trained_model.save(folder / "own.h5")
    settings = ["--tag", "id", "--vector-size", "16", "--seed", "3", "--epochs", "2"]
    assert main(["train", f"{folder}/corpus.csv", "-o", f"{folder}/model.h5", *settings]) == 0
    return folder


@pytest.fixture
def run(folder, capsys, monkeypatch):
    def run_command(*arguments):
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    monkeypatch.chdir(folder)
    return run_command


def test_info_shows_what_train_was_given(run):
    code, out, err = run("info", "model.h5", "--json")
    expected = {"documents": 120, "vector_size": 16, "seed": 3, "tokenizer": "docrnn-1"}
    assert (code, err) == (0, "")
    assert expected.items() <= json.loads(out).items()
    model, facts = DocRNN.load("model.h5"), json.loads(out)
    assert (facts["fingerprint"], facts["coverage"]) == (model.fingerprint, model.coverage)
    assert (facts["words"], facts["tags"], facts["teacher"]) == (len(model.wv), 120, None)
    assert (
        facts["choices"] == model.choices and model.choices["order"] in run("info", "model.h5")[1]
    )
    assert "tokenizer the user's own" in " ".join(run("info", "own.h5")[1].split())


def test_train_passes_on_every_training_option(run, tmp_path, monkeypatch):
    received = {}

    def record(self, **settings):
        received.update(settings)
        raise KeyboardInterrupt

    monkeypatch.setattr(DocRNN, "__init__", record)
    given = {
        name: str(tmp_path / name) if kind is str else kind(2)
        for name, (kind, _, _) in (
            arguments.TRAINING_OPTIONS | arguments.MODEL_FILE_OPTIONS
        ).items()
    }
    given["pretrained"] = "owner/teacher"
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    result = run("train", "corpus.csv", "-o", tmp_path / "m.h5", *flags)
    assert result == (130, "", "docrnn: interrupted\n")
    assert received == given


def test_a_failed_save_keeps_the_checkpoint_for_a_rerun(run, tmp_path, monkeypatch):
    def fail(self, path):
        raise OSError("the disk has gone")

    command = ["train", "corpus.csv", "-o", tmp_path / "m.h5", "--checkpoint", tmp_path / "run"]
    command += ["--vector-size", 8, "--epochs", 2, "--passes", 2, "--order", 0]
    with monkeypatch.context() as patch:
        patch.setattr(DocRNN, "save", fail)
        assert run(*command)[0] == 1
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert run(*command)[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["m.h5"]


@pytest.mark.parametrize(
    ("trained_with", "content", "report"),
    [
        (
            {"text": ["reply"], "tag": ["key"]},
            "key,text,reply\na,,t0w1",
            "text in 'reply', tags in 'key'",
        ),
        ({"text": ["reply"], "tag": ["key"]}, "text,reply\n,t0w1", "text in 'reply'"),
        ({"text": ["reply"], "tag": ["key"]}, "text\nt0w1", "text in 'text'"),
        ({"text": ["reply"], "delimiter": "^"}, "text^reply\n^t0w1", "text in 'reply'"),
        ({"text": ["reply"], "delimiter": "^"}, "text;reply\n;t0w1", "text in 'reply'"),
        ({"text": ["1"], "header_line": 0}, "a,t0w1", "text in 1"),
        ({"text": ["1"], "header_line": 0}, "text,key\nt0w1,a", "text in 'text'"),
    ],
)
def test_infer_reads_as_train_did_where_that_fits(run, tmp_path, trained_with, content, report):
    model = DocRNN.load("model.h5")
    assert model._read_with == {"tag": ["id"], "titled": True}
    model._read_with = trained_with
    model.save(tmp_path / "m.h5")
    (tmp_path / "a.csv").write_text(content)
    result = run("infer", tmp_path / "m.h5", tmp_path / "a.csv", "-o", tmp_path / "v.npy")
    assert result == (0, "", f"docrnn: documents read: 1 (0 empty); {report}\n")


def test_infer_reads_a_title_only_if_train_did(run, tmp_path):
    (tmp_path / "a.csv").write_text("title,text\nt1w1,t0w1\n")
    for name, text in (("model.h5", "t1w1 t0w1"), ("own.h5", "t0w1")):
        assert run("infer", name, tmp_path / "a.csv", "-o", tmp_path / "v.npy")[0] == 0
        expected = DocRNN.load(name).encode([text])
        np.testing.assert_allclose(np.load(tmp_path / "v.npy"), expected, atol=1e-6)


def test_infer_counts_empty_documents_and_obeys_its_own_options(run, tmp_path):
    (tmp_path / "a.csv").write_text("id,key,text\na,x,t0w1\nb,y,\n")
    err = run("infer", "model.h5", tmp_path / "a.csv", "--tag", "key", "-o", tmp_path / "v.npy")[2]
    assert "documents read: 2 (1 empty); text in 'text', tags in 'key'" in err
    assert err.count("a row without text") == 1


def test_an_input_is_safe_under_another_name(run, tmp_path):
    (tmp_path / "a.txt").write_text("t0w1")
    (tmp_path / "b.txt").hardlink_to(tmp_path / "a.txt")
    code, _, err = run("infer", "model.h5", tmp_path / "a.txt", "-o", tmp_path / "b.txt")
    assert code == 1 and "already in use" in err


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_forgotten_name_for_the_model_costs_no_corpus(run, tmp_path, name):
    (tmp_path / name).write_text("t0w1")
    code, _, err = run("train", "-o", tmp_path / name, "corpus.csv")
    assert code == 1 and "--force" in err and (tmp_path / name).read_text() == "t0w1"


def test_train_starts_from_a_saved_model(run, tmp_path):
    code, _, err = run(
        "train", "corpus.csv", "-o", tmp_path / "m.h5.gz", "--pretrained", "model.h5"
    )
    assert (code, err) == (0, READ + "\n")
    assert json.loads(run("info", tmp_path / "m.h5.gz", "--json")[1])["vector_size"] == 16


def test_infer_writes_the_models_own_vectors(run, tmp_path):
    expected = DocRNN.load("model.h5").dv
    code, out, err = run("infer", "model.h5", "corpus.csv", "-o", tmp_path / "v.npy")
    assert (code, out) == (0, "") and err.startswith(READ)
    np.testing.assert_allclose(np.load(tmp_path / "v.npy"), expected.vectors, atol=1e-5)

    run("infer", "model.h5", "corpus.csv", "--tag", "id", "-o", tmp_path / "v.csv")
    rows = list(csv.reader((tmp_path / "v.csv").read_text().splitlines()))
    assert [row[0] for row in rows[1:]] == expected.index_to_key


def test_infer_reads_columns_by_number_and_warns_once_of_zero_vectors(run, tmp_path):
    (tmp_path / "a.tsv").write_text("a\tt0w1\nb\tunheard\nc\tof\n")
    options = ["--header-line", 0, "--text", 1, "--tag", 0, "--output-format", "jsonl"]
    code, _, err = run("infer", "model.h5", tmp_path / "a.tsv", "-o", tmp_path / "v", *options)
    rows = [json.loads(line) for line in (tmp_path / "v").read_text().splitlines()]
    assert [(r["tag"], any(r["vector"])) for r in rows] == [("a", True), ("b", False), ("c", False)]
    assert code == 0 and err.count("\n") == 2 and "2 of 3 documents" in err


def test_a_bad_line_leaves_the_old_output(run, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "t0w1"}\n{"text"\n')
    (tmp_path / "v.npy").write_text("old")
    code, _, err = run("infer", "model.h5", tmp_path / "a.jsonl", "-o", tmp_path / "v.npy")
    assert code == 1 and "a.jsonl, line 2" in err
    assert (tmp_path / "v.npy").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def tags_in(out):
    return [line.split("\t")[0] for line in out.splitlines()]


def test_similar_finds_the_topic_of_a_text(run):
    code, out, err = run("similar", "model.h5", "T1w0, t1w1 and t1w2!", "-n", 4)
    assert (code, err) == (0, "")
    assert [int(tag.removeprefix("doc")) % 3 for tag in tags_in(out)] == [1] * 4


def test_similar_takes_a_numeric_tag_and_leaves_it_out(run):
    code, out, err = run("similar", "own.h5", "--tag", 5)
    assert (code, err) == (0, "")
    assert [int(tag) % 3 for tag in tags_in(out)] == [2] * 10 and "5" not in tags_in(out)
    expected = DocRNN.load("own.h5").dv.most_similar(5)
    np.testing.assert_allclose(np.loadtxt(out.splitlines()), expected, atol=1e-4)


def test_a_query_is_tokenised_if_that_fits_the_models_words_unless_pretokenized(run):
    assert run("similar", "own.h5", "T0W1!")[::2] == (0, "")
    assert run("similar", "own.h5", "t0w1", "--pretokenized")[::2] == (0, "")
    assert run("similar", "own.h5", "T0W1", "--pretokenized")[0] == 1


@pytest.mark.parametrize("by", [[], ["--tag", "id", "--label", "label"]], ids=["order", "tag"])
def test_plot_colours_by_the_labels_of_a_table(run, tmp_path, by):
    result = run("plot", "model.h5", "-o", tmp_path / "map.svg", "--labels", "corpus.csv", *by)
    assert result == (0, "", "")
    assert "topic 2" in (tmp_path / "map.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("", 2, "COMMAND"),
        ("train corpus.csv", 2, "--output"),
        ("similar model.h5", 2, "either TEXT or --tag"),
        ("similar model.h5 t0w1 -n 0", 2, "a whole number from 1"),
        ("train absent.txt -o new.h5", 1, "No such file or folder: absent.txt"),
        ("train corpus.csv -o absent/new.h5", 1, "does not exist"),
        ("train corpus.csv -o s33://bucket/new.h5", 1, "Cannot write to s33"),
        ("infer model.h5 corpus.csv -o s33://bucket/new.npy", 1, "Cannot write to s33"),
        ("train corpus.csv -o new.h5 --pretrained own.h5 --vectors-path own.h5", 1, "in use"),
        ("train corpus.csv -o new.h5 --pretrained own.h5 --checkpoint ./own.h5", 1, "in use"),
        ("train corpus.csv -o own.h5 --pretrained .", 1, "in use"),
        ("train corpus.csv -o corpus.csv", 1, "already in use"),
        ("train corpus.csv -o new.h5 --checkpoint new.h5", 1, "already in use"),
        ("train corpus.csv -o new.h5 --text body", 1, "line 1: there is no field 'body'"),
        ("train corpus.csv -o new.h5 --vector-size 0", 1, "vector_size"),
        ("train model.h5 -o new.h5", 1, "model.h5 is a model"),
        ("infer model.h5 corpus.csv -o new.xlsx", 1, "--output-format"),
        ("infer model.h5 corpus.csv -o corpus.csv", 1, "already in use"),
        ("info absent.h5", 1, "absent.h5"),
        ("info corpus.csv", 1, "corpus.csv"),
        ("similar model.h5 --tag 0", 1, "no tag '0'"),
        ("similar model.h5 unheard", 1, "none of this text's words"),
        ("plot model.h5 -o new.txt", 1, ".png"),
        ("plot model.h5 -o new.png --label label", 1, "--labels"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(run, folder, command, code, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    actual_code, out, err = run(*command.split())
    assert (actual_code, out) == (code, "")
    assert err.startswith("docrnn: error: ") and err.count("\n") == 1 and message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_docs_name_every_option_of_every_command(run):
    docs = " ".join(path.read_text("utf-8") for path in Path(__file__).parents[2].glob("docs/*.md"))
    documented, offered = set(re.findall(r"--[a-z][a-z-]*", docs)), set()
    for command in app._COMMANDS:
        code, out, _ = run(command, "--help")
        flags = set(re.findall(r"^  (?:-\w(?: \S+)?, )?(--[a-z-]+)", out, re.MULTILINE))
        assert code == 0 and "--verbose" in flags
        assert flags - documented == set(), command
        offered |= set(re.findall(r"--[a-z][a-z-]*", out))
    for page in ("cli.md", "files.md", "filters.md"):
        text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
        assert set(re.findall(r"`(--[a-z-]+)", text)) <= offered


def test_an_option_may_stand_between_the_model_and_the_text(run):
    code, out, _ = run("similar", "model.h5", "-n", 1, "t1w0 t1w1")
    assert (code, out.count("\n")) == (0, 1)


def test_control_codes_in_a_tag_are_escaped(run, model, tmp_path):
    model.add_documents([TaggedDocument(["t0w1"], ["é\t\x1b[2J\n\ud800"])])
    model.save(tmp_path / "m.h5")
    out = run("similar", tmp_path / "m.h5", "t0w1", "--pretokenized", "-n", 1)[1]
    assert out == r"é\t\x1b[2J\n\ud800" + "\t1.0000\n"


def test_commands_that_use_a_model_import_neither_tensorflow_nor_gensim(folder, tmp_path):
    script = """
import runpy, sys
folder, out = sys.argv[1:]
model = f"{folder}/model.h5"
for sys.argv[1:] in (
    ["info", model],
    ["similar", model, "t0w1"],
    ["infer", model, f"{folder}/corpus.csv", "-o", f"{out}/v.npy"],
    ["plot", model, "-o", f"{out}/map.png"],
):
    try:
        runpy.run_module("docrnn", run_name="__main__")
    except SystemExit as stop:
        assert stop.code == 0
    assert sys.argv[1] == "plot" or "gensim" not in sys.modules
assert "tensorflow" not in sys.modules
"""
    command = [sys.executable, "-c", script, str(folder), str(tmp_path)]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
