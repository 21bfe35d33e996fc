"""The recurrent network: its words, what it is trained on, and its scores."""

import collections
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from docrnn.classification.features import Text, words_and_marks
from docrnn.network import gru
from docrnn.state import State
from docrnn.utils.matrices import Arrays, leading_axes, unit

_ENDS = 128  # tokens read at each end of a text
_WIDTH = 128
_MOST_WORDS = 30_000
_BATCH, _PASSES, _LEAST_PASSES, _UPDATES = 128, 4, 2, (100, 350)
_RATE, _LAST_RATE = 0.012, 0.0025
_WORD_DROPOUT = 0.15
_LEAST_TEXTS, _LEAST_IN_CLASS, _SHORT = 2000, 30, 50


class Network(NamedTuple):
    rows: dict[str, int]  # each word's, in the table
    arrays: Arrays
    mix: np.ndarray = np.array([0.7, 0.4])  # the weights of the heads' logits, and of its own

    @classmethod
    def of(cls, words: list[str], *rest: Any) -> "Network":
        return cls({word: row for row, word in enumerate(words, gru.UNKNOWN + 1)}, *rest)

    def ids(self, text: Text) -> np.ndarray:
        tokens = words_and_marks(text)
        tokens = tokens if len(tokens) <= 2 * _ENDS else [*tokens[:_ENDS], *tokens[-_ENDS:]]
        return np.array([self.rows.get(t, gru.UNKNOWN) for t in tokens] or [gru.UNKNOWN], np.int32)

    def mixed(self, logits: np.ndarray, texts: Sequence[Text]) -> np.ndarray:
        """Join the heads' logits, (texts, classes), with its own."""
        own = gru.logits(self.arrays, list(map(self.ids, texts)))
        return self.mix[0] * logits + self.mix[1] * own


def pays(texts: Sequence[Text], classes: int) -> bool:
    """It needs many labels. On long texts or sequences the heads know all that it learns."""
    if len(texts) < max(_LEAST_TEXTS, _LEAST_IN_CLASS * classes):
        return False
    return bool(np.mean([len(words_and_marks(t)) for t in texts[:: len(texts) // 500]]) < _SHORT)


def train(
    state: State,
    texts: Sequence[Text],
    labels: np.ndarray,
    held: np.ndarray,
    random: np.random.Generator,
    settings: dict[str, Any],
) -> tuple[Network, np.ndarray]:
    """Return the network, and its scores for the `held` rows from before it was shown them."""
    from docrnn.training.tf import runtime

    runtime.start(settings["workers"], device := settings["device"], keras=True)
    from docrnn.training.tf.classifier import Learner

    start, used = _untrained(state, texts, random)
    table, ids = start.arrays["table"], list(map(start.ids, texts))
    others = np.setdiff1d(np.arange(len(texts)), held)
    each_pass = len(others) / _BATCH
    updates = int(max(_LEAST_PASSES * each_pass, np.clip(_PASSES * each_pass, *_UPDATES)))
    first = _batches(ids, labels, others, updates, random)
    # The held rows are learned last, among as many of the others, lest those be forgotten.
    mixed = np.concatenate([held, random.permutation(others)[: len(held)]])
    last = _batches(ids, labels, mixed, math.ceil(2 * len(mixed) / _BATCH), random)
    rates = np.concatenate([_RATE * _arch(len(first)), _LAST_RATE * _arch(len(last))])
    learner = Learner(table[:used], labels.max() + 1, rates, int(random.integers(2**31)), device)

    def trained(batches: list[tuple[np.ndarray, np.ndarray]]) -> Arrays:
        arrays = learner.train(batches)
        return arrays | {"table": np.vstack([arrays["table"], table[used:]]).astype(np.float16)}

    early = trained(first)
    if not len(held):
        return start._replace(arrays=early), np.empty((0, labels.max() + 1), np.float32)
    return start._replace(arrays=trained(last)), gru.logits(early, [ids[row] for row in held])


def _untrained(
    state: State, texts: Sequence[Text], random: np.random.Generator
) -> tuple[Network, int]:
    """Return a table that starts from the model's, and how many of its rows the texts use."""
    known = {word: row for row, word in enumerate(state.vocabulary.words, 1)}
    counts = collections.Counter(token for text in texts for token in words_and_marks(text))
    used = [word for word, n in counts.most_common(_MOST_WORDS) if n > 1 or word in known]
    words = list(dict.fromkeys([*used, *known]))[:_MOST_WORDS]
    rows = np.array([0, 0, *(known.get(word, 0) for word in words)])
    vectors = unit(np.asarray(state.weights["G"][rows], np.float32))
    trained = vectors[: len(used) + 2]
    vectors -= trained.mean(0)
    table = vectors @ leading_axes(trained.T @ trained, _WIDTH)[1]
    table[rows == 0] = random.normal(0, 0.3 * table.std() + 0.01, table[rows == 0].shape)
    return Network.of(words, {"table": table}), len(trained)


def _batches(
    ids: list[np.ndarray],
    labels: np.ndarray,
    rows: np.ndarray,
    count: int,
    random: np.random.Generator,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Make `count` padded batches of texts of like length, with some of their words hidden."""
    sizes, groups = np.array([len(text) for text in ids]), list[np.ndarray]()
    while len(groups) < count:
        order = rows[np.argsort(sizes[rows] * random.uniform(0.9, 1.1, len(rows)))]
        parts = np.array_split(order, math.ceil(len(rows) / _BATCH))
        groups += [parts[n] for n in random.permutation(len(parts))]
    batches = []
    for group in groups[:count]:
        real = np.arange(sizes[group].max()) < sizes[group, None]
        padded = np.full(real.shape, gru.PADDING, np.int32)
        padded[real] = np.concatenate([ids[row] for row in group])
        padded[real & (random.random(real.shape) < _WORD_DROPOUT)] = gru.UNKNOWN
        batches.append((padded, labels[group].astype(np.int32)))
    return batches


def _arch(updates: int) -> np.ndarray:
    """A short rise to 1, and a cosine down to 0."""
    progress = (np.arange(updates) + 0.5) / updates
    return np.minimum(progress / 0.03, 0.5 + 0.5 * np.cos(np.pi * progress))
