"""Keep a stream, to be read again, without holding it in memory."""

import itertools
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import Generic, Self, TypeVar

from docrnn.utils.files import Folder, expanded, explaining_full_disk

_Item = TypeVar("_Item")
_MOST_IN_MEMORY = 1 << 24  # bytes


class Replay(Generic[_Item]):
    """Items in order. Its file has no name, so that not even a kill can leave it behind."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY, dir=expanded(folder))  # noqa: SIM115
        self._ends = [0]

    def extend(self, items: Iterable[_Item]) -> None:
        for item in items:
            with explaining_full_disk(self._folder, "write somewhere else"):
                self._file.seek(self._ends[-1])
                pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            self._ends.append(self._file.tell())

    def __iter__(self) -> Iterator[_Item]:
        for start, end in itertools.pairwise(self._ends):
            self._file.seek(start)
            yield pickle.loads(self._file.read(end - start))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
