"""Tell a Hugging Face name from a path, and fetch a model's data files: never its code."""

import logging
import os
import re
import time
from pathlib import Path

from docrnn.teachers.description import SAFETENSORS, checked_weights, is_bert

logger = logging.getLogger(__name__)

_WAITS = (1, 3)  # seconds, before asking a busy hub again
_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*", re.ASCII)
_FILE = re.compile(r".*\.(txt|vec|bin|kv|w2v|emb|model|gz|bz2|xz|zst|zip|npy|h5|onnx)", re.I)
# Only those that are read: a mirror of the hub may lack the others.
_SETTINGS = re.compile(
    r"(.*/|sentence_bert_|tokenizer_)?config\.json|config_sentence_transformers\.json"
    r"|modules\.json|README\.md"
)


def is_name(source: object) -> bool:
    """Whether `source` is a str such as "owner/model" that could not well be a path.

    It is a path if `owner` exists here, or if it ends like a file's name.
    """
    match = _NAME.fullmatch(source) if isinstance(source, str) else None
    return match is not None and not os.path.lexists(match[1]) and not _FILE.fullmatch(match[0])


def cached(name: str) -> Path | None:
    """The folder of an earlier download. Another library may have fetched only part of it."""
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, "tokenizer.json")
    return Path(tokenizer).parent if isinstance(tokenizer, str) else None


def download(name: str) -> Path:
    """Fetch the settings and, if they describe a teacher, the weights. Returns their folder."""
    if not cached(name):
        logger.warning("%s is not a local path, so it is fetched from the Hugging Face hub.", name)
    files = _listing(name, _WAITS)
    settings = [_fetch(name, file) for file in filter(_SETTINGS.fullmatch, files)]
    folder = min((path.parent for path in settings), default=Path(os.devnull))
    weights = checked_weights(folder, files, name)
    try:
        _fetch(name, weights)
    except ConnectionError:  # a mirror may list an export, and serve only the safetensors
        if not is_bert(folder, files):
            raise
        weights = SAFETENSORS
    for file in files:
        # A large graph keeps its tensors in files beside it, under any name.
        is_data = weights.startswith("onnx/") and file.startswith("onnx/") and ".onnx" not in file
        if is_data or file.startswith(weights) or file.endswith(f"_Dense/{SAFETENSORS}"):
            _fetch(name, file)
    return _fetch(name, "tokenizer.json").parent


def _listing(name: str, waits: tuple[int, ...]) -> list[str]:
    from huggingface_hub import errors, model_info

    try:
        return [file.rfilename for file in model_info(name, timeout=20).siblings or []]
    except Exception as error:  # the hub's HTTP library, and so its errors, vary with its version
        status = getattr(getattr(error, "response", None), "status_code", None)
        unless_path = f"If you meant a path, there is no {name} in {os.getcwd()}."
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise FileNotFoundError(
                f"The Hugging Face hub has no model {name}, or does not let you have it. Check "
                f"the name; a private or gated model needs HF_TOKEN. {unless_path}"
            ) from error
        if not waits or status not in (429, 500, 502, 503, 504):
            raise _unreachable(name, error, unless_path) from error
    time.sleep(waits[0])
    return _listing(name, waits[1:])


def _fetch(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:
        raise _unreachable(name, error, "A gated model needs HF_TOKEN.") from error


def _unreachable(name: str, error: Exception, hint: str) -> ConnectionError:
    return ConnectionError(
        f"The teacher {name} could not be downloaded from the Hugging Face hub "
        f"({type(error).__name__}: {error}). Check the network, or pass a folder that holds the "
        f"model. {hint}"
    )
