"""Stream documents from text files, JSON Lines, tables and folders."""

from docrnn.readers.corpus import FileCorpus, read_corpus

__all__ = ["FileCorpus", "read_corpus"]
