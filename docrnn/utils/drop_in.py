"""Other libraries' arguments: those that mean nothing here, the old names, and the misspelt."""

import difflib
import importlib
import logging
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

logger = logging.getLogger(__name__)

# With Doc2Vec's defaults, which is what they read back as.
IGNORED: dict[str, Any] = {
    "alpha": 0.025,
    "batch_words": 10_000,
    "cbow_mean": 1,
    "compute_loss": False,
    "dbow_words": 0,
    "dm": 1,
    "dm_concat": 0,
    "dm_mean": None,
    "dm_tag_count": 1,
    "dv_mapfile": None,
    "hashfxn": hash,
    "hs": 0,
    "min_alpha": 0.0001,
    "negative": 5,
    "ns_exponent": 0.75,
    "null_word": 0,
    "sample": 0.001,
    "shrink_windows": True,
    "window": 5,
}
SAVE_OPTIONS = ("separately", "sep_limit", "ignore", "pickle_protocol")
# sentence-transformers'. The vectors have length 1 anyway, and batches change nothing.
_ENCODE_IGNORED = {"batch_size", "show_progress_bar", "normalize_embeddings", "convert_to_numpy"}
_ENCODE_IGNORED |= {"device", "prompt", "prompt_name", "task", "verbose", "pool", "chunk_size"}
_ENCODE_IGNORED |= {"task_metadata", "task_name", "hf_split", "hf_subset", "prompt_type"}  # MTEB's
_ENCODE_FIXED = {"output_value": "sentence_embedding", "precision": "float32", "truncate_dim": None}
_OLD_NAMES = {
    "size": "vector_size",
    "iter": "epochs",
    "steps": "epochs",
    "docvecs": "dv",
    "docvecs_mapfile": "dv_mapfile",
    "documents": "corpus_iterable",
}

_logged: set[str] = set()


def old_names(
    call: str, given: Mapping[str, Any], known: Iterable[str], accepted: Iterable[str] = ()
) -> dict[str, Any]:
    """Return the extra keywords of `call` under today's names, or raise for one that is unknown.

    `known` are the call's own parameters; `accepted` are further keywords that it takes.
    """
    accepted, known = set(accepted), set(known)
    renamed = {}
    for name, value in given.items():
        if name in accepted:
            renamed[name] = value
        elif _OLD_NAMES.get(name) in known | accepted:
            message = f"{call}: {name}= is the old name of {_OLD_NAMES[name]}=; use that."
            warnings.warn(message, DeprecationWarning, stacklevel=3)
            renamed[_OLD_NAMES[name]] = value
        else:
            close = difflib.get_close_matches(name, sorted(known | accepted), 1)
            hint = f"Did you mean {close[0]!r}?" if close else "See help(DocRNN) for the arguments."
            raise TypeError(f"{call} got an unexpected keyword argument {name!r}. {hint}")
    return renamed


def encode_arguments(
    texts: Any, args: tuple[Any, ...], given: dict[str, Any]
) -> tuple[Any, Callable[[Any], Any]]:
    """Check the arguments of `encode`. Return the texts, and what converts the result as asked."""
    texts = given.pop("inputs", None) if texts is None else texts
    if "task_metadata" in given and not isinstance(texts, str):  # MTEB passes batches
        batches = (each["text"] if isinstance(each, Mapping) else [each] for each in texts)
        texts = (text for batch in batches for text in batch)
    if any(map(callable, args)):
        raise TypeError("encode takes a tokeniser by name: encode(texts, tokenizer=...).")
    old_names(
        "encode", given, ["tokenizer"], [*_ENCODE_IGNORED, *_ENCODE_FIXED, "convert_to_tensor"]
    )
    for name, only in _ENCODE_FIXED.items():
        if given.get(name, only) != only:
            raise ValueError(
                f"encode gives one whole float32 vector for each text. Leave {name} out."
            )
    if given.get("convert_to_tensor"):
        return texts, importlib.import_module("torch").from_numpy
    return texts, lambda vectors: vectors


def log_ignored(settings: Mapping[str, Any]) -> None:
    """Say, once for each name in a process, that a setting has no effect."""
    changed = {
        name for name, value in settings.items() if value is not None and value != IGNORED.get(name)
    }
    if new := changed - _logged:
        _logged.update(new)
        logger.info("Doc2Vec's settings have no effect on DocRNN: %s", ", ".join(sorted(new)))
