"""Named arrays and a JSON header, to and from one HDF5 file. Knows no model class.

The header lists each array's type, shape and checksum, and has a checksum of its own. It lies in
the file's user block, ahead of the HDF5 data, with the offset of each array. Reading therefore
needs no HDF5 parser, which a damaged file can crash or stall, and follows no links.
"""

import json
import math
import os
import struct
import zlib
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Protocol

import h5py
import numpy as np

from docrnn.errors import ModelFileError
from docrnn.utils.files import (
    MODEL_MAGIC,
    Folder,
    Location,
    is_compressed,
    local_copy,
    local_path,
    replacing,
)

FORMAT_VERSION = 1
MAX_HEADER_BYTES = 1 << 24

_PREFIX = struct.Struct("<8sIII")  # magic, format version, header bytes, CRC-32
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_DTYPES = ("<f4", "<f8", "<i4", "<i8", "|u1")
_BLOCK_BYTES = 1 << 23
_ROOM_PER_ARRAY = 256  # header bytes kept for each array's entry


class Rows(Protocol):
    """An array, in memory or not, that can be read a slice of rows at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


def row_blocks(array: Rows) -> Iterator[tuple[int, np.ndarray]]:
    """Yield (first row, rows), a few megabytes at a time."""
    step = max(1, _BLOCK_BYTES // max(1, array.dtype.itemsize * math.prod(array.shape[1:])))
    for start in range(0, array.shape[0], step):
        yield start, array[start : start + step]


def write(
    destination: Location,
    content: Mapping[str, Any],
    arrays: Mapping[str, Rows],
    temp_dir: Folder = None,
) -> None:
    """Write the file, or leave the old one whole."""
    needed = _PREFIX.size + len(json.dumps(content)) + _ROOM_PER_ARRAY * (len(arrays) + 1)
    if needed > MAX_HEADER_BYTES:
        raise ValueError(f"The model's comment and history exceed {MAX_HEADER_BYTES:,} bytes.")
    user_block = 1 << max(9, (needed - 1).bit_length())
    with replacing(destination, temp_dir) as path:
        entries = _lay_out(path, arrays, user_block)
        with path.open("rb+") as file:
            for name, entry in entries.items():
                file.seek(entry["offset"])
                for _, rows in row_blocks(arrays[name]):
                    data = np.ascontiguousarray(rows, entry["dtype"]).reshape(-1).view(np.uint8)
                    entry["crc32"] = zlib.crc32(data.data, entry["crc32"])
                    file.write(data.data)
            size = file.seek(0, os.SEEK_END)
            header = {"size": size, "hdf5_offset": user_block, "arrays": entries}
            checksum = _structure_checksum(file, header)
            file.seek(0)
            file.write(pack_header({**header, "hdf5_crc32": checksum, "content": content}))


def pack_header(header: Mapping[str, Any], version: int = FORMAT_VERSION) -> bytes:
    text = json.dumps(header).encode("ascii")
    return _PREFIX.pack(MODEL_MAGIC, version, len(text), zlib.crc32(text, version)) + text


def _lay_out(path: Path, arrays: Mapping[str, Rows], user_block: int) -> dict[str, Any]:
    """Let HDF5 describe empty contiguous datasets, and return where their bytes belong."""
    entries = {}
    options = {"userblock_size": user_block, "alignment_threshold": 1, "alignment_interval": 64}
    # Through a Python file, so that a full disk is an OSError with its number.
    with path.open("wb+") as stream, h5py.File(stream, "w", **options) as file:
        file.attrs["format"] = np.bytes_("docrnn")
        file.attrs["format_version"] = FORMAT_VERSION
        for name, array in arrays.items():
            creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            dtype = array.dtype.newbyteorder("<")
            dataset = file.create_dataset(
                name, array.shape, dtype, dcpl=creation, fill_time="never"
            )
            offset = dataset.id.get_offset() if dataset.size else 0
            shape = [int(length) for length in array.shape]
            entries[name] = {"dtype": dtype.str, "shape": shape, "offset": offset, "crc32": 0}
    return entries


def read(
    source: Location, mmap: str | None = None, large: Container[str] = (), verify: bool = False
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the content and the arrays.

    With `mmap`, the arrays named in `large` are mapped, and checked only if `verify` is set.
    """
    if mmap and (local_path(source) is None or is_compressed(source)):
        raise ValueError("mmap needs the path of a local, uncompressed file. Leave mmap out.")
    try:
        with local_copy(source) as path, path.open("rb") as file:
            header = _read_header(file)
            return header["content"], {
                name: _read_array(file, name, entry, mmap if name in large else None, verify)
                for name, entry in header["arrays"].items()
            }
    except EOFError as error:
        raise _truncated("its compressed stream ends early") from error
    except Exception as error:
        # Each decompressor has its own exception; those of the system and the network have none.
        undecodable = type(error).__module__ in ("zlib", "gzip", "_lzma") or (
            type(error) is OSError and "Invalid data stream" in str(error)
        )
        if undecodable:
            raise corrupt(f"it cannot be decompressed ({error})") from error
        raise


