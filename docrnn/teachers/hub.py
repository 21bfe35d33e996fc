"""Tell a Hugging Face name from a path, and fetch a model's data files: never its code."""

import logging
import os
import re
from collections.abc import Collection
from fnmatch import fnmatch
from pathlib import Path

logger = logging.getLogger(__name__)

ONNX_FILES = ("onnx/model.onnx", "model.onnx")
SAFETENSORS = "model.safetensors"
_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*", re.ASCII)
_FILE = re.compile(r".*\.(txt|vec|bin|kv|w2v|emb|model|gz|bz2|xz|zst|zip|npy|h5|onnx)", re.I)


def is_name(source: object) -> bool:
    """Whether `source` is a str such as "owner/model" that could not well be a path.

    It is a path if `owner` exists here, or if it ends like a file's name.
    """
    match = _NAME.fullmatch(source) if isinstance(source, str) else None
    return match is not None and not os.path.lexists(match[1]) and not _FILE.fullmatch(match[0])


def weights_among(files: Collection[str], name: str) -> str:
    """The file to run a model from: ONNX, or else a sentence-transformers model's safetensors."""
    usable = (*ONNX_FILES, *([SAFETENSORS] if "modules.json" in files else []))
    for file in usable:
        if file in files:
            return file
    raise no_onnx(name)


def no_onnx(name: str) -> ValueError:
    return ValueError(
        f"The teacher {name} has no ONNX file ({' or '.join(ONNX_FILES)}). Choose a model that "
        "has one, or load this one with sentence-transformers and pass that object."
    )


def no_tokenizer(name: str) -> ValueError:
    return ValueError(f"The teacher {name} has no tokenizer.json. Choose a model that has one.")


def download(name: str) -> Path:
    """Return the model's folder in the hub's cache. Offline, an earlier download serves."""
    from huggingface_hub import errors, hf_hub_download, model_info, try_to_load_from_cache

    cached = isinstance(try_to_load_from_cache(name, "tokenizer.json"), str)
    if not cached:
        logger.warning("%s is not a local path, so it is fetched from the Hugging Face hub.", name)
    unless_path = f"If you meant a path, there is no {name} in {os.getcwd()}."
    try:
        files = [file.rfilename for file in model_info(name, timeout=20).siblings or []]
    except Exception as error:  # the hub's HTTP library, and so its errors, vary with its version
        if cached:
            return Path(str(try_to_load_from_cache(name, "tokenizer.json"))).parent
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise FileNotFoundError(
                f"The Hugging Face hub has no model {name}, or does not let you have it. Check "
                f"the name; a private or gated model needs HF_TOKEN. {unless_path}"
            ) from error
        raise _unreachable(name, error, unless_path) from error
    patterns = ("*config*.json", "modules.json", f"*_Dense/{SAFETENSORS}")
    weights = weights_among(files, name)
    if "tokenizer.json" not in files:
        raise no_tokenizer(name)
    wanted = [f for f in files if f.startswith(weights) or any(fnmatch(f, p) for p in patterns)]
    try:
        for file in wanted:
            hf_hub_download(name, file)
        # The tokeniser last, so that it stands for a finished download.
        return Path(hf_hub_download(name, "tokenizer.json")).parent
    except Exception as error:
        raise _unreachable(name, error, "A gated model needs HF_TOKEN.") from error


def _unreachable(name: str, error: Exception, hint: str) -> ConnectionError:
    return ConnectionError(
        f"The teacher {name} could not be downloaded from the Hugging Face hub "
        f"({type(error).__name__}: {error}). Check the network, or pass a folder that holds the "
        f"model. {hint}"
    )
