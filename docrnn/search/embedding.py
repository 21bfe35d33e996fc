"""What an index asks of its model.

Unlike `DocRNN.encode` it never warns of unknown words: keyword search covers those.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from docrnn.model import DocRNN
from docrnn.tokenizer import tokenize


def _splitter(model: DocRNN) -> Callable[[str], Sequence[str]]:
    return model._tokenizer() if hasattr(model, "_tokenizer") else tokenize


def embed(model: DocRNN, texts: Iterable[str]) -> np.ndarray:
    """Return (texts, vector_size), for at least one text."""
    return np.concatenate(list(model._ready().infer(map(_splitter(model), texts), model.workers)))


def embed_one(model: DocRNN, text: str) -> np.ndarray:
    return model._ready().infer_one(_splitter(model)(text))


def known_words(model: DocRNN, text: str) -> list[str]:
    """The words of a text that the model has learned, not those that it guesses from spelling."""
    vocabulary = model._ready().vocabulary.index
    return [word for word in _splitter(model)(text) if word in vocabulary]
