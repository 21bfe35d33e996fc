"""One checked interface to a hub model, a model's folder, or an object with `encode`."""

import hashlib
import importlib.util
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from docrnn.errors import missing_extra
from docrnn.teachers import hub
from docrnn.teachers.description import family_prompt
from docrnn.teachers.pieces import whole_words
from docrnn.utils.progress import progress_bar

_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_TEXTS_A_CALL = 256
_PROBE = ["word", "A short text.", "A longer text, to see that the teacher answers."]


@dataclass
class Teacher:
    """A sentence-embedding model whose answers are checked.

    Attributes:
        record: its name and revision, to be saved with the model that it taught.
        width: the length of its vectors, known after its first answer.
    """

    _encode: Callable[[list[str]], Any]
    _tokenizer: Any
    record: dict[str, str | None]
    width: int = 0

    def encode(self, texts: list[str], description: str = "asking the teacher") -> np.ndarray:
        """Return a float32 row for each text, showing progress under `description`."""
        vectors = np.empty((len(texts), self.width), np.float32)
        # Texts of like length share a call, which is what makes a transformer's batches full.
        order = np.argsort([len(text) for text in texts], kind="stable")
        with progress_bar(total=len(texts), desc=description, unit=" texts") as bar:
            for first in range(0, len(texts), _TEXTS_A_CALL):
                rows = order[first : first + _TEXTS_A_CALL]
                vectors[rows] = self._ask([texts[row] for row in rows])
                bar.update(len(rows))
        return vectors

    def words(self) -> list[str]:
        """The whole words of the teacher's vocabulary, the most common first; [] if unknown."""
        return whole_words(self._tokenizer.to_str()) if hasattr(self._tokenizer, "to_str") else []

    def _ask(self, texts: list[str]) -> np.ndarray:
        answer = self._encode(texts)
        expected = (
            f"The teacher {self.record['name']} must return a vector for each text: for these "
            f"{len(texts)}, numbers in the shape ({len(texts)}, {self.width or 'width'})."
        )
        try:
            with np.errstate(over="ignore"):
                vectors = np.asarray(answer, np.float32)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{expected} Its {type(answer).__name__} is not that.") from error
        width = self.width or (vectors.shape[-1] if vectors.size > 1 else 1)
        if vectors.shape != (len(texts), width):
            raise ValueError(f"{expected} It returned the shape {vectors.shape}.")
        if not np.isfinite(vectors).all():
            raise ValueError(
                f"The teacher {self.record['name']} returned NaN or infinity. "
                "Mend its `encode`, or choose another model."
            )
        return vectors


def is_teacher(source: Any) -> bool:
    """Whether `pretrained=source` means a sentence-embedding model rather than word vectors.

    That is an object with `encode`, a folder, or a hub name (see `hub.is_name`). Nothing is loaded.
    """
    if isinstance(source, str | os.PathLike):
        return os.path.isdir(os.path.expanduser(source)) or hub.is_name(source)
    return callable(getattr(source, "encode", None)) and not hasattr(source, "infer_vector")


def load_teacher(source: Any, workers: int | None = None) -> Teacher:
    """Load what `is_teacher` accepts, and try it on three texts, so that a fault shows at once.

    Raises:
        ImportError: The `teacher` extra is missing.
        OSError: The model cannot be found or downloaded.
        ValueError: It cannot be run, or its answers are not vectors.
    """
    is_files = isinstance(source, str | os.PathLike)
    teacher = _from_files(source, workers) if is_files else _from_object(source)
    teacher.width = teacher._ask(_PROBE).shape[1]
    return teacher


def _from_files(source: str | os.PathLike[str], workers: int | None) -> Teacher:
    if not all(map(importlib.util.find_spec, _PACKAGES)):
        raise missing_extra(f"The teacher {source}", "teacher")
    from docrnn.teachers.runner import Runner

    if not hub.is_name(source):
        folder = Path(source).expanduser().resolve()
        runner = Runner(folder, folder.name, workers, own=True)
        with runner.weights.open("rb") as file:  # not the path: a saved model travels
            digest = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
        return Teacher(runner.encode, runner.tokenizer, {"name": folder.name, "revision": digest})
    name = str(source)
    try:
        runner = Runner(folder := hub.download(name), name, workers, own=False)
    except OSError as error:  # offline, an earlier download serves if it is whole
        if not (earlier := hub.cached(name)):
            raise
        try:
            runner = Runner(folder := earlier, name, workers, own=False)
        except ValueError:
            raise ConnectionError(f"{error} Its copy in the cache lacks some files.") from error
    # The hub's cache names a snapshot after its commit.
    return Teacher(runner.encode, runner.tokenizer, {"name": name, "revision": folder.name})


def _from_object(model: Any) -> Teacher:
    tokenizer = getattr(model, "tokenizer", None)  # as sentence-transformers and model2vec do
    card = getattr(model, "model_card_data", None)
    origin = getattr(card, "base_model", None)
    name = origin or getattr(model, "base_model_name", None)
    revision = getattr(card, "base_model_revision", None)
    # A SentenceTransformer adds no prompt but its default one.
    prompt = "" if getattr(model, "default_prompt_name", None) else family_prompt(str(origin))
    record = {
        "name": name if isinstance(name, str) else type(model).__name__,
        "revision": revision if isinstance(revision, str) else None,
    }
    tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)
    return Teacher(lambda texts: model.encode([prompt + t for t in texts]), tokenizer, record)
