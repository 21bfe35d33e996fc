"""Write a corpus's ids and bags to disk once; read them back in any order."""

from collections.abc import Iterator

import numpy as np

from docrnn.text.spool import Spool
from docrnn.text.vocabulary import SLICE_TOKENS, Bag, LongText, Text, Vocabulary
from docrnn.utils.scratch import ScratchArray

_FLUSH_ROWS = 1 << 18


class EncodedCorpus:
    """A spool in one vocabulary's ids. Memory holds two offsets for each document.

    Attributes:
        counts, frequencies: (features,), occurrences, and documents that hold each feature.
    """

    def __init__(self, spool: Spool, vocabulary: Vocabulary) -> None:
        self.spool = spool
        self.counts, self.frequencies = np.zeros((2, vocabulary.size), np.int64)
        self._ids = ScratchArray(np.int32, folder=spool.folder)
        self._bags = ScratchArray(np.int32, 2, spool.folder)
        self._text_starts = np.zeros(spool.documents + 1, np.int64)
        self._bag_starts = np.zeros(spool.documents + 1, np.int64)
        try:
            self._write_ids(vocabulary)
            self._write_bags(vocabulary)
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return self.spool.documents

    def __iter__(self) -> Iterator[tuple[Text, Bag]]:
        return ((self.text(number), self.bag(number)) for number in range(len(self)))

    def close(self) -> None:
        self._ids.close()
        self._bags.close()

    def lengths(self) -> np.ndarray:
        return np.diff(self._text_starts)

    def bag_sizes(self) -> np.ndarray:
        return np.diff(self._bag_starts)

    def text(self, number: int) -> Text:
        first, end = self._text_starts[number : number + 2].tolist()
        if end - first <= SLICE_TOKENS:
            return self._ids.read(first, end)
        return LongText(lambda a, b: self._ids.read(first + a, first + b), end - first)

    def bag(self, number: int) -> Bag:
        pairs = self._bags.read(*self._bag_starts[number : number + 2].tolist())
        return Bag(pairs[:, 0], pairs[:, 1])

    def _write_ids(self, vocabulary: Vocabulary) -> None:
        finished = 0
        for chunk in self.spool.chunks():
            ends = len(self._ids) + np.cumsum(chunk.lengths)
            self._text_starts[finished + 1 : finished + 1 + len(ends)] = ends
            finished += len(ends) - chunk.unfinished
            self._ids.append(vocabulary.ids(chunk.words)[chunk.ids])

    def _write_bags(self, vocabulary: Vocabulary) -> None:
        pending: list[Bag] = []
        rows = 0
        for number in range(len(self)):
            pending.append(vocabulary.bag(self.text(number)))
            rows += len(pending[-1].features)
            self._bag_starts[number + 1] = rows
            full = rows - len(self._bags) + 32 * len(pending) >= _FLUSH_ROWS
            if full or number == len(self) - 1:
                features, counts = map(np.concatenate, zip(*pending, strict=True))
                self._bags.append(np.stack([features, counts], axis=1))
                self.counts += np.bincount(features, counts, vocabulary.size).astype(np.int64)
                self.frequencies += np.bincount(features, minlength=vocabulary.size)
                pending.clear()
