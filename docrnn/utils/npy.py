"""Write a `.npy` file of float32 rows whose number is not known beforehand."""

import os
from collections.abc import Iterable
from typing import IO

import numpy as np


def write_npy(path: str | os.PathLike[str], blocks: Iterable[np.ndarray], width: int) -> int:
    """Write blocks of rows, each (rows, width). Returns the offset of the first row."""
    with open(path, "wb") as file:
        write_header(file, rows := 0, width)
        offset = file.tell()
        for block in blocks:
            file.write(np.ascontiguousarray(block, "<f4").reshape(-1).data)
            rows += len(block)
        write_header(file, rows, width)
    return offset


def write_header(file: IO[bytes], rows: int, width: int) -> None:
    """NumPy pads the header, so that the number of rows can grow in place."""
    file.seek(0)
    header = {"descr": "<f4", "fortran_order": False, "shape": (rows, width)}
    np.lib.format.write_array_header_1_0(file, header)
