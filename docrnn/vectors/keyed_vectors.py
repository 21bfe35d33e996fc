"""The `KeyedVectors` behind `dv` and `wv`, which threads may search while it changes."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from docrnn.text.checking import as_tag
from docrnn.utils.threads import Guard
from docrnn.vectors.contents import Columns
from docrnn.vectors.snapshot import Snapshot, safe_norms
from docrnn.vectors.vector_file import VectorFile

_GROWTH = 1.25
_OWN = ("_guard", "_rows", "_norms", "_room", "_file")  # belong to one table alone
# Whatever reads more than one row, or the keys too.
_QUESTIONS = """closer_than distance distances doesnt_match get_mean_vector get_normed_vectors
most_similar most_similar_cosmul most_similar_to_given n_similarity rank rank_by_centrality
relative_cosine_similarity save save_word2vec_format similarity wmdistance""".split()  # noqa: SIM905


class Vectors(KeyedVectors):
    """gensim's `KeyedVectors`, safe from many threads. Zero rows give no NaN, int keys are names
    rather than positions, and additions do not copy the table each time.
    """

    __module__ = "docrnn"  # for pickles
    index_to_key: list[Any]
    key_to_index: dict[Any, int]
    get_index = Snapshot.get_index
    cosine_similarities = staticmethod(Snapshot.cosine_similarities)

    def __init__(self, vector_size: int, count: int = 0, **options: Any) -> None:
        self._start()
        super().__init__(vector_size, count, **options)

    def _start(self) -> None:
        self._guard = Guard()
        self._int_keys = self._next_number = 0
        self._ordered_rows = 0  # row i has the key i, for all i below this
        self._norms: list[Any] = [None]  # of the first rows; later ones were added since
        self._room: np.ndarray | None = None  # after an addition, the rows are the start of this
        self._file: VectorFile | None = None

    @property
    def vectors(self) -> np.ndarray:
        with self._guard.lock:
            self.norms = None  # the caller may write into them
            return self._rows

    @vectors.setter
    def vectors(self, rows: np.ndarray) -> None:
        with self._guard.lock:
            if rows is not getattr(self, "_rows", None):
                self._room = self._file = None
            self._rows, self.norms = rows, None

    @property
    def norms(self) -> Any:
        with self._snapshot() as snapshot:
            snapshot.fill_norms()
            return snapshot.norms

    @norms.setter
    def norms(self, _: Any) -> None:
        self._norms = [None]  # a new list, so that no snapshot from before can fill it

    def fill_norms(self, force: bool = False) -> None:
        if force:
            self.norms = None

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        with self._guard.lock:
            row = np.array(self._rows[self.get_index(key)])  # no view: the row may move or change
        return row / safe_norms(row[None])[0] if norm else row

    def add_vectors(
        self, keys: Any, weights: Any, extras: Any = None, replace: bool = False
    ) -> None:
        keys = [keys] if as_tag(keys) is not None else list(keys)
        keys = [key if as_tag(key) is None else as_tag(key) for key in keys]
        rows = np.atleast_2d(np.asarray(weights, np.float32))
        if rows.size != len(keys) * self.vector_size or (keys and len(rows) != len(keys)):
            expected = (len(keys), self.vector_size)
            raise ValueError(f"Expected vectors of shape {expected}, received {rows.shape}.")
        with self._guard.lock:
            known = self.key_to_index
            chosen = {key: n for n, key in enumerate(keys) if replace or key not in known}
            self._put(list(chosen), rows.reshape(-1, self.vector_size)[list(chosen.values())])
            for name, values in (extras or {}).items():
                for key, position in chosen.items():
                    self.set_vecattr(key, name, values[position])

    def __getstate__(self) -> dict[str, Any]:
        with self._guard.lock:
            state = {name: value for name, value in vars(self).items() if name not in _OWN}
            for name in ("index_to_key", "key_to_index"):
                state[name] = state[name].copy()
            state["expandos"] = {name: values.copy() for name, values in self.expandos.items()}
            return {**state, "vectors": np.array(self._rows)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._start()
        for name, value in state.items():
            setattr(self, name, value)

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[Snapshot]:
        """The table as it is now. Rows may be added meanwhile; other changes wait."""
        with contextlib.ExitStack() as stack:
            with self._guard.lock:
                stack.enter_context(self._guard.reader())
                snapshot: Snapshot = object.__new__(Snapshot)
                known = self._norms
                snapshot.__dict__ = {**vars(self), "vectors": self._rows, "norms": known[0]}
            yield snapshot
            known[:] = [snapshot.norms]

    # The rest is for the table's owner, who holds the lock.

    def _reset(
        self,
        keys: list[Any],
        rows: np.ndarray,
        columns: Columns | None = None,
        index: dict[Any, int] | None = None,
    ) -> None:
        """Hold other keys and rows. The object stays the same, since people keep it."""
        self.index_to_key, self.key_to_index = keys, index or dict(zip(keys, itertools.count()))
        self.vectors, self.vector_size, self.next_index = rows, rows.shape[1], len(keys)
        self._int_keys = self._next_number = self._ordered_rows = 0
        self._count_ints(keys)
        self.expandos: dict[str, np.ndarray] = {}
        self._put_columns(columns or {})

    def _put_columns(self, columns: Columns) -> None:
        for name, (dtype, values) in columns.items():
            column = self.expandos.setdefault(name, np.zeros(len(self), dtype))
            for key, value in values.items():
                column[self.key_to_index[key]] = value

    def _put(self, keys: Sequence[Any], rows: np.ndarray) -> None:
        """Set the rows of distinct keys, adding those that are new."""
        new = [key for key in keys if key not in self.key_to_index]
        self._add_keys(new, overwriting=len(new) < len(keys))
        self._rows[[self.key_to_index[key] for key in keys]] = rows

    def _add_keys(self, new: list[Any], overwriting: bool) -> None:
        """Append zero rows for keys that are new, and leave the table writable."""
        if overwriting:
            self._guard.wait_for_readers()
            self.norms = None
        self._make_room(len(self) + len(new))
        self._rows[len(self) :] = 0
        self.key_to_index.update(zip(new, itertools.count(len(self))))
        self.index_to_key.extend(new)
        self.next_index = len(self)
        self._count_ints(new)
        self.allocate_vecattrs()

    def _count_ints(self, new: list[Any]) -> None:
        numbers = [key for key in new if isinstance(key, int)]
        self._int_keys += len(numbers)
        self._next_number = max(self._next_number, max(numbers, default=-1) + 1)

    def _order_int_keys(self) -> None:
        """While the keys 0, 1, 2 and so on exist, swap each into the row of its number."""
        keys, index, sources = self.index_to_key, self.key_to_index, dict[int, int]()
        while (row := index.get(number := self._ordered_rows)) is not None:
            if row != number:
                if not sources:
                    self._guard.wait_for_readers()
                sources[number], sources[row] = sources.get(row, row), sources.get(number, number)
                keys[number], keys[row] = keys[row], keys[number]
                index[keys[number]], index[keys[row]] = number, row
            self._ordered_rows += 1
        if sources:
            self.norms = None
            for column in (self._rows, *self.expandos.values()):
                column[list(sources)] = column[list(sources.values())]

    def _make_room(self, rows: int) -> None:
        if self._file is not None and self._file.is_ours():
            self._rows = self._file.grown(rows)
            return
        # A writable map may be shared with a parent process, or with a file that is not ours.
        shared = isinstance(self._rows, np.memmap) and self._rows.mode != "c"
        if rows == len(self) and self._rows.flags.writeable and not shared:
            return
        if self._room is None or rows > len(self._room):
            room = np.empty((int(rows * _GROWTH) + 16, self.vector_size), np.float32)
            room[: len(self)] = self._rows
            self._room, self._file = room, None
        self._rows = self._room[:rows]


def _on_a_snapshot(name: str) -> Callable[..., Any]:
    @functools.wraps(getattr(Snapshot, name))
    def method(self: Vectors, *args: Any, **kwargs: Any) -> Any:
        with self._snapshot() as snapshot:
            return getattr(snapshot, name)(*args, **kwargs)

    return method


for _name in _QUESTIONS:
    setattr(Vectors, _name, _on_a_snapshot(_name))
