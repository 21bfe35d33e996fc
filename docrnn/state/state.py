"""All that a model has learned, as one unchanging value. A call makes a new one and swaps it in."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config
from docrnn.inference.encoder import Encoder, Item
from docrnn.inference.readout import Readout
from docrnn.network.weights import (
    Arrays,
    carried_over,
    fresh_optimizer,
    fresh_weights,
    unigram_bias,
)
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.vocabulary import Vocabulary
from docrnn.training.batches import NegativeSampler
from docrnn.training.schedule import Schedule, plan
from docrnn.utils.threads import capped

_REMEMBERED_CORPORA = 1000


class Seen(NamedTuple):
    """A corpus whose words have been counted."""

    documents: int
    passes: float


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """
    Attributes:
        constants: `idf`, `negatives` and `log_q`, which stage two reads.
        corpora: by fingerprint, so that training on one twice does not count it twice.
        updates: over the model's lifetime.
    """

    config: Config
    vocabulary: Vocabulary
    weights: Arrays
    optimizer: Arrays
    constants: Arrays
    readout: Readout
    corpora: dict[str, Seen] = dataclasses.field(default_factory=dict)
    updates: int = 0
    history: tuple[dict[str, float], ...] = ()
    tokenizer: str | None = None

    @classmethod
    def fresh(cls, config: Config, vocabulary: Vocabulary) -> "State":
        return cls(
            config,
            vocabulary,
            fresh_weights(config, vocabulary),
            fresh_optimizer(config, vocabulary),
            _constants(config, vocabulary),
            Readout.unfitted(config.vector_size),
        )

    def but(self, **changes: Any) -> "State":
        return dataclasses.replace(self, **changes)

    def grown(self, vocabulary: Vocabulary) -> "State":
        """Move to a vocabulary that holds this one; new features get fresh rows."""
        fresh, rows = State.fresh(self.config, vocabulary), self.vocabulary.rows_in(vocabulary)
        return self.but(
            vocabulary=vocabulary,
            weights=carried_over(self.weights, fresh.weights, rows),
            optimizer=carried_over(self.optimizer, fresh.optimizer, rows),
            constants=fresh.constants,
        )

    def counting(self, corpus: EncodedCorpus, for_training: bool = False) -> "State":
        """Take a corpus's counts into idf and the word priors. Each corpus counts once."""
        spool, old = corpus.spool, self.vocabulary
        # People build the vocabulary from everything, and then train on a part at a time.
        is_part = for_training and self.trained_elsewhere(corpus) + len(corpus) <= old.documents
        if is_part or spool.fingerprint in self.corpora:
            uncounted = old.frequencies == 0  # features that were added since
            counts = np.where(uncounted, corpus.counts, old.counts)
            frequencies = np.where(uncounted, corpus.frequencies, old.frequencies)
            counted = self.with_counts(counts, frequencies, old.documents)
        else:
            # Counts from a table of words probably describe this very corpus.
            merge: Any = np.add if old.documents else np.maximum
            counted = self.with_counts(
                merge(old.counts, corpus.counts),
                old.frequencies + corpus.frequencies,
                old.documents + len(corpus),
            )
        if spool.fingerprint in self.corpora:
            return counted
        recent = dict(list(self.corpora.items())[-_REMEMBERED_CORPORA:])
        same = not self.corpora or self.tokenizer == spool.tokenizer
        return counted.but(
            corpora={**recent, spool.fingerprint: Seen(len(corpus), 0.0)},
            tokenizer=spool.tokenizer if same else None,
        )

    def with_counts(self, counts: np.ndarray, frequencies: np.ndarray, documents: int) -> "State":
        vocabulary = dataclasses.replace(
            self.vocabulary, counts=counts, frequencies=frequencies, documents=documents
        )
        b_is_trained = self.config.published and self.updates
        return self.but(
            vocabulary=vocabulary,
            weights=self.weights | ({} if b_is_trained else {"b": unigram_bias(vocabulary)}),
            constants=_constants(self.config, vocabulary),
        )

    def trained_elsewhere(self, corpus: EncodedCorpus) -> int:
        """The number of documents in the other corpora that the model was trained on."""
        others = (seen for name, seen in self.corpora.items() if name != corpus.spool.fingerprint)
        return sum(seen.documents for seen in others if seen.passes)

    def schedule(self, corpus: EncodedCorpus, epochs: int | None = None) -> Schedule:
        config = dataclasses.replace(self.config, epochs=epochs or self.config.epochs)
        earlier = self.trained_elsewhere(corpus)
        passes = self.corpora[corpus.spool.fingerprint].passes
        share = earlier / (earlier + len(corpus))
        return plan(config, self.vocabulary, corpus.lengths(), passes, share)

    @cached_property
    def tempered(self) -> Config:
        """The config as training applies it to this much text."""
        return self.config.tempered(int(self.vocabulary.counts.sum()))

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.config, self.vocabulary, self.weights, self.constants)

    def item(self, words: Sequence[str], position: int = 0) -> Item:
        text = self.vocabulary.text(words, position)
        return text, self.vocabulary.bag(text)

    def infer_one(self, words: Sequence[str], position: int = 0) -> np.ndarray:
        d = self.encoder.encode([self.item(words, position)])
        return self.readout.apply(d, self.config)[0]

    def infer(self, texts: Iterable[Sequence[str]], workers: int) -> Iterator[np.ndarray]:
        """Yield the vectors of a stream of token lists, a block at a time."""
        items = (self.item(words, position) for position, words in enumerate(texts))
        with capped(workers):
            for d in self.encoder.encode_stream(items):
                yield self.readout.apply(d, self.config)


def _constants(config: Config, vocabulary: Vocabulary) -> Arrays:
    # Midpoints, not random draws: a text must get the same vector every time.
    negatives, log_q = NegativeSampler(vocabulary, config.negatives).draw(0.5)
    return {"idf": vocabulary.idf(), "negatives": negatives, "log_q": log_q}
