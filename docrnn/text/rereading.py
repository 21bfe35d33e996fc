"""Read a corpus for the model, remembering one that can be read only once."""

import contextlib
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from docrnn.errors import NothingToLearnError
from docrnn.readers import FileCorpus
from docrnn.text.checking import Document
from docrnn.text.spool import Spool
from docrnn.utils.files import Folder

logger = logging.getLogger(__name__)


class Sources:
    """Keeps the latest reading of a stream, for when the same stream comes back spent."""

    def __init__(self) -> None:
        self._kept: tuple[Any, Spool] | None = None

    @contextlib.contextmanager
    def reading(
        self, source: Any, documents: Iterator[Document], folder: Folder
    ) -> Iterator[Spool]:
        """Spool the `documents` of `source`. The spool is closed afterwards, unless it is kept."""
        earlier = self._kept[1] if self._kept and self._kept[0] is source else None
        spool, is_stream = Spool(documents, folder), isinstance(source, Iterator)
        if spool.documents:
            # An object with __iter__ may hide a generator; only a second reading tells.
            may_be_spent = is_stream or not (earlier or _can_be_read_again(source))
            self._kept = (source, spool) if may_be_spent else None
        else:
            spool.close()
            if earlier is None:
                raise NothingToLearnError(
                    "The corpus is empty: it gave no documents. If it is a generator that was "
                    "already read, make a new one."
                )
            if not is_stream:
                logger.warning("The corpus is empty this time, so its last reading is used again.")
            spool = earlier
        try:
            yield spool
        finally:
            if self._kept is None:
                spool.close()

    def forget(self) -> None:
        if self._kept is not None:
            self._kept[1].close()
        self._kept = None


def _can_be_read_again(corpus: Any) -> bool:
    if isinstance(corpus, FileCorpus):  # unless it reads a pipe
        return all("://" in f.location or os.path.isfile(f.location) for f in corpus.files)
    if isinstance(path := getattr(corpus, "source", None), str | os.PathLike):
        return os.path.isfile(path)  # a TaggedLineDocument
    return corpus is None or isinstance(corpus, Sequence | Mapping) or hasattr(corpus, "shape")
