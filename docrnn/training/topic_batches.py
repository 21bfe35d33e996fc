"""Turn documents into batches for the topic loss, each renumbered into a vocabulary of its own.

Batch n depends on the seed and on n alone, so a resumed run and every worker make the same one.
"""

from typing import NamedTuple

import numpy as np

from docrnn.config import Stream
from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.vocabulary import UNKNOWN
from docrnn.training.schedule import Schedule, piece_starts
from docrnn.utils.matrices import spans

TABLE_RATE = 0.3
_FEWEST_FEATURES = 256  # a long document's bag is never split finer than this
_NEVER = -1e4  # a logit for what must not be predicted


class Pieces(NamedTuple):
    """A batch's documents, or parts of long ones, and the features that each holds."""

    documents: np.ndarray  # (pieces,)
    parts: np.ndarray  # (pieces,), each one's number within its document
    damping: np.ndarray  # (pieces,), its weight in the losses
    owners: np.ndarray  # (entries,), ascending
    features: np.ndarray  # (entries,)
    weights: np.ndarray  # (entries,), a_w


class TopicBatch(NamedTuple):
    """One update's input."""

    features: np.ndarray  # (features,), the rows of G that the update touches
    bias: np.ndarray  # (features,)
    places: np.ndarray  # (entries, 2): a piece, and a position in `features`
    pooled: np.ndarray  # (entries,), zero for a feature that is left out
    targets: np.ndarray  # (entries,)
    noise: np.ndarray  # (pieces, vector_size)
    numbers: np.ndarray  # the factor on the logits, the rate, and the weight decay

    def share(self, number: int, shares: int) -> "TopicBatch":
        """Keep one replica's pieces. The features stay whole, so gradients simply add up."""
        first = number * (size := -(-len(self.noise) // shares))
        mine = (first <= self.places[:, 0]) & (self.places[:, 0] < first + size)
        return self._replace(
            places=self.places[mine] - [first, 0],
            pooled=self.pooled[mine],
            targets=self.targets[mine],
            noise=padded_rows(self.noise, first, size),
        )

    def work(self) -> dict[str, float]:
        """What the update adds to the totals. Only its matrix products count as flops."""
        flops = 6.0 * self.noise.size * len(self.features)
        return {"topic_mass": float(self.targets.sum()), "flops": flops}


def padded_rows(whole: np.ndarray, first: int, size: int) -> np.ndarray:
    """`size` rows from `first`; idle ones make up the number, so that no share is empty."""
    part = whole[first : first + size]
    return np.pad(part, [(0, size - len(part)), (0, 0)])


class TopicBatcher:
    """Makes the batches of one call of `train`. The state's updates make each call's differ."""

    def __init__(self, state: State, corpus: EncodedCorpus, schedule: Schedule) -> None:
        self.config, self._corpus, self._schedule = state.tempered, corpus, schedule
        self._salt, self._idf = state.updates, state.constants["idf"]
        self._starts = piece_starts(corpus.lengths(), schedule.piece_tokens)
        self._order = (-1, np.zeros(0, int))
        # A feature's prior, over its chance to be in a batch: corrects the in-batch softmax.
        frequencies = np.maximum(corpus.frequencies, 1)
        absent = (1 - np.minimum(frequencies / self._starts[-1], 1)) ** schedule.batch_pieces
        self._bias = np.log((frequencies * self._idf + 1e-9) / (1 - absent)).astype("f4")
        self._bias[UNKNOWN] = _NEVER

    def batch(self, update: int) -> TopicBatch:
        random = self.config.random(Stream.BATCHES, self._salt, update)
        batch = self._topic_batch(update, self._pieces(update), np.zeros(0, int), random)[0]
        # oneDNN keeps a megabyte for each shape that it meets, so the unknown token fills a few.
        step = 1 << max(0, len(batch.features).bit_length() - 5)
        idle = -len(batch.features) % step if len(batch.features) else 1  # none would abort it
        features = np.append(batch.features, np.full(idle, UNKNOWN))
        return batch._replace(features=features, bias=self._bias[features])

    def _topic_batch(
        self, update: int, pieces: Pieces, first: np.ndarray, random: np.random.Generator
    ) -> tuple[TopicBatch, np.ndarray]:
        """Also return each feature's position in the batch, whose features begin with `first`."""
        config, schedule = self.config, self._schedule
        is_other = np.zeros(len(self._idf), bool)
        is_other[pieces.features], is_other[first] = True, False
        features = np.concatenate([first, is_other.nonzero()[0]])
        local = np.empty(len(self._idf), int)
        local[features] = np.arange(len(features))
        pooled = pieces.weights * self._kept(pieces.owners, random)
        noise = random.standard_normal((len(pieces.documents), config.vector_size), np.float32)
        noise *= np.float32(config.noise * config.vector_size**-0.5)
        decay = config.weight_decay * schedule.decay_share(update)
        numbers = np.array([config.scale, TABLE_RATE * schedule.rate(update), decay], np.float32)
        places = np.stack([pieces.owners, local[pieces.features]], axis=1)
        targets = pieces.weights * pieces.damping[pieces.owners]
        bias = self._bias[features]
        return TopicBatch(features, bias, places, pooled, targets, noise, numbers), local

    def _pieces(self, update: int) -> Pieces:
        number, place = divmod(update, self._schedule.batches_a_pass)
        if self._order[0] != number:
            random = self.config.random(Stream.SHUFFLE, self._salt, number)
            self._order = (number, random.permutation(self._starts[-1]))
        pieces = np.sort(self._order[1][place :: self._schedule.batches_a_pass])
        documents = self._starts.searchsorted(pieces, side="right") - 1
        firsts = self._starts[documents]
        parts, counts = pieces - firsts, self._starts[documents + 1] - firsts

        bag, starts = self._corpus.bags(documents)
        sizes, weights = np.diff(starts), bag.weights(self._idf)
        owners = np.repeat(np.arange(len(documents)), sizes)
        totals = np.bincount(owners, weights, len(documents)).astype(np.float32)
        damping = np.maximum(totals, 1) ** np.float32(-self.config.length_power)
        # The pieces of a long document deal out its bag, so each draws on all of its text.
        strides = np.minimum(counts, 1 + sizes // _FEWEST_FEATURES)
        dealt = spans(strides - parts % strides, sizes) % strides[owners] == 0
        dealt &= self.config.pooling
        weights *= (strides / counts).astype(np.float32)[owners]
        return Pieces(documents, parts, damping, owners[dealt], bag.features[dealt], weights[dealt])

    def _kept(self, owners: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Choose the features to pool: a random share, and at least one for each document."""
        kept = random.random(len(owners)) < self.config.keep
        sizes = np.bincount(owners)
        bare = (sizes > 0) & (np.bincount(owners[kept], minlength=len(sizes)) == 0)
        kept[(np.cumsum(sizes) - sizes)[bare] + random.integers(sizes[bare])] = True
        return kept
