"""Notice new documents that speak of what the model never saw."""

import math
from collections import Counter

from docrnn.readers.markup import readable
from docrnn.search.storage.embedding import Embedder

_MOST_READ, _OPENING = 5000, 5000  # documents, and characters of each
# A word seen once in training is unknown, and so is one seen never: texts of the same kind as the
# training texts have about twice their share of unknown words.
_USUAL_RISE, _MARGIN, _DEVIATIONS = 2, 0.01, 3
_UNSTATED_COVERAGE = 0.95


class Drift:
    """The words of the documents that it is shown, and which of them the model lacks."""

    def __init__(self) -> None:
        self._documents = self._words = 0
        self._unknown = Counter[str]()
        self._coverage = 1.0

    def see(self, embedder: Embedder, text: str) -> None:
        self._documents += 1
        if self._documents <= _MOST_READ:
            embedder.check_tokenizer()
            state, own = embedder.encoder.state, embedder.cleaner.strip(readable(text)[:_OPENING])
            # Every day brings new order numbers, and no model is the better for knowing them.
            words = [w for w in embedder.encoder.tokens(own) if not any(map(str.isdigit, w))]
            self._words += len(words)
            self._unknown.update(word for word in words if word not in state.vocabulary.index)
            self._coverage = state.coverage or _UNSTATED_COVERAGE

    def warning(self) -> str | None:
        usual = 1 - self._coverage**_USUAL_RISE
        expected, unknown = (usual + _MARGIN) * self._words, self._unknown.total()
        if unknown <= expected + _DEVIATIONS * math.sqrt(expected) or unknown < 10:
            return None
        examples = ", ".join(repr(word[:30]) for word, _ in self._unknown.most_common(5))
        return (
            f"The new documents have drifted from what the model knows: it lacks "
            f"{unknown / self._words:.0%} of their words, such as {examples}, where up to "
            f"{usual:.0%} is usual. Keywords still find them, but vectors may not."
        )
