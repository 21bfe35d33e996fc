"""An index beside other threads, other accounts, and a file that takes its name."""

import contextlib
import fcntl
import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from docrnn import Index
from docrnn.search import documents
from docrnn.search.index import view
from docrnn.search.indexing import building
from docrnn.search.storage import database, locks

HOLDER = """
    import os, sys, time
    from docrnn import Index

    index = Index.open(sys.argv[1])
    index.add(["a"], ["t0w1 walrus"])
    print(len(index), flush=True)
    for _ in range(2000):
        time.sleep(0.01 * (not os.path.exists(sys.argv[1] + ".go")))
    print(len(index), len(index.search("walrus")), flush=True)
"""


@pytest.fixture
def larger(path, tmp_path):
    copy = shutil.copy(path, tmp_path / "new.db")
    with Index.open(copy) as index:
        index.add(range(200, 900), [f"t1w1 orca n{n}" for n in range(700)])
    return copy


@pytest.mark.parametrize("swap", [os.replace, shutil.copy])
def test_an_open_index_notices_another_file_under_its_name(index, path, larger, swap):
    index.add(["a"], ["t0w1 walrus"])
    assert index.search("walrus")
    swap(larger, path)
    assert len(index) == 820 and not index.search("walrus") and index.search("orca")
    index.add(["b"], ["t0w1 narwhal"])
    with Index.open(path) as other:
        assert other.search("narwhal")[0].id == "b"


def test_a_new_reader_is_not_misled_by_the_old_files_logs(path, larger, python):
    with python(HOLDER, path) as holder:
        assert holder.stdout.readline() == "121\n", holder.stderr.read()
        os.replace(larger, path)
        with Index.open(path) as index:
            index.add(["b"], ["t0w1"])
            assert len(index) == 821
            path.with_name(f"{path.name}.go").touch()
            assert holder.communicate()[0] == "821 0\n"


def test_a_deleted_index_takes_no_changes(index, path):
    path.unlink()
    with pytest.raises(FileNotFoundError):
        index.add(["a"], ["t0w1"])


def test_a_reader_who_cannot_write_leaves_no_logs_and_sees_later_changes(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda name, _: name != path)
        reader = Index.open(path)
        assert reader.search("t0w1") and os.listdir(path.parent) == [path.name]
    with Index.open(path) as owner:
        owner.add(["a"], ["t0w1 walrus"])
    monkeypatch.setattr(os, "access", lambda name, _: name != path)
    with reader:
        assert reader.search("walrus")[0].id == "a" and os.listdir(path.parent) == [path.name]


def test_no_write_starts_during_anothers_checkpoint(index, path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with locks.turn_to_write(path, 0), pytest.raises(TimeoutError, match="is writing"):
        index.add(["a"], ["t0w1"])


def test_replacing_gives_up_on_a_foreign_writer(path, trained_model, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with contextlib.closing(sqlite3.connect(path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with pytest.raises(TimeoutError, match="is writing"):
            new = documents.checked(["a"], ["t0w1"], None)
            building.build(path, new, building.Recipe(trained_model), replace=True)


def test_threads_search_side_by_side_and_beside_a_write(index):
    together = threading.Barrier(3, timeout=20)

    def work(write):
        with view(index, write=write):
            together.wait()
            return index.search("t0w1")

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(work, [False, False, True])) == [index.search("t0w1")] * 3


def test_erasing_leaves_the_host_programs_sqlite_settings_alone(index, tmp_path):
    with contextlib.closing(sqlite3.connect(":memory:")) as host:
        host.execute(f"PRAGMA temp_store_directory = '{tmp_path}'")
        try:
            index.remove([1])
            assert host.execute("PRAGMA temp_store_directory").fetchone() == (str(tmp_path),)
        finally:
            host.execute("PRAGMA temp_store_directory = ''")


def test_a_writer_takes_the_kind_of_lock_that_nfs_grants(index, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)  # which needs a file that is open to write
    index.add(["new"], ["t0w1"])
    assert "new" in index


def test_an_old_sqlite_is_named_before_any_text_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(RuntimeError, match="needs SQLite 3.27"):
        Index.build(tmp_path / "a.db", ["a"], map(pytest.fail, ["read"]))


def test_damage_anywhere_is_called_damage(path, tmp_path):
    whole, noticed = path.read_bytes(), 0
    for start in range(0, len(whole), 8192):
        (tmp_path / "b.db").write_bytes(whole[:start] + bytes(8192) + whole[start + 8192 :])
        try:
            with Index.open(tmp_path / "b.db") as index:
                index.search("t0w1 t1w1 t2w1", 120, where={"topic": [0, 1, 2]})
        except database.IndexFileError:
            noticed += 1
    assert noticed > 5
