"""What an index holds, and how its file stands up to kills, readers and removal."""

import contextlib
import copy
import os
import pickle
import random
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from docrnn import DocRNN, Index, TaggedDocument
from docrnn.search import IndexFileError, documents
from docrnn.search.storage import database, store
from docrnn.search.storage.blocks import Column, words_of


def ids(hits):
    return [hit.id for hit in hits]


def all_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.glob("*.db*"))


def check_integrity(path):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        lengths = Column("lengths").refreshed(sql)
        held = Counter(n for words in words_of(sql, np.flatnonzero(lengths >= 0)) for n in {*words})
        assert held == dict(sql.execute("SELECT number, texts FROM words WHERE texts > 0"))


@pytest.fixture(scope="module")
def other_model(topic_documents):
    """Another space, with one word that is in no document of the index."""
    extra = [TaggedDocument(["kowalczyk", "c1", "t0w1"], [f"x{n}"]) for n in range(3)]
    return DocRNN(topic_documents + extra, vector_size=16, seed=5)


def test_documents_come_back_as_they_went_in(index, path):
    odd = ["nul\0byte", "half an emoji \ud83d", "", "'); DROP TABLE documents; --"]
    index.add(["7", *odd], ["seven", *odd], [None, *({text: text} for text in odd)])
    with Index.open(path) as again:
        assert len(again) == 125 and again["7"].text == "seven" != again[7].text
        assert list(again)[-4:] == [(text, text, {text: text}) for text in odd]
        assert ids(again.search("emoji", where={odd[1]: odd[1]})) == [odd[1]]


def test_a_known_id_is_replaced_everywhere(index, path, topic_texts):
    index.add([0, 0], ["walrus", f"{topic_texts[1]} narwhal"], [{}, {"topic": "new"}])
    assert len(index) == 120 and not index.search("walrus")
    assert index.search("narwhal")[0].id == index.similar(1)[0].id == 0
    assert 0 not in ids(index.search("t0w1", 120, where={"topic": 0}))
    check_integrity(path)


def test_pandas_columns_are_taken_as_they_are(index):
    frame = pd.DataFrame(
        {"day": pd.to_datetime(["2024-03-01", None]), "stars": [4, np.nan]}, index=[900, 901]
    )
    index.add(frame.index, pd.Series(["kettle", "toaster"]), frame)
    assert index[900].metadata == {"day": "2024-03-01T00:00:00", "stars": 4}
    assert index[901].metadata == {"day": None, "stars": None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ab", "cd"), "a list as `ids`"),
        ((["a", "b", "c"], ["x", "y"]), "`texts` ends after 2"),
        ((["a", "b"], ["x", "y"], {"k": 1, "l": 2}), "a list as `metadata`"),
        ((["a", None], ["x", "y"]), "Document 1: .* as an id"),
        ((["a", 2**70], ["x", "y"]), "64 bits"),
        ((["a", "b"], ["x", ["y"]]), "Document 1: .* as the text"),
        ((["a", "b"], ["x", "y"], [{}, {"k": object()}]), "Document 1: Metadata holds"),
        ((["a", "b"], ["x", "y"], [{}, {1: 2}]), "as a key"),
    ],
)
def test_a_failed_add_changes_nothing(index, monkeypatch, arguments, message):
    monkeypatch.setattr(documents, "_BATCH_DOCUMENTS", 1)
    with pytest.raises((TypeError, ValueError), match=message):
        index.add(*arguments)
    assert len(index) == 120 and "a" not in index and not index.search("x")


@pytest.mark.parametrize("inner", ["add", "remove", "rebuild"])
def test_a_write_inside_a_write_is_refused(index, trained_model, inner):
    arguments = {"add": (["b"], ["t0w1"]), "remove": ([1],), "rebuild": (trained_model,)}[inner]

    def ids():
        yield 0 if len(index) == 120 else None  # reading is allowed
        getattr(index, inner)(*arguments)

    before = list(index)
    for outer in (lambda: index.add(ids(), ["t0w1", "t0w2"]), lambda: index.remove(ids())):
        with pytest.raises(RuntimeError, match="inside another"):
            outer()
    assert list(index) == before


