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


def scoring_arrays(state: State, corpus: EncodedCorpus, tokens_read: float) -> Arrays:
    """`state` has the network, which has just read this many tokens."""
    config, old = state.config, state.scoring if state.trained_elsewhere(corpus) else {}
    is_prose = old["weights"][1] if old else not is_symbolic(corpus)
    share = np.interp(np.log(tokens_read), np.log(_TOKENS_READ), _NETWORK_SHARES)
    share = max(share, old["weights"][0]) if old else share
    # A sequence that goes wrong must not be excused by its own beginning.
    arrays = old | {"weights": np.array([share, _TOPIC_WEIGHT if is_prose else 0], np.float32)}
    enough = int(np.clip(config.lm_share * corpus.spool.tokens, _COUNTED_TOKENS, _MOST_COUNTED))
    shuffled = config.random(Stream.NGRAMS).permutation(len(corpus))
    ids, sizes = corpus.openings(shuffled, _COUNTED_LENGTH, enough)
    counts = counted(codes_of(ids, sizes), _LONGEST_IN_PROSE if is_prose else LONGEST, old)
    return arrays | counts | ({} if is_prose else _normal(state, arrays, ids, sizes))


def _normal(state: State, old: Arrays, ids: np.ndarray, sizes: np.ndarray) -> Arrays:
    """The documents' token counts; and the signals of a fifth of them, judged by the rest."""
    ends = np.cumsum(sizes)
    texts = np.split(ids, ends[:-1])[: 5 * _MOST_BAGS]
    held = min(len(texts) // 5, _MOST_HELD, max(_FEWEST_HELD, int(ends.searchsorted(_HELD_TOKENS))))
    if held < _FEWEST_HELD:
        return {}
    width = min(state.vocabulary.word_rows, surprise.MOST_COLUMNS)
    bags = old.get("bags", np.zeros((0, width), np.float16))
    bags = np.vstack([surprise.bags_of(texts, bags.shape[1]).astype(np.float16), bags])
    others = counted(codes_of(ids[ends[held - 1] :], sizes[held:]), LONGEST, old)
    others |= {"weights": old["weights"], "bags": _distinct(bags[held:])}
    signals = surprise.signals(state.but(scoring=others), texts[:held])[0].astype(np.float32)
    signals = np.vstack([signals, old.get("signals", signals[:0])])
    return {"bags": _distinct(bags), "signals": signals[:_MOST_HELD]}


def _distinct(rows: np.ndarray) -> np.ndarray:
    return sample(np.array([*{row.tobytes(): row for row in rows}.values()]), _MOST_BAGS)
