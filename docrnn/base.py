"""What a model holds, how it reads back, and how it is saved, loaded and pickled."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gensim.models import KeyedVectors

from docrnn.config import SETTINGS, Config
from docrnn.network.weights import Arrays
from docrnn.persistence import schema, storage
from docrnn.state import State
from docrnn.text.sources import Sources
from docrnn.training.preparation import check_has_words
from docrnn.utils import compat
from docrnn.utils.files import Folder, Location
from docrnn.vectors.holdings import Holdings
from docrnn.vectors.table import Vectors

# These choose words, or how much to train. The rest shape the vectors that the model has made.
_FREE_TO_CHANGE = {"min_count", "max_final_vocab", "max_vocab_size", "sorted_vocab"}
_FREE_TO_CHANGE |= {"epochs", "passes", "seed", "workers", "lm_share"}
_COUNTERS = ("corpus_count", "corpus_total_words", "train_count", "total_train_time")
_SAVED = ("comment", "device", *_COUNTERS, *compat.IGNORED)
# These belong to one process on one machine.
_UNSAVED = ("callbacks", "trim_rule", "pretrained", "strategy", "checkpoint", "vectors_path")
_GENSIM_SAVE_OPTIONS = ("separately", "sep_limit", "ignore", "pickle_protocol")


class Setting:
    """A field of the config as an attribute. Where the model chose the value, that is shown."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: "ModelBase | None", owner: type | None = None) -> Any:
        if model is None:
            return self
        return model._chosen.get(self._name, getattr(model._config, self._name))

    def __set__(self, model: "ModelBase", value: Any) -> None:
        config = model._config.changed(self._name, value)
        fixed = model._holdings.latest is not None and self._name not in _FREE_TO_CHANGE
        if fixed and config != model._config:
            raise AttributeError(
                f"{self._name} cannot change once the vocabulary is built. Make a new model."
            )
        if config.vector_size != model._config.vector_size:
            model._holdings = Holdings.empty(config.vector_size)
        model._config = config
        model._chosen.pop(self._name, None)


class _OnlyOnTheClass(classmethod):  # type: ignore[type-arg]
    def __get__(self, instance: Any, owner: type | None = None, /) -> Any:
        if instance is not None:
            raise AttributeError("load makes a new model. Write model = DocRNN.load(path).")
        return super().__get__(None, owner)


