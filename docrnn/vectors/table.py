"""The `KeyedVectors` behind `dv` and `wv`."""

import contextlib
import itertools
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from docrnn.text.documents import Tag, as_tag
from docrnn.text.tags import in_row_order
from docrnn.utils.files import Location, replacing
from docrnn.vectors.vector_file import VectorFile

_GROWTH = 1.25


class Vectors(KeyedVectors):
    """gensim's `KeyedVectors`, with zero rows that give no NaN, int keys that are names rather
    than positions, and additions that do not copy the table each time.
    """

    index_to_key: list[Any]
    norms: Any

    def __init__(self, vector_size: int, count: int = 0, **options: Any) -> None:
        super().__init__(vector_size, count, **options)
        self._int_keys = 0
        self._ordered_rows = 0  # row i has the key i, for all i below this
        self._room: weakref.ref[np.ndarray] | None = None
        self._file: VectorFile | None = None

    @classmethod
    def of(cls, keys: list[Any], vectors: np.ndarray) -> "Vectors":
        table = cls(vectors.shape[1])
        table.reset(keys, vectors)
        return table

    def reset(
        self,
        keys: list[Any],
        vectors: np.ndarray,
        index: dict[Any, int] | None = None,
        file: VectorFile | None = None,
    ) -> None:
        """Hold other keys and rows. The object stays the same, since people keep it."""
        if keys is not self.index_to_key:
            self._move_attributes(keys)
            self.key_to_index = index or dict(zip(keys, itertools.count()))
            self.index_to_key = keys
            self._int_keys = sum(isinstance(key, int) for key in keys)
            self._ordered_rows = 0
        self.vectors, self.vector_size = vectors, vectors.shape[1]
        self.next_index = len(keys)
        self.norms = self._room = None
        self._file = file

    def is_in_file(self) -> bool:
        return self._file is not None and self.vectors is self._file.vectors

    def put(self, keys: Sequence[Any], rows: np.ndarray) -> None:
        """Set the rows of distinct keys, adding those that are new."""
        self.add_keys([key for key in keys if key not in self.key_to_index])
        self.vectors[[self.key_to_index[key] for key in keys]] = rows

    def add_keys(self, new: list[Any]) -> None:
        """Append zero rows for keys that are new, and leave the table writable."""
        self._make_room(len(self) + len(new))
        self.vectors[len(self) :] = 0
        self.key_to_index.update(zip(new, itertools.count(len(self))))
        self.index_to_key.extend(new)
        self.next_index = len(self)
        self._int_keys += sum(isinstance(key, int) for key in new)
        self.allocate_vecattrs()
        self.norms = None

    def keep_ints_at_their_rows(self) -> None:
        """If the int keys are 0 to n-1, make them the first n rows, moving as few as can be."""
        first = self._ordered_rows
        while first < self._int_keys and self.index_to_key[first] == first:
            first += 1
        self._ordered_rows = first
        missing = (key not in self.key_to_index for key in range(first, self._int_keys))
        if first == self._int_keys or any(missing):
            return
        tail = in_row_order(self.index_to_key[first:])
        sources = [self.key_to_index[key] for key in tail]
        for column in (self.vectors, *self.expandos.values()):
            column[first:] = column[sources]
        self.index_to_key[first:] = tail
        self.key_to_index.update(zip(tail, itertools.count(first)))

    def _make_room(self, rows: int) -> None:
        if self._file is not None and self.is_in_file():
            self.vectors = self._file.grown(rows)
            return
        # After an addition, `vectors` is the start of a larger array, which `_room` remembers.
        room = self._room and self._room()
        if room is None or self.vectors.base is not room or rows > len(room):
            if rows == len(self) and self.vectors.flags.writeable:
                return
            room = np.empty((int(rows * _GROWTH) + 16, self.vector_size), np.float32)
            room[: len(self)] = self.vectors
            self._room = weakref.ref(room)
        self.vectors = room[:rows]

    def _move_attributes(self, keys: list[Any]) -> None:
        """Keep each value from `set_vecattr` with its key."""
        if self.expandos:
            self.allocate_vecattrs()
            sources = [self.key_to_index.get(key, -1) for key in keys]
            for name, values in self.expandos.items():
                self.expandos[name] = np.append(values, np.zeros(1, values.dtype))[sources]

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_room": None, "_file": None}
        if "vectors" in state:  # gensim's save takes a large array out first
            state["vectors"] = np.asarray(self.vectors)
        return state

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        return np.array(super().get_vector(key, norm))  # no view: the row may move or change

    def add_vectors(
        self, keys: Any, weights: Any, extras: Any = None, replace: bool = False
    ) -> None:
        keys = [keys] if as_tag(keys) is not None else list(keys)
        keys = [key if as_tag(key) is None else as_tag(key) for key in keys]
        rows = np.atleast_2d(np.asarray(weights, np.float32))
        if rows.size != len(keys) * self.vector_size or (keys and len(rows) != len(keys)):
            expected = (len(keys), self.vector_size)
            raise ValueError(f"Expected vectors of shape {expected}, received {rows.shape}.")
        chosen = {key: n for n, key in enumerate(keys) if replace or key not in self.key_to_index}
        self.put(list(chosen), rows.reshape(-1, self.vector_size)[list(chosen.values())])
        for name, values in (extras or {}).items():
            for key, position in chosen.items():
                self.set_vecattr(key, name, values[position])

    def get_index(self, key: Any, default: Any = None) -> Any:
        if not self._int_keys or key in self.key_to_index:
            return super().get_index(key, default)
        if default is None:
            raise KeyError(f"Key {key!r} not present")
        return default

    def fill_norms(self, force: bool = False) -> None:
        if self.norms is None or force or len(self.norms) != len(self.vectors):
            self.norms = _safe_norms(self.vectors)

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        one, many = np.asarray(vector_1), np.asarray(vectors_all)
        return many @ one / (_safe_norms(many) * _safe_norms(one[None]))

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        return super().relative_cosine_similarity(wa, wb, topn) if self[wa].any() else 0.0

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
        """As gensim's, but an int key is written once."""
        named = KeyedVectors(self.vector_size)
        named.index_to_key = _word2vec_names(self.index_to_key, prefix)
        named.key_to_index = dict(zip(named.index_to_key, itertools.count()))
        named.vectors = self.vectors
        named.expandos = {sort_attr: self.expandos.get(sort_attr, np.ones(len(self), int))}
        named.save_word2vec_format(
            fname, fvocab, binary, total_vec, write_header, "", append, sort_attr
        )


