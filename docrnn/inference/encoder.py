"""Stage two: from texts to their vectors. It changes no weight."""

import itertools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from docrnn.errors import warn_of_empty, warn_of_unfamiliar
from docrnn.inference.descent import JointEncoder
from docrnn.inference.order import Reader
from docrnn.inference.pooling import Pooler
from docrnn.inference.splitting import splitter_of, warning_for
from docrnn.state import State
from docrnn.text.checking import Splitter, check_tokens, words_of
from docrnn.text.lookup import Packed, joined, parted
from docrnn.text.vocabulary import SLICE_TOKENS
from docrnn.tokenizer import tokenize
from docrnn.utils.streams import in_batches
from docrnn.utils.threads import in_parallel

Source = str | Sequence[str]  # a string for `tokenize`, or tokens

_BLOCK_DOCUMENTS = 768
_BLOCK_TOKENS = 1 << 17
_TOKEN_CHARACTERS = 6  # in prose, with the space


class Features(NamedTuple):
    blocks: list[np.ndarray]  # each (documents, width)
    sizes: np.ndarray  # (documents,), the number of distinct known features
    unfamiliar: int


class Inferred(NamedTuple):
    vectors: np.ndarray  # (documents, vector_size)
    unfamiliar: int  # how many of the documents are mostly unknown words


class Encoder:
    """The one rule from a text to its vector. A text is a string, or its tokens.

    Strings are split by `tokenizer`, or else as the model's words suggest. If that is a guess, the
    first string brings a warning.
    """

    def __init__(self, state: State, tokenizer: Splitter | None = None, workers: int = -1) -> None:
        if tokenizer is not None and not callable(tokenizer):
            raise TypeError("tokenizer must be a function from a str to a list, like str.split.")
        self.state, self._tokenizer, self._workers = state, tokenizer, workers

    @cached_property
    def split(self) -> Splitter:
        """The function that splits strings."""
        if self._tokenizer is not None:
            return self._tokenizer
        splitter = self.state.derived(splitter_of)
        if splitter is not tokenize:
            warnings.warn(warning_for(splitter), stacklevel=4)
        return splitter

    def tokens(self, text: Any, position: int = 0) -> Sequence[str]:
        """`position` is for error messages."""
        return words_of(self.split(text) if isinstance(text, str) else text, position)

    def known_words(self, text: Any) -> list[str]:
        """The words that the model has learned, not those that it guesses from their spelling."""
        return [word for word in self.tokens(text) if word in self.state.vocabulary.index]

    def blocks(self, texts: Iterable[Any]) -> Iterator[Inferred]:
        """Yield the vectors some at a time, in bounded memory."""
        sources = (
            text if isinstance(text, str) and self.split is tokenize else self.tokens(text, n)
            for n, text in enumerate(texts)
        )
        return infer_stream(self.state, sources, self._workers)

    def encode(self, texts: Iterable[Any], warn: bool = True) -> np.ndarray:
        """Return (texts, vector_size). `warn` tells of texts with few known words, or none."""
        # One array grows in place; joining blocks would hold every vector twice.
        vectors, count, doubted = np.empty((0, self.state.config.vector_size), np.float32), 0, 0
        for block, unfamiliar in self.blocks(texts):
            count, doubted = count + len(block), doubted + unfamiliar
            if count > len(vectors):
                vectors.resize((count + len(vectors) // 2, block.shape[1]), refcheck=False)
            vectors[count - len(block) : count] = block
        vectors.resize((count, vectors.shape[1]), refcheck=False)
        if warn:
            warn_of_empty(count - int(vectors.any(1).sum()), count, stacklevel=4)
            warn_of_unfamiliar(doubted, count, stacklevel=4)
        return vectors


def infer_one(state: State, words: Sequence[str]) -> Inferred:
    return _inferred(state, [words])


def infer_stream(state: State, texts: Iterable[Source], workers: int) -> Iterator[Inferred]:
    return in_parallel(lambda block: _inferred(state, block), _in_blocks(texts), workers)


def feature_stream(state: State, texts: Iterable[Source], workers: int) -> Iterator[Features]:
    return in_parallel(lambda block: _features(state, block), _in_blocks(texts), workers)


def _inferred(state: State, texts: list[Any]) -> Inferred:
    blocks, sizes, unfamiliar = _features(state, texts)
    return Inferred(state.readout.vectors(blocks, sizes, state.config), unfamiliar)


def _features(state: State, texts: list[Any]) -> Features:
    pooler = state.derived(Pooler)
    if len(texts) == 1:
        reading = pooler.read_one(_tokens(texts[0]))
    elif bytes not in set(map(type, texts)):
        reading = pooler.read(Packed.of_strings(texts))
    else:
        texts = [text if isinstance(text, bytes) else joined(tokenize(text)) for text in texts]
        reading = pooler.read(Packed.of_joined(texts))
    blocks = [reading.pooled]
    if state.config.recipe == 1:
        blocks = [state.derived(JointEncoder).encode(reading, *blocks)]
    elif state.reader:
        blocks.append(state.derived(Reader).features(reading))
    return Features(blocks, reading.sizes, reading.unfamiliar)


def _tokens(text: Source | bytes) -> Sequence[str]:
    if isinstance(text, bytes):
        return parted(text)
    return tokenize(text) if isinstance(text, str) else text


def _in_blocks(texts: Iterable[Source]) -> Iterator[list[Any]]:
    """Tokens are packed or copied, since a stream may reuse its list. A long text comes alone."""

    def sized(text: Source, position: int) -> tuple[Source | bytes, int]:
        if len(text) > SLICE_TOKENS:
            check_tokens(() if isinstance(text, str) else text, position)
            return text[:], _BLOCK_TOKENS + 1
        if isinstance(text, str):
            return text, len(text) // _TOKEN_CHARACTERS
        return joined(text, position), len(text)

    pairs = map(sized, texts, itertools.count())
    for block in in_batches(pairs, lambda pair: pair[1], _BLOCK_TOKENS, _BLOCK_DOCUMENTS):
        yield [text for text, _ in block]
