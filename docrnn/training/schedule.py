"""How much work a call of `train` does, in what batches, and at what rates."""

import math

import numpy as np

from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.segments import LONGEST_SENTENCE

_PIECE_TOKENS = 2048  # a longer document is spread over several batches
_BATCH_TOKENS, _BATCH_PIECES = 1 << 15, 512
_BATCHES_A_PASS = 32  # small corpora get small batches, to have this many
_FEWEST_UPDATES = 60
# By recipe. The passes are for 3 million tokens; they fall as the fifth root, from 6 to 1.
_PASSES, _GPU_WIDTHS = {1: 3, 2: 2.2}, {1: 1, 2: 4}
_FULL_SOFTMAX_LOGITS = 1 << 24
_FINAL_RATE = 0.1
_DECAY_EVERY = 5  # updates; each time costs a pass over the rows


class Schedule:
    """The plan of one call of `train`, on a corpus that `state` has counted.

    A *piece* is a document, or a part of a long one. `epochs` only divides the updates into the
    rounds that callbacks see; `passes` sets their number.

    Attributes:
        full_passes: what this corpus deserves in all.
        passes_before: what earlier calls gave it.
        only_refines: whether it has had its due already.
        new_share: of all documents so far, those in this corpus.
    """

    def __init__(
        self, state: State, corpus: EncodedCorpus, epochs: int | None = None, on_gpu: bool = False
    ) -> None:
        config, lengths, earlier = state.config, corpus.lengths(), state.trained_elsewhere(corpus)
        width = _GPU_WIDTHS[config.recipe] if on_gpu else 1
        self.piece_tokens, batch_tokens = _PIECE_TOKENS, width * _BATCH_TOKENS
        if config.published:
            self.piece_tokens = 2 * LONGEST_SENTENCE
            batch_tokens = min(batch_tokens, _FULL_SOFTMAX_LOGITS // state.vocabulary.word_rows)
        pieces = max(1, int(piece_starts(lengths, self.piece_tokens)[-1]))
        tokens = max(1, int(lengths.sum()))
        largest = min(width * _BATCH_PIECES, max(1, batch_tokens * pieces // tokens))
        self.batch_pieces = min(largest, max(8, pieces // _BATCHES_A_PASS))
        self.batches_a_pass = -(-pieces // self.batch_pieces)

        self.new_share = 1 - earlier / (earlier + len(corpus))
        scale = 1 / self.new_share  # a small addition to a large model gets the whole's passes
        usual = min(6, max(1, round(_PASSES[config.recipe] * (3e6 / (tokens * scale)) ** 0.2)))
        fewest = math.ceil(_FEWEST_UPDATES / (self.batches_a_pass * scale))
        self.full_passes = float(config.passes or max(usual * (1 if config.pooling else 2), fewest))
        self.passes_before = state.corpora[corpus.spool.fingerprint].passes
        self.only_refines = self.passes_before >= self.full_passes
        # Once a corpus has had its due, a further call refines it with one gentle pass.
        self.passes = config.passes or max(self.full_passes - self.passes_before, 1.0)
        self.epochs = epochs or config.epochs or min(math.ceil(self.full_passes), 5)
        self._needed_updates = math.ceil(self.passes * self.batches_a_pass)
        self.updates = max(self._needed_updates, self.epochs)

    def epoch_end(self, epoch: int) -> int:
        """The number of updates that are done when the epoch, counted from 0, ends."""
        return (epoch + 1) * self.updates // self.epochs

    def passes_after(self, updates: int) -> float:
        return self.passes_before + self.passes * updates / self.updates

    def rate(self, update: int) -> float:
        """The factor on every learning rate: it falls as the corpus gets its due, then stays.

        A new corpus starts at 1 again. Adagrad's sums keep the well-known words in their places.
        """
        progress = min(1.0, self.passes_after(update) / self.full_passes)
        # Updates that only fill up the epochs must not train harder; Adagrad travels as √updates.
        padding = math.sqrt(self._needed_updates / self.updates)
        return padding * (1 - (1 - _FINAL_RATE) * progress)

    def effort(self, updates: int) -> float:
        """The share of a whole run's learning that the call's first `updates` make."""
        after = min(1.0, self.passes_after(updates) / self.full_passes)
        return after - min(1.0, self.passes_before / self.full_passes)

    def decay_share(self, update: int) -> float:
        """The update's share of a whole run's weight decay, which is paid in instalments."""
        if update % _DECAY_EVERY:
            return 0.0
        per_update = self.effort(self.updates) / max(self.updates, _FEWEST_UPDATES)
        return _DECAY_EVERY * self.new_share * per_update


def piece_starts(lengths: np.ndarray, piece_tokens: int) -> np.ndarray:
    """(documents + 1,): the number of each one's first piece. An empty document has none."""
    return np.append(0, np.cumsum(-(-lengths // piece_tokens)))
