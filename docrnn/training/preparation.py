"""From a reading of the corpus, or a table of counts, to a state that is ready to train."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from docrnn.config import Config, checked
from docrnn.errors import NothingToLearnError
from docrnn.state import State
from docrnn.text import counting
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.counting import TrimRule
from docrnn.text.spool import Spool
from docrnn.text.vocabulary import Vocabulary
from docrnn.training import pretrained

logger = logging.getLogger(__name__)


def from_corpus(
    config: Config, old: State | None, spool: Spool, rule: TrimRule | None, start: Any
) -> tuple[State, EncodedCorpus, dict[str, int]]:
    """Return the new or grown state, the corpus in its ids, and the raw word counts.

    `start` holds pretrained word vectors for a new state, or is None.
    """
    counts = counting.count_words(spool, config.counting_limit)
    vocabulary = _with_words(config, old, counts, rule)
    if config.ngrams > 1:
        limits = config.ngram_min_count, config.max_ngrams
        vocabulary = vocabulary.with_ngrams(counting.choose_ngrams(spool, vocabulary, *limits))
    state = _state_for(config, old, vocabulary, start, spool.tokens)
    corpus = EncodedCorpus(spool, vocabulary)
    return state.counting(corpus), corpus, counts


def from_counts(
    config: Config, old: State | None, table: Any, rule: TrimRule | None, start: Any
) -> State:
    if not isinstance(table, Mapping):
        raise TypeError(f"word_freq must map words to counts, received {type(table).__name__}.")
    counts = {
        checked("Each word in word_freq", word, str): checked("Each count in word_freq", n, int)
        for word, n in table.items()
    }
    vocabulary = _with_words(config, old, counts, rule)
    total = vocabulary.counts.copy()
    np.add.at(total, vocabulary.ids(list(counts)), np.array(list(counts.values()), np.int64))
    state = _state_for(config, old, vocabulary, start, sum(counts.values()))
    return state.with_counts(total, vocabulary.frequencies, vocabulary.documents)


def check_has_documents(spool: Spool) -> None:
    if not spool.documents:
        raise NothingToLearnError(
            "The corpus is empty: it gave no documents. If it is a generator that was already "
            "read, make a new one."
        )


def check_has_words(state: State | None, config: Config) -> State:
    if state is None:
        raise NothingToLearnError("The model has no vocabulary yet. Call build_vocab first.")
    if state.vocabulary.words:
        return state
    raise NothingToLearnError(
        f"The vocabulary is empty: no word of the corpus passed min_count={config.min_count}, "
        f"max_final_vocab={config.max_final_vocab} and any trim_rule. "
        "Lower min_count, or give more text."
    )


def _with_words(
    config: Config, old: State | None, counts: Mapping[str, int], rule: TrimRule | None
) -> Vocabulary:
    vocabulary = old.vocabulary if old else Vocabulary.empty(config.ngrams)
    return vocabulary.with_words(counting.choose_words(counts, config, rule))


def _state_for(
    config: Config, old: State | None, vocabulary: Vocabulary, start: Any, tokens: int
) -> State:
    logger.info("vocabulary: %d words, %d n-grams", len(vocabulary.words), len(vocabulary.keys))
    if old:
        return old.but(config=config).grown(vocabulary)
    state = State.fresh(config, vocabulary)
    return (
        pretrained.seeded(state, start, tokens) if start is not None and vocabulary.words else state
    )
