"""What processes that share an index must agree on: its logs, its swapping, and whose turn it is.

SQLite finds an index's `-wal` and `-shm` files by its name, but locks the index itself. Never
open the index or its `-shm` file: closing them would drop every lock that SQLite holds on them.
"""

import contextlib
import errno
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """When this changes, connections are no longer to be trusted."""

    file: tuple[int, ...]
    log: int | None  # the inode of its `-wal` file
    mode: str  # how to open it, as in SQLite's URI


def stamp(path: Path) -> Stamp:
    if not path.is_file():
        raise FileNotFoundError(errno.ENOENT, "No such index file", str(path))
    status, log = path.stat(), None
    with contextlib.suppress(FileNotFoundError):
        log = _log(path).stat().st_ino
    if os.access(path, os.W_OK) and (log or os.access(path.parent, os.W_OK)):
        mode = "mode=rw"
    else:  # a reader must make no logs: it could not remove them, nor the owner write to them
        mode = "mode=ro" if log else "immutable=1"
    return Stamp((status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns), log, mode)


def has_log(path: Path) -> bool:
    """Whether changes may be waiting beside the file."""
    try:
        return _log(path).stat().st_size > 0
    except FileNotFoundError:
        return False


def remove_logs(path: Path) -> None:
    """Make way for a new index: a deleted one's log would be replayed on it."""
    for suffix in ("-wal", "-shm"):
        _log(path, suffix).unlink(missing_ok=True)


def remove_foreign_logs(path: Path) -> None:
    """After `mv new.db live.db`, the logs describe the old file, which a process may still hold."""
    if not _log(path, "-shm").exists() or has_log(path):
        return
    uri = f"{path.as_uri()}?mode=rw"
    with (
        contextlib.suppress(sqlite3.DatabaseError, PermissionError),
        contextlib.closing(sqlite3.connect(uri, timeout=0, uri=True)) as sql,
    ):
        # This succeeds only if nobody has this very file open, and it looks at no `-shm` file.
        sql.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version;")
        _log(path, "-shm").unlink(missing_ok=True)


@contextlib.contextmanager
def turn_to_write(path: Path, seconds: float) -> Iterator[None]:
    """Keep other writers out during a commit and its checkpoint too. The index must be open.

    Before 3.51.3, SQLite may lose pages if one's checkpoint races another's commit.
    """
    if sys.platform == "win32" or not _log(path).exists():
        yield
        return
    import fcntl

    deadline = time.monotonic() + seconds
    with _log(path).open("r+b") as log:  # NFS grants an exclusive lock only to a writer
        while True:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise busy(path)
            time.sleep(0.01)
        try:
            yield
        finally:
            fcntl.flock(log, fcntl.LOCK_UN)  # closing would not do, if the process has forked


def busy(path: Path) -> TimeoutError:
    return TimeoutError(f"Another process is writing to {path}. Try again when it has finished.")


def _log(path: Path, suffix: str = "-wal") -> Path:
    return path.with_name(path.name + suffix)