def test_others_may_write_and_even_rebuild_while_add_embeds(index, path, other_model):
    def texts():
        with Index.open(path) as other:
            other.rebuild(other_model)
        yield index[4].text

    index.add(["copy"], texts())
    assert index.similar("copy")[0][:2] == (4, pytest.approx(1, abs=1e-5))


def test_a_loop_is_not_given_what_it_adds_or_removes(index, monkeypatch):
    monkeypatch.setattr(store, "_PAGE", 60)
    seen = []
    for document in index:
        seen.append(document.id)
        if document.id == 0:
            index.add(["new"], ["t0w1"])
            index.remove([119])
    assert seen == list(range(119))


def test_remove_leaves_no_trace_and_frees_its_room(index, path, trained_model):
    rng = random.Random(0)
    secrets = [f"{rng.getrandbits(96):024x}" for _ in range(900)]
    for start in range(0, 900, 100):
        own = secrets[start : start + 100]
        texts = [f"t0w{rng.randrange(30)} {s} " * rng.choice([1, 3, 9, 200]) for s in own]
        index.add(own, texts, [{s: s} for s in own])
    index.add(secrets[:50], ["t1w1 t2w2 t0w3"] * 50)
    vector = trained_model.encode("t1w1 t2w2 t0w3")
    gone = secrets[:50] + rng.sample(secrets[50:], 550)
    assert all(s.encode() in all_bytes(path) for s in gone[::50])

    assert index.remove([*gone, "unknown"]) == 600
    data = all_bytes(path)
    assert [s for s in secrets if s[6:].encode() not in data] == sorted(gone, key=secrets.index)
    assert len(index) == 420 and not index.search(gone[0])
    with index._store.reading() as now:
        assert (now.vectors @ vector).max() < 0.999
        size = len(now.vectors)
    index.add(range(1000, 1600), ["t0w1"] * 600)
    with index._store.reading() as now:
        assert len(now.vectors) == size
    check_integrity(path)


def test_remove_warns_if_a_reader_keeps_the_old_pages_and_finishes_later(path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with Index.open(path) as index, contextlib.closing(sqlite3.connect(path)) as reader:
        index.add(["a"], ["kowalczyk"])
        reader.execute("BEGIN").execute("SELECT * FROM state").fetchall()
        with pytest.warns(UserWarning, match="still in the file"):
            index.remove("a")
        reader.rollback()
        assert index.remove([]) == 0 and b"kowalczyk" not in all_bytes(path)


def test_an_emptied_index_still_works(index, trained_model):
    index.remove(document.id for document in index)
    index.rebuild(trained_model)
    assert len(index) == 0 and index.search("t0w1") == []
    index.add(["a"], ["t0w1"])
    assert ids(index.search("t0w1")) == ["a"] and index.similar("a") == []


def test_rebuild_changes_the_space_for_every_reader(index, path, trained_model, other_model):
    with Index.open(path) as reader:
        reader.search("t0w1")
        index.remove([1])
        index.rebuild(other_model)
        assert reader.fingerprint == reader.model.fingerprint == other_model.fingerprint
        hit = reader.search("t0w1 t0w2", mode="vector")[0]
        a, b = other_model.encode(["t0w1 t0w2", hit.text])
        assert hit.score == pytest.approx(a @ b, abs=1e-4) and len(reader) == 119
    assert b"kowalczyk" in all_bytes(path)
    index.rebuild(trained_model)
    assert b"kowalczyk" not in all_bytes(path)


def test_a_failed_rebuild_keeps_the_old_space(index, other_model, monkeypatch):
    before = index.fingerprint, index.search("t0w1")
    answers = iter([np.zeros((60, 16), np.float32)])
    monkeypatch.setattr(documents, "_BATCH_DOCUMENTS", 60)
    monkeypatch.setattr("docrnn.search.storage.embedding.Embedder.embed", lambda *_: next(answers))
    with pytest.raises((StopIteration, RuntimeError)):
        index.rebuild(other_model)
    monkeypatch.undo()
    assert (index.fingerprint, index.search("t0w1")) == before


def test_the_index_keeps_its_own_model_without_document_vectors(tmp_path, model):
    with Index.create(tmp_path / "a.db", model) as index:
        assert len(index.model.dv) == 0 < len(model.dv)
        assert index.fingerprint == model.fingerprint


WRITER = """
    import sys, time
    from docrnn import Index
    from docrnn.search import Document
    from docrnn.search.indexing import writing

    def stall(now):
        assert "tensorflow" not in sys.modules
        print("writing", flush=True)
        time.sleep(100)

    index = Index.open(sys.argv[1])
    index.add(["kept"], ["committed walrus"])
    large = {"note": "x" * 2**20}  # in all, more than SQLite's cache holds
    documents = [Document(n, "uncommitted t0w1", large) for n in range(200, 220)]
    writing.add(index._store, documents, then=stall)
"""


def test_readers_go_on_beside_a_writer_whose_kill_loses_nothing(index, path, python, monkeypatch):
    assert not index.search("walrus")
    with python(WRITER, path) as writer:
        try:
            assert writer.stdout.readline() == "writing\n", writer.stderr.read()
            assert ids(index.search("walrus", mode="keyword")) == ["kept"] and len(index) == 121
            monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
            with Index.open(path) as second, pytest.raises(TimeoutError, match="is writing"):
                second.add(["b"], ["blocked"])
        finally:
            writer.kill()
    index.close()
    with Index.open(path) as survivor:
        assert len(survivor) == 121 and not survivor.search("uncommitted", mode="keyword")
        survivor.add(["after"], ["t0w1"])
    check_integrity(path)


def test_threads_share_an_index(index):
    def work(n):
        index.add([f"n{n}"], [f"t0w1 code{n}x"])
        return index.search(f"code{n}x")[0].id

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(20))) == [f"n{n}" for n in range(20)]


