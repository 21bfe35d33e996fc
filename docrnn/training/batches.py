"""Turn documents into training batches, each renumbered into a small vocabulary of its own.

Batch n depends on the seed and on n alone, so a resumed run and every worker make the same one.
"""

import math
from typing import NamedTuple

import numpy as np

from docrnn.config import Config
from docrnn.text import segments
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.vocabulary import UNKNOWN, Vocabulary
from docrnn.training.schedule import Schedule, pieces_of

NOISE_POWER = 0.75  # negatives are drawn in proportion to count ** this
_SHUFFLE_STREAM, _BATCH_STREAM = 2, 3
_FEWEST_FEATURES = 256  # a long document's bag is never split finer than this
_NEVER = -1e4  # a logit for what must not be predicted


class Entries(NamedTuple):
    """A sparse (documents, features) matrix, ordered by document."""

    document: np.ndarray
    feature: np.ndarray
    weight: np.ndarray

    def where(self, chosen: np.ndarray) -> "Entries":
        return Entries(*(column[chosen] for column in self))


class Batch(NamedTuple):
    """One update's input. Ids are positions in `features`, which starts with `words`."""

    features: np.ndarray  # (features,), the rows of G that the update touches
    words: np.ndarray  # (words,), the rows of L and U
    topic_bias: np.ndarray  # (features,)
    pooled: Entries
    targets: Entries
    noise: np.ndarray  # (documents, vector_size)
    own: np.ndarray  # (documents, vector_size): r, or the free vector
    x: np.ndarray  # (steps, segments)
    y: np.ndarray  # (steps, segments)
    y_weight: np.ndarray  # (steps, segments), zero where nothing is predicted
    segment_document: np.ndarray  # (segments,)
    negatives: np.ndarray  # (negatives,)
    log_q: np.ndarray  # (negatives,)

    def share(self, number: int, shares: int) -> "Batch":
        """Keep one replica's documents. The vocabulary stays whole, so gradients simply add up."""
        if shares == 1:
            return self
        size = -(-len(self.own) // shares)
        first = min(number * size, len(self.own))

        def mine(documents: np.ndarray) -> np.ndarray:
            return (first <= documents) & (documents < first + size)

        def entries(whole: Entries) -> Entries:
            part = whole.where(mine(whole.document))
            return part._replace(document=part.document - first)

        def rows(whole: np.ndarray) -> np.ndarray:  # padded with idle documents
            part = whole[first : first + size]
            return np.pad(part, [(0, size - len(part)), (0, 0)])

        def columns(whole: np.ndarray) -> np.ndarray:  # one idle segment, so none is ever empty
            return np.insert(whole[..., mine(self.segment_document)], 0, 0, axis=-1)

        return self._replace(
            pooled=entries(self.pooled),
            targets=entries(self.targets),
            noise=rows(self.noise),
            own=rows(self.own),
            x=columns(self.x),
            y=columns(self.y),
            y_weight=columns(self.y_weight),
            segment_document=columns(self.segment_document - first),
        )


class NegativeSampler:
    """Draws one word from each of `count` equal slices of the noise distribution."""

    def __init__(self, vocabulary: Vocabulary, count: int) -> None:
        self._shares = vocabulary.word_shares(NOISE_POWER)
        self._cumulative = np.cumsum(self._shares)
        self._count = count

    def draw(self, offsets: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Return the words and the log of their expected counts; offsets lie in [0, 1)."""
        quantiles = (np.arange(self._count) + offsets) / self._count
        words = self._cumulative[:-1].searchsorted(quantiles, side="right").astype(np.int32)
        expected = np.maximum(self._shares[words] * self._count, 1e-30)
        return words, np.log(expected).astype(np.float32)


class Batcher:
    """Makes the batches of one call of `train`. `salt` makes each call's differ."""

    def __init__(
        self,
        config: Config,
        vocabulary: Vocabulary,
        corpus: EncodedCorpus,
        schedule: Schedule,
        salt: int,
    ) -> None:
        self._config, self._corpus, self._schedule, self._salt = config, corpus, schedule, salt
        self._size, self._word_rows = vocabulary.size, vocabulary.word_rows
        self._sentence_end = sentence_end_id(config, vocabulary)
        self._sampler = NegativeSampler(vocabulary, config.negatives)
        self._idf = vocabulary.idf()
        self._piece_ends = np.cumsum(pieces_of(corpus.lengths(), schedule.piece_tokens))
        self._order = (-1, np.zeros(0, int))
        # A feature's prior, over its chance to be in a batch: corrects the in-batch softmax.
        frequencies = np.maximum(corpus.frequencies, 1)
        absent = (1 - np.minimum(frequencies / self._piece_ends[-1], 1)) ** schedule.batch_pieces
        self._topic_bias = np.log((frequencies * self._idf + 1e-9) / (1 - absent)).astype("f4")
        self._topic_bias[UNKNOWN] = _NEVER

    def batch(self, update: int) -> tuple[np.ndarray, Batch]:
        """Return the numbers of the batch's documents, and the batch, with `own` left at zero."""
        config = self._config
        random = config.random(_BATCH_STREAM, self._salt, update)
        documents, parts, counts = self._pieces(update)
        targets, weights = self._bags(documents, parts, counts)
        x, y, owners = self._segments(documents, parts, random)
        negatives, log_q = self._sampler.draw(random.random(config.negatives))

        is_word = np.full(self._size, config.published)  # the full softmax reads every word
        is_word[x] = is_word[y] = is_word[negatives] = True
        is_other = np.zeros(self._size, bool)
        is_other[targets.feature] = True
        words = is_word.nonzero()[0].astype(np.int32)
        features = np.concatenate([words, (is_other & ~is_word).nonzero()[0]], dtype=np.int32)
        local = np.empty(self._size, np.int32)
        local[features] = np.arange(len(features))

        targets = targets._replace(feature=local[targets.feature])
        shape = (len(documents), config.vector_size)
        spread = np.float32(config.noise * config.vector_size**-0.5)
        return documents, Batch(
            features=features,
            words=words,
            topic_bias=self._topic_bias[features],
            pooled=targets.where(self._kept(targets.document, random)),
            targets=targets._replace(weight=targets.weight * weights[targets.document]),
            noise=random.standard_normal(shape, np.float32) * spread,
            own=np.zeros(shape, np.float32),
            x=local[x],
            y=local[y],
            y_weight=(y != UNKNOWN) * weights[owners],
            segment_document=owners,
            negatives=local[negatives],
            log_q=log_q,
        )

    def _pieces(self, update: int) -> tuple[np.ndarray, list[int], list[int]]:
        """Each piece's document, its number within that, and the document's count of pieces."""
        number, place = divmod(update, self._schedule.batches_a_pass)
        if self._order[0] != number:
            random = self._config.random(_SHUFFLE_STREAM, self._salt, number)
            self._order = (number, random.permutation(self._piece_ends[-1]))
        pieces = np.sort(self._order[1][place :: self._schedule.batches_a_pass])
        documents = self._piece_ends.searchsorted(pieces, side="right")
        firsts = np.where(documents > 0, self._piece_ends[documents - 1], 0)
        return (
            documents,
            (pieces - firsts).tolist(),
            (self._piece_ends[documents] - firsts).tolist(),
        )

    def _bags(
        self, documents: np.ndarray, parts: list[int], counts: list[int]
    ) -> tuple[Entries, np.ndarray]:
        """Each piece's features with their weights a_w, and each piece's weight in the losses."""
        features, weights, totals = [], [], []
        for document, part, count in zip(documents.tolist(), parts, counts, strict=True):
            bag = self._corpus.bag(document)
            a = bag.weights(self._idf)
            totals.append(a.sum())
            # The pieces of a long document deal out its bag, so each draws on all of its text.
            stride = min(count, 1 + len(a) // _FEWEST_FEATURES)
            chosen = slice(part % stride, None, stride) if self._config.pooling else slice(0)
            features.append(bag.features[chosen])
            weights.append(a[chosen] * (stride / count))
        owners = np.repeat(np.arange(len(documents), dtype=np.int32), list(map(len, features)))
        damping = np.maximum(np.array(totals, np.float32), 1) ** -self._config.length_power
        return Entries(owners, np.concatenate(features), np.concatenate(weights)), damping

    def _kept(self, owners: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Choose the features to pool: a random share, and at least one for each document."""
        kept = random.random(len(owners)) < self._config.keep
        sizes = np.bincount(owners)
        bare = (sizes > 0) & (np.bincount(owners[kept], minlength=len(sizes)) == 0)
        kept[(np.cumsum(sizes) - sizes)[bare] + random.integers(sizes[bare])] = True
        return kept

    def _segments(
        self, documents: np.ndarray, parts: list[int], random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A random share of the pieces' segments: x, y, and each segment's piece."""
        config, size = self._config, self._schedule.piece_tokens
        texts = list(map(self._corpus.text, documents.tolist() if config.lm_weight else []))
        bounds = [
            segments.bounds(
                text, start, min(start + size, len(text)), config.bptt_steps, self._sentence_end
            )
            for text, start in zip(texts, (part * size for part in parts), strict=False)
        ]
        counts = np.array([len(own) - 1 for own in bounds], int)
        ends = np.cumsum(counts)
        fewest = config.fewest_lm_tokens // config.bptt_steps
        wanted = max(fewest, math.ceil(counts.sum() * config.lm_share))
        chosen = np.sort(random.permutation(counts.sum())[:wanted])
        owners = ends.searchsorted(chosen, side="right").astype(np.int32)
        places = zip(owners.tolist(), (chosen - (ends - counts)[owners]).tolist(), strict=True)
        x, y = segments.stack([(texts[n], bounds[n][k], bounds[n][k + 1]) for n, k in places])
        return x, y, owners


def sentence_end_id(config: Config, vocabulary: Vocabulary) -> int | None:
    """None if segments have a fixed length; -1, which no token has, if the mark is no word."""
    return None if config.sentence_end is None else vocabulary.index.get(config.sentence_end, -1)
