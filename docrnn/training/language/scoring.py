"""Gather what `score` and `surprise` read beside the network: counts, and what is normal."""

import numpy as np

from docrnn.config import Stream
from docrnn.inference import surprise
from docrnn.inference.kneser_ney import LONGEST, codes_of
from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training.choices import is_symbolic
from docrnn.training.language.ngrams import counted
from docrnn.utils.matrices import Arrays, sample

_COUNTED_TOKENS, _MOST_COUNTED, _COUNTED_LENGTH = 1_000_000, 10_000_000, 100_000
_LONGEST_IN_PROSE = 4
_TOPIC_WEIGHT = 7.0
_TOKENS_READ, _NETWORK_SHARES = (30_000, 400_000), (0.3, 0.6)
_FEWEST_HELD, _MOST_HELD, _HELD_TOKENS = 10, 1000, 200_000
_MOST_BAGS = 4000


class Scoring:
    """The counting needs no trained network, so it can go on while that trains."""

    def __init__(self, state: State, corpus: EncodedCorpus) -> None:
        self._old = state.scoring if state.trained_elsewhere(corpus) else {}
        self._is_symbolic = not self._old["weights"][1] if self._old else is_symbolic(corpus)
        enough = np.clip(
            state.config.lm_share * corpus.spool.tokens, _COUNTED_TOKENS, _MOST_COUNTED
        )
        shuffled = state.config.random(Stream.NGRAMS).permutation(len(corpus))
        self._ids, self._sizes = corpus.openings(shuffled, _COUNTED_LENGTH, int(enough))
        self._counts = self._counted(0)

    def arrays(self, state: State, tokens_read: float) -> Arrays:
        """`state` has the network, which has just read this many tokens."""
        share = np.interp(np.log(tokens_read), np.log(_TOKENS_READ), _NETWORK_SHARES)
        share = max(share, self._old["weights"][0]) if self._old else share
        # A sequence that goes wrong must not be excused by its own beginning.
        weights = np.array([share, 0 if self._is_symbolic else _TOPIC_WEIGHT], np.float32)
        normal = self._normal(state, weights) if self._is_symbolic else {}
        return self._old | self._counts | normal | {"weights": weights}

    def _counted(self, first: int) -> Arrays:
        """Count the sampled documents from the `first` on."""
        codes = codes_of(self._ids[self._sizes[:first].sum() :], self._sizes[first:])
        return counted(codes, LONGEST if self._is_symbolic else _LONGEST_IN_PROSE, self._old)

    def _normal(self, state: State, weights: np.ndarray) -> Arrays:
        """The documents' token counts; and the signals of a fifth of them, judged by the rest."""
        texts = np.split(self._ids, np.cumsum(self._sizes)[:-1])[: 5 * _MOST_BAGS]
        enough = int(np.cumsum(self._sizes).searchsorted(_HELD_TOKENS))
        held = min(len(texts) // 5, _MOST_HELD, max(_FEWEST_HELD, enough))
        if held < _FEWEST_HELD:
            return {}
        width = min(state.vocabulary.word_rows, surprise.MOST_COLUMNS)
        old = self._old.get("bags", np.zeros((0, width), np.float16))
        bags = np.vstack([surprise.bags_of(texts, old.shape[1]).astype(np.float16), old])
        others = self._counted(held) | {"weights": weights, "bags": _distinct(bags[held:])}
        signals = surprise.signals(state.but(scoring=others), texts[:held])[0].astype(np.float32)
        signals = np.vstack([signals, self._old.get("signals", signals[:0])])
        return {"bags": _distinct(bags), "signals": signals[:_MOST_HELD]}


def _distinct(rows: np.ndarray) -> np.ndarray:
    return sample(np.array([*{row.tobytes(): row for row in rows}.values()]), _MOST_BAGS)
