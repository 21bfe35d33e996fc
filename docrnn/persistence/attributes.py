"""Which of a model's plain attributes go into its file, its pickle and its copies."""

import os
import pickle
import warnings
from typing import Any

import numpy as np

from docrnn.persistence.models import plain
from docrnn.utils.drop_in import IGNORED
from docrnn.vectors.contents import Contents

_COUNTERS = {"corpus_count": 0, "corpus_total_words": 0, "train_count": 0, "total_train_time": 0.0}
_SAVED = ("comment", "_read_with", *_COUNTERS, *(name for name in IGNORED if name != "hashfxn"))
# Not saved. A copy keeps them, and so does a pickle until the vocabulary is built.
_ARGUMENTS = ("callbacks", "trim_rule", "pretrained", "temp_dir", "_device")
_FILES = ("checkpoint", "vectors_path")  # which a second model must not write


def saved(model: Any) -> dict[str, Any]:
    return {name: plain(getattr(model, name)) for name in _SAVED}


def restored(contents: Contents) -> dict[str, Any]:
    """Every attribute: those that were `saved`, and the defaults of the rest."""
    defaults = dict.fromkeys([*_ARGUMENTS, *_FILES, "strategy", "comment"]) | _COUNTERS | IGNORED
    defaults |= {"callbacks": (), "checkpoint_seconds": 300, "raw_vocab": {}, "_read_with": {}}
    defaults["random"] = np.random.RandomState(contents.config.seed % 2**32)
    return defaults | {name: value for name, value in contents.attributes.items() if name in _SAVED}


def copied(model: Any, with_arguments: bool = True) -> dict[str, Any]:
    """With the user's own attributes too."""
    left = (
        "_holdings",
        "_memory",
        *_FILES,
        *(() if with_arguments else ("strategy", *_ARGUMENTS)),
    )
    return {name: value for name, value in dict(vars(model)).items() if name not in left}


def pickled(model: Any, is_built: bool) -> dict[str, Any]:
    """As `copied`, with a warning for each argument that is needed and cannot be pickled."""

    class Trial(pickle.Pickler):
        def persistent_id(self, value: Any) -> str | None:  # a callback may hold its model
            return "model" if value is model else None

    kept = copied(model, with_arguments=False)
    del kept["hashfxn"]  # perhaps a lambda; it is never called
    for name in () if is_built else _ARGUMENTS:
        try:
            with open(os.devnull, "wb") as nowhere:
                Trial(nowhere, pickle.HIGHEST_PROTOCOL).dump(getattr(model, name))
            kept[name] = getattr(model, name)
        except Exception:  # an object refuses in whatever way it likes
            message = f"The model's {name} cannot be pickled. Set it again on the unpickled model."
            warnings.warn(message, stacklevel=3)
    return kept
