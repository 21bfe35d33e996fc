"""What the language model says: how likely a text is, and new texts."""

import collections
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from docrnn.inference.descent import JointEncoder
from docrnn.inference.kneser_ney import unigram_shares
from docrnn.inference.predictor import Predictor
from docrnn.state import State
from docrnn.text.vocabulary import UNKNOWN, Text


def scores(
    state: State, texts: Iterable[Sequence[str]], vectors: Any, with_ends: bool
) -> Iterator[np.ndarray]:
    """Yield the log-probabilities of each text's tokens. With `vectors`, no end is scored.

    `with_ends`, each includes the chance that the text goes on, and one more is for the end.
    """
    if vectors is not None:
        return _given(state, texts, vectors)
    return (both.sum(1) if with_ends else both[:-1, 1] for both in _spelled(state, texts))


def log_likelihoods(state: State, texts: Iterable[Text]) -> Iterator[np.ndarray]:
    """As `Predictor.log_likelihoods`, for either recipe. All unknown tokens count as one."""
    network = _network(state)
    if isinstance(network, Predictor):
        yield from network.log_likelihoods(texts, None)
        return
    # Recipe 1 predicts only known words, so the end and the unknown token keep a fixed chance.
    end, unknown = unigram_shares(state)[:2]
    unknown /= 1 - end
    for text in texts:
        words = _told(network, text, np.zeros(_size(state), np.float32))
        words = np.nan_to_num(words + math.log1p(-unknown), nan=math.log(unknown))
        goes_on = np.full(len(words), math.log1p(-end))
        yield np.column_stack([np.append(goes_on, math.log(end)), np.append(words, 0)])


def _spelled(state: State, texts: Iterable[Sequence[str]]) -> Iterator[np.ndarray]:
    """As `log_likelihoods`, but an unknown word also pays for its spelling, a byte at a time."""
    costs, spelled = state.derived(_byte_costs), collections.deque[list[tuple[int, float]]]()

    def encoded(words: Sequence[str], position: int) -> np.ndarray:
        ids = state.vocabulary.ids(words, position)
        unknown = np.flatnonzero(ids == UNKNOWN).tolist()
        spelled.append([(n, costs[_bytes([words[n]])].sum()) for n in unknown])
        return ids

    for both in log_likelihoods(state, map(encoded, texts, itertools.count())):
        for place, cost in spelled.popleft():
            both[place, 1] -= cost
        yield both


def _given(state: State, texts: Iterable[Sequence[str]], vectors: Any) -> Iterator[np.ndarray]:
    """Yield each token's log-probability among the known words, given a vector as well.

    `vectors` is one vector for all texts, or one for each.
    """
    network, vocabulary = _network(state), state.vocabulary
    given = _checked(vectors, state, (1, 2)).reshape(-1, _size(state))
    encoded = map(vocabulary.ids, texts, itertools.count())
    told = map(network.told, given)
    for_each = itertools.repeat(next(told)) if len(given) == 1 else told
    # As unlikely as a word seen once, shared among a whole vocabulary.
    tokens = int(vocabulary.counts[: vocabulary.word_rows].sum())
    unknown = -math.log(max(tokens, 1000) * vocabulary.word_rows)
    for ids in encoded:
        if (d := next(for_each, None)) is None:
            raise ValueError(f"There are {len(given)} vectors, but more texts. Give one each.")
        yield np.nan_to_num(_told(network, ids, d), nan=unknown)
    if len(given) > 1 and next(told, None) is not None:
        raise ValueError(f"There are {len(given)} vectors, but fewer texts. Give one each.")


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


def _told(network: JointEncoder | Predictor, text: Text, d: np.ndarray) -> np.ndarray:
    """The text's words alone, with NaN for an unknown one."""
    if isinstance(network, Predictor):
        return next(network.log_likelihoods([text], d))[:-1, 1]
    return np.concatenate([np.zeros(0), *network.log_likelihoods(text, d)])


def _bytes(words: Iterable[str]) -> np.ndarray:
    """Each word in UTF-8, and then 255, which UTF-8 never uses."""
    ended = (word.encode("utf-8", "surrogatepass") + b"\xff" for word in words)
    return np.frombuffer(b"".join(ended), np.uint8)


def _byte_costs(state: State) -> np.ndarray:
    counts = np.bincount(_bytes(state.vocabulary.words), minlength=256) + 1
    return np.log(counts.sum() / counts)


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
