"""Search by keywords and vectors together, in one SQLite file."""

from docrnn.search.database import IndexFileError
from docrnn.search.documents import Document, Hit
from docrnn.search.index import Index

__all__ = ["Document", "Hit", "Index", "IndexFileError"]
