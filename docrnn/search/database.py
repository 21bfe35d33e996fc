"""The SQLite file behind an index: its tables, its version and its transactions."""

import contextlib
import errno
import os
import sqlite3
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from docrnn.utils.files import is_compressed, local_path

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"DRNN")
WAIT_SECONDS = 60  # for another process's write to end

# A document's `slot` is its row among the vectors. Columns without a type keep 7 and "7" apart.
SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE state (space TEXT, revision INTEGER, vector_size INTEGER, fingerprint TEXT, stale);
CREATE TABLE model (part INTEGER PRIMARY KEY, bytes BLOB);
CREATE TABLE documents (slot INTEGER PRIMARY KEY, id UNIQUE NOT NULL, metadata TEXT, text);
CREATE TABLE free_slots (slot INTEGER PRIMARY KEY);
CREATE TABLE fields (key, value, slot INTEGER, PRIMARY KEY (key, value, slot)) WITHOUT ROWID;
CREATE TABLE blocks (block INTEGER PRIMARY KEY, revision INTEGER, lengths BLOB, vectors BLOB);
CREATE INDEX blocks_by_revision ON blocks (revision);
CREATE TABLE terms (term TEXT PRIMARY KEY, documents INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = ascii, columnsize = 0);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (keywords, instance);
INSERT INTO state VALUES ('', 0, 0, '', 0);
COMMIT;
"""


class IndexFileError(ValueError):
    """An index file is damaged, foreign or from a newer release."""


def index_path(location: Any) -> Path:
    path = local_path(location)
    if path is None or is_compressed(path):
        raise ValueError("An index is a local, uncompressed file. Give its path.")
    return path.resolve()


def is_sqlite(location: Any) -> bool:
    """Say whether `location` is a local file that SQLite reads: an index, and not a model."""
    path = local_path(location)
    if path is None or not path.is_file() or not path.stat().st_size:
        return False
    # Not by open(): closing any handle on a file drops every lock that this process holds on it.
    try:
        uri = f"{path.resolve().as_uri()}?immutable=1"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as sql:
            sql.execute("PRAGMA application_id")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname != "SQLITE_NOTADB"
    return True


def remove_logs(path: Path) -> None:
    """Make way for a new index: a deleted one's log would be replayed on it."""
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def storable(value: Any) -> Any:
    """SQLite refuses text with half an emoji in it, as JSON may hold: that is kept as bytes."""
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode(errors="surrogatepass")
    return value


def restored(value: Any) -> Any:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value


def integers(sql: sqlite3.Connection, query: str, *parameters: Any) -> np.ndarray:
    """Run a query for one `group_concat` of integers: several times faster than fetching rows."""
    (joined,) = sql.execute(query, parameters).fetchone()
    return np.fromstring(joined or "", np.int64, sep=",")


class Database:
    """One connection, which threads take in turn."""

    def __init__(self, path: Path, *, new: bool = False) -> None:
        if not path.is_file():
            raise FileNotFoundError(errno.ENOENT, "No such index file", str(path))
        self.path = path
        self._lock = threading.RLock()
        self._process = os.getpid()
        # Readers of a write-ahead log share a file beside it, which a read-only folder can't take.
        frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        with self._explaining():
            self._sql: sqlite3.Connection | None = sqlite3.connect(
                f"{path.as_uri()}?{'immutable=1' if frozen else 'mode=rw'}",
                uri=True,
                timeout=WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            with self._connection() as sql:
                if new:
                    sql.executescript(SCHEMA)
                self._check_version(sql)
                sql.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                    "PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 0;"
                )
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Readers see one moment of the file. A write happens whole or not at all."""
        with self._connection() as sql:
            if sql.in_transaction:  # a generator given to `add` may itself read the index
                yield sql
                return
            try:
                sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield sql
                sql.commit()
            finally:
                sql.rollback()
            if write:
                # So that a copy of the one file is complete, even while it is open. The change is
                # safe in the log already, so a failure here is no failure of the call.
                with contextlib.suppress(sqlite3.OperationalError):
                    sql.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def erase_stale_bytes(self) -> None:
        """Rewrite the file if `state.stale` says that deleted data may linger in it.

        `secure_delete` is not enough: FTS5 keeps deleted terms until it merges its segments, and
        SQLite leaves copies of the rows that it moves between pages.
        """
        with self._connection() as sql:
            stale, revision = sql.execute("SELECT stale, revision FROM state").fetchone()
            if not stale:
                return
            sql.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
            sql.execute("VACUUM")
            if sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                warnings.warn(
                    f"Another process is in a long read of {self.path}, so deleted text is still "
                    "in the file. Call remove([]) when it has finished.",
                    stacklevel=3,
                )
                return
            sql.execute("UPDATE state SET stale = 0 WHERE revision = ?", (revision,))
            sql.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def copy_into(self, other: "Database") -> None:
        """Replace all that `other` holds in one transaction, which is safe beside its readers."""
        with self._connection() as source, other._connection() as target:
            source.backup(target)
            target.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            if self._sql is not None:
                self._sql.close()
            self._sql = None

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if os.getpid() != self._process:
            raise RuntimeError("An open index cannot cross a fork. Open it in each process.")
        with self._lock, self._explaining():
            if self._sql is None:
                raise ValueError("The index is closed. Open it again with Index.open(path).")
            yield self._sql

    def _check_version(self, sql: sqlite3.Connection) -> None:
        if sql.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise self._foreign()
        (version,) = sql.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise IndexFileError(
                f"{self.path} has index format {version}, from a newer docrnn; this one reads up "
                f"to format {FORMAT_VERSION}. Upgrade docrnn."
            )

    def _foreign(self) -> IndexFileError:
        return IndexFileError(
            f"{self.path} is not a docrnn index. Make one with `docrnn index` or Index.create."
        )

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code, name = getattr(error, "sqlite_errorcode", 0) & 0xFF, str(self.path)
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            if code == sqlite3.SQLITE_CORRUPT:
                message = f"{name} is damaged or cut short. Restore it from a copy."
                raise IndexFileError(message) from error
            if code == sqlite3.SQLITE_BUSY:
                message = f"Another process is writing to {name}. Try again when it has finished."
                raise TimeoutError(message) from error
            if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                message = "No permission for the index, or for its folder"
                raise PermissionError(errno.EACCES, message, name) from error
            if code == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, "The disk is full. Free some space", name) from error
            if code == sqlite3.SQLITE_IOERR:
                raise OSError(errno.EIO, "The disk failed, or is full", name) from error
            raise
