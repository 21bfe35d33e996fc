"""Unnamed temporary files, which vanish when closed, even if the process is killed."""

import os
import tempfile
import threading
import weakref

import numpy as np
from numpy.typing import DTypeLike

from docrnn.utils.files import Folder, expanded, explaining_full_disk

_ELSEWHERE = "choose another folder (a model takes temp_dir=)"


class ScratchArray:
    """An array on disk that grows by rows.

    It reads and writes with system calls rather than a memory map: pages then never count as the
    process's memory, and a full disk is an exception rather than a crash.
    """

    def __init__(self, dtype: DTypeLike, width: int | None = None, folder: Folder = None) -> None:
        folder = expanded(folder)
        if folder is not None and not os.path.isdir(folder):
            raise FileNotFoundError(f"temp_dir {folder!r} is not a folder. Create it.")
        self.dtype = np.dtype(dtype)
        self._row_shape = () if width is None else (width,)
        self._row_bytes = self.dtype.itemsize * (width or 1)
        self._folder = folder
        self._file = tempfile.TemporaryFile(buffering=0, prefix="docrnn-", dir=folder)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._rows = 0

    def __len__(self) -> int:
        return self._rows

    @property
    def shape(self) -> tuple[int, ...]:
        return (self._rows, *self._row_shape)

    def append(self, rows: np.ndarray) -> None:
        self.write(self._rows, rows)

    def grow(self, rows: int) -> None:
        """Extend to `rows` rows with zeros, which take no space until they are written."""
        if rows > self._rows:
            self.write(rows - 1, np.zeros((1, *self._row_shape), self.dtype))

    def write(self, start: int, rows: np.ndarray) -> None:
        data = np.ascontiguousarray(rows, self.dtype).reshape(-1).view(np.uint8)
        with self._lock, explaining_full_disk(self._folder, _ELSEWHERE):
            self._file.seek(start * self._row_bytes)
            while len(data):
                data = data[self._file.write(data.data) :]
        self._rows = max(self._rows, start + len(rows))

    def read(self, start: int, stop: int) -> np.ndarray:
        rows = np.empty((min(stop, self._rows) - start, *self._row_shape), self.dtype)
        self._fill(rows.reshape(-1).view(np.uint8).data, start * self._row_bytes)
        return rows

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.read(*rows.indices(self._rows)[:2])

    def take(self, rows: np.ndarray) -> np.ndarray:
        starts, stops = _runs(rows)
        return self.gather(rows[starts].astype(int), rows[stops - 1].astype(int) + 1)

    def gather(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The rows of many short spans, joined."""
        ends = np.cumsum(stops - starts)
        rows = np.empty((ends[-1] if len(ends) else 0, *self._row_shape), self.dtype)
        data, place = rows.reshape(-1).view(np.uint8).data, 0
        offsets, ends = starts * self._row_bytes, ends * self._row_bytes
        for offset, end in zip(offsets.tolist(), ends.tolist(), strict=True):
            self._fill(data[place:end], offset)
            place = end
        return rows

    def put(self, rows: np.ndarray, values: np.ndarray) -> None:
        for start, stop in zip(*_runs(rows), strict=True):
            self.write(int(rows[start]), values[start:stop])

    def mapped(self) -> np.ndarray:
        """The rows as a memory map, which keeps the file alive."""
        return np.memmap(self._file, self.dtype, "r+", 0, self.shape)

    def _fill(self, buffer: memoryview, offset: int) -> None:
        while len(buffer):
            if hasattr(os, "preadv"):  # moves no file position, which a forked child would share
                done = os.preadv(self._file.fileno(), [buffer], offset)
            else:
                with self._lock:
                    self._file.seek(offset)
                    done = self._file.readinto(buffer) or 0
            if not done:
                raise OSError("A temporary file is shorter than what was written to it.")
            buffer, offset = buffer[done:], offset + done


def _runs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions at which each run of consecutive rows starts, and stops."""
    bounds = np.flatnonzero(np.diff(rows, prepend=-2, append=-2) != 1)
    return bounds[:-1], bounds[1:]
