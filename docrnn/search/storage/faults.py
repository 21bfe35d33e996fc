"""What can be wrong with an index's file, in words that name the cause and the fix."""

import contextlib
import errno
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from docrnn.search.storage import locks
from docrnn.utils.files import MODEL_MAGIC


class IndexFileError(ValueError):
    """An index file is damaged, foreign or from a newer release."""

    __module__ = "docrnn.search"  # its name in pickles


class Damage(Exception):
    """What was read cannot be what was written. `explaining` names the file."""


@contextlib.contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the file, the cause and the fix."""
    try:
        yield
    except Damage as error:
        raise _damaged(path) from error
    except sqlite3.DatabaseError as error:
        code, name = getattr(error, "sqlite_errorcode", 0) & 0xFF, str(path)
        if code == sqlite3.SQLITE_NOTADB:
            with path.open("rb") as file:  # no database, so closing it drops none of SQLite's locks
                raise foreign(path, file.read(len(MODEL_MAGIC)) == MODEL_MAGIC) from error
        if code == sqlite3.SQLITE_CORRUPT or "Could not decode" in str(error):
            raise _damaged(path) from error
        if code == sqlite3.SQLITE_BUSY:
            raise locks.busy(path) from error
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise forbidden(path) from error
        if code == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, "The disk is full. Free some space", name) from error
        if code == sqlite3.SQLITE_IOERR:
            raise OSError(errno.EIO, "The disk failed, or is full", name) from error
        raise


def is_from_damage(error: Exception, sql: sqlite3.Connection) -> bool:
    """A damaged page may read as rows of NULLs or wild numbers, on which any code trips."""
    is_odd = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_ERROR
    if not (is_odd or isinstance(error, AttributeError | IndexError) or "NoneType" in str(error)):
        return False
    return sql.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)


def foreign(path: Path, is_ours: bool = False) -> IndexFileError:
    kind = ": it is a model or a classifier" if is_ours else ""
    return IndexFileError(
        f"{path} is not a docrnn index{kind}. Make one with `docrnn index` or Index.create."
    )


def _damaged(path: Path) -> IndexFileError:
    message = f"{path} is damaged or cut short. Restore it from a copy."
    if locks.has_log(path) or (path.is_file() and locks.stamp(path).mode == "mode=ro"):
        message += (
            f" Or it was moved over an index that was in use, whose log is {path.name}-wal: then "
            "stop the programs that had it open, and delete that log."
        )
    return IndexFileError(message)


def forbidden(path: Path) -> PermissionError:
    message = "No permission to write the index or its folder, or no room on its disk"
    return PermissionError(errno.EACCES, message, str(path))
