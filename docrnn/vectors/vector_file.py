"""Document vectors kept in a `.npy` file, so that they may be larger than memory."""

import os
import weakref
from pathlib import Path

import numpy as np

from docrnn.utils.files import Folder, checked_destination, explaining_full_disk, replacing
from docrnn.utils.matrices import Rows, row_blocks
from docrnn.utils.npy import write_header, write_npy

_writers: dict[Path, int] = {}  # the process that made each file; a forked child inherits this


def checked_path(path: Folder) -> Path | None:
    """Return `vectors_path` in full. Whatever is there now must be vectors, or nothing."""
    local = checked_destination("vectors_path", path)
    if local is not None and _writers.get(local, os.getpid()) != os.getpid():
        raise RuntimeError(
            f"{str(local)!r} holds the vectors of the process that this one was forked from. "
            "Set model.vectors_path to another file, or to None."
        )
    if local is not None and local.is_file():
        with local.open("rb") as file:
            if not np.lib.format.MAGIC_PREFIX.startswith(file.read(6)):
                raise ValueError(
                    f"vectors_path would overwrite {str(local)!r}, which is not a .npy file. "
                    "Choose another path."
                )
    return local


class VectorFile:
    """Writes `rows` to `path` in one swap, maps them, and can add rows in place."""

    def __init__(self, path: Path, rows: Rows) -> None:
        self.path, self._process = path, os.getpid()
        self._rows, self._width = rows.shape
        _writers[path] = self._process
        with replacing(path) as staged:
            self._offset = write_npy(staged, (block for _, block in row_blocks(rows)), self._width)
        # Held open: another model may put a new file at this path later.
        self._file = path.open("rb+", buffering=0)
        weakref.finalize(self, self._file.close)
        self.vectors = self._map()

    def is_ours(self) -> bool:
        """False in a forked child, which must leave its parent's file alone."""
        return self._process == os.getpid()

    def grown(self, rows: int) -> np.ndarray:
        """Extend the file with zero rows, and map it again."""
        if rows > self._rows:
            # Written, not left as a hole: filling a hole on a full disk kills the process.
            zeros = memoryview(bytes(4 * self._width * (rows - self._rows)))
            with explaining_full_disk(self.path.parent, "choose another vectors_path"):
                self._file.seek(self._offset + 4 * self._width * self._rows)
                while zeros:
                    zeros = zeros[self._file.write(zeros) :]
            self._rows = rows
            write_header(self._file, rows, self._width)
            self.vectors = self._map()
        return self.vectors

    def _map(self) -> np.ndarray:
        return np.memmap(self._file, "<f4", "r+", self._offset, (self._rows, self._width))
