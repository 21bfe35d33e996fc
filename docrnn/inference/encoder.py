"""Stage two: from token lists to their vectors. It changes no weight."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.errors import warn_of_empty, warn_of_unfamiliar
from docrnn.inference.format1 import JointEncoder
from docrnn.inference.order import Reader
from docrnn.inference.readout import read_out
from docrnn.inference.topic import Pooler
from docrnn.state import State
from docrnn.text.vocabulary import SLICE_TOKENS
from docrnn.utils.threads import capped

_BLOCK_DOCUMENTS = 512


class Features(NamedTuple):
    blocks: list[np.ndarray]  # each (documents, width)
    sizes: np.ndarray  # (documents,), the number of distinct known features
    unfamiliar: int


class Inferred(NamedTuple):
    vectors: np.ndarray  # (documents, vector_size)
    unfamiliar: int  # how many of the documents are mostly unknown words


def infer(state: State, texts: Sequence[Sequence[str]], position: int = 0) -> Inferred:
    """Infer one of `in_blocks`' blocks. `position` is its first text's, for error messages."""
    blocks, sizes, unfamiliar = features(state, texts, position)
    return Inferred(read_out(state.readout, blocks, sizes, state.config), unfamiliar)


def infer_stream(state: State, texts: Iterable[Sequence[str]], workers: int) -> Iterator[Inferred]:
    # BLAS spreads the products over the cores; Python threads on top measured slower.
    with capped(workers):
        for position, block in in_blocks(texts):
            yield infer(state, block, position)


def infer_all(state: State, texts: Iterable[Sequence[str]], workers: int) -> np.ndarray:
    """Return (texts, vector_size), with the warnings that a user's call should give."""
    # One array grows in place; joining blocks would hold every vector twice.
    vectors, count, doubted = np.empty((0, state.config.vector_size), np.float32), 0, 0
    for block, unfamiliar in infer_stream(state, texts, workers):
        count, doubted = count + len(block), doubted + unfamiliar
        if count > len(vectors):
            vectors.resize((count + len(vectors) // 2, block.shape[1]), refcheck=False)
        vectors[count - len(block) : count] = block
    vectors.resize((count, vectors.shape[1]), refcheck=False)
    warn_of_empty(count - int(vectors.any(1).sum()), count, stacklevel=4)
    warn_of_unfamiliar(doubted, count, stacklevel=4)
    return vectors


def features(state: State, texts: Sequence[Sequence[str]], position: int = 0) -> Features:
    reading = state.derived(Pooler).read(texts, position)
    if state.config.recipe == 1:
        blocks = [state.derived(JointEncoder).encode(reading)]
    elif state.reader:
        blocks = [reading.pooled, state.derived(Reader).features(reading)]
    else:
        blocks = [reading.pooled]
    return Features(blocks, reading.sizes, reading.unfamiliar)


def in_blocks(texts: Iterable[Sequence[str]]) -> Iterator[tuple[int, list[Sequence[str]]]]:
    """Yield (the first text's position, texts). A long text comes alone."""
    block: list[Sequence[str]] = []
    first = tokens = 0
    for words in texts:
        tokens += len(words)
        if block and (tokens > SLICE_TOKENS or len(block) == _BLOCK_DOCUMENTS):
            yield first, block
            first, block, tokens = first + len(block), [], len(words)
        block.append(tuple(words) if tokens <= SLICE_TOKENS else words)  # a stream may reuse it
    if block:
        yield first, block
