"""Tell a Hugging Face name from a path, and fetch a model's data files: never its code."""

import json
import logging
import os
import re
import time
from collections.abc import Collection, Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

logger = logging.getLogger(__name__)

ONNX_FILES = ("onnx/model.onnx", "model.onnx")
SAFETENSORS = "model.safetensors"
_WAITS = (1, 3)  # seconds, before asking a busy hub again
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


def is_bert(config: dict[str, Any]) -> bool:
    """Whether `bert.py` can run the model from its safetensors."""
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "auto_map" not in config  # such a model brings code of its own
    )


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error}). Fetch the model again.") from error


def files_in(folder: Path) -> list[str]:
    """Those files of a folder that `weights_among` looks for."""
    return [f for f in (*ONNX_FILES, SAFETENSORS, "modules.json") if (folder / f).is_file()]


def no_onnx(name: str) -> ValueError:
    return ValueError(
        f"The teacher {name} has no ONNX file ({' or '.join(ONNX_FILES)}). Choose a model that "
        "has one, or load this one with sentence-transformers and pass that object."
    )


def no_tokenizer(name: str) -> ValueError:
    return ValueError(f"The teacher {name} has no tokenizer.json. Choose a model that has one.")


def download(name: str) -> Path:
    """Return the model's folder in the hub's cache. Offline, an earlier download serves."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, "tokenizer.json")
    cached = Path(tokenizer).parent if isinstance(tokenizer, str) else None
    if not cached:
        logger.warning("%s is not a local path, so it is fetched from the Hugging Face hub.", name)
    unless_path = f"If you meant a path, there is no {name} in {os.getcwd()}."
    try:
        files = _listing(name, _WAITS)
    except Exception as error:  # the hub's HTTP library, and so its errors, vary with its version
        if cached and (lacking := _lacks(cached)):
            raise _unreachable(name, error, f"Its copy in the cache lacks {lacking}.") from error
        if cached:
            return cached
        if _status(error) in (401, 403, 404) or isinstance(error, errors.HFValidationError):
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
        paths = {file: Path(hf_hub_download(name, file)) for file in wanted}
        for file in _external_data(paths[weights], weights).intersection(files) - paths.keys():
            hf_hub_download(name, file)
        return Path(hf_hub_download(name, "tokenizer.json")).parent
    except Exception as error:
        raise _unreachable(name, error, "A gated model needs HF_TOKEN.") from error


def _listing(name: str, waits: tuple[int, ...]) -> list[str]:
    from huggingface_hub import model_info

    try:
        return [file.rfilename for file in model_info(name, timeout=20).siblings or []]
    except Exception as error:
        if not waits or _status(error) not in (429, 500, 502, 503, 504):
            raise
    time.sleep(waits[0])
    return _listing(name, waits[1:])


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _lacks(folder: Path) -> str | None:
    """A file that the model needs. Other libraries fill the cache too, with only what they use."""
    graph = next((file for file in files_in(folder) if file in ONNX_FILES), None)
    if not graph and not is_bert(read_json(folder / "config.json")):
        return "its weights for ONNX"
    needed = (
        sorted(_external_data(folder / graph, graph)) if graph else [SAFETENSORS, "modules.json"]
    )
    for module in read_json(folder / "modules.json"):
        parts = {"Pooling": ["config.json"], "Dense": ["config.json", SAFETENSORS]}
        needed += [f"{module['path']}/{f}" for f in parts.get(module["type"].split(".")[-1], [])]
    return next((file for file in needed if not (folder / file).is_file()), None)


def _external_data(path: Path, name: str) -> set[str]:
    """The files in which an ONNX graph keeps tensors, as the model's folder names them."""
    import onnx
    from google.protobuf.message import DecodeError, Message

    def locations(part: Any) -> Iterator[str]:
        if isinstance(part, onnx.TensorProto):
            yield from (entry.value for entry in part.external_data if entry.key == "location")
            return
        for field, value in part.ListFields():
            if field.message_type:
                for child in [value] if isinstance(value, Message) else value:
                    yield from locations(child)

    try:
        found = [] if name == SAFETENSORS else locations(onnx.load(path, "protobuf", False))
    except DecodeError:
        return set()  # running it will say so
    return {str(PurePosixPath(name).parent / location) for location in found}


def _unreachable(name: str, error: Exception, hint: str) -> ConnectionError:
    return ConnectionError(
        f"The teacher {name} could not be downloaded from the Hugging Face hub "
        f"({type(error).__name__}: {error}). Check the network, or pass a folder that holds the "
        f"model. {hint}"
    )
