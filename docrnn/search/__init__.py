"""Search by keywords and vectors together, in one SQLite file."""

from docrnn.search.documents import Document, Hit, Pair
from docrnn.search.index import Index
from docrnn.search.storage.faults import IndexFileError

__all__ = ["Document", "Hit", "Index", "IndexFileError", "Pair"]
