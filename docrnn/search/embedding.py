"""What an index asks of its model.

Unlike `DocRNN.encode` it never warns of unknown words: keyword search covers those.
"""

from collections.abc import Iterable

import numpy as np

from docrnn.model import DocRNN


def embed(model: DocRNN, texts: Iterable[str]) -> np.ndarray:
    """Return (texts, vector_size), for at least one text."""
    return model._encoder().encode(texts, warn=False)


def embed_one(model: DocRNN, text: str) -> np.ndarray:
    return embed(model, [text])[0]


def known_words(model: DocRNN, text: str) -> list[str]:
    """The words of a text that the model has learned, not those that it guesses from spelling."""
    return model._encoder().known_words(text)
