"""Write a file whole or not at all, and read one from wherever it lives."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
import tempfile
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

Location = str | os.PathLike[str] | IO[bytes]
Folder = str | os.PathLike[str] | None

MODEL_MAGIC = b"\x89DOCRNN\n"  # the first bytes of a saved model
_COPY_BYTES = 1 << 20
# smart_open's. It is imported only where it is needed: with its cloud clients that takes a while.
_COMPRESSED = (".bz2", ".gz", ".lz4", ".xz", ".zst")


@contextlib.contextmanager
def explaining_full_disk(folder: Folder, fix: str) -> Iterator[None]:
    """Reword "no space left" so that it names the folder and the way out."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        where = os.fspath(folder or tempfile.gettempdir())
        message = f"The disk is full: could not write in {where!r}. Free some space, or {fix}."
        raise OSError(error.errno, message) from error


def local_path(location: Location) -> Path | None:
    """Return the path that `location` names, or None for a URL or an open file."""
    if not isinstance(location, str | os.PathLike):
        return None
    name = os.fspath(location)
    if name.startswith("file://"):
        name = urllib.parse.unquote(name.removeprefix("file://"), errors="surrogateescape")
    return None if "://" in name else Path(name).expanduser()


def check_writable(destination: Location) -> None:
    """Raise now, before any long work, if `replacing(destination)` is bound to fail."""
    _check_location(destination, "write")
    if not isinstance(destination, str | os.PathLike):
        return
    target = local_path(destination)
    if target is None:
        import smart_open

        try:
            smart_open.parse_uri(os.fspath(destination))
        except NotImplementedError as error:
            raise ValueError(f"Cannot write to {destination}. {error}") from error
    elif not _is_stream(target):
        target = target.resolve()
        _check_place(target)
        try:
            tempfile.TemporaryFile(dir=target.parent).close()  # noqa: SIM115
        except OSError as error:
            message = f"Cannot write in {str(target.parent)!r} ({error.strerror}). Choose another."
            raise OSError(error.errno, message) from error


def _is_stream(target: Path) -> bool:
    return target.exists() and not target.is_file() and not target.is_dir()


def checked_destination(name: str, path: Any) -> Path | None:
    """Return the argument `name` in full: None, or a place for a local, uncompressed file."""
    if path is None:
        return None
    local = local_path(path)
    if local is None or is_compressed(local):
        raise ValueError(f"{name} must be the path of a local, uncompressed file.")
    check_writable(local)
    return local.resolve()


def _check_place(target: Path) -> None:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, f"{str(target)!r} is a folder. Give a file name.")
    if not target.parent.is_dir():
        message = f"The folder {str(target.parent)!r} does not exist. Create it first."
        raise FileNotFoundError(errno.ENOENT, message)


def is_compressed(location: Location) -> bool:
    """Say whether the name asks for compression, as `model.h5.gz` does."""
    return isinstance(location, str | os.PathLike) and os.fspath(location).endswith(_COMPRESSED)


@contextlib.contextmanager
def replacing(destination: Location, temp_dir: Folder = None) -> Iterator[Path]:
    """Yield a local path to write; on success only, it becomes `destination`.

    The destination is a path, a URL or an open binary file, and is compressed if its name says so.
    """
    _check_location(destination, "write")
    target = local_path(destination)
    with contextlib.ExitStack() as stack:
        if target is None or _is_stream(target):  # an upload, an open file, a pipe or a device
            final = target or destination
        elif _is_empty(target):
            final = stack.enter_context(appending(target))
        else:
            final = partial = stack.enter_context(_swapping(target))
            if not is_compressed(target):
                yield partial
                return
        yield (staged := stack.enter_context(_staging(temp_dir)))
        _copy(staged, final)


def _is_empty(target: Path) -> bool:
    """Then there is nothing to protect, and the caller may hold it open, as a temporary file."""
    return target.is_file() and not target.stat().st_size


@contextlib.contextmanager
def replacing_set(destination: Any) -> Iterator[Any]:
    """As `replacing`, for a writer that puts more files beside the first, and packs them itself."""
    target = local_path(destination)
    if target is None or _is_stream(target) or _is_empty(target):
        yield destination
        return
    _check_place(target)
    with (
        explaining_full_disk(target.parent, "write somewhere else"),
        tempfile.TemporaryDirectory(prefix=_partial_prefix(target), dir=target.parent) as folder,
    ):
        yield os.path.join(folder, target.name)
        for staged in sorted(Path(folder).iterdir(), reverse=True):
            _replace(staged, target.with_name(staged.name).resolve())


@contextlib.contextmanager
def appending(destination: Any) -> Iterator[Any]:
    """Yield `destination` to append to. A failure takes back what was added to a local file."""
    target = local_path(destination)
    size = target.stat().st_size if target and target.is_file() else 0
    try:
        yield destination
    except BaseException:
        if target and target.is_file():
            os.truncate(target, size)
        raise


@contextlib.contextmanager
def local_copy(source: Location) -> Iterator[Path]:
    """Yield `source` as an uncompressed local file, copying it only if it is not one."""
    _check_location(source, "read")
    path = local_path(source)
    if path is not None and not is_compressed(path):
        yield path
        return
    with _staging(None) as staged:
        _copy(path or source, staged)
        yield staged


def _check_location(location: Any, method: str) -> None:
    if isinstance(location, str | os.PathLike):
        return
    if not hasattr(location, method):
        raise TypeError(
            f"Expected a path, a URL or an open binary file, received {type(location).__name__}."
        )
    if getattr(location, "encoding", None):
        raise TypeError(f"The file is open in text mode. Open it with mode '{method[0]}b'.")


def _opened(location: Location, mode: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if isinstance(location, str | os.PathLike):
        import smart_open

        return smart_open.open(os.fspath(location), mode)
    return contextlib.nullcontext(location)  # the caller's file stays open


def _copy(source: Location, destination: Location) -> None:
    # Leaving the `with` by an exception aborts an upload; a bare close() would commit half of it.
    with _opened(source, "rb") as reader, _opened(destination, "wb") as writer:
        shutil.copyfileobj(reader, writer, _COPY_BYTES)


@contextlib.contextmanager
def _staging(temp_dir: Folder) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="docrnn-", dir=expanded(temp_dir)) as folder:
        yield Path(folder) / "staged"


def expanded(folder: Folder) -> str | None:
    return None if folder is None else os.path.expanduser(folder)


def remove_partial_files(target: Path) -> None:
    """Delete what killed writers of `target` left beside it. No writer may be at work."""
    target = target.resolve()
    for path in target.parent.iterdir():
        if path.name.startswith(_partial_prefix(target)):
            path.unlink(missing_ok=True)


def _partial_prefix(target: Path) -> str:
    return f".{target.name[:50]}.partial-"


@contextlib.contextmanager
def _swapping(target: Path) -> Iterator[Path]:
    target = target.resolve()  # write through a symbolic link, as open() does
    _check_place(target)
    suffix = target.suffix if is_compressed(target) else ""
    partial = target.with_name(_partial_prefix(target) + secrets.token_hex(4) + suffix)
    try:
        with explaining_full_disk(target.parent, "write somewhere else"):
            partial.touch(exist_ok=False)
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        _replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    if target.exists():
        source.chmod(stat.S_IMODE(target.stat().st_mode))
    try:
        os.replace(source, target)
    except PermissionError as error:
        if os.name == "nt":
            error.add_note("Windows cannot replace a file that is open or mapped. Close it first.")
        raise
