"""All that a classifier has learned, as one unchanging value, and the probabilities it gives."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from docrnn.classification.blending import HeldOut
from docrnn.classification.features import Ngrams, Text, batches, words_and_marks
from docrnn.classification.heads import Blend
from docrnn.classification.recurrent import Network
from docrnn.classification.texts import checked, cleaned
from docrnn.cleaning import Cleaner
from docrnn.inference.encoder import Encoder
from docrnn.model import DocRNN

_HUNCH = 1e-4  # what is left of the evidence without a known word: only enough to break the tie


class Answers(NamedTuple):
    texts: list[Text]  # as the classifier read them
    probabilities: np.ndarray  # (texts, classes)
    known: np.ndarray  # (texts,), whether each holds a known word


@dataclasses.dataclass(frozen=True, eq=False)
class Router:
    """
    Attributes:
        model: Makes the vectors. It holds no documents.
        own_tokens: Whether it learned from token lists, rather than from strings.
        sizes: (classes,), each one's labelled texts.
        mix: (2,), the weights of the blend's logits and the network's.
    """

    model: DocRNN
    own_tokens: bool
    boilerplate: Cleaner
    ngrams: Ngrams
    blend: Blend
    sizes: np.ndarray
    held_out: HeldOut
    network: Network | None
    mix: np.ndarray

    @cached_property
    def encoder(self) -> Encoder:
        return self.model._encoder()

    def answers(self, texts: Any) -> Iterator[Answers]:
        """Answer a stream, a batch at a time."""
        for batch in batches(map(self._prepared, checked(texts))):
            words = [self.encoder.tokens(text) for text in batch]
            known = self.ngrams.know_a_word(words)
            for row in np.flatnonzero(~known):
                known[row] = bool(self.encoder.known_words(words[row]))
            logits = self.logits(batch, words) * np.where(known, 1, _HUNCH)[:, None]
            yield Answers(batch, softmax(logits, 1), known)

    def logits(self, texts: list[Text], words: Any = None) -> np.ndarray:
        """Return (texts, classes) for one batch of prepared texts, and their `words` if at hand."""
        vectors = self.encoder.encode(words or texts, warn=False)
        logits = self.mix[0] * self.blend.scores(self.ngrams.matrix(texts), vectors)
        if self.network:
            logits += self.mix[1] * self.network.scores(list(map(words_and_marks, texts)))
        return logits

    def _prepared(self, text: Text) -> Text:
        if self.own_tokens:
            return list(self.encoder.tokens(text))
        return cleaned(text, self.boilerplate)
