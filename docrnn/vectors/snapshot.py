"""The questions that `dv` and `wv` answer, asked of rows that hold still."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from docrnn.text.checking import Tag
from docrnn.utils.files import appending, replacing, replacing_set
from docrnn.utils.matrices import lengths


class Snapshot(KeyedVectors):
    """gensim's `KeyedVectors`, where zero rows give no NaN and int keys are not positions.

    It may share its keys with a table that grows: keys beyond its own rows do not count.
    """

    norms: Any
    _int_keys = 0

    def __len__(self) -> int:
        return len(self.vectors)

    def get_index(self, key: Any, default: Any = None) -> Any:
        row = self.key_to_index.get(key)
        if row is None and not self._int_keys and isinstance(key, int | np.integer):
            row = key
        if row is not None and 0 <= row < len(self):
            return row
        if default is None:
            raise KeyError(f"Key {key!r} not present")
        return default

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        row = np.array(self.vectors[self.get_index(key)])  # no view: the row may move or change
        return row / safe_norms(row[None])[0] if norm else row

    def fill_norms(self, force: bool = False) -> None:
        known = np.zeros(0, np.float32) if self.norms is None or force else self.norms
        if len(known) != len(self.vectors) or self.norms is None:
            self.norms = np.append(known, safe_norms(self.vectors[len(known) :]))

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """As gensim's, but a zero vector has no neighbours, and is nobody's neighbour."""
        query = (positive, negative)
        limits = (clip_start, clip_end, restrict_vocab, indexer)
        found = super().most_similar(*query, topn, *limits)
        if not isinstance(found, list) or all(score for _, score in found):
            return found
        if not np.any(super().most_similar(*query, None)):
            return []
        return [(key, score) for key, score in found if score or self.get_vector(key).any()]

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        one, many = np.asarray(vector_1), np.asarray(vectors_all)
        return many @ one / (safe_norms(many) * safe_norms(one[None]))

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        return super().relative_cosine_similarity(wa, wb, topn) if self[wa].any() else 0.0

    def save(self, fname_or_handle: Any, *args: Any, **kwargs: Any) -> None:
        """As gensim's. The file holds plain `KeyedVectors`, so it loads without docrnn."""
        plain = self._plain(self.index_to_key[: len(self)])
        plain.expandos = {name: values[: len(self)] for name, values in self.expandos.items()}
        plain.lifecycle_events = getattr(self, "lifecycle_events", [])
        with replacing_set(fname_or_handle) as staged:
            plain.save(staged, *args, **kwargs)

    def save_word2vec_format(
        self,
        fname: Any,
        fvocab: Any = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """As gensim's, but an int key is written once, and a failure keeps the old files."""
        named = self._plain(_word2vec_names(self.index_to_key[: len(self)], prefix))
        named.expandos = {sort_attr: self.expandos.get(sort_attr, np.ones(len(self), int))}
        writing = appending if append else replacing
        with contextlib.ExitStack() as stack:
            paths = [n and os.fspath(stack.enter_context(writing(n))) for n in (fname, fvocab)]
            named.save_word2vec_format(
                *paths, binary, total_vec, write_header, "", append, sort_attr
            )

    def _plain(self, keys: list[Any]) -> KeyedVectors:
        plain = KeyedVectors(self.vector_size)
        plain.index_to_key, plain.key_to_index = keys, dict(zip(keys, itertools.count()))
        plain.vectors, plain.next_index = np.asarray(self.vectors), len(keys)
        return plain


def safe_norms(rows: np.ndarray) -> np.ndarray:
    """Row lengths, with 1 for a zero row: its similarities are then 0."""
    norms = np.asarray(lengths(rows))
    norms[norms == 0] = 1
    return norms


def _word2vec_names(keys: Iterable[Tag], prefix: str) -> list[str]:
    names: dict[str, None] = {}
    for key in keys:
        name = f"{prefix}{key}"
        if not re.fullmatch("[^ \n\ud800-\udfff]+", name) or name in names:
            raise ValueError(
                f"The word2vec format cannot hold the key {key!r}: its keys are distinct UTF-8 "
                "text without spaces or line breaks. Rename it, or use DocRNN.save."
            )
        names[name] = None
    return list(names)
