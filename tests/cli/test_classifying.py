import csv
import json
import shlex
from pathlib import Path

import pytest

from docrnn import Index
from docrnn.cli import main

QUEUES = ("billing", "login", "=shipping")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, trained_model, topic_documents):
    """Ticket 1007 has the wrong label, and those from 1090 have none."""
    folder = tmp_path_factory.mktemp("classifying")
    labels = [QUEUES[(n + (n == 7)) % 3] if n < 90 else "" for n in range(120)]
    rows = [(1000 + n, " ".join(d.words), labels[n]) for n, d in enumerate(topic_documents)]
    with open(folder / "tickets.csv", "w", newline="") as file:
        csv.writer(file).writerows([("Ticket ID", "Story", "Queue"), *rows])
    trained_model.save(folder / "model.h5")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        learn = "learn tickets.csv --text story --label queue --model model.h5 -o routing.h5"
        assert main(learn.split()) == 0
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def run(command, code=0):
        try:
            returned = main(shlex.split(command))
        except SystemExit as stop:
            returned = stop.code
        out, err = capsys.readouterr()
        assert returned == code, err
        return err if code else out

    return run


def test_learn_reports_on_held_out_rows(run):
    command = "learn tickets.csv --text story --label queue --model model.h5 -o again.h5"
    printed, figures = run(command), json.loads(run(command + " --json"))
    assert figures["confusions"] == [{"label": "=shipping", "taken_for": "login", "count": 1}]
    assert [each["f1"] for each in figures["classes"]] == pytest.approx([60 / 61, 1, 58 / 59])
    assert "on 90 held-out rows: 0.989" in printed and "1  =shipping taken for login" in printed
    assert "At 95% precision, 96% can be routed" in printed  # the rest are unfamiliar
    assert "90 labelled rows of 120" in printed


