"""How much work a call of `train` does, in what batches, and at what rates."""

import dataclasses
import math

import numpy as np

from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.segments import LONGEST_SENTENCE

PIECE_TOKENS = 2048  # a longer document is spread over several batches
_BATCH_TOKENS, _BATCH_PIECES = 1 << 15, 512
_BATCHES_A_PASS = 32  # small corpora get small batches, to have this many
_FEWEST_UPDATES = 60
# By recipe. The passes are for 3 million tokens; they fall as the fifth root, from 6 to 1.
_PASSES, _GPU_WIDTHS = {1: 3, 2: 2.2}, {1: 1, 2: 4}
_FULL_SOFTMAX_LOGITS = 1 << 24
_FINAL_RATE = 0.1
_DECAY_EVERY = 5  # updates; each time costs a pass over the rows


@dataclasses.dataclass(frozen=True)
class Schedule:
    """The plan of one call.

    A *piece* is a document, or a part of a long one. `epochs` only divides the updates into the
    rounds that callbacks see; `passes` sets their number.
    """

    piece_tokens: int
    batch_pieces: int
    batches_a_pass: int
    full_passes: float  # what this corpus deserves in all
    passes_before: float  # what earlier calls gave it
    passes: float
    epochs: int
    new_share: float  # of all documents so far, those in this corpus

    @property
    def updates(self) -> int:
        return max(self._needed_updates, self.epochs)

    @property
    def _needed_updates(self) -> int:
        return math.ceil(self.passes * self.batches_a_pass)

    @property
    def only_refines(self) -> bool:
        """Whether the corpus has had its due already."""
        return self.passes_before >= self.full_passes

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
        before, after = (
            min(1.0, p / self.full_passes) for p in (self.passes_before, self.passes_after(updates))
        )
        return after - before

    def decay_share(self, update: int) -> float:
        """The update's share of a whole run's weight decay, which is paid in instalments."""
        if update % _DECAY_EVERY:
            return 0.0
        per_update = self.effort(self.updates) / max(self.updates, _FEWEST_UPDATES)
        return _DECAY_EVERY * self.new_share * per_update


def pieces_of(lengths: np.ndarray, piece_tokens: int) -> np.ndarray:
    """(documents,): how many pieces each document has; an empty one has none."""
    return -(-lengths // piece_tokens)


def plan(
    state: State, corpus: EncodedCorpus, epochs: int | None = None, on_gpu: bool = False
) -> Schedule:
    """Plan a call of `train` on a corpus that `state` has counted."""
    config, lengths, earlier = state.config, corpus.lengths(), state.trained_elsewhere(corpus)
    passes_before = state.corpora[corpus.spool.fingerprint].passes
    trained_share = earlier / (earlier + len(corpus))
    width = _GPU_WIDTHS[config.recipe] if on_gpu else 1
    piece_tokens, batch_tokens = PIECE_TOKENS, width * _BATCH_TOKENS
    if config.published:
        piece_tokens = 2 * LONGEST_SENTENCE
        batch_tokens = min(batch_tokens, _FULL_SOFTMAX_LOGITS // state.vocabulary.word_rows)
    pieces = max(1, int(pieces_of(lengths, piece_tokens).sum()))
    tokens = max(1, int(lengths.sum()))
    largest = min(width * _BATCH_PIECES, max(1, batch_tokens * pieces // tokens))
    batch_pieces = min(largest, max(8, pieces // _BATCHES_A_PASS))
    batches_a_pass = -(-pieces // batch_pieces)

    full_passes = config.passes
    if full_passes is None:
        # A small addition to a large model is no small corpus: it gets the whole's passes.
        scale = 1 / (1 - trained_share)
        usual = min(6, max(1, round(_PASSES[config.recipe] * (3e6 / (tokens * scale)) ** 0.2)))
        fewest = math.ceil(_FEWEST_UPDATES / (batches_a_pass * scale))
        full_passes = max(usual * (1 if config.pooling else 2), fewest)
    # Once a corpus has had its due, a further call refines it with one gentle pass.
    passes = config.passes or max(full_passes - passes_before, 1.0)
    return Schedule(
        piece_tokens=piece_tokens,
        batch_pieces=batch_pieces,
        batches_a_pass=batches_a_pass,
        full_passes=float(full_passes),
        passes_before=passes_before,
        passes=float(passes),
        epochs=epochs or config.epochs or min(math.ceil(full_passes), 5),
        new_share=1 - trained_share,
    )
