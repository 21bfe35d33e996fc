"""The SQLite file behind an index: its connections and its transactions."""

import contextlib
import errno
import os
import sqlite3
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from docrnn.search.storage import faults, locks
from docrnn.search.storage.faults import IndexFileError, explaining
from docrnn.utils.files import is_compressed, local_path, replacing

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"DRNN")
OLDEST_SQLITE = (3, 27, 0)
WAIT_SECONDS = 60  # for another process's write to end

_PATIENCE_MS = 2000  # for searches to finish, so that the log can be emptied

_ALWAYS = "PRAGMA secure_delete = ON; PRAGMA cache_size = -16000;"

# Says what an index needs next in order to be up to date, if anything.
Upgrade = Callable[[sqlite3.Connection], Callable[[], None] | None]


def check_sqlite() -> None:
    """Fail before any long work if Python's SQLite cannot hold an index."""
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(":memory:")) as sql:
        if sqlite3.sqlite_version_info >= OLDEST_SQLITE and sql.execute("SELECT json('1')"):
            return
    raise RuntimeError(
        f"An index needs SQLite {'.'.join(map(str, OLDEST_SQLITE[:2]))} or later, with "
        f"JSON, and this Python has {sqlite3.sqlite_version}. Use a newer Python, such as one "
        "from conda-forge or uv."
    )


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
        _connect(path.resolve(), "immutable=1", "PRAGMA application_id").close()
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname != "SQLITE_NOTADB"
    return True


def unnamed(folder: Path) -> sqlite3.Connection:
    """An empty database on disk with no name, so that not even a kill can leave it behind."""
    script = f"""
        PRAGMA page_size = 16384; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF;
        PRAGMA synchronous = OFF; {_ALWAYS}
    """
    with tempfile.NamedTemporaryFile(prefix=".docrnn-", dir=folder) as file:
        return _connect(Path(file.name), "mode=rw", script)


def publish(source: sqlite3.Connection, path: Path) -> None:
    """Copy a finished index to `path`, where there is none."""
    with replacing(path) as staged:
        staged.touch()
        with contextlib.closing(_connect(staged, "mode=rw", "PRAGMA journal_mode = OFF")) as sql:
            source.backup(sql)
            sql.execute("PRAGMA journal_mode = WAL")
        locks.remove_logs(path)


def _connect(path: Path, mode: str, script: str) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?{mode}"
    sql = sqlite3.connect(uri, WAIT_SECONDS, 0, None, check_same_thread=False, uri=True)
    try:
        sql.executescript(script)
    except BaseException:
        sql.close()
        raise
    return sql


