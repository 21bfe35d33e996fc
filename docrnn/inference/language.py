"""What the language model says: how likely a text is, and new texts."""

import collections
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from docrnn.config import Config, checked
from docrnn.inference.descent import JointEncoder
from docrnn.inference.predictor import Predictor
from docrnn.state import State, check_has_words
from docrnn.text.vocabulary import UNKNOWN


def ready_to(call: str, state: State | None, config: Config) -> State:
    """Return `state` if it has a language model, with a warning if that is too weak for `call`."""
    if not config.lm_weight:
        raise ValueError(f"{call} needs the language model: train with lm_weight above 0.")
    state = check_has_words(state, config)
    if config.recipe == 2 and not state.language:
        raise ValueError(
            f"{call} needs the language model, and this model keeps only what vectors need, as "
            "in an index, after compact() or with lm_share=0. Train one: DocRNN(documents)."
        )
    if call != "generate" and config.pooling and not state.scoring:
        warnings.warn(
            f"{call} is little better than a bigram model here: this model has no n-gram "
            "counts. Train a new one, with lm_share above 0 and vector_size up to 2,048.",
            stacklevel=3,
        )
    return state


def score(
    state: State, texts: Iterable[Sequence[str]], vectors: Any, perplexity: bool, per_token: bool
) -> np.ndarray | list[np.ndarray]:
    """As `DocRNN.score`. Only a total without `vectors` covers the chance of the text's length."""
    if vectors is not None:
        found = _given(state, texts, vectors)
    else:
        found = (both[:-1, 1] if per_token else both.sum(1) for both in _spelled(state, texts))
    if per_token:
        return [np.exp(-values) if perplexity else values for values in found]
    totals = np.array([v.sum() / (max(1, len(v)) if perplexity else 1) for v in found], float)
    return np.exp(-totals) if perplexity else totals


def _spelled(state: State, texts: Iterable[Sequence[str]]) -> Iterator[np.ndarray]:
    """The log-likelihoods, where an unknown word also pays for its spelling, a byte at a time."""
    costs, spelled = state.derived(_byte_costs), collections.deque[list[tuple[int, float]]]()

    def encoded(words: Sequence[str], position: int) -> np.ndarray:
        ids = state.vocabulary.ids(words, position)
        unknown = np.flatnonzero(ids == UNKNOWN).tolist()
        spelled.append([(n, costs[_bytes([words[n]])].sum()) for n in unknown])
        return ids

    for both in network_of(state).log_likelihoods(map(encoded, texts, itertools.count())):
        for place, cost in spelled.popleft():
            both[place, 1] -= cost
        yield both


def _given(state: State, texts: Iterable[Sequence[str]], vectors: Any) -> Iterator[np.ndarray]:
    """Yield each token's log-probability among the known words, given a vector as well.

    `vectors` is one vector for all texts, or one for each.
    """
    network, vocabulary = network_of(state), state.vocabulary
    given = _checked(vectors, state, (1, 2)).reshape(-1, state.config.vector_size)
    encoded = map(vocabulary.ids, texts, itertools.count())
    told = map(network.told, given)
    for_each = itertools.repeat(next(told)) if len(given) == 1 else told
    # As unlikely as a word seen once, shared among a whole vocabulary.
    tokens = int(vocabulary.counts[: vocabulary.word_rows].sum())
    unknown = -math.log(max(tokens, 1000) * vocabulary.word_rows)
    for ids in encoded:
        if (d := next(for_each, None)) is None:
            raise ValueError(f"There are {len(given)} vectors, but more texts. Give one each.")
        yield np.nan_to_num(network.given(ids, d), nan=unknown)
    if len(given) > 1 and next(told, None) is not None:
        raise ValueError(f"There are {len(given)} vectors, but fewer texts. Give one each.")


def generate(
    state: State, vector: Any, length: int, temperature: float, seed: int | None
) -> list[str]:
    length, temperature = checked("length", length, int), checked("temperature", temperature, float)
    random = np.random.default_rng(checked("seed", seed, int, optional=True))
    network, chosen = network_of(state), list[int]()
    d = network.told(_checked(vector, state, (1,)))
    for logits in itertools.islice(network.continuations(d, chosen), length):
        # The largest of logits + T * Gumbel noise is a draw from softmax(logits / T).
        noise = temperature * random.gumbel(size=len(logits) - 1)
        chosen.append(1 + int(np.argmax(logits[1:] + noise)))
    return [state.vocabulary.words[word - 1] for word in chosen]


def network_of(state: State) -> JointEncoder | Predictor:
    return state.derived(JointEncoder) if state.config.recipe == 1 else state.derived(Predictor)


def _bytes(words: Iterable[str]) -> np.ndarray:
    """Each word in UTF-8, and then 255, which UTF-8 never uses."""
    ended = (word.encode("utf-8", "surrogatepass") + b"\xff" for word in words)
    return np.frombuffer(b"".join(ended), np.uint8)


def _byte_costs(state: State) -> np.ndarray:
    counts = np.bincount(_bytes(state.vocabulary.words), minlength=256) + 1
    return np.log(counts.sum() / counts)


def _checked(vectors: Any, state: State, axes: tuple[int, ...]) -> np.ndarray:
    size = state.config.vector_size
    shape = f"({size},)" + f" or (texts, {size})" * (2 in axes)
    try:
        array = np.asarray(vectors, np.float32)
    except (TypeError, ValueError):
        raise TypeError(f"Expected numbers of shape {shape}, as inference gives.") from None
    if array.ndim not in axes or array.shape[-1] != size:
        raise ValueError(f"Expected numbers of shape {shape}, received {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError("A vector holds NaN or infinity. Give one from dv or infer_vector.")
    return array
