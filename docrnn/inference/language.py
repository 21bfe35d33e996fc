"""What the model can say about texts: their likelihood, new ones, and why two are alike."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from docrnn.state import State
from docrnn.text import segments
from docrnn.text.vocabulary import UNKNOWN
from docrnn.training.batches import sentence_end_id

_SEGMENTS_AT_ONCE = 256


def unknown_word_cost(state: State) -> float:
    """ln(tokens * words): as unlikely as a word seen once, shared among a whole vocabulary."""
    vocabulary = state.vocabulary
    tokens = int(vocabulary.counts[: vocabulary.word_rows].sum())
    return math.log(max(tokens, 1000) * vocabulary.word_rows)


def token_log_likelihoods(
    state: State, words: Sequence[str], d: np.ndarray, position: int
) -> np.ndarray:
    """(tokens,): each token's natural log-probability, given the tokens before it and d."""
    parts = [np.zeros(0)]
    found = state.encoder.segments_of(state.vocabulary.text(words, position))
    while group := list(itertools.islice(found, _SEGMENTS_AT_ONCE)):
        x, y = segments.stack(group)
        values = state.encoder.recurrence.log_likelihoods(x, y, d)
        values[y == UNKNOWN] = -unknown_word_cost(state)
        lengths = np.array([stop - start for _, start, stop in group])
        parts.append(values.T[np.arange(len(y)) < lengths[:, None]])
    return np.concatenate(parts)


def generate(
    state: State, d: np.ndarray, length: int, temperature: float, random: np.random.Generator
) -> list[str]:
    """Sample tokens, restarting the state where training does."""
    recurrence, config = state.encoder.recurrence, state.config
    sentence_end = sentence_end_id(config, state.vocabulary)
    longest = config.bptt_steps if sentence_end is None else segments.LONGEST_SENTENCE
    tokens, word, h, steps = [], UNKNOWN, None, 0
    for _ in range(length):
        if steps == longest or word == sentence_end:
            h, steps = None, 0
        h, steps = recurrence.states(np.array([[word]]), d[None], h)[0], steps + 1
        logits = recurrence.logits(h, d)[0, 1:]
        # The largest of logits + T * Gumbel noise is a draw from softmax(logits / T).
        word = 1 + int(np.argmax(logits + temperature * random.gumbel(size=len(logits))))
        tokens.append(state.vocabulary.words[word - 1])
    return tokens


def explain(state: State, a: Sequence[str], b: Sequence[str]) -> list[tuple[str, float]]:
    """Split the cosine of two texts among their words, largest share first.

    A word's share is its part of one vector, projected on the other. What pooling does not account
    for (word order and the landmarks) is spread over the words by their weights.
    """
    vectors = [state.infer_one(words) for words in (a, b)]
    if not all(vector.any() for vector in vectors):
        return []
    cosine = float(vectors[0] @ vectors[1])
    shares: defaultdict[str, float] = defaultdict(float)
    for words, other in zip((a, b), reversed(vectors), strict=True):
        bag, names = state.item(words)[1], state.vocabulary.names(words)
        weights = bag.weights(state.constants["idf"])
        parts = weights[:, None] * state.weights["G"][bag.features]
        weights /= weights.sum()
        parts = parts / np.linalg.norm(parts.sum(0)) - weights[:, None] * state.readout.centre
        parts = state.readout.whitened(parts)
        projected = parts @ other / np.linalg.norm(parts.sum(0))
        projected += weights * (cosine - projected.sum())
        for feature, share in zip(bag.features.tolist(), projected.tolist(), strict=True):
            shares[names[feature]] += share / 2
    return sorted(shares.items(), key=lambda pair: -pair[1])
