"""Read the container, and say what is wrong with one that cannot be trusted."""

import contextlib
import io
import json
import os
import zlib
from collections.abc import Container, Iterator
from typing import IO, Any

import numpy as np

from docrnn.errors import ModelFileError
from docrnn.persistence.container import (
    MAX_HEADER_BYTES,
    PREFIX,
    File,
    check_version,
    corrupt,
    length_of,
    malformed,
    structure_checksum,
    truncated,
)
from docrnn.utils.files import MODEL_MAGIC, Location, is_compressed, local_copy, local_path
from docrnn.utils.matrices import Arrays

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_DTYPES = ("<f2", "<f4", "<f8", "<i4", "<i8", "|u1", "|i1")


def read(
    source: Location, mmap: str | None = None, large: Container[str] = (), verify: bool = False
) -> File:
    """With `mmap`, the arrays named in `large` are mapped, and checked only if `verify`."""
    if mmap and (local_path(source) is None or is_compressed(source)):
        raise ValueError("mmap needs the path of a local, uncompressed file. Leave mmap out.")
    try:
        with _opened(source) as file:
            version, header = _read_header(file)
            if not _is_as_written(file, header):
                return File(version, header["content"], _read_rewritten(file, header["arrays"]))
            arrays = {
                name: _read_array(file, name, entry, mmap if name in large else None, verify)
                for name, entry in header["arrays"].items()
            }
            return File(version, header["content"], arrays)
    except EOFError as error:
        raise truncated("its compressed stream ends early") from error
    except Exception as error:
        # Each decompressor has its own exception; those of the system and the network have none.
        undecodable = type(error).__module__ in ("zlib", "gzip", "_lzma") or (
            type(error) is OSError and "Invalid data stream" in str(error)
        )
        if undecodable:
            raise corrupt(f"it cannot be decompressed ({error})") from error
        raise


@contextlib.contextmanager
def _opened(source: Location) -> Iterator[IO[bytes]]:
    if isinstance(source, io.BytesIO) and not source.tell():  # needs no room on the disk
        yield source
    else:
        with local_copy(source) as path, path.open("rb") as file:
            yield file


def _foreign(start: bytes) -> ModelFileError:
    if start.startswith(b"SQLite format 3"):
        return ModelFileError(
            "This is not a docrnn model file: it is an index, or another SQLite database. Open an "
            "index with Index.open, or `docrnn search`."
        )
    if start[:1] in (b"\x80", b"c") and b"gensim" in start:
        return ModelFileError(
            "This is a gensim pickle, not a docrnn model, and it cannot be converted. "
            "Retrain on your documents: DocRNN(documents).save(path)."
        )
    kind = ""
    if start.startswith(_HDF5_SIGNATURE):
        kind = ": it is an HDF5 file from another program"
    elif start.startswith(b"\x1f\x8b"):
        kind = ": it is compressed, so its name must end in .gz"
    elif start.startswith(b"\x80"):
        kind = ": it is a pickle, which load never opens"
    return ModelFileError(f"This is not a docrnn model file{kind}. Give a file from DocRNN.save.")


def _read_header(file: IO[bytes]) -> tuple[int, dict[str, Any]]:
    start, size = file.read(256), file.seek(0, os.SEEK_END)
    if not MODEL_MAGIC.startswith(start[: len(MODEL_MAGIC)]):
        raise _foreign(start)
    if size < PREFIX.size:
        raise truncated(f"it has only {size} bytes")
    _, version, length, checksum = PREFIX.unpack_from(start)
    if length > MAX_HEADER_BYTES:
        raise corrupt("its header claims an absurd size")
    if PREFIX.size + length > size:
        raise truncated("it ends inside its header")
    file.seek(PREFIX.size)
    text = file.read(length)
    if zlib.crc32(text, version) != checksum:
        raise corrupt("its header fails its checksum")
    check_version(version)
    with malformed("its header is malformed"):
        header = json.loads(text)
        _check_entries(header["arrays"], header["size"])
        header["content"] = dict(header["content"])
        header["hdf5_offset"], _ = int(header["hdf5_offset"]), header["hdf5_crc32"]
    return version, header


def _is_as_written(file: IO[bytes], header: dict[str, Any]) -> bool:
    """False for a whole HDF5 file that another tool wrote again, as h5repack does."""
    size = file.seek(0, os.SEEK_END)
    if size == header["size"] and structure_checksum(file, header) == header["hdf5_crc32"]:
        return True
    if size != header["size"] and size == _stated_size(file, header["hdf5_offset"]):
        return False
    if size < header["size"]:
        raise truncated(f"it has {size:,} of {header['size']:,} bytes")
    raise corrupt("its HDF5 structure (datasets, shapes, links) was damaged or rewritten")


def _stated_size(file: IO[bytes], offset: int) -> int | None:
    """The file's length according to HDF5's superblock, which lies at `offset`."""
    file.seek(max(0, offset))
    block = file.read(64)
    if len(block) < 64 or not block.startswith(_HDF5_SIGNATURE):
        return None
    place = {0: 40, 1: 44}.get(block[8], 28)  # by the superblock's version
    return int.from_bytes(block[place : place + 8], "little")


def _read_rewritten(stream: IO[bytes], entries: dict[str, Any]) -> Arrays:
    """Find the arrays by name. Only the file's own data is read, and all of it is checked."""
    import h5py

    arrays = {}
    with malformed("it was rewritten, and HDF5 cannot read it"), h5py.File(stream) as file:
        for name, entry in entries.items():
            steps = (name.partition("/")[0], name)
            if not all(isinstance(file.get(s, getlink=True), h5py.HardLink) for s in steps):
                raise corrupt(f"it was rewritten with links, or without the array {name!r}")
            found = file[name]
            if list(found.shape) != entry["shape"] or found.external or found.is_virtual:
                raise corrupt(f"it was rewritten, and the array {name!r} has changed")
            arrays[name] = _verified(np.asarray(found[()], entry["dtype"]), name, entry)
    return arrays


def _check_entries(entries: dict[str, Any], size: int) -> None:
    """Arrays lie apart and inside the file, so loading never allocates more than its size."""
    end = 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["offset"]):
        numbers = [entry["offset"], entry["crc32"], *entry["shape"]]
        if entry["dtype"] not in _DTYPES or any(type(n) is not int or n < 0 for n in numbers):
            raise corrupt(f"the array {name!r} has an unknown type or shape")
        length = length_of(entry)
        fits = len(entry["shape"]) in (1, 2) and max(entry["shape"]) < 1 << 40
        if not fits or (length and not end <= entry["offset"] <= size - length):
            raise corrupt(f"the array {name!r} claims a shape that the file cannot hold")
        end = max(end, entry["offset"] + length)


def _read_array(
    file: IO[bytes], name: str, entry: dict[str, Any], mmap: Any, verify: bool
) -> np.ndarray:
    dtype, shape = np.dtype(entry["dtype"]), tuple(entry["shape"])
    if mmap and length_of(entry):
        array: np.ndarray = np.memmap(file, dtype, mmap, entry["offset"], shape)
        if not verify:
            return array
    else:
        file.seek(entry["offset"])
        array = np.empty(shape, dtype)
        file.readinto(array.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
    return _verified(array, name, entry)


def _verified(array: np.ndarray, name: str, entry: dict[str, Any]) -> np.ndarray:
    if zlib.crc32(array.reshape(-1).view(np.uint8).data) != entry["crc32"]:
        raise corrupt(f"the array {name!r} fails its checksum")
    return array
