"""What the corpus decides in recipe 2. Each choice follows one of its statistics, smoothly."""

import math

import numpy as np

from docrnn.config import Config, Stream
from docrnn.state import Choice, State
from docrnn.text.encoded import EncodedCorpus
from docrnn.utils.hashing import scramble

_SHORT, _LONG = 12, 100  # distinct words in a document
_ALPHABET = 300  # the commonest tokens: sequences consist of them, and prose does not
_SEQUENCE_ORDER, _SHORT_ORDER = 1.5, 0.3
_NEGLIGIBLE_ORDER = 0.1
_SIGNIFICANT = (2.0, 6.0)  # standard errors: from no order to plain order
_TESTED_TOKENS, _TESTED_LENGTH = 200_000, 1000
_SPECTRAL_TOKENS = 200_000  # with more, in long texts, the topic view does better alone
_WORD_VECTOR_TRUST = 0.15  # no lesson corrects them, and they mistake jargon for ordinary words
_TAUGHT_TOKENS = 300_000  # with more, the corpus begins to know better than the teacher


def choosing(state: State, corpus: EncodedCorpus) -> State:
    """Let the corpus make the choices that no earlier corpus has fixed."""
    trust = 1.0 if state.teacher else _WORD_VECTOR_TRUST
    choices = choose(state.config, corpus, trust * ("taught" in state.optimizer))
    return state.but(choices=choices | state.choices if state.updates else choices)


def choose(config: Config, corpus: EncodedCorpus, taught: float) -> dict[str, Choice]:
    """`taught` is the trust in the pretrained view: 1 for a teacher, and 0 if there is none."""
    sizes, tokens = corpus.bag_sizes(), corpus.spool.tokens
    distinct = float(sizes[sizes > 0].mean())
    long = _ramp(math.log(distinct), math.log(_SHORT), math.log(_LONG))
    length = f"a document has {distinct:.0f} distinct words"
    both = f"{length}, and the corpus {tokens:,} tokens"
    choices = {
        "order": _order(config, corpus, long, length),
        "spectral": Choice(
            config.spectral * min(1, _SPECTRAL_TOKENS / tokens) ** (0.3 * long), both
        ),
        "emphasis": Choice(0.5 * (1 - long), length),
        "whitening": Choice(config.tempered(int(corpus.counts.sum())).whitening * long, both),
    }
    if taught:
        weight = taught * config.taught * min(1.0, _TAUGHT_TOKENS / tokens) ** 0.5
        choices["taught"] = Choice(weight, f"the corpus has {tokens:,} tokens of its own")
    return choices


def _order(config: Config, corpus: EncodedCorpus, long: float, length: str) -> Choice:
    if config.order is not None:
        return Choice(config.order, "it was given")
    if not config.lm_weight:
        return Choice(0.0, "lm_weight=0 switches the recurrence off")
    # A bag of words says little where the same few symbols come again and again in each document.
    common, words = _common_share(corpus), corpus.word_rows
    repeats = float(corpus.counts[:words].sum() / corpus.frequencies[:words].sum())
    sequence = _SEQUENCE_ORDER * _ramp(common, 0.75, 0.95) * _ramp(repeats, 1.15, 2.0)
    short = _SHORT_ORDER * (1 - _ramp(long, 0.1, 0.6))
    if max(sequence, short) < _NEGLIGIBLE_ORDER:
        return Choice(0.0, f"{length}, and word order adds nothing to the topic of such texts")
    evidence = _ramp(_order_evidence(config, corpus), *_SIGNIFICANT)
    if evidence * max(sequence, short) < _NEGLIGIBLE_ORDER:
        return Choice(0.0, "the tokens follow one another much as they would by chance")
    if sequence < short:
        return Choice(evidence * short, f"the texts are short: {length}")
    reason = f"{common:.0%} of the tokens are among the {_ALPHABET} commonest"
    return Choice(evidence * sequence, f"{reason}, and a document repeats each {repeats:.1f} times")


def is_symbolic(corpus: EncodedCorpus) -> bool:
    """Whether a few symbols, each used often, make up the corpus: events or notes, not prose."""
    symbols = min(_ALPHABET, int(np.count_nonzero(corpus.counts[: corpus.word_rows])))
    return _common_share(corpus) >= 0.9 and corpus.spool.tokens >= 20 * symbols


def _common_share(corpus: EncodedCorpus) -> float:
    commonest = np.sort(corpus.counts[: corpus.word_rows])[-_ALPHABET:]
    return float(commonest.sum()) / corpus.spool.tokens


def _order_evidence(config: Config, corpus: EncodedCorpus) -> float:
    """How far runs of two or three tokens are from those of shuffled texts, in standard errors."""
    random = config.random(Stream.ORDER_TEST)
    ids, sizes = corpus.openings(random.permutation(len(corpus)), _TESTED_LENGTH, _TESTED_TOKENS)
    ids, owners = ids.astype(np.uint64), np.repeat(np.arange(len(sizes)), sizes)
    runs = texts = np.stack([ids, ids[np.argsort(owners + random.random(len(ids)))]])
    scores = []
    for gap in (1, 2):
        runs = scramble(runs[:, :-1]) + texts[:, gap:]
        kinds, slots = np.unique(runs[:, owners[gap:] == owners[:-gap]], return_inverse=True)
        real, shuffled = (np.bincount(s, minlength=len(kinds)) for s in slots.reshape(2, -1))
        counts = real + shuffled
        excess = np.sum((real - shuffled) ** 2 / counts - 1)  # chi-squared, less its expectation
        scores.append(float(excess / np.sqrt(1 + 2 * np.sum(1 - 1 / counts))))
    return max(scores)


def _ramp(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`."""
    return min(1.0, max(0.0, (value - low) / (high - low)))
