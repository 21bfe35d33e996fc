"""From a CSV file to answers."""

import csv
import io
import json
import shutil

import pytest

from docrnn import Index
from docrnn.cli import main

FORMULA = '=HYPERLINK("x") walrus\n\x1b[2J'


@pytest.fixture(scope="module")
def folder(tmp_path_factory, topic_documents):
    folder = tmp_path_factory.mktemp("tickets")
    texts = [" ".join(document.words) for document in topic_documents]
    rows = [[f"t-{n}", text, f"q{n % 3}", n] for n, text in enumerate([*texts, texts[4], FORMULA])]
    with (folder / "tickets.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["ID", "text", "queue", "score"], *rows])
    command = [
        "index",
        f"{folder}/tickets.csv",
        "-o",
        f"{folder}/tickets.db",
        "--vector-size",
        "16",
    ]
    assert main(command) == 0
    assert sorted(path.name for path in folder.iterdir()) == ["tickets.csv", "tickets.db"]
    return folder


@pytest.fixture
def run(folder, tmp_path, capsys, monkeypatch):
    def run_command(command, *more, code=0):
        capsys.readouterr()
        try:
            assert main([*command.split(), *more]) == code, capsys.readouterr().err
        except SystemExit as stop:
            assert stop.code == code
        out, err = capsys.readouterr()
        return err if code else json.loads(out) if "--json" in command else out

    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    return run_command


def test_search_prints_ids_scores_and_texts(run):
    lines = [line.split("\t") for line in run("search tickets.db -n 3", "t1w1 t1w2").splitlines()]
    assert [int(id[2:]) % 3 for id, _, _ in lines] == [1, 1, 1]
    assert all("t1w" in text and float(score) > 0 for _, score, text in lines)
    assert run("search tickets.db walrus --mode keyword").endswith("walrus \\x1b[2J\n")
    assert run("search tickets.db xylophone") == ""
    assert run("search tickets.db --like t-4 -n 1 --json")[0]["id"] == "t-120"


def test_where_takes_values_and_ranges(run):
    conditions = "--where queue=q0 --where queue=q1 --where score>=9 --where score<13"
    hits = run(f"search tickets.db {conditions} --json", "t0w1 t1w1 c1 c2 c3 c4 c5")
    assert sorted(int(hit["metadata"]["score"]) for hit in hits) == [9, 10, 12]


def test_csv_has_the_metadata_as_columns_and_no_formula(run):
    (row,) = csv.DictReader(io.StringIO(run("search tickets.db walrus --mode keyword --csv")))
    own = {"id": "t-121", "text": "'" + FORMULA}
    assert 0.5 < float(row.pop("score")) < 1
    snippet = own["text"].replace("\n", " ")
    assert row == own | {"queue": "q1", "metadata.score": "121", "snippet": snippet}


def test_search_loads_no_heavy_package(folder, python):
    script = """
        import sys
        from docrnn.cli import main
        main(["search", sys.argv[1], "t0w1 walrsu"])
        print({"tensorflow", "gensim", "sklearn", "pandas", "plotly"} & set(sys.modules))
    """
    out, err = python(script, folder / "tickets.db").communicate()
    assert "t-121" in out and out.endswith("set()\n"), out + err


def test_an_index_is_updated_and_replaced_beside_a_reader(run, trained_model, tmp_path):
    trained_model.save("model.h5")
    (tmp_path / "new.csv").write_text("id,text\nt-0,narwhal\nt-500,t0w1 orca\n")
    with Index.open("tickets.db") as reader:
        assert "123 documents" in run("add tickets.db ../new.csv")
        assert reader.search("narwhal")[0].id == "t-0"
        assert "121 remain" in run("remove tickets.db t-0 t-1")
        run("index ../new.csv -o tickets.db --model model.h5 --force")
        assert reader.fingerprint == trained_model.fingerprint
        assert len(reader) == 2 and reader.search("t0w1")[0].id == "t-500"
        assert b"walrus" not in (tmp_path / "work/tickets.db").read_bytes()


def test_an_update_reads_the_fields_that_the_index_was_made_from(run, trained_model, tmp_path):
    trained_model.save("model.h5")
    (tmp_path / "a.csv").write_text("ref,title,text\nr1,t0w1,unused\n")
    (tmp_path / "b.csv").write_text("ref,title,text\nr2,t1w1,unused\n")
    run("index ../a.csv -o new.db --model model.h5 --tag ref --text title")
    run("index ../b.csv -o new.db --update")
    with Index.open("new.db") as index:
        assert index["r2"] == ("r2", "t1w1", {"text": "unused"})


def test_ids_that_repeat_lose_no_row(run, trained_model, tmp_path):
    trained_model.save("model.h5")
    (tmp_path / "new.csv").write_text("id,text\n7,t0w1\n7,t1w1\n")
    assert "2 documents" in run("index ../new.csv -o new.db --model model.h5")
    assert "--tag" in run("index ../new.csv -o new.db --update", code=1)


def test_duplicates_and_outliers_take_a_filter_and_outliers_show_their_words(run):
    assert run("duplicates tickets.db --where queue=q1 --json") == []  # the copy is in q0
    assert run("outliers tickets.db -n 1 --where queue=q2 --json")[0]["metadata"]["queue"] == "q2"
    [odd] = run("outliers tickets.db -n 1 --json")
    assert "walrus" in odd["words"]
    assert run("outliers tickets.db -n 1").split("\t")[3] == ", ".join(odd["words"]) + "\n"


def test_duplicates_themes_and_outliers(run, tmp_path):
    assert [(r["group"], r["id"]) for r in run("duplicates tickets.db --json")] == [
        (1, "t-4"),
        (1, "t-120"),
    ]
    assert run("outliers tickets.db -n 1").startswith("t-121\t")
    assert run("themes tickets.db -n 3").count("Theme ") == 3
    assert [len(theme["typical"]) for theme in run("themes tickets.db -n 3 --json")] == [3, 3, 3]
    run("themes tickets.db -n 3 --documents -o ../themes.jsonl")
    rows = map(json.loads, (tmp_path / "themes.jsonl").read_text().splitlines())
    assert len({(r["theme"], r["text"].split("t")[1][0]) for r in rows if r["id"] != "t-121"}) == 3


def test_evaluate_prints_a_table_and_a_verdict(run):
    lines = run("evaluate tickets.csv --text text --label Queue --vector-size 16").splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["DocRNN", "tf-idf", "Doc2Vec"]
    assert float(lines[1].split()[1]) > 0.9 and lines[-1].startswith("Finding similar texts")


def test_plot_takes_an_index_or_a_model(run, trained_model, tmp_path):
    run("plot tickets.db -o ../map.svg --label queue --method pca")
    assert "q2" in (tmp_path / "map.svg").read_text("utf-8")
    trained_model.save("model.h5")
    (tmp_path / "labels.csv").write_text("n,label,body\n5,rare,a narwhal\n")
    run("plot model.h5 -o ../map.html --labels ../labels.csv --tag n --text body")
    assert "a narwhal" in (tmp_path / "map.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("search tickets.db", 2, "either TEXT or --like"),
        ("search tickets.db x --where queue", 2, "queue=billing"),
        ("search tickets.db x --where qeue=q1", 1, "'queue', 'score'"),
        ("search tickets.db --like 4", 1, "no document with the id '4'"),
        ("search tickets.db x -o tickets.db", 1, "already in use"),
        ("search tickets.db x -o hits.pdf", 1, ".csv, .tsv, .json or .jsonl"),
        ("search absent.db x", 1, "No such index"),
        ("themes tickets.csv", 1, "docrnn index"),
        ("remove tickets.db t-1 t-999", 1, "t-999"),
        ("index tickets.csv -o tickets.db --update --seed 2", 2, "only one of"),
        ("index tickets.csv -o tickets.db --min-count 9999 --force", 1, "min_count"),
        ("index . -o tickets.csv", 1, "tickets.csv"),
        ("evaluate tickets.csv", 1, "from: ID, queue, score"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(run, folder, tmp_path, command, code, message):
    assert message in run(command, code=code)
    for path in (tmp_path / "work").iterdir():
        assert path.read_bytes() == (folder / path.name).read_bytes()
