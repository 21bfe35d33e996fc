"""An index of format 1 opens whole: where it can be written, where it cannot, and after a kill."""

import contextlib
import errno
import gzip
import json
import os
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from docrnn import Index
from docrnn.search.index import view
from docrnn.search.indexing import migrations
from docrnn.search.storage.database import FORMAT_VERSION

SAVED = Path(__file__).parents[2] / "saved_indexes" / "format-1.db.gz"


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.db").write_bytes(gzip.decompress(SAVED.read_bytes()))
    return tmp_path / "old.db"


def query(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as sql:
        return sql.execute(statement).fetchall()


@pytest.fixture
def assert_whole(old):
    rows = query(old, "SELECT slot, id, text, metadata FROM documents")
    vectors = np.frombuffer(query(old, "SELECT vectors FROM blocks")[0][0], "<f4").reshape(128, -1)

    def check(index):
        assert list(index) == [(id, text, json.loads(fields)) for _, id, text, fields in rows]
        assert [hit.id for hit in index.search("refund", where={"n": 2})] == ["t-2"]
        with view(index) as now:
            np.testing.assert_array_equal(now.vectors[now.slots], vectors[[r[0] for r in rows]])

    return check


def test_it_is_migrated_in_place(old, assert_whole):
    with Index.open(old) as index:
        assert_whole(index)
    assert query(old, "PRAGMA user_version") == [(FORMAT_VERSION,)]


@pytest.mark.parametrize("obstacle", ["permission", "full disk"])
def test_one_that_cannot_be_written_opens_and_stays_as_it_was(
    old, assert_whole, monkeypatch, obstacle
):
    def migrate(now, format, real=migrations._from_older):
        real(now, format)
        if now.value("PRAGMA journal_mode") == "wal":
            raise OSError(errno.ENOSPC, "The disk is full")

    before = old.read_bytes()
    if obstacle == "permission":
        monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    else:
        monkeypatch.setattr(migrations, "_from_older", migrate)
    with Index.open(old) as index:
        assert_whole(index)
        assert len(index.search_many(["refund"] * 40)) == 40
        with pytest.raises(OSError, match="permission|full"):
            index.add(["new"], ["refund"])
    assert old.read_bytes() == before and os.listdir(old.parent) == ["old.db"]


def test_the_old_vectors_serve_until_an_own_tokenizer_is_given(tmp_path):
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress(SAVED.with_name("format-2.db.gz").read_bytes()))
    with contextlib.closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("INSERT OR REPLACE INTO settings VALUES ('tokenizer', '\"split()\"')")
    old = np.frombuffer(query(path, "SELECT vectors FROM blocks")[0][0], "<f4").reshape(128, -1)
    with Index.open(path) as index, view(index) as now:
        np.testing.assert_array_equal(now.vectors[now.slots], old[now.slots])
        assert index.search("invoices", mode="keyword")[0].id == "t-2"
        with pytest.raises(ValueError, match="tokenizer="):
            index.search("invoices")
    with Index.open(path, tokenizer=lambda text: ["kettle"]) as index, view(index) as now:
        assert np.ptp(now.vectors[now.slots], axis=0).max() < 1e-5


KILLED = """
    import os, sys
    from docrnn import Index
    from docrnn.search.indexing import migrations

    def migrate(now, format, real=migrations._from_older):
        now.sql.execute("PRAGMA cache_size = 1")  # so that the changes reach the disk
        real(now, format)
        os._exit(9)

    migrations._from_older = migrate
    Index.open(sys.argv[1])
"""


def test_a_kill_during_the_migration_loses_nothing(old, assert_whole, python):
    with python(KILLED, old) as process:
        assert process.wait() == 9, process.stderr.read()
    assert Path(f"{old}-wal").stat().st_size
    assert query(old, "PRAGMA user_version") == [(1,)]
    with Index.open(old) as index:
        assert_whole(index)
