"""Sentence-embedding models and word vectors, which teach a DocRNN while it trains."""

from docrnn.teachers.teacher import Teacher, is_teacher, load_teacher

__all__ = ["Teacher", "is_teacher", "load_teacher"]
