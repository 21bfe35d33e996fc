"""Search by keywords and vectors together, in one SQLite file."""

from docrnn.search.documents import Document, Hit
from docrnn.search.index import Index
from docrnn.search.storage.faults import IndexFileError
from docrnn.search.sweeping import Pair

__all__ = ["Document", "Hit", "Index", "IndexFileError", "Pair"]
