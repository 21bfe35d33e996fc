import csv
import gzip
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors

from docrnn.cli.writers import WRITERS, format_of, write_vectors

VECTORS = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
VECTORS[1] = [0, 1, 1e-30]
TAGS = [[7], ["=1+1"], ['a "b",\nc'], ["é", 2]]


def write(path, tags=TAGS):
    batches = iter([(tags[:3], VECTORS[:3]), (tags[3:], VECTORS[3:])])
    write_vectors(batches, 3, str(path), format_of(str(path)), None)
    return path


def test_npy_holds_every_batch(tmp_path):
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
    tags = [["+1"], ["-A1"], [" @SUM(A1)"], ["\tx"]]
    rows = read_csv(write(tmp_path / "v.csv", tags))[1:]
    assert [row[0] for row in rows] == ["'" + tag for (tag,) in tags]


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


@pytest.mark.parametrize("format", WRITERS)
def test_a_failure_part_way_leaves_the_old_file(tmp_path, format):
    def batches():
        yield [["\ud800"]], VECTORS[:1]
        raise RuntimeError("the corpus broke")

    path = tmp_path / "vectors"
    path.write_text("old")
    with pytest.raises(RuntimeError, match="the corpus broke"):
        write_vectors(batches(), 3, str(path), format, None)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_an_unknown_extension_names_the_known_ones():
    with pytest.raises(ValueError, match=r"\.npy, \.csv"):
        format_of("vectors.xlsx")


@pytest.mark.parametrize("name", ["v.npy", "v.csv", "v.jsonl", "v.txt", "v.csv.gz"])
def test_a_failed_write_leaves_the_old_file(tmp_path, name):
    def batches():
        yield TAGS, VECTORS
        raise OSError("The disk is full")

    path = write(tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(OSError, match="full"):
        write_vectors(batches(), 3, str(path), format_of(name), None)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
