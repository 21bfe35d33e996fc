import gzip
import io
import json
import tarfile
import urllib.request

import pytest

from benchmarks import corpora, sources
from benchmarks.options import BenchmarkError, Options, Unavailable


def test_newsgroups_lose_their_headers_and_validate_on_the_latest_posts(tmp_path):
    posts = [{"id": f"g/{n}", "label": "g", "text": "Group: g\n\nHi, you"} for n in range(5, 15)]
    for part in ("train", "test"):
        lines = "\n".join(map(json.dumps, posts)).encode()
        (tmp_path / f"20ng-{part}.jsonl.gz").write_bytes(gzip.compress(lines))
    corpus = corpora.load("20ng", Options(tmp_path, validation=True))
    assert corpus.train.tokens == [["hi", "you"]] * 7
    assert corpus.test.ids == ["g/12", "g/13", "g/14"]


def test_your_own_file_is_read_as_the_library_reads_it(tmp_path):
    rows = [f"{'ab'[n % 2]};Text {n}" for n in range(20)]
    (tmp_path / "own.csv").write_text("\n".join(["Label;Text", *rows]), "utf-16")
    corpus = corpora.load("own", Options(train=tmp_path / "own.csv"))
    assert sorted(corpus.test.answers) == [*"aaabbb"]
    assert sorted(corpus.train.texts + corpus.test.texts) == sorted(row[2:] for row in rows)


def test_a_file_without_labels_is_refused(tmp_path):
    (tmp_path / "own.csv").write_text("id,text\n1,hello\n")
    with pytest.raises(BenchmarkError, match="`text` and `label`"):
        corpora.load("own", Options(train=tmp_path / "own.csv"))


def test_imdb_is_downloaded_only_when_no_folder_is_named(tmp_path, monkeypatch):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in ("train/pos/1_9", "train/unsup/2_0", "test/neg/3_1"):
            member = tarfile.TarInfo(f"aclImdb/{name}.txt")
            member.size = 8
            tar.addfile(member, io.BytesIO(b"a<br />b"))
    monkeypatch.setattr(urllib.request, "urlopen", lambda *a, **k: io.BytesIO(archive.getvalue()))
    monkeypatch.setattr(sources, "cache", lambda: tmp_path / "cache")
    with pytest.raises(Unavailable, match="imdb-train.jsonl.gz is not in"):
        corpora.load("imdb", Options(tmp_path))
    corpus = corpora.load("imdb", Options())
    assert (corpus.train.answers, corpus.test.tokens) == (["pos"], [["a", "b"]])
