"""Write a corpus's ids and bags to disk once; read them back in any order."""

import numpy as np

from docrnn.text.spool import Spool
from docrnn.text.vocabulary import SLICE_TOKENS, Bag, Bags, LongText, Text, Vocabulary
from docrnn.utils.scratch import ScratchArray

_GROUP_TOKENS = 1 << 18


class EncodedCorpus:
    """A spool in one vocabulary's ids. Memory holds two offsets for each document.

    Attributes:
        counts, frequencies: (features,), occurrences, and documents that hold each feature.
    """

    def __init__(self, spool: Spool, vocabulary: Vocabulary) -> None:
        self.spool, self.word_rows = spool, vocabulary.word_rows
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

    def slices(self, numbers: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """A span of each of these documents' ids, joined."""
        firsts = self._text_starts[numbers]
        return self._ids.gather(firsts + starts, firsts + stops)

    def openings(
        self, numbers: np.ndarray, longest: int, enough: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to `longest` ids of each document in turn, until `enough`: joined, and their sizes."""
        sizes = np.minimum(self.lengths()[numbers], longest)
        sizes = sizes[: np.cumsum(sizes).searchsorted(enough) + 1]
        return self.slices(numbers[: len(sizes)], 0 * sizes, sizes), sizes

    def bags(self, numbers: np.ndarray) -> Bags:
        firsts, ends = self._bag_starts[numbers], self._bag_starts[numbers + 1]
        pairs = self._bags.gather(firsts, ends)
        bag = Bag(np.ascontiguousarray(pairs[:, 0]), pairs[:, 1])
        return Bags(bag, np.append(0, np.cumsum(ends - firsts)))

    def _write_ids(self, vocabulary: Vocabulary) -> None:
        finished = 0
        for chunk in self.spool.chunks():
            ends = len(self._ids) + np.cumsum(chunk.lengths)
            self._text_starts[finished + 1 : finished + 1 + len(ends)] = ends
            finished += len(ends) - chunk.unfinished
            self._ids.append(vocabulary.ids(chunk.words)[chunk.ids])

    def _write_bags(self, vocabulary: Vocabulary) -> None:
        first, starts = 0, self._text_starts
        while first < len(self):
            end = int(starts.searchsorted(starts[first] + _GROUP_TOKENS, side="right")) - 1
            end = min(max(end, first + 1), first + _GROUP_TOKENS)
            if end == first + 1:
                bag = vocabulary.bag(self.text(first))
                places = np.array([0, len(bag.features)])
            else:
                ids, own = self._ids.read(starts[first], starts[end]), starts[first : end + 1]
                rows = vocabulary.occurrences(ids, own - own[0]).tocsr()
                bag, places = Bag(rows.indices, rows.data.astype(np.int32)), rows.indptr
            self._bag_starts[first : end + 1] = len(self._bags) + places.astype(np.int64)
            self._bags.append(np.stack(bag, axis=1))
            self.counts += np.bincount(*bag, vocabulary.size).astype(np.int64)
            self.frequencies += np.bincount(bag.features, minlength=vocabulary.size)
            first = end
