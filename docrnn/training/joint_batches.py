"""Recipe 1's batches: the topic loss's, with segments of the same documents and their own rows."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Stream
from docrnn.network.joint import draw_negatives
from docrnn.state import State
from docrnn.text import segments
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.vocabulary import UNKNOWN
from docrnn.training.schedule import Schedule
from docrnn.training.topic_batches import TABLE_RATE, Pieces, TopicBatch, TopicBatcher, padded_rows
from docrnn.utils.matrices import unit
from docrnn.utils.scratch import ScratchArray

_FREE_START = 0.1  # the length of a new free vector


class JointBatch(NamedTuple):
    """One update's input. Ids are positions in the topic batch's features."""

    topic: TopicBatch
    documents: np.ndarray  # (pieces,), their numbers in the corpus
    words: np.ndarray  # (words,), the rows of L and U; the features begin with them
    own: np.ndarray  # (pieces, vector_size): r, or the free vector
    x: np.ndarray  # (steps, segments)
    y: np.ndarray  # (steps, segments)
    y_weight: np.ndarray  # (steps, segments), zero where nothing is predicted
    owners: np.ndarray  # (segments,), each one's piece
    negatives: np.ndarray  # (negatives,)
    log_q: np.ndarray  # (negatives,)
    numbers: np.ndarray  # the factor on every rate, and the lifetime's updates with this one

    def share(self, number: int, shares: int) -> "JointBatch":
        first = number * (size := -(-len(self.own) // shares))
        mine = (first <= self.owners) & (self.owners < first + size)
        x, y, y_weight, owners = (  # with one idle segment, so that none is ever empty
            np.insert(whole[..., mine], 0, 0, axis=-1)
            for whole in (self.x, self.y, self.y_weight, self.owners - first)
        )
        topic, own = self.topic.share(number, shares), padded_rows(self.own, first, size)
        return self._replace(topic=topic, own=own, x=x, y=y, y_weight=y_weight, owners=owners)

    def work(self) -> dict[str, float]:
        return self.topic.work() | {"lm_mass": float(self.y_weight.sum())}


class JointBatcher(TopicBatcher):
    """Also keeps each document's own row on disk, so that no device holds the corpus.

    A last column holds the row's Adagrad sum.
    """

    def __init__(
        self, state: State, corpus: EncodedCorpus, schedule: Schedule, own: ScratchArray
    ) -> None:
        super().__init__(state, corpus, schedule)
        self._sentence_end = segments.sentence_end_id(state.config, state.vocabulary)
        self._vocabulary, self._own = state.vocabulary, own
        own.grow(len(corpus) if state.config.lm_weight else 0)

    def joint_batch(self, update: int) -> JointBatch:
        """Its `own` is left at zero: those rows are known only after the step before it."""
        config, pieces = self.config, self._pieces(update)
        random = config.random(Stream.BATCHES, self._salt, update)
        x, y, owners = self._segments(pieces, random)
        negatives, log_q = draw_negatives(self._vocabulary, random.random(config.negatives))
        is_word = np.full(len(self._idf), config.published)  # the full softmax reads every word
        is_word[x] = is_word[y] = is_word[negatives] = True
        words = is_word.nonzero()[0]
        topic, local = self._topic_batch(update, pieces, words, random)
        weights = (y != UNKNOWN) * pieces.damping[owners]
        numbers = np.array([self._schedule.rate(update), self._salt + update + 1], np.float32)
        language = (local[x], local[y], weights, owners, local[negatives], log_q, numbers)
        return JointBatch(topic, pieces.documents, words, np.zeros_like(topic.noise), *language)

    def step(self, batch: JointBatch, take: Callable[[JointBatch], Any]) -> Any:
        """Let `take` train on the batch with its own rows, and move them by the gradient."""
        if not len(self._own):
            return take(batch)[0]
        config, rows = self.config, self._own.take(batch.documents)
        own, squares = rows[:, :-1], rows[:, -1]
        if not config.pooling:
            own[squares == 0] = _FREE_START * unit(batch.topic.noise[squares == 0])
        losses, gradient = take(batch._replace(own=own))
        gradient, rate = gradient[: len(rows)], float(batch.numbers[0])
        if config.pooling:
            own[:] = 0.5 * own - config.step * unit(gradient)
        else:
            squares += np.vecdot(gradient, gradient)
            own -= TABLE_RATE * rate * gradient / np.sqrt(squares[:, None] + 1e-12)
        self._own.put(batch.documents, rows)
        return losses

    def _segments(
        self, pieces: Pieces, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A random share of the pieces' segments: x, y, and each segment's piece."""
        config, size = self.config, self._schedule.piece_tokens
        texts = list(map(self._corpus.text, pieces.documents.tolist() if config.lm_weight else []))
        bounds = [
            segments.bounds(
                text, start, min(start + size, len(text)), config.bptt_steps, self._sentence_end
            )
            for text, start in zip(texts, (pieces.parts * size).tolist(), strict=False)
        ]
        counts = np.array([len(own) - 1 for own in bounds], int)
        ends = np.cumsum(counts)
        fewest = config.fewest_lm_tokens // config.bptt_steps
        wanted = max(fewest, math.ceil(counts.sum() * config.lm_share))
        chosen = np.sort(random.permutation(counts.sum())[:wanted])
        owners = ends.searchsorted(chosen, side="right")
        places = zip(owners.tolist(), (chosen - (ends - counts)[owners]).tolist(), strict=True)
        x, y = segments.stack([(texts[n], bounds[n][k], bounds[n][k + 1]) for n, k in places])
        return x, y, owners
