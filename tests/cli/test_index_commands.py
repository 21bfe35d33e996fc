"""`docrnn index`, `add`, `rebuild`, `remove` and `info`; and `match`, which reads as they did."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from docrnn import Index, read_corpus
from docrnn.cli import main


@pytest.fixture
def run(trained_model, tmp_path, capsys, monkeypatch):
    def run_command(command, code=0):
        capsys.readouterr()
        assert main(command.split()) == code, capsys.readouterr().err
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    trained_model.save("model.h5")
    return run_command


@pytest.fixture
def index(run):
    """Write a file, and make a.db from it; or with --update, update it."""

    def index_file(name, text, options="", code=0):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        model = "" if "--update" in options else "--model model.h5"
        return run(f"index {name.split('/')[0]} -o a.db {model} {options}", code)

    return index_file


def texts():
    with Index.open("a.db") as opened:
        return {document.id: document.text for document in opened}


def test_a_number_is_one_id_however_it_is_written(index, run):
    rows = [{"id": id, "text": "t0w1"} for id in (1, 2, "007", 2**62)]
    assert "ids from 'id'" in index("a.jsonl", "\n".join(map(json.dumps, rows)))
    said = index("b.csv", "id,text\n1,t1w1\n2.0,t2w1\n7,t1w2\n007,t0w1\n", "--update")
    assert "1 added, 2 replaced, 1 unchanged" in said
    run(f"remove a.db {2**62}")
    assert texts() == {1: "t1w1", 2: "t2w1", "007": "t0w1", "7": "t1w2"}


def test_a_help_desks_columns_are_found_and_remembered(index):
    said = index("a.csv", "Ticket ID,Description,Queue\nT-1,t0w1,cards\n")
    assert "text in 'Description'" in said and "ids from 'Ticket ID'" in said
    index("b.csv", "id,text,description,ticket_id,queue\n9,t2w2,t1w1,T-1,app\n", "--update")
    with Index.open("a.db") as opened:
        assert list(opened) == [("T-1", "t1w1", {"id": "9", "text": "t2w2", "Queue": "app"})]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("id,subject\n1,t1w1\n", "", "ids from 'ref'"),
        ("ref,text\nr1,t1w1\n", "", "text in 'subject'"),
        ("id,ref,subject\n1,,t1w1\n", "", "empty"),
        ("id,ref,subject\n1,r1,t1w1\n", "--tag id", "Leave out --tag"),
        ("ref,subject,text\nr1,t1w1,t2w2\n", "--text text", "Leave out --text"),
    ],
)
def test_an_update_that_would_read_otherwise_is_refused(index, run, table, options, message):
    index("a.csv", "ref,subject\nr1,t0w1\n", "--tag ref --text subject")
    run("rebuild a.db --model model.h5")
    assert message in index("b.csv", table, f"--update {options}", code=1)
    assert texts() == {"r1": "t0w1"}


def test_a_renamed_column_is_named_and_a_missing_one_mentioned(index):
    index("a.csv", "ref,text,queue\nr1,t0w1,cards\n", "--tag ref")
    assert "will miss: 'queue'" in index("b.csv", "key,text\nr1,t1w1\n", "--update --tag key")
    assert texts() == {"r1": "t1w1"}


def test_numbered_rows_are_never_replaced_by_number(index, run):
    assert "need --tag" in index("a.csv", "id,text\n1,t0w1\n2,t0w2\n3,t0w3\n3,t0w4\n")
    new = '{"id": 1, "text": "t1w1"}\n{"id": 0, "text": "t1w2"}'
    assert "--tag" in index("b.jsonl", new, "--update", code=1)
    assert "1 added, 1 replaced" in index("b.jsonl", new, "--update --tag id")
    run("remove a.db 1")
    assert texts() == {1: "t0w2", 2: "t0w3", 3: "t0w4", "0": "t1w2"}


def test_a_folder_gives_its_new_and_changed_files(index, run):
    index("notes/a.txt", "t0w1")
    assert "1 added, 0 replaced, 1 unchanged" in index("notes/b.txt", "t0w2", "--update")
    assert "0 added, 1 replaced, 1 unchanged" in index("notes/a.txt", "t0w3", "--update")
    assert "would replace them" in index("other/a.txt", "t1w1", "--update", code=1)
    shutil.move("other", "notes")
    run("index notes/other -o a.db --update")
    shutil.move("notes", "moved")
    assert "1 replaced, 2 unchanged" in index("moved/b.txt", "t0w4", "--update")
    Path("moved/a.txt").unlink()
    assert "1, like 'a.txt'" in run("index moved -o a.db --update")
    assert texts() == {"a.txt": "t0w3", "b.txt": "t0w4", "other/a.txt": "t1w1"}


def test_an_index_is_replaced_only_by_force(index):
    index("a.csv", "id,text\n1,t0w1\n")
    (refusal,) = index("a.csv", "id,text\n2,t1w2\n", code=1).splitlines()
    assert "docrnn add" in refusal and "--force" in refusal and texts() == {"1": "t0w1"}
    for id, option in (("2", "--force"), ("3", "--replace")):
        index("a.csv", f"id,text\n{id},t1w3\n", option)
        assert texts() == {id: "t1w3"}


def test_drift_is_reported_until_a_rebuild(index, run):
    def table(words, start):
        return "id,text\n" + "".join(f"{n},{words} t0w{n % 9}\n" for n in range(start, start + 20))

    index("a.csv", table("t0w1 t0w2", 0))
    assert "drifted" not in index("b.csv", table("t1w1 order77", 20), "--update")
    said = index("b.csv", table("walrus tusk", 40), "--update")
    assert "'walrus'" in said and "docrnn rebuild" in said
    run("rebuild a.db --order 0 --vector-size 8")
    assert "drifted" not in index("b.csv", table("walrus tusk", 60), "--update")


def test_boilerplate_is_reported_and_listed(index, run, topic_texts):
    letters = [text.translate(str.maketrans("0123456789", "abcdefghij")) for text in topic_texts]
    rows = [{"text": text + ".\n\nSent from my phone" * (n % 2)} for n, text in enumerate(letters)]
    corpus = "\n".join(map(json.dumps, rows))
    assert "set aside" in index("a.jsonl", corpus)
    assert "50.0%  Sent from my phone" in run("info a.db")
    assert re.search(r"(signature|footer) \| Sent from my phone", run("info a.db --id 1"))
    assert json.loads(run("info a.db --id 1 --json"))["cleaned"] == letters[1] + "."
    assert "set aside" not in index("a.jsonl", corpus, "--keep-boilerplate --force")
    facts = json.loads(run("info a.db --json"))
    assert (facts["documents"], facts["boilerplate"]) == (120, [])


def test_an_index_starts_from_a_saved_model(run, trained_model, topic_texts):
    Path("a.txt").write_text("\n".join(topic_texts[:20]))
    run("index a.txt -o a.db --pretrained model.h5 --device cpu --passes 1")
    with Index.open("a.db") as opened:
        assert len(opened.model.wv) >= len(trained_model.wv)
        assert opened.model.vector_size == trained_model.vector_size
    assert "given again with --pretrained" in run("rebuild a.db --order 0")


def test_an_id_that_only_counts_each_exports_rows_replaces_nothing(index):
    index("a.csv", "id,Ticket ID,text\n1,T-1,t0w1\n2,T-2,t0w2\n")
    other = "id,Ticket ID,text\n1,T-3,t1w1\n"
    assert "--tag 'Ticket ID'" in index("b.csv", other, "--update", code=1)
    assert "1 replaced" in index("b.csv", "id,Ticket ID,text\n2,T-2,t2w2\n", "--update")
    assert texts() == {"1": "t0w1", "2": "t2w2"}
    assert "1 replaced" in index("b.csv", other, "--update --tag id")


def test_a_subject_is_the_title_wherever_the_index_reads_and_stays_a_field(index, run):
    said = index("a.csv", "id,Summary,Description\n1,t1w1 walrus,t0w1\n2,,t0w1\n3,t2w1,\n")
    assert "title in 'Summary', text in 'Description'" in said and "warning" not in said
    Path("b.csv").write_text("id,Summary,Description\n4,t1w1 walrus,\n")
    assert json.loads(run("match a.db b.csv --json").split("docrnn:")[0])[0]["match_1_id"] == "1"
    run("add a.db b.csv")
    assert texts() == {"1": "t1w1 walrus\nt0w1", "2": "t0w1", "3": "t2w1\n", "4": "t1w1 walrus\n"}
    with Index.open("a.db") as opened:
        assert opened["3"].metadata == {"Summary": "t2w1"}


def test_a_named_text_is_read_alone_in_updates_too(index):
    index("a.csv", "id,Subject,Description\n1,t1w1,t0w1\n", "--text Description")
    index("b.csv", "id,Subject,Description\n2,t1w2,t0w2\n", "--update")
    assert texts() == {"1": "t0w1", "2": "t0w2"}


def test_python_indexes_files_as_the_command_does(run, trained_model):
    Path("a.csv").write_text("Issue key,Title,Body,Due\nA-1,t1w1,t0w1,03/04/2025\n")
    Path("b.jsonl").write_text('{"issue_key": "A-2", "title": "t1w2", "body": "t0w2"}')
    options = {"model": trained_model, "types": {"due": "day-first"}}
    with Index.from_corpus("a.db", read_corpus("a.csv"), **options) as made:
        assert made.add_corpus(read_corpus("b.jsonl")) == (1, 0, 0)
        assert [hit.id for hit in made.search("t0w1 t0w2", where={"Due": "2025-04"})] == ["A-1"]
    assert texts() == {"A-1": "t1w1\nt0w1", "A-2": "t1w2\nt0w2"}
    with pytest.raises(FileExistsError):
        Index.from_corpus("a.db", read_corpus("a.csv"), **options)


def test_match_keeps_the_users_columns_and_writes_texts_as_text(index, run):
    index("a.csv", "id,text\n=1,=t0w1 t0w2\nb,t1w1 t1w2\n")
    Path("new.csv").write_text("id,text,match_1_id,=note\nn,t0w1 t0w2,mine,@home\n")
    run("match a.db new.csv -n 1 -o matches.csv")
    (row,) = csv.DictReader(Path("matches.csv").read_text().splitlines())
    assert list(row.values())[:5] == ["n", "t0w1 t0w2", "mine", "'@home", "'=1"]
    assert list(row)[3:5] == ["'=note", "docrnn_match_1_id"]
    assert row["match_1_opening"] == "'=t0w1 t0w2" and "t0w1" in row["match_1_words"]
    assert len(texts()) == 2


def test_an_edited_report_is_not_its_own_earlier_one(index, run):
    index("a.csv", "id,title,text\na,t0w1 t0w2,t0w3\nb,t0w1 t0w4,t0w3\n")
    Path("new.csv").write_text("id,title,text\na,t0w1 t0w2,t0w3 t0w5\nb,t0w4 t0w1,t0w3\n")
    run("match a.db new.csv -n 1 -o matches.csv")
    rows = csv.DictReader(Path("matches.csv").read_text().splitlines())
    assert [row["match_1_id"] for row in rows] == ["b", "b"]  # another title is another report
    Path("new.csv").write_text("id,title,text\n")
    assert run("match a.db new.csv").count("documents read: 0") == 1


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.csv", None, "a file of documents"),
        ("a.jsonl", '{"id": 1, "body": "mine"}', "a file of documents"),
        ("reviews.csv", "id,score,text\n1,5,mine\n", "a file of documents"),
        ("labels.tsv", "text\tlabel\tconfidence\nmine\ta\t1\n", "a file of documents"),
        ("a.json", '[{"kind": "bug", "group": 2, "theme": "mine"}]', "a file of documents"),
        ("no-text.csv", "Sales in May\n\nshop,sum\n1,20\n", "a file of documents"),
        ("r.csv", "kind;id;label;suggested;text\nsuspect;1;a;b;mine\n", "a review sheet"),
    ],
)
def test_a_report_replaces_a_report_and_other_work_only_by_force(index, run, name, content, what):
    index("a.csv", "id,text\n1,t0w1\n")
    Path(name).write_text(before := content or Path(name).read_text())
    (refusal,) = run(f"search a.db t0w1 -o {name}", code=1).splitlines()
    assert what in refusal and "--force" in refusal and Path(name).read_text() == before
    run(f"search a.db t0w1 -o {name} --force")
    run(f"outliers a.db -o {name}")


def test_an_empty_result_is_an_empty_array(index, run):
    index("a.csv", "id,text\n1,t0w1\n")
    assert run("search a.db xylophone --json").startswith("[]\n")
