"""How a plain string becomes a model's tokens, when nobody has said how."""

import numpy as np

from docrnn.state import State
from docrnn.text.checking import Splitter
from docrnn.tokenizer import tokenize

_WORDS_TRIED = 1000
_AGREEMENT = 0.98  # of their occurrences


def splitter_of(state: State) -> Splitter:
    """`tokenize`, if it made the model's words or could have; otherwise the best guess."""
    if state.tokenizer:
        return tokenize
    counts = np.maximum(state.vocabulary.counts[1 : state.vocabulary.word_rows], 1)
    commonest = np.argsort(-counts, kind="stable")[:_WORDS_TRIED]
    words = [state.vocabulary.words[row] for row in commonest]
    is_lower = all(word == word.lower() for word in words)
    if all(len(word) == 1 for word in words):
        return _lower_characters if is_lower else _characters
    if np.average([tokenize(w) == [w] for w in words], weights=counts[commonest]) >= _AGREEMENT:
        return tokenize
    return _lower_and_split if is_lower else str.split


def warning_for(guess: Splitter) -> str:
    how = "into characters" if guess in (_characters, _lower_characters) else "at whitespace"
    return (
        f"The model's words came from a tokeniser of your own, so texts are split {how}. Give "
        "that tokeniser, or join its tokens with spaces and pass "
        "tokenizer=str.split (--pretokenized)."
    )


def _lower_and_split(text: str) -> list[str]:
    return text.lower().split()


def _characters(text: str) -> list[str]:
    return list("".join(text.split()))


def _lower_characters(text: str) -> list[str]:
    return _characters(text.lower())
