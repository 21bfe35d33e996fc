import csv
import gzip
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors

from docrnn import read_corpus, write_vectors
from docrnn.utils.files import replacing
from docrnn.writers.vector_files import FORMATS, format_of, write_rows

VECTORS = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
VECTORS[1] = [0, 1, 1e-30]
TAGS = [7, "=1+1", 'a "b",\nc', ["é", 2]]


def write(path, tags=TAGS):
    with replacing(path) as staged:
        write_rows(staged, zip(tags, VECTORS, strict=True), 3, format_of(path))
    return path


def test_npy_holds_every_row(tmp_path):
    loaded = np.load(write(tmp_path / "v.npy"), mmap_mode="r")
    np.testing.assert_array_equal(loaded, VECTORS, strict=True)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_csv_gives_the_same_floats_back(tmp_path):
    header, *rows = read_csv(write(tmp_path / "v.CSV"))
    assert header == ["tag", "v0", "v1", "v2"]
    assert [row[0] for row in rows] == ["7", "'=1+1", 'a "b",\nc', '["é",2]']
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], np.float32), VECTORS)


def test_no_csv_tag_can_become_a_formula(tmp_path):
    tags = ["+1", "-A1", " @SUM(A1)", "\tx"]
    rows = read_csv(write(tmp_path / "v.csv", tags))[1:]
    assert [row[0] for row in rows] == ["'" + tag for tag in tags]


def test_compressed_json_lines_keep_tags_as_they_are(tmp_path):
    with gzip.open(write(tmp_path / "v.jsonl.gz")) as file:
        rows = [json.loads(line) for line in file]
    assert [row["tag"] for row in rows] == [7, "=1+1", 'a "b",\nc', ["é", 2]]
    np.testing.assert_array_equal(np.array([row["vector"] for row in rows], np.float32), VECTORS)


def test_gensim_loads_the_word2vec_text(tmp_path, caplog):
    loaded = KeyedVectors.load_word2vec_format(str(write(tmp_path / "v.txt")))
    assert loaded.index_to_key == ["7", "=1+1", 'a%20"b",%0Ac', '["é",2]']
    np.testing.assert_array_equal(loaded.vectors, VECTORS)
    assert "1 tags now hold %20" in caplog.text


@pytest.mark.parametrize("format", FORMATS)
def test_a_failure_part_way_leaves_the_old_file(tmp_path, trained_model, format):
    (tmp_path / "a.jsonl").write_text('{"text": "t0w1", "id": "\\ud800"}\n' * 2000 + '{"text"')
    (path := tmp_path / "vectors").write_text("old")
    corpus = read_corpus(tmp_path / "a.jsonl", tag="id")
    with pytest.raises(ValueError, match="line 2001"):
        write_vectors(trained_model, corpus, path, output_format=format)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_an_unknown_extension_names_the_known_ones():
    with pytest.raises(ValueError, match=r"\.npy, \.csv"):
        format_of("vectors.xlsx")


def test_tags_stay_with_their_vectors_over_many_blocks(tmp_path, trained_model):
    texts = [[f"t{n % 3}w{n % 7}"] for n in range(1500)]
    (tmp_path / "a.txt").write_text("\n".join(map(" ".join, texts)))
    corpus = read_corpus([tmp_path / "a.txt"] * 2)
    assert write_vectors(trained_model, corpus, tmp_path / "v.csv") == 3000
    table = np.loadtxt(tmp_path / "v.csv", delimiter=",", skiprows=1)
    assert table[:, 0].tolist() == list(range(3000))
    np.testing.assert_allclose(table[:, 1:], trained_model.infer_vectors(texts * 2), atol=1e-5)
