"""The container: named arrays and a JSON header in one HDF5 file, and writing it.

The header lists each array's type, shape and checksum, and has a checksum of its own. It lies in
the file's user block, ahead of the HDF5 data, with the offset of each array. Reading therefore
needs no HDF5 parser, which a damaged file can crash or stall, and follows no links.
"""

import contextlib
import json
import math
import os
import struct
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from docrnn.errors import ModelFileError
from docrnn.utils.files import MODEL_MAGIC, Folder, Location, replacing
from docrnn.utils.matrices import Arrays, Rows, row_blocks

FORMAT_VERSION = 4
MAX_HEADER_BYTES = 1 << 24

PREFIX = struct.Struct("<8sIII")  # magic, format version, header bytes, CRC-32
_ROOM_PER_ARRAY = 256  # header bytes kept for each array's entry
_KINDS = {
    "model": ("a model", "Open it with DocRNN.load, or `docrnn infer`"),
    "classifier": ("a classifier", "Open it with DocRNNClassifier.load, or `docrnn classify`"),
    "checkpoint": ("a training checkpoint", "Run the same training again to finish it"),
}


class File(NamedTuple):
    version: int
    content: dict[str, Any]
    arrays: Arrays


def write(
    destination: Location,
    content: Mapping[str, Any],
    arrays: Mapping[str, Rows],
    temp_dir: Folder = None,
) -> None:
    """Write the file, or leave the old one whole."""
    needed = PREFIX.size + len(json.dumps(content)) + _ROOM_PER_ARRAY * (len(arrays) + 1)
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
            checksum = structure_checksum(file, header)
            file.seek(0)
            file.write(pack_header({**header, "hdf5_crc32": checksum, "content": content}))


def pack_header(header: Mapping[str, Any], version: int = FORMAT_VERSION) -> bytes:
    text = json.dumps(header).encode("ascii")
    return PREFIX.pack(MODEL_MAGIC, version, len(text), zlib.crc32(text, version)) + text


def _lay_out(path: Path, arrays: Mapping[str, Rows], user_block: int) -> dict[str, Any]:
    """Let HDF5 describe empty contiguous datasets, and return where their bytes belong."""
    import h5py  # reading does without it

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


def corrupt(reason: str) -> ModelFileError:
    return ModelFileError(f"The model file is corrupt: {reason}. Restore it from a copy.")


@contextlib.contextmanager
def malformed(reason: str = "its contents are malformed") -> Iterator[None]:
    """Blame the file for the errors that reading unsound contents can raise."""
    try:
        yield
    except ModelFileError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError, OSError) as error:
        raise corrupt(f"{reason} ({error!r})") from error


def truncated(reason: str) -> ModelFileError:
    return ModelFileError(f"The model file is truncated: {reason}. Copy or download it again.")


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"The model has format version {version}, from a newer docrnn; this one reads up "
            f"to version {FORMAT_VERSION}. Upgrade docrnn."
        )


def check_kind(content: Mapping[str, Any], expected: str) -> None:
    """Refuse a sound file that holds something else, and say what to do with it."""
    if (kind := content.get("kind", "model")) != expected:
        unknown = f"a docrnn file of the kind {kind!r}", "A newer docrnn wrote it: upgrade"
        what, fix = _KINDS.get(str(kind), unknown)
        raise ModelFileError(f"This is {what}, not a {expected}. {fix}.")


def length_of(entry: dict[str, Any]) -> int:
    return math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize


def structure_checksum(file: IO[bytes], header: dict[str, Any]) -> int:
    """The CRC-32 of HDF5's own bytes: all that lies between the arrays."""
    spans = sorted((e["offset"], length_of(e)) for e in header["arrays"].values() if length_of(e))
    position, checksum = max(0, header["hdf5_offset"]), 0
    for offset, length in [*spans, (header["size"], 0)]:
        if offset - position > MAX_HEADER_BYTES:
            raise corrupt("it has an absurd gap between arrays")
        file.seek(min(position, offset))
        checksum = zlib.crc32(file.read(max(0, offset - position)), checksum)
        position = offset + length
    return checksum
