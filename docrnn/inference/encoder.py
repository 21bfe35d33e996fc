"""Stage two: from token lists to their vectors. It changes no weight."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.errors import warn_of_empty, warn_of_unfamiliar
from docrnn.inference.joint import JointEncoder
from docrnn.inference.order import Reader
from docrnn.inference.readout import read_out
from docrnn.inference.topic import Pooler
from docrnn.state import State
from docrnn.text.vocabulary import SLICE_TOKENS
from docrnn.utils.threads import in_parallel

_BLOCK_DOCUMENTS = 512


class Features(NamedTuple):
    blocks: list[np.ndarray]  # each (documents, width)
    sizes: np.ndarray  # (documents,), the number of distinct known features
    unfamiliar: int


class Inferred(NamedTuple):
    vectors: np.ndarray  # (documents, vector_size)
    unfamiliar: int  # how many of the documents are mostly unknown words


def infer_one(state: State, words: Sequence[str], position: int = 0) -> Inferred:
    """`position` is for error messages."""
    return _inferred(state, _features(state, words, np.array([0, len(words)]), position))


def infer_stream(state: State, texts: Iterable[Sequence[str]], workers: int) -> Iterator[Inferred]:
    return in_parallel(lambda b: _inferred(state, _features(state, *b)), _in_blocks(texts), workers)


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


def feature_stream(
    state: State, texts: Iterable[Sequence[str]], workers: int
) -> Iterator[Features]:
    return in_parallel(lambda block: _features(state, *block), _in_blocks(texts), workers)


def _features(state: State, words: Sequence[str], starts: np.ndarray, position: int) -> Features:
    pooler = state.derived(Pooler)
    reading = pooler.read(words, starts, position)
    blocks = [pooler.pool(reading.weights)]
    if state.config.recipe == 1:
        blocks = [state.derived(JointEncoder).encode(reading, *blocks)]
    elif state.reader:
        blocks.append(state.derived(Reader).features(reading))
    return Features(blocks, reading.sizes, reading.unfamiliar)


def _inferred(state: State, found: Features) -> Inferred:
    return Inferred(
        read_out(state.readout, found.blocks, found.sizes, state.config), found.unfamiliar
    )


def _in_blocks(texts: Iterable[Sequence[str]]) -> Iterator[tuple[Sequence[str], np.ndarray, int]]:
    """Yield some texts' words, where each starts, and the first's position; a long text alone."""
    joined, starts, first = list[str](), [0], 0
    for words in texts:
        full = len(joined) + len(words) > SLICE_TOKENS or len(starts) > _BLOCK_DOCUMENTS
        if full and len(starts) > 1:
            yield joined, np.array(starts), first
            joined, starts, first = [], [0], first + len(starts) - 1
        joined += words  # a copy, since a stream may reuse its list
        starts.append(len(joined))
    if len(starts) > 1:
        yield joined, np.array(starts), first
