"""The benchmark's corpora: reading, splitting, generating and fetching them."""

import gzip
import io
import tarfile
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import pytest

from benchmarks import datasets, sources, synthetic
from benchmarks.datasets import BenchmarkError, Corpus, Row
from benchmarks.methods import GLOVE


def test_tokens_keep_full_stops_only_on_request():
    text = "It cost 3.5 Dollars. Café!"
    assert datasets.tokenise(text) == ["it", "cost", "3", "5", "dollars", "café"]
    assert datasets.tokenise(text, "sentences") == ["it", "cost", "3", "5", "dollars", ".", "café"]


def test_validation_holds_out_each_labels_highest_numbers():
    rows = [Row(f"{label}/{n}", label, "") for label in "ab" for n in (100, 9, 8, 20, 7, 6, 5)]
    split = datasets.validation_split(Corpus(rows, []))
    assert [row.id for row in split.test] == ["a/20", "a/100", "b/20", "b/100"]
    assert sorted(split.train + split.test) == sorted(rows)


def test_a_smaller_sample_is_part_of_a_larger_one():
    rows = [Row(str(i), "", "") for i in range(100)]
    assert set(datasets.sample(rows, 10)) < set(datasets.sample(rows, 40))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b'{"label": 0, "text": "one, two"}\n\n'),
        ("a.jsonl.gz", gzip.compress(b'{"label": 0, "text": "one, two"}\n', mtime=0)),
        ("a.csv", b'\xef\xbb\xbflabel,text\n0,"one, two"\n'),
        ("a.tsv", b"text\tlabel\none, two\t0\n"),
    ],
)
def test_every_format_gives_the_same_row(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert datasets.read_rows(tmp_path / name) == [Row("0", "0", "one, two")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"words", r"expected a \.jsonl"),
        ("a.jsonl", b"", "no documents"),
        ("a.jsonl", b'{"label": "x", "text": "y"}\n{"text": "y"}', "record 2: expected the fields"),
        ("a.jsonl", b"{broken", "not valid UTF-8 jsonl"),
        ("a.csv", b"label,text\nx,\xff", "not valid UTF-8 csv"),
        ("a.jsonl.gz", b"not gzip", "Cannot read"),
        ("a.csv", b"label,text\nx,a\nx,b", "one label"),
        ("a.csv", b"label,text\nx,a\ny,b", "one document a label"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BenchmarkError, match=message):
        datasets.load("own", tmp_path, [str(tmp_path / name)])


def test_lee_has_its_ratings_and_its_halves(tmp_path):
    rated, halves = datasets.load("lee", tmp_path), datasets.load("lee-halves", tmp_path)
    assert (len(rated.train), len(rated.test), rated.ratings.shape) == (300, 50, (50, 50))
    story = datasets.tokenise(halves.train[7].text)
    assert datasets.tokenise(halves.test[7].text) == story[: len(story) // 2]


def test_only_word_order_tells_the_classes_apart():
    documents, favourites = synthetic.word_order(2000), set()
    for label in ("rule0", "rule1", "rule2", "rule3"):
        texts = [text.split() for name, text in documents if name == label]
        counts = Counter(word for words in texts for word in words)
        assert max(counts.values()) < 1.5 * min(counts.values())
        pairs = Counter(pair for words in texts for pair in pairwise(words))
        top = dict(pairs.most_common(50))
        assert sum(top.values()) / pairs.total() == pytest.approx(0.51, abs=0.02)
        favourites.add(frozenset(top))
    assert len(favourites) == 4


def test_the_zipf_stream_repeats_and_its_vocabulary_keeps_growing():
    stream = synthetic.ZipfStream(2001)
    documents = list(stream)
    assert documents == list(stream)
    assert (len(documents), sum(map(len, documents))) == (2001, stream.tokens)
    tenth, whole = ({w for words in part for w in words} for part in (documents[:200], documents))
    assert len(whole) / len(tenth) == pytest.approx(10**0.7, rel=0.1)
    assert [len(words) for words in synthetic.ZipfStream(1, 250_000)] == [250_000]


def test_newsgroups_are_cached_and_lose_their_headers(tmp_path, monkeypatch):
    def fetch(subset, shuffle):
        text = f"Subject: space\n\n{subset} " + "word " * 200
        return SimpleNamespace(filenames=["somewhere/sci.space/7"], data=[text])

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", fetch)
    sources.require("20ng-train.jsonl.gz", tmp_path, download=True)
    (post,) = datasets.load("20ng", tmp_path).test
    assert (post.id, post.label, post.text[:9]) == ("sci.space/7", "sci.space", "test word")
    assert len(datasets.load("20ng-subset", tmp_path).test[0].text.split()) == datasets.SUBSET_WORDS


def test_imdb_is_read_from_its_archive(tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "imdb.tar.gz", "w:gz") as archive:
        for name in ("train/pos/0_9", "test/neg/1_2", "train/unsup/2_0", "train/urls_pos"):
            member = tarfile.TarInfo(f"aclImdb/{name}.txt")
            member.size = 8
            archive.addfile(member, io.BytesIO(b"a<br />b"))
    monkeypatch.setattr(sources, "IMDB_URL", (tmp_path / "imdb.tar.gz").as_uri())
    sources.require("imdb-test.jsonl.gz", tmp_path, download=True)
    corpus = datasets.load("imdb", tmp_path)
    assert corpus.train == [Row("train/pos/0_9", "pos", "a b")]
    assert corpus.test == [Row("test/neg/1_2", "neg", "a b")]


def test_glove_loses_its_header_and_its_rare_words(tmp_path, monkeypatch):
    (tmp_path / "all.gz").write_bytes(gzip.compress(b"3 1\nthe 1\nof 2\nrare 3\n"))
    monkeypatch.setattr("gensim.downloader.load", lambda *_, **__: str(tmp_path / "all.gz"))
    monkeypatch.setattr(sources, "GLOVE_WORDS", 2)
    sources.require(GLOVE, tmp_path, download=True)
    assert gzip.decompress((tmp_path / GLOVE).read_bytes()).split() == b"the 1 of 2".split()


def test_a_failed_download_says_so_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "IMDB_URL", (tmp_path / "absent.tar.gz").as_uri())
    with pytest.raises(BenchmarkError, match="could not be downloaded.*--data"):
        sources.require("imdb-train.jsonl.gz", tmp_path, download=True)
    assert not list(tmp_path.iterdir())