def save_word2vec(
    destination: Location, tables: list[tuple[Vectors, str]], fvocab: Location | None, binary: bool
) -> None:
    """Write several (table, key prefix) as one word2vec file, whole or not at all."""
    if not tables:
        raise ValueError("There is nothing to write: set word_vec or doctag_vec to True.")
    total = sum(len(table) for table, _ in tables)
    with contextlib.ExitStack() as stack:
        path = str(stack.enter_context(replacing(destination)))
        counts = None if fvocab is None else str(stack.enter_context(replacing(fvocab)))
        for number, (table, prefix) in enumerate(tables):
            first = number == 0
            table.save_word2vec_format(path, counts, binary, total, first, prefix, not first)


def _word2vec_names(keys: Iterable[Tag], prefix: str) -> list[str]:
    names: dict[str, None] = {}
    for key in keys:
        name = f"{prefix}{key}"
        surrogate = not name.isascii() and any("\ud800" <= c <= "\udfff" for c in name)
        if not name or " " in name or "\n" in name or surrogate or name in names:
            raise ValueError(
                f"The word2vec format cannot hold the key {key!r}: its keys are distinct UTF-8 "
                "text without spaces or line breaks. Rename it, or use DocRNN.save."
            )
        names[name] = None
    return list(names)


def _safe_norms(rows: np.ndarray) -> np.ndarray:
    """Row lengths, with 1 for a zero row: its similarities are then 0."""
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    norms[norms == 0] = 1
    return norms
