"""Keep a stream, to be read again, without holding it in memory."""

import itertools
import pickle
from collections.abc import Iterable, Iterator
from typing import Generic, Self, TypeVar

import numpy as np

from docrnn.utils.files import Folder
from docrnn.utils.scratch import ScratchArray

_Item = TypeVar("_Item")


class Replay(Generic[_Item]):
    """Items in order. Pickle is safe here: the file has no name, and only this process writes."""

    def __init__(self, folder: Folder) -> None:
        self._file, self._ends = ScratchArray(np.uint8, folder=folder), [0]
        self.close = self._file.close

    def extend(self, items: Iterable[_Item]) -> None:
        for item in items:
            self._file.append(np.frombuffer(pickle.dumps(item, pickle.HIGHEST_PROTOCOL), np.uint8))
            self._ends.append(len(self._file))

    def __iter__(self) -> Iterator[_Item]:
        for start, stop in itertools.pairwise(self._ends):
            yield pickle.loads(self._file.read(start, stop).data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
