"""Read a corpus for the model, remembering one that can be read only once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from docrnn.text.documents import choose_source
from docrnn.text.spool import Spool
from docrnn.training.preparation import check_has_documents
from docrnn.utils.files import Folder


class Sources:
    """Keeps the latest reading of a stream, for when the same stream comes back spent."""

    def __init__(self) -> None:
        self._kept: tuple[Any, Spool] | None = None

    def read(
        self, iterable: Any, corpus_file: Any, folder: Folder, check: Callable[[], Any] | None
    ) -> Spool:
        """`check` may raise once the source is known to be one, and before any of it is spent."""
        documents = choose_source(iterable, corpus_file)
        if check:
            check()
        spool = Spool(documents, folder)
        again = self._kept is not None and self._kept[0] is iterable
        if self._kept is not None and again and not spool.documents:
            spool.close()
            return self._kept[1]
        check_has_documents(spool)
        # An object with __iter__ may hide a generator; only a second reading tells.
        may_be_spent = isinstance(iterable, Iterator) or not (
            again or iterable is None or isinstance(iterable, Sequence)
        )
        self._kept = (iterable, spool) if may_be_spent else None
        return spool

    def forget(self, close: bool) -> None:
        if self._kept is not None and close:
            self._kept[1].close()
        self._kept = None

    def release(self, spool: Spool) -> None:
        """Close a reading, unless it is the one that is kept."""
        if self._kept is None or self._kept[1] is not spool:
            spool.close()
