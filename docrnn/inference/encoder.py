"""Stage two: from a document's ids to the network's vector d. It changes no weight."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config
from docrnn.network.recurrence import Recurrence
from docrnn.network.weights import Arrays
from docrnn.text import segments
from docrnn.text.vocabulary import SLICE_TOKENS, Bag, Text, Vocabulary
from docrnn.training.batches import sentence_end_id

Item = tuple[Text, Bag]

_BLOCK_DOCUMENTS = 64  # small enough for a block's arrays to stay in the processor's cache
_BLOCK_TOKENS = 1 << 18
_GROUP_SEGMENTS = 256
_DENSE_FEATURES = 4096
# Rounding noise is all there is to a gradient this short; scaling it up would be no correction.
_SHORTEST_GRADIENT = 1e-3


def unit(rows: np.ndarray, floor: float = 1e-12) -> np.ndarray:
    """Scale each row to length 1. Rows shorter than `floor` stay short, and zero stays zero."""
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), floor)[:, None]


def pool(bags: Sequence[Bag], idf: np.ndarray, G: np.ndarray) -> np.ndarray:
    """(documents, vector_size): p = unit(sum of a_w G_w), or zero if no word is known."""
    if len(bags) == 1 and len(bags[0].features) <= _DENSE_FEATURES:
        return unit(bags[0].weights(idf)[None] @ G.take(bags[0].features, 0))
    return unit(bag_matrix(bags, idf) @ G)


def bag_matrix(bags: Sequence[Bag], idf: np.ndarray) -> csr_array:
    """(documents, features): the pooling weights a_w."""
    joined = Bag(*map(np.concatenate, zip(*bags, strict=True)))
    starts = np.cumsum([0, *(len(bag.features) for bag in bags)])
    return csr_array((joined.weights(idf), joined.features, starts), (len(bags), len(idf)))


class Encoder:
    """Deterministic, and safe from many threads.

    `constants` holds `idf`, and the fixed `negatives` with their `log_q`.
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, weights: Arrays, constants: Arrays
    ) -> None:
        self._config = config
        self._G, self._idf = np.asarray(weights["G"]), constants["idf"]
        self._sentence_end = sentence_end_id(config, vocabulary)
        self.recurrence = Recurrence(config, weights, constants["negatives"], constants["log_q"])

    def encode(self, items: Sequence[Item]) -> np.ndarray:
        """(documents, vector_size): each document's d, or zeros if it has no known word."""
        config = self._config
        if not config.pooling:
            return self._descend([text for text, _ in items])
        p = pool([bag for _, bag in items], self._idf, self._G)
        if not config.lm_weight:
            return p
        steps, most = config.bptt_steps, config.sampled_segments
        found = [
            (owner, (text, *span))
            for owner, (text, _) in enumerate(items)
            for span in segments.evenly_spaced(len(text), steps, most)
        ]
        hidden_term = self._gradient(found, p, output_term=False)
        return p - np.float32(config.step) * unit(hidden_term, _SHORTEST_GRADIENT)

    def encode_stream(self, items: Iterable[Item]) -> Iterator[np.ndarray]:
        """Yield the vectors of a stream of documents, a block at a time."""
        # BLAS spreads the products over the cores; Python threads on top measured slower.
        return map(self.encode, _blocks(items))

    def segments_of(self, text: Text) -> Iterator[segments.Segment]:
        """Yield all of a text's segments, as training cuts them."""
        steps = self._config.bptt_steps
        stride = SLICE_TOKENS // steps * steps
        for start in range(0, len(text), stride):
            stop = min(start + stride, len(text))
            for span in segments.cut(text, start, stop, steps, self._sentence_end):
                yield (text, *span)

    def _descend(self, texts: Sequence[Text]) -> np.ndarray:
        """Free vectors: from zero, down the whole gradient, in steps that shorten."""
        config = self._config
        d = np.zeros((len(texts), config.vector_size), np.float32)
        for number in range(config.descent_steps):
            found = ((n, s) for n, text in enumerate(texts) for s in self.segments_of(text))
            gradient = self._gradient(found, d, output_term=True)
            length = np.float32(config.step * (1 - number / config.descent_steps))
            if config.published:
                d -= length * unit(gradient, _SHORTEST_GRADIENT)
            else:  # d lives on the unit sphere
                gradient -= d * np.einsum("ij,ij->i", gradient, d)[:, None]
                d = unit(d - length * unit(gradient, _SHORTEST_GRADIENT))
        return d

    def _gradient(
        self, found: Iterable[tuple[int, segments.Segment]], d: np.ndarray, output_term: bool
    ) -> np.ndarray:
        """Sum the gradient for d over (document, segment) pairs, which come by document."""
        total = np.zeros_like(d)
        found = iter(found)
        while group := list(itertools.islice(found, _GROUP_SEGMENTS)):
            owners = np.array([owner for owner, _ in group])
            x, y = segments.stack([segment for _, segment in group])
            output, gradient = self.recurrence.gradient(x, y, d.take(owners, 0), output_term)
            if output is not None:
                gradient += output
            total += (np.arange(len(d))[:, None] == owners).astype(d.dtype) @ gradient
        return total


def _blocks(items: Iterable[Item]) -> Iterator[list[Item]]:
    block: list[Item] = []
    tokens = 0
    for item in items:
        block.append(item)
        tokens += len(item[0])
        if len(block) == _BLOCK_DOCUMENTS or tokens >= _BLOCK_TOKENS:
            yield block
            block, tokens = [], 0
    if block:
        yield block
