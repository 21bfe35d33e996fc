"""How a model splits a plain string into its tokens."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from docrnn.state import State
from docrnn.tokenizer import tokenize

Splitter = Callable[[str], Sequence[str]]

_WORDS_TRIED = 1000
_AGREEMENT = 0.98  # of their occurrences


def splitter_of(state: State) -> Splitter:
    """`tokenize`, if it made the model's words or could have; otherwise at whitespace."""
    if state.tokenizer:
        return tokenize
    counts = np.maximum(state.vocabulary.counts[1 : state.vocabulary.word_rows], 1)
    commonest = np.argsort(-counts, kind="stable")[:_WORDS_TRIED]
    words = [state.vocabulary.words[row] for row in commonest]
    if np.average([tokenize(w) == [w] for w in words], weights=counts[commonest]) >= _AGREEMENT:
        return tokenize
    return _lower_and_split if all(word == word.lower() for word in words) else str.split


def splitter_with_warning(state: State) -> Splitter:
    splitter = state.derived(splitter_of)
    if splitter is not tokenize:
        warnings.warn(
            "The model's words came from a tokeniser of your own, so texts are split at "
            "whitespace. Pass that tokeniser as tokenizer=, or tokenizer=str.split to agree.",
            stacklevel=3,
        )
    return splitter


def _lower_and_split(text: str) -> list[str]:
    return text.lower().split()
