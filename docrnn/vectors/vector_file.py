"""Document vectors kept in a `.npy` file, so that they may be larger than memory."""

import os
import weakref
from typing import IO

import numpy as np

from docrnn.persistence.storage import Rows, row_blocks
from docrnn.utils.files import explaining_full_disk, folder_of, replacing


class VectorFile:
    """Writes `rows` to `path` in one swap, maps them, and can add rows in place."""

    def __init__(self, path: str | os.PathLike[str], rows: Rows) -> None:
        self._folder = folder_of(path)
        self._rows, self._width = rows.shape
        with replacing(path) as staged, staged.open("wb") as file:
            self._write_header(file)
            self._offset = file.tell()
            for _, block in row_blocks(rows):
                file.write(np.ascontiguousarray(block, "<f4").data)
        # Held open: another model may put a new file at this path later.
        self._file = open(os.path.expanduser(path), "rb+", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.vectors = self._map()

    def grown(self, rows: int) -> np.ndarray:
        """Extend the file with zero rows, and map it again."""
        if rows > self._rows:
            # Written, not left as a hole: filling a hole on a full disk kills the process.
            zeros = memoryview(bytes(4 * self._width * (rows - self._rows)))
            with explaining_full_disk(self._folder, "choose another vectors_path"):
                self._file.seek(self._offset + 4 * self._width * self._rows)
                while zeros:
                    zeros = zeros[self._file.write(zeros) :]
            self._rows = rows
            self._file.seek(0)
            self._write_header(self._file)  # NumPy pads it, so its length stays the same
            self.vectors = self._map()
        return self.vectors

    def _write_header(self, file: IO[bytes]) -> None:
        header = {"descr": "<f4", "fortran_order": False, "shape": (self._rows, self._width)}
        np.lib.format.write_array_header_1_0(file, header)

    def _map(self) -> np.ndarray:
        return np.memmap(self._file, "<f4", "r+", self._offset, (self._rows, self._width))