def test_learn_takes_a_subfolder_for_each_class(run, tmp_path):
    for name in ("cats/1.txt", "cats/old/2.txt", "ships/1.txt", "ships/2.txt", "loose.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"t{int('cats' in name)}w1 c{len(name)}")
    for source in (tmp_path, f"{tmp_path}/cats {tmp_path}/ships"):
        figures = json.loads(run(f"learn {source} --model model.h5 -o folders.h5 --json"))
        assert [(c["label"], c["labelled"]) for c in figures["classes"]] == [
            ("cats", 2),
            ("ships", 2),
        ]
    rows = json.loads(run(f"classify folders.h5 {tmp_path} --json --min-familiarity 0"))
    assert [rows[0][key] for key in ("id", "text", "label")] == ["cats/1.txt", "t1w1 c10", "cats"]


def test_a_mailbox_takes_its_label_from_its_subfolder(run, tmp_path):
    for topic, name in enumerate(("cats", "ships")):
        (tmp_path / name).mkdir()
        message = f"From a@example.org Mon Jan  1 00:00:00 2024\nSubject: c1\n\nt{topic}w1\n\n"
        (tmp_path / name / "all.mbox").write_text(message * (2 + topic))
    figures = json.loads(run(f"learn {tmp_path} --model model.h5 -o mail.h5 --json"))
    assert [(c["label"], c["labelled"]) for c in figures["classes"]] == [("cats", 2), ("ships", 3)]


def test_classify_keeps_every_column_abstains_and_explains(run):
    rows = ["x,t2w1 c1 t2w2 t2w3,y,old", "@x,t0w1 t1w1,,", ",unheard of,,"]
    Path("new.csv").write_text("\n".join(["tags,Story,tags,label", *rows]))
    options = "--min-confidence 0.75 --min-familiarity 0 --explain"
    run(f"classify routing.h5 new.csv -o routed.csv {options}")
    header, sure, torn, unknown = csv.reader(Path("routed.csv").read_text().splitlines())
    assert ",".join(header) == "tags,Story,tags,label,predicted_label,confidence,reason,words"
    assert sure[:5] == [*rows[0].split(","), "'=shipping"] and float(sure[5]) > 0.75
    assert set(sure[7].split(", ")) == {"t2w1", "t2w2", "t2w3"}
    assert (torn[0], torn[4], torn[6]) == ("'@x", "", "unsure") and 0.34 < float(torn[5]) < 0.75
    assert (unknown[4], *unknown[6:]) == ("", "no known word", "") and float(unknown[5]) < 0.34
    printed = run("classify routing.h5 new.csv").splitlines()
    assert [row.split("\t")[1] for row in printed[1:]] == ["(unfamiliar)", "(no known word)"]


@pytest.mark.parametrize("mark", [None, ", "])
def test_several_labels_come_from_repeated_columns_or_a_joined_cell(run, topic_documents, mark):
    rows = [["text", "Labels", "Labels"][: 2 if mark else 3]]
    for n, document in enumerate(topic_documents[:60]):
        other = topic_documents[n + 1].words * (n % 4 == 0)
        own = ["abc"[n % 3], *["abc"[(n + 1) % 3]] * bool(other)]
        rows.append([" ".join(document.words + other), *([mark.join(own)] if mark else own)])
    with open("tags.csv", "w", newline="") as file:
        csv.writer(file).writerows([*rows, ["c1 c2 c3", ""]])
    options = "tags.csv --label labels --model model.h5"
    figures = json.loads(run(f"learn {options} -o tags.h5 --json"))
    assert [each["label"] for each in figures["classes"]] == ["a", "b", "c"]
    assert figures["labelled"] == 60 and figures["micro_f1"] > 0.9
    routed = json.loads(run("classify tags.h5 tags.csv --json --explain"))
    assert [row["label"] for row in routed[:2]] == [["a", "b"], ["b"]]
    if mark:
        assert run("classify tags.h5 tags.csv").startswith("0\ta, b\t")
        assert "61 labelled rows" in run(f"learn {options} -o tags.h5 --blank-is-none")
        assert json.loads(run(f"review {options} --json"))[-1]["id"] == 60
        assert "one label a row" in run("evaluate tags.csv --label labels", code=1)


def test_classify_keeps_a_field_that_only_a_late_row_has(run):
    rows = [{"story": "t0w1"}] * 2001 + [{"story": "t1w1", "label": 7}]
    Path("new.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("classify routing.h5 new.jsonl -o routed.jsonl --min-familiarity 0")
    first, *_, last = map(json.loads, Path("routed.jsonl").read_text().splitlines())
    assert (first["predicted_label"], last["predicted_label"], last["label"]) == (*QUEUES[:2], 7)


def test_review_lists_the_wrong_label_and_unlabelled_rows(run):
    command = "review tickets.csv --text story --label queue --model model.h5 -n 3"
    wrong, *others = json.loads(run(command + " --json"))
    assert list(wrong.values())[:4] == ["suspect", "1007", "=shipping", "login"]
    assert len({row["id"] for row in others if int(row["id"]) >= 1090}) == len(others) == 3
    assert "\t1007\t=shipping\tlogin\t" in run(command)


def test_evaluate_takes_an_index_and_counts_its_rows(run, trained_model, topic_documents):
    with Index.create("tickets.db", trained_model) as index:
        texts = [" ".join(document.words) for document in topic_documents]
        index.add(range(120), texts, [{"queue": n % 3} if n < 60 else {} for n in range(120)])
    printed = run("evaluate tickets.db --label queue --vector-size 8 --order 0 --passes 1")
    assert "60 of 120 rows have a label: 45 were trained on, and 15 tested." in printed
    assert "read already" in run("evaluate tickets.db --text story", code=2)


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("learn tickets.csv --text story -o routing.h5", 1, "from: Ticket ID, Queue"),
        ("learn tickets.csv --text story --label queue -o tickets.csv", 1, "already in use"),
        ("learn tickets.csv --text story --label queue -o model.h5", 1, "is a model"),
        ("learn tickets.csv -o x.h5 --model model.h5 --pretrained y", 2, "leave out --pretrained"),
        ("classify model.h5 tickets.csv", 1, "This is a model, not a classifier"),
        ("infer routing.h5 tickets.csv -o x.npy", 1, "docrnn classify"),
        ("classify routing.h5 tickets.csv -o tickets.csv", 1, "already in use"),
        ("classify routing.h5 tickets.csv --min-confidence 90", 2, "from 0 to 1"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(run, folder, command, code, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in run(command, code)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
