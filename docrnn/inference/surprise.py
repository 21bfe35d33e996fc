"""How odd a text is, beside those that the model was trained on.

A token's *surprise* is the negative log of its probability, and prose is ranked by the mean.
Sequences have three *signals*: the mean, the worst token, and the distance to the nearest training
document by token counts. Each is measured against its spread among normal documents.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.inference.kneser_ney import KneserNey, codes_of
from docrnn.inference.language import network_of
from docrnn.state import State
from docrnn.text.vocabulary import UNKNOWN, Text
from docrnn.utils.matrices import unit
from docrnn.utils.streams import in_batches

MOST_COLUMNS = 512  # of a row of token counts; with more words, some share one

_BLOCK_TEXTS, _BLOCK_TOKENS = 1024, 1 << 18
_LEAST_SPREAD = 0.005  # normal runs can be nearly identical
_DISTANCE_WEIGHT, _WORST_WEIGHT = 0.6, 0.7


class Surprise(NamedTuple):
    """How odd a document is, and where it goes wrong."""

    score: float  # higher is odder
    position: int  # of the least expected token, from 0; the document's length if it is the end
    token: str | None  # None if the document ends too early


def surprises(state: State, texts: Iterable[Sequence[str]]) -> Iterator[Surprise]:
    numbered = enumerate(map(list, texts))  # copies, since a stream may reuse its list
    for block in in_batches(numbered, lambda pair: len(pair[1]), _BLOCK_TOKENS, _BLOCK_TEXTS):
        found, places = signals(state, [state.vocabulary.text(words, n) for n, words in block])
        scores = _combined(found, state.scoring.get("signals"))
        for (_, words), score, place in zip(block, scores.tolist(), places, strict=True):
            yield Surprise(score, place, words[place] if place < len(words) else None)


def signals(state: State, texts: Sequence[Text]) -> tuple[np.ndarray, list[int]]:
    """(texts, 3): the mean surprise, the worst, and the distance; and where each worst is."""
    # Some unknown word is often likely, but this one is no likelier than any of the corpus's.
    unknown = np.log(max(1, state.tokens * (1 - (state.coverage or 1))))
    extra = [unknown * np.append(text[:] == UNKNOWN, False) for text in texts]
    found = zip(network_of(state).log_likelihoods(texts), extra, strict=True)
    sharp = values = [more - both.sum(1) for both, more in found]
    distances = np.zeros(len(texts))
    if (normal := state.scoring.get("bags")) is not None:
        cosines = bags_of(texts, normal.shape[1]) @ unit(normal.astype(np.float32)).T
        distances = np.sqrt(np.maximum(2 - 2 * cosines.max(1), 1e-4))  # below that is rounding
        # A briefly trained network calls nothing impossible, so the counts get a say of their own.
        triples = zip(values, _counted(state, texts), extra, strict=True)
        sharp = [(own + more - counted) / 2 for own, counted, more in triples]
    means, worst = [own.mean() for own in values], [own.max() for own in sharp]
    return np.column_stack([means, worst, distances]), [int(own.argmax()) for own in sharp]


def _counted(state: State, texts: Sequence[Text]) -> list[np.ndarray]:
    """The log-probabilities by the n-gram counts alone."""
    sizes = np.array([len(text) for text in texts])
    codes = codes_of(np.concatenate([text[:] for text in texts]), sizes)
    return np.split(np.log(state.derived(KneserNey).predict(codes)[0]), np.cumsum(sizes + 1)[:-1])


def bags_of(texts: Sequence[Text], width: int) -> np.ndarray:
    """(texts, width): the logs of the token counts, in rows of length 1."""
    counts = [np.bincount(text[:] % width, minlength=width) for text in texts]
    return unit(np.log1p(counts, dtype=np.float32))


def _combined(found: np.ndarray, normal: np.ndarray | None) -> np.ndarray:
    if normal is None:
        return found[:, 0]
    mean, _, distance = ((found - normal.mean(0)) / (normal.std(0) + _LEAST_SPREAD)).T
    # Every long, varied trace has some unlikely token, so only one far beyond those counts.
    beyond = found[:, 1] - np.quantile(normal[:, 1], 0.99) - normal[:, 0].mean()
    return mean + _DISTANCE_WEIGHT * distance + _WORST_WEIGHT * np.maximum(beyond, 0)
