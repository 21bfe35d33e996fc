"""Why two texts are alike."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from docrnn.inference.encoder import infer_one
from docrnn.inference.pooling import Pooler, spelling_share
from docrnn.state import State
from docrnn.text.checking import check_tokens
from docrnn.text.vocabulary import SLICE_TOKENS


def explain(state: State, a: Sequence[str], b: Sequence[str]) -> list[tuple[str, float]]:
    """Split the cosine of two texts among their words, largest share first.

    A word's share is its part of one vector, projected on the other. What pooling does not account
    for (word order and the landmarks) is spread over the words by their weights.
    """
    check_tokens(b, 1)
    if not state.config.pooling:
        raise ValueError("explain splits a pooled vector among its words: it needs pooling=True.")
    vectors = [infer_one(state, words).vectors[0] for words in (a, b)]
    if not all(vector.any() for vector in vectors):
        return []
    cosine, block = float(vectors[0] @ vectors[1]), state.readout.blocks[0]
    shares: defaultdict[str, float] = defaultdict(float)
    for words, other in zip((a, b), reversed(vectors), strict=True):
        names, weights, parts = _parts(state, words)
        weights /= weights.sum()
        parts = parts / np.linalg.norm(parts.sum(0)) - weights[:, None] * block.centre
        parts = block.whitened(parts)
        parts /= np.linalg.norm(parts.sum(0))
        if len(state.readout.projection):
            total = np.linalg.norm([each.weight for each in state.readout.blocks])
            parts = parts @ state.readout.projection[: len(other)] / total
        projected = parts @ other
        projected += weights * (cosine - projected.sum())
        for name, share in zip(names, projected.tolist(), strict=True):
            shares[name] += share / 2
    return sorted(shares.items(), key=lambda pair: -pair[1])


def _parts(state: State, words: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words and n-grams that count, their pooling weights, and their weighted rows."""
    vocabulary, pooler = state.vocabulary, state.derived(Pooler)
    bag, spelled_out = vocabulary.bag(vocabulary.text(words)), vocabulary.names(words)
    names = [spelled_out[feature] for feature in bag.features.tolist()]
    weights = bag.weights(state.constants["idf"])
    parts = weights[:, None] * state.weights["G"][bag.features]
    unknown = [w for w in dict.fromkeys(words[:SLICE_TOKENS]) if w not in vocabulary.index]
    share = float(spelling_share(np.array(len(names)))) * bool(state.config.spelling)
    if unknown and share:
        guesses = pooler.guesses(unknown).matrix(len(unknown), vocabulary.size) * share
        useful = guesses.sum(1).nonzero()[0]
        names += [unknown[number] for number in useful]
        weights = np.append(weights, guesses.sum(1)[useful])
        parts = np.concatenate([parts, pooler.pool(guesses)[useful]])
    return names, weights, parts
