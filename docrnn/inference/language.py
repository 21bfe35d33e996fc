"""What the language model says: how likely a text is, and new texts."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from docrnn.inference.encoder import infer_one
from docrnn.inference.joint import JointEncoder
from docrnn.inference.predictor import Predictor
from docrnn.state import State


def token_log_likelihoods(
    state: State, texts: Iterable[Sequence[str]], vectors: Any
) -> Iterator[np.ndarray]:
    """Yield each token's natural log-probability, given the tokens before it and the vector.

    `vectors` is None to infer each text's own, one vector for all texts, or one for each.
    """
    network, vocabulary = _network(state), state.vocabulary
    # As unlikely as a word seen once, shared among a whole vocabulary.
    tokens = int(vocabulary.counts[: vocabulary.word_rows].sum())
    unknown = -math.log(max(tokens, 1000) * vocabulary.word_rows)
    given = None if vectors is None else _checked(vectors, state, (1, 2)).reshape(-1, _size(state))
    shared = network.told(given[0]) if given is not None and len(given) == 1 else None
    count = 0
    for count, words in enumerate(texts, 1):
        if given is None:
            d = network.told(infer_one(state, words, count - 1).vectors[0])
        elif shared is None and count > len(given):
            raise ValueError(f"There are {len(given)} vectors, but more texts. Give one each.")
        else:
            d = network.told(given[count - 1]) if shared is None else shared
        parts = network.log_likelihoods(vocabulary.text(words, count - 1), d)
        yield np.nan_to_num(np.concatenate([np.zeros(0), *parts]), nan=unknown)
    if given is not None and shared is None and count < len(given):
        raise ValueError(f"There are {len(given)} vectors, but {count} texts.")


def generate(
    state: State, vector: Any, length: int, temperature: float, random: np.random.Generator
) -> list[str]:
    network, chosen = _network(state), list[int]()
    d = network.told(_checked(vector, state, (1,)))
    for logits in itertools.islice(network.continuations(d, chosen), length):
        # The largest of logits + T * Gumbel noise is a draw from softmax(logits / T).
        noise = temperature * random.gumbel(size=len(logits) - 1)
        chosen.append(1 + int(np.argmax(logits[1:] + noise)))
    return [state.vocabulary.words[word - 1] for word in chosen]


def _network(state: State) -> JointEncoder | Predictor:
    return state.derived(JointEncoder) if state.config.recipe == 1 else state.derived(Predictor)


def _size(state: State) -> int:
    return state.config.vector_size


def _checked(vectors: Any, state: State, axes: tuple[int, ...]) -> np.ndarray:
    shape = f"({_size(state)},)" + f" or (texts, {_size(state)})" * (2 in axes)
    try:
        array = np.asarray(vectors, np.float32)
    except (TypeError, ValueError):
        raise TypeError(f"Expected numbers of shape {shape}, as inference gives.") from None
    if array.ndim not in axes or array.shape[-1] != _size(state):
        raise ValueError(f"Expected numbers of shape {shape}, received {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError("A vector holds NaN or infinity. Give one from dv or infer_vector.")
    return array