def test_the_one_file_is_a_whole_copy_even_while_open(index, path, tmp_path, monkeypatch):
    index.add(["a"], ["walrus"])
    (folder := tmp_path / "read-only").mkdir()
    shutil.copy(path, folder / "copy.db")
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    with Index.open(folder / "copy.db") as other:
        assert other.search("walrus t0w1") == index.search("walrus t0w1")
        with pytest.raises(PermissionError):
            other.remove(["a"])
        assert os.listdir(folder) == ["copy.db"]


def test_an_index_travels_by_pickle_but_not_by_fork(index, monkeypatch):
    with pickle.loads(pickle.dumps(index)) as other, copy.copy(index) as twin:
        assert len(other) == len(twin) == 120
    monkeypatch.setattr(os, "getpid", lambda: -1)
    with pytest.raises(RuntimeError, match="in each process"):
        len(index)


def test_create_overwrites_nothing_and_leaves_nothing_if_it_fails(path, trained_model):
    with pytest.raises(FileExistsError, match="Index.open"):
        Index.create(path, trained_model)
    for model in (DocRNN(), "model.h5"):
        with pytest.raises((TypeError, RuntimeError)):
            Index.create(path.with_name("new.db"), model)
    assert list(path.parent.iterdir()) == [path]


def test_files_that_cannot_be_read_are_refused_and_left_alone(path, tmp_path):
    with pytest.raises(FileNotFoundError):
        Index.open(tmp_path / "absent.db")
    (tmp_path / "cut.db").write_bytes(path.read_bytes()[:20_000])
    (tmp_path / "text.db").write_text("id,text\n" * 100)
    for file, statement in ((path, "PRAGMA user_version = 99"), ("own.db", "CREATE TABLE t (a)")):
        with contextlib.closing(sqlite3.connect(tmp_path / file)) as sql:
            sql.execute(statement)
    before = all_bytes(path)
    refusals = {path: "newer", "cut.db": "damaged", "text.db": "not a", "own.db": "not a"}
    for name, message in refusals.items():
        with pytest.raises(IndexFileError, match=message):
            Index.open(tmp_path / name)
    assert all_bytes(path) == before


def test_a_closed_index_says_so(index):
    index.close()
    with pytest.raises(ValueError, match="closed"):
        index.search("t0w1")
