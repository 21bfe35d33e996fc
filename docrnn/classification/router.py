"""All that a classifier has learned, as one unchanging value, and the answers that it gives."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from docrnn.classification.blending import Decision, HeldOut
from docrnn.classification.familiarity import Scale, Sketches, signals
from docrnn.classification.features import Ngrams, Text, batches, hashed
from docrnn.classification.heads import Blend
from docrnn.classification.labels import Labels
from docrnn.classification.recurrent import Network
from docrnn.classification.texts import Cleaning, checked
from docrnn.inference.encoder import Encoder
from docrnn.model import DocRNN

_HUNCH = 1e-4  # what is left of the evidence without a known word: only enough to break the tie


class Answers(NamedTuple):
    texts: list[Text]  # as the classifier read them
    decision: Decision
    known: np.ndarray  # (texts,), whether each holds a known word
    familiarities: np.ndarray  # (texts,); 1 or 0, as `known`, unless they were asked for


@dataclasses.dataclass(frozen=True, eq=False)
class Router:
    model: DocRNN  # makes the vectors, and holds no documents
    own_tokens: bool  # whether it learned from token lists, rather than from strings
    cleaning: Cleaning
    ngrams: Ngrams
    blend: Blend
    network: Network | None
    mix: np.ndarray  # (2,), the weights of the blend's logits and the network's
    cut: float | None  # with several labels a text, the logit at which one applies
    sizes: np.ndarray  # (classes,), each one's labelled texts
    labelled: int
    labels: Labels
    held_out: HeldOut
    sketches: Sketches | None  # a classifier of format 1 has neither this nor the scale
    scale: Scale | None

    @cached_property
    def encoder(self) -> Encoder:
        return self.model._encoder()

    def answers(self, texts: Any, with_familiarity: bool = False) -> Iterator[Answers]:
        """Answer a stream, a batch at a time."""
        for batch in batches(map(self._prepared, checked(texts))):
            words = [self.encoder.tokens(text) for text in batch]
            counts, terms = hashed(words), self.ngrams.matrix(batch)
            known = np.diff(self.ngrams.words.weigh(counts).indptr) > 0
            for row in np.flatnonzero(~known):
                known[row] = bool(self.encoder.known_words(words[row]))
            own = self.blend.scores(terms, self.encoder.encode(words, warn=False))
            familiarities, several = known.astype(float), self.cut is not None
            if with_familiarity and self.sketches and self.scale:
                nearness = self.sketches.nearness(self.ngrams, terms, counts, own.argmax(1))
                familiarities *= self.scale.shares(signals(own, nearness, several))
            logits = self._mixed(own, batch) * np.where(known | several, 1, _HUNCH)[:, None]
            yield Answers(batch, Decision.of(logits, self.cut), known, familiarities)

    def logits(self, texts: list[Text]) -> np.ndarray:
        """Return (texts, classes) for one batch of prepared texts."""
        vectors = self.encoder.encode(texts, warn=False)
        return self._mixed(self.blend.scores(self.ngrams.matrix(texts), vectors), texts)

    def _mixed(self, own: np.ndarray, texts: list[Text]) -> np.ndarray:
        return self.mix[0] * own + self.mix[1] * (self.network.scores(texts) if self.network else 0)

    def _prepared(self, text: Text) -> Text:
        return list(self.encoder.tokens(text)) if self.own_tokens else self.cleaning(text)
