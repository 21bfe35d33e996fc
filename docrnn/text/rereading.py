"""Read a corpus for the model, remembering one that can be read only once."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from docrnn.errors import NothingToLearnError
from docrnn.readers import FileCorpus
from docrnn.text.checking import Splitter, choose_source
from docrnn.text.spool import Spool
from docrnn.utils.files import Folder

logger = logging.getLogger(__name__)


class Sources:
    """Keeps the latest reading of a stream, for when the same stream comes back spent."""

    def __init__(self) -> None:
        self._kept: tuple[Any, Spool] | None = None

    def read(
        self, iterable: Any, file: Any, folder: Folder, check: Callable[[], Any], split: Splitter
    ) -> Spool:
        """`check` may raise once the source is known to be one, and before any of it is spent."""
        documents = choose_source(iterable, file, split)
        check()
        spool = Spool(documents, folder)
        again = self._kept is not None and self._kept[0] is iterable
        if not spool.documents:
            spool.close()
            if self._kept is None or not again:
                raise NothingToLearnError(
                    "The corpus is empty: it gave no documents. If it is a generator that was "
                    "already read, make a new one."
                )
            if not isinstance(iterable, Iterator):
                logger.warning("The corpus is empty this time, so its last reading is used again.")
            return self._kept[1]
        # An object with __iter__ may hide a generator; only a second reading tells.
        may_be_spent = isinstance(iterable, Iterator) or not (again or _can_be_read_again(iterable))
        self._kept = (iterable, spool) if may_be_spent else None
        return spool

    def forget(self) -> None:
        if self._kept is not None:
            self._kept[1].close()
        self._kept = None

    def release(self, spool: Spool) -> None:
        """Close a reading, unless it is the one that is kept."""
        if self._kept is None or self._kept[1] is not spool:
            spool.close()


def _can_be_read_again(corpus: Any) -> bool:
    if isinstance(corpus, FileCorpus):  # unless it reads a pipe
        return all("://" in f.location or os.path.isfile(f.location) for f in corpus.files)
    if isinstance(path := getattr(corpus, "source", None), str | os.PathLike):
        return os.path.isfile(path)  # a TaggedLineDocument
    return corpus is None or isinstance(corpus, Sequence | Mapping) or hasattr(corpus, "shape")