def corrupt(reason: str) -> ModelFileError:
    return ModelFileError(f"The model file is corrupt: {reason}. Restore it from a copy.")


def _truncated(reason: str) -> ModelFileError:
    return ModelFileError(f"The model file is truncated: {reason}. Copy or download it again.")


def _foreign(start: bytes) -> ModelFileError:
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


def _read_header(file: IO[bytes]) -> dict[str, Any]:
    size = os.fstat(file.fileno()).st_size
    start = file.read(256)
    if not MODEL_MAGIC.startswith(start[: len(MODEL_MAGIC)]):
        raise _foreign(start)
    if size < _PREFIX.size:
        raise _truncated(f"it has only {size} bytes")
    _, version, length, checksum = _PREFIX.unpack_from(start)
    if length > MAX_HEADER_BYTES:
        raise corrupt("its header claims an absurd size")
    if _PREFIX.size + length > size:
        raise _truncated("it ends inside its header")
    file.seek(_PREFIX.size)
    text = file.read(length)
    if zlib.crc32(text, version) != checksum:
        raise corrupt("its header fails its checksum")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"The model file has format version {version}, from a newer docrnn; this one reads up "
            f"to version {FORMAT_VERSION}. Upgrade docrnn."
        )
    try:
        header = json.loads(text)
        if size < header["size"]:
            raise _truncated(f"it has {size:,} of {header['size']:,} bytes")
        _check_entries(header["arrays"], size)
        if size > header["size"] or _structure_checksum(file, header) != header["hdf5_crc32"]:
            raise corrupt(
                "its HDF5 structure (datasets, shapes, links) was damaged or edited after saving"
            )
        header["content"] = dict(header["content"])
    except ModelFileError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise corrupt(f"its header is malformed ({error!r})") from error
    return header


def _check_entries(entries: dict[str, Any], size: int) -> None:
    """Arrays lie apart and inside the file, so loading never allocates more than its size."""
    end = 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["offset"]):
        numbers = [entry["offset"], entry["crc32"], *entry["shape"]]
        if entry["dtype"] not in _DTYPES or any(type(n) is not int or n < 0 for n in numbers):
            raise corrupt(f"the array {name!r} has an unknown type or shape")
        length = _length(entry)
        fits = len(entry["shape"]) in (1, 2) and max(entry["shape"]) < 1 << 40
        if not fits or (length and not end <= entry["offset"] <= size - length):
            raise corrupt(f"the array {name!r} claims a shape that the file cannot hold")
        end = max(end, entry["offset"] + length)


def _length(entry: dict[str, Any]) -> int:
    return math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize


def _structure_checksum(file: IO[bytes], header: dict[str, Any]) -> int:
    """The CRC-32 of HDF5's own bytes: all that lies between the arrays."""
    spans = sorted((e["offset"], _length(e)) for e in header["arrays"].values() if _length(e))
    position, checksum = max(0, header["hdf5_offset"]), 0
    for offset, length in [*spans, (header["size"], 0)]:
        if offset - position > MAX_HEADER_BYTES:
            raise corrupt("it has an absurd gap between arrays")
        file.seek(min(position, offset))
        checksum = zlib.crc32(file.read(max(0, offset - position)), checksum)
        position = offset + length
    return checksum


def _read_array(
    file: IO[bytes], name: str, entry: dict[str, Any], mmap: Any, verify: bool
) -> np.ndarray:
    dtype, shape = np.dtype(entry["dtype"]), tuple(entry["shape"])
    if mmap and _length(entry):
        array: np.ndarray = np.memmap(file, dtype, mmap, entry["offset"], shape)
        if not verify:
            return array
    else:
        file.seek(entry["offset"])
        array = np.fromfile(file, dtype, math.prod(shape)).reshape(shape)
    if zlib.crc32(array.reshape(-1).view(np.uint8).data) != entry["crc32"]:
        raise corrupt(f"the array {name!r} fails its checksum")
    return array