class Database:
    """Whatever index lies at `path` now, with a connection for each thread that is at work.

    `upgrade` works on the file, or if that cannot be written, on a private copy.
    """

    def __init__(self, path: Path, upgrade: Upgrade = lambda _: None) -> None:
        check_sqlite()
        self.path, self._upgrade, self._process = path, upgrade, os.getpid()
        self._pool = threading.Condition()
        self._idle: list[sqlite3.Connection] = []
        self._opening: object = None  # changes whenever the file is opened again
        self._stamp: locks.Stamp | None = None
        self._mode = ""  # how the file is open, as in its URI; empty for the private copy
        self._is_closed = False
        with self._connection():
            pass

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Readers see one moment of the file. A write happens whole or not at all."""
        with self._writer() if write else self._connection() as sql, _atomically(sql, write):
            yield sql

    def check_writable(self) -> None:
        with self._connection(write=True):
            pass

    def erase_stale_bytes(self) -> None:
        """Rewrite the file if `state.stale` says that deleted data may linger in it.

        `secure_delete` is not enough: SQLite leaves copies of the rows that it moves between pages.
        """
        with self._writer() as sql:
            if not sql.execute("SELECT stale FROM state").fetchone()[0]:
                return
            sql.execute("VACUUM")
            if self._empty_log(sql):
                sql.execute("UPDATE state SET stale = 0")

    def take(self, source: sqlite3.Connection) -> None:
        """Replace all that the file holds in one transaction, which is safe beside its readers."""

        def give_up(status: int, *_: int) -> None:  # Python would try again for ever
            if status == sqlite3.SQLITE_BUSY:
                raise locks.busy(self.path)

        with self._writer() as sql:
            source.backup(sql, pages=4096, progress=give_up)
            if not self._empty_log(sql):
                sql.execute("UPDATE state SET stale = 1")

    def close(self) -> None:
        with self._pool:
            self._is_closed = True
            self._disconnect()

    def _empty_log(self, sql: sqlite3.Connection) -> bool:
        if is_busy := sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            warnings.warn(
                f"Another process is in a long read of {self.path}, so deleted text is still in "
                "the file. When it has finished, remove again, even with no ids.",
                stacklevel=5,
            )
        return not is_busy

    @contextlib.contextmanager
    def _writer(self) -> Iterator[sqlite3.Connection]:
        with self._connection(write=True) as sql, self._turn(sql):
            yield sql

    @contextlib.contextmanager
    def _turn(self, sql: sqlite3.Connection) -> Iterator[None]:
        with locks.turn_to_write(self.path, WAIT_SECONDS):
            try:
                yield
            finally:
                # An empty log makes the one file complete, to be copied or replaced. The change
                # is safe in the log already, so a failure here is no failure of the call.
                with contextlib.suppress(sqlite3.DatabaseError):
                    sql.execute(f"PRAGMA busy_timeout = {min(_PATIENCE_MS, WAIT_SECONDS * 1000)}")
                    sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                sql.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    @contextlib.contextmanager
    def _connection(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        if os.getpid() != self._process:
            raise RuntimeError("An open index cannot cross a fork. Open it in each process.")
        with explaining(self.path):
            with self._pool:
                # Threads take turns at a private copy, which has one connection.
                self._pool.wait_for(lambda: self._mode or self._idle or not self._opening)
                if self._is_closed:
                    raise ValueError("The index is closed. Open it again with Index.open(path).")
                if locks.stamp(self.path) != self._stamp or (write and self._mode != "mode=rw"):
                    self._open()
                if write and self._mode != "mode=rw":
                    raise faults.forbidden(self.path)
                opening, mode, stamp = self._opening, self._mode, self._stamp
                sql = self._idle.pop() if self._idle else self._connect()
            try:
                yield sql
            except Exception as error:
                if faults.is_from_damage(error, sql):
                    raise faults.Damage from error
                raise
            finally:
                with self._pool:
                    if opening is self._opening:
                        self._idle.append(sql)
                        self._pool.notify_all()
                    else:
                        sql.close()
                if mode == "immutable=1" and stamp and stamp.file != locks.stamp(self.path).file:
                    raise OSError(errno.EAGAIN, "The index changed as it was read. Try again")

    def _open(self) -> None:
        """Open the file afresh, since another may have taken its name."""
        self._disconnect()
        stamp = locks.stamp(self.path)
        self._mode = stamp.mode
        if self._mode == "mode=rw":
            locks.remove_foreign_logs(self.path)
        try:
            sql = self._connect()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_IOERR or locks.has_log(self.path):
                raise
            self._mode = "immutable=1"  # a full disk has no room for the files that readers share
            sql = self._connect()
        with contextlib.ExitStack() as unless_kept:
            unless_kept.callback(sql.close)
            self._check_version(sql)
            if self._upgrade(sql) and self._mode == "mode=rw":
                # A full disk or a busy file is no reason not to answer.
                with contextlib.suppress(OSError), explaining(self.path), self._turn(sql):
                    self._migrate(sql)
            if self._upgrade(sql):
                # SQLite's own kind of temporary file. Any other would want a log beside it.
                copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
                unless_kept.callback(copy.close)
                sql.backup(copy)
                sql.close()
                copy.execute("PRAGMA journal_mode = OFF")
                self._migrate(copy)
                sql, self._mode = copy, ""
            unless_kept.pop_all()
        self._idle, self._opening = [sql], object()
        self._stamp = stamp._replace(log=locks.stamp(self.path).log)  # opening may have made it

    def _migrate(self, sql: sqlite3.Connection) -> None:
        with _atomically(sql, write=True):  # so that a kill leaves the old format whole
            while step := self._upgrade(sql):
                step()

    def _connect(self) -> sqlite3.Connection:
        script = "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0; " + _ALWAYS
        return _connect(self.path, self._mode, script + "SELECT count(*) FROM sqlite_master")

    def _disconnect(self) -> None:
        for sql in self._idle:
            sql.close()
        self._idle, self._opening, self._stamp = [], None, None
        self._pool.notify_all()

    def _check_version(self, sql: sqlite3.Connection) -> None:
        if sql.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise faults.foreign(self.path)
        (version,) = sql.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise IndexFileError(
                f"{self.path} has index format {version}, from a newer docrnn; this one reads up "
                f"to format {FORMAT_VERSION}. Upgrade docrnn."
            )


@contextlib.contextmanager
def _atomically(sql: sqlite3.Connection, write: bool) -> Iterator[None]:
    try:
        sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield
        sql.commit()
    finally:
        sql.rollback()