class ModelBase:
    """The attributes and the storage of `DocRNN`."""

    vector_size = Setting()
    min_count = Setting()
    max_final_vocab = Setting()
    max_vocab_size = Setting()
    sorted_vocab = Setting()
    ngrams = Setting()
    epochs = Setting()
    passes = Setting()
    seed = Setting()
    workers = Setting()
    hidden_size = Setting()
    bptt_steps = Setting()
    lm_weight = Setting()
    lm_share = Setting()
    pooling = Setting()

    def _set_up(self, config: Config, holdings: Holdings) -> None:
        self._config, self._holdings = config, holdings
        self._chosen: dict[str, Any] = {}
        self._sources = Sources()
        self._runs: list[str] = []
        self._changing = threading.Lock()
        vars(self).update(compat.IGNORED)
        self.comment: Any = None
        self.device: str | None = None
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = 0.0
        self.random = np.random.RandomState(config.seed % 2**32)
        self.raw_vocab: dict[str, int] = {}
        self.callbacks: Any = ()
        self.trim_rule: Any = None
        self.pretrained: Any = None
        self.strategy: Any = None
        self.checkpoint: Folder = None
        self.checkpoint_seconds: float = 300
        self.vectors_path: Folder = None
        self.temp_dir: Folder = None

    @property
    def dv(self) -> Vectors:
        """The document vectors, by tag."""
        return self._holdings.dv

    @dv.setter
    def dv(self, table: KeyedVectors) -> None:
        self._holdings.replace_dv(self._adopted(table))

    docvecs = dv

    @property
    def wv(self) -> Vectors:
        """The word vectors, in the same space. Editing them does not change inference."""
        return self._holdings.wv

    @wv.setter
    def wv(self, table: KeyedVectors) -> None:
        self._holdings.replace_wv(self._adopted(table))

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that shape the model, by name."""
        return {name: getattr(self, name) for name in SETTINGS}

    @property
    def history(self) -> list[dict[str, float]]:
        """For each epoch so far: `loss`, `topic_loss`, `lm_loss` and `seconds`."""
        state = self._holdings.latest
        return list(map(dict, state.history)) if state else []

    @property
    def tokenizer(self) -> str | None:
        """The name of the tokeniser that made the model's words; None if it was the user's own."""
        state = self._holdings.latest
        return state.tokenizer if state else None

    def save(self, fname_or_handle: Location, *args: Any, **options: Any) -> None:
        """Write one HDF5 file to a path, a URL or an open file. A failure keeps the old file.

        gensim's `separately`, `sep_limit`, `ignore` and `pickle_protocol` have no effect.
        """
        compat.old_names("save", options, (), _GENSIM_SAVE_OPTIONS)
        storage.write(fname_or_handle, *self._pack(), self.temp_dir)

    @classmethod
    def load(cls, fname: Location, mmap: str | None = None, verify: bool = False) -> Self:
        """Read a model from a path, a URL or an open file.

        With `mmap="r"` (or "c", copy on write) the large arrays stay in the file, shared among
        processes, and their checksums are checked only if `verify` is set.
        """
        if mmap not in (None, "r", "c"):
            raise ValueError(f'mmap must be None, "r" or "c", received {mmap!r}.')
        model = cls.__new__(cls)
        model._unpack(*storage.read(fname, mmap, schema.LARGE_ARRAYS, verify))
        if not mmap:
            _ = model.dv  # a full load finds every fault now
        return model

    if not TYPE_CHECKING:  # which understands only a plain classmethod
        load = _OnlyOnTheClass(load.__func__)

    def __getstate__(self) -> dict[str, Any]:
        # The file's form, so that a pickle too outlives changes to the classes.
        content, arrays = self._pack()
        skipped = (
            *_UNSAVED,
            "temp_dir",
            "hashfxn",
        )  # the last may be a lambda, and is never called
        others = {k: v for k, v in vars(self).items() if k not in (*_INTERNAL, *skipped)}
        arrays = {name: np.asarray(array) for name, array in arrays.items()}
        return {"format": storage.FORMAT_VERSION, "file": (content, arrays), "others": others}

    def __setstate__(self, pickled: Mapping[str, Any]) -> None:
        self._unpack(*pickled["file"])
        vars(self).update(pickled["others"])

    def _pack(self) -> tuple[dict[str, Any], Arrays]:
        attributes = {name: _plain(getattr(self, name)) for name in _SAVED if name != "hashfxn"}
        attributes["chosen"] = dict(self._chosen)
        held = self._holdings
        return schema.pack(self._config, held.state, held.dv, held.word_edits, attributes)

    def _unpack(self, content: Mapping[str, Any], arrays: Arrays) -> None:
        config, state, make_dv, word_edits, attributes = schema.unpack(content, arrays)
        self._set_up(config, Holdings(state, make_dv, word_edits))
        self._chosen = attributes["chosen"]
        vars(self).update({name: attributes[name] for name in _SAVED if name in attributes})

    def _ready(self) -> State:
        """The current state, which has words, under the current settings."""
        return check_has_words(self._holdings.state, self._config)

    def _adopted(self, table: KeyedVectors) -> Vectors:
        if not isinstance(table, KeyedVectors) or table.vector_size != self.vector_size:
            raise ValueError(f"Expected KeyedVectors with vector_size={self.vector_size}.")
        return Vectors.of(list(table.index_to_key), np.array(table.vectors, np.float32))


_INTERNAL = ("_config", "_holdings", "_chosen", "_sources", "_runs", "_changing")


def _plain(value: Any) -> Any:
    """`value` as JSON can hold it; an object that it cannot becomes its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value if value is None or isinstance(value, str | int | float) else str(value)
