from benchmarks import passages, store
from benchmarks.__main__ import main
from benchmarks.corpora import Corpus, Row, Split


def test_a_querys_answers_become_the_documents_that_hold_them():
    rows = Split([Row(letter, letter) for letter in "abcde"])
    long = passages.joined(Corpus("", rows, Split([Row("q", "", ["b", "e"])])), " ", 2)
    assert long.train.texts == ["a b", "c d", "e"] and long.test.answers == [{"0", "2"}]


def test_passages_beat_whole_documents(tmp_path):
    quick = ["--quick", "--out", str(tmp_path), "--settings", '{"lm_weight": 0, "passes": 2}']
    assert main(["passages", *quick]) == 0
    first = {
        name: row["scifact"]["first"] for name, row in store.read(tmp_path, "passages").items()
    }
    assert min(first["run-on"], first["paragraphs"]) > first["bm25"]
