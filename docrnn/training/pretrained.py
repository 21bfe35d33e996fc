"""Start G and L from pretrained word vectors."""

import logging
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from docrnn.inference.encoder import unit
from docrnn.readers.word_files import read_word_vectors
from docrnn.state import State

logger = logging.getLogger(__name__)

_LONGEST_ROW = 0.5
_SMALL_CORPUS_TOKENS = 200_000


def seeded(state: State, source: Any, tokens: int) -> State:
    """Add the vectors in `source`, a KeyedVectors or a file, to a fresh state's G and L."""
    rows, vectors = _matching(state.vocabulary.index, _pairs(source))
    logger.info("pretrained vectors cover %d of %d words", len(rows), len(state.vocabulary.words))
    centred = unit(vectors)
    centred -= centred.mean(0) * np.float32(len(rows) / (len(rows) + 2))
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    # The more the corpus can teach, the less the start may weigh.
    length = _LONGEST_ROW * min(1.0, (_SMALL_CORPUS_TOKENS / max(tokens, 1)) ** 0.5)
    G, L = state.weights["G"].copy(), state.weights["L"].copy()
    for table, row_length in ((G, length), (L, 1.0)):
        leading = unit(centred @ axes[:, : table.shape[1]])  # by PCA, or padded with zeros
        table[rows, : leading.shape[1]] += np.float32(row_length) * leading
    return state.but(weights={**state.weights, "G": G, "L": L})


def _pairs(source: Any) -> Iterator[tuple[Any, np.ndarray]]:
    if isinstance(source, KeyedVectors):
        return zip(source.index_to_key, source.vectors, strict=True)
    return read_word_vectors(os.fspath(source))


def _matching(
    index: dict[str, int], pairs: Iterator[tuple[Any, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of the words that have a vector, and those vectors. Exact case comes first."""
    exact: dict[str, np.ndarray] = {}
    folded: dict[str, np.ndarray] = {}
    wanted = {word.lower() for word in index}
    for word, vector in pairs:
        if isinstance(word, str) and word.lower() in wanted:
            if not np.isfinite(vector).all():
                raise ValueError(f"The pretrained vector of {word!r} is not finite. Remove it.")
            exact.setdefault(word, vector)
            folded.setdefault(word.lower(), vector)
    known = [word for word in index if word.lower() in folded]
    if not known:
        raise ValueError(
            "None of the corpus's words has a pretrained vector. "
            "Check that both are in one language, and tokenised alike."
        )
    vectors = [exact.get(word, folded[word.lower()]) for word in known]
    return np.array([index[word] for word in known]), np.array(vectors, np.float32)
