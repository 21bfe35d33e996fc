"""Start the language model as a bigram model, which takes far less time to count than to learn."""

import numpy as np

from docrnn.config import Stream
from docrnn.network.language_model import START, symbol_table
from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.vocabulary import UNKNOWN
from docrnn.utils.matrices import Arrays, leading_axes, rotation
from docrnn.utils.threads import capped

_COUNTED_TOKENS, _COUNTED_LENGTH = 1_000_000, 100_000
_DISCOUNT = 0.75
_SPREAD = 0.4  # of what the counts put in L; tanh is still nearly linear there
_KEPT_NOISE = 0.6  # of L's random start, which keeps apart words that have the same successors
_RIDGE = 0.01


def started_from_bigrams(state: State, corpus: EncodedCorpus) -> Arrays:
    """Set L, U and b so that `softmax(U tanh(L x) + b)` is near the shares of what follows x."""
    random, hidden = state.config.random(Stream.BIGRAMS), state.config.hidden_size
    counts = _pair_counts(state, corpus, random)
    lifts, prior = _kneser_ney(counts)
    seen = counts.sum(1, keepdims=True) + 1
    trust = np.sqrt(seen)
    wanted = trust * lifts
    with capped(1):
        rows = _low_rank(wanted * (counts.sum(0) + 1) ** 0.25, hidden, random) / trust
        rows *= _SPREAD / max(np.sqrt((seen * rows**2).sum() / seen.sum() / hidden), 1e-6)
        L = rows + _KEPT_NOISE * state.language["L"]
        h = trust * np.tanh(L, dtype=np.float32)
        ridge = _RIDGE * np.sum(h**2) / hidden * np.eye(hidden)
        U = np.linalg.solve(h.T @ h + ridge, h.T @ wanted).T
    fitted = {"L": L, "U": U, "b": np.log(prior)}
    return state.language | {name: array.astype(np.float32, "C") for name, array in fitted.items()}


def _pair_counts(state: State, corpus: EncodedCorpus, random: np.random.Generator) -> np.ndarray:
    """(rows of L, symbols): how often each symbol follows each, in a sample of the documents."""
    shuffled, symbols = random.permutation(corpus.lengths().nonzero()[0]), len(state.language["b"])
    ids, sizes = corpus.openings(shuffled, _COUNTED_LENGTH, _COUNTED_TOKENS)
    y = symbol_table(state.language["words"], state.vocabulary)[ids]
    x = np.roll(y, 1)
    x[np.cumsum(sizes) - sizes] = START % (symbols + 1)
    pairs = np.bincount((x * symbols + y)[ids != UNKNOWN], minlength=(symbols + 1) * symbols)
    return pairs.reshape(-1, symbols).astype(np.float32)


def _kneser_ney(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's logit above the prior, zero if it was never seen; and that prior."""
    occurs = np.sign(counts)
    prior = occurs.sum(0) + 0.1
    prior /= prior.sum()
    spared = _DISCOUNT * occurs.sum(1, keepdims=True) + 1
    return np.log1p((counts - _DISCOUNT * occurs) / (spared * prior)), prior


def _low_rank(matrix: np.ndarray, width: int, random: np.random.Generator) -> np.ndarray:
    """The left factor of a randomised SVD, turned so that its columns are about equally long."""
    rank = min(width, matrix.shape[1])
    sketch = random.standard_normal((len(matrix), rank), np.float32)
    left = matrix @ np.linalg.qr(matrix.T @ (matrix @ (matrix.T @ sketch))).Q
    variances, axes = leading_axes(left.T @ left, rank)
    halved = axes / (variances + 1e-6 * variances[0] + 1e-12) ** 0.25
    return left @ halved @ rotation(random.standard_normal((rank, width)))  # type: ignore[no-any-return]
