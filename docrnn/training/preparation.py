"""From a reading of the corpus, or a table of counts, to a state that is ready to train."""

import contextlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config, checked
from docrnn.state import Readout, State
from docrnn.text import counting
from docrnn.text.counting import TrimRule
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.spool import Spool
from docrnn.text.vocabulary import Vocabulary
from docrnn.training import pretrained
from docrnn.training.checkpoints import config_to_resume
from docrnn.utils.threads import capped

logger = logging.getLogger(__name__)


class Start(NamedTuple):
    """What a vocabulary is built on."""

    config: Config
    old: State | None  # the state to grow
    source: pretrained.Source | None  # what a new state learns from
    rule: TrimRule | None

    @classmethod
    def of(cls, config: Config, old: State | None, source: Any, rule: TrimRule | None) -> "Start":
        if rule is not None and not callable(rule):
            raise TypeError(f"trim_rule must be a function, received {type(rule).__name__}.")
        return cls(config, old, None if old else pretrained.opened(source, config.workers), rule)

    def with_corpus(
        self, spool: Spool, checkpoint: Path | None
    ) -> tuple[State, EncodedCorpus, dict[str, int]]:
        """Return the new or grown state, the corpus in its ids, and the raw word counts."""
        config = self.config if self.old else config_to_resume(self.config, checkpoint)
        with capped(config.workers), contextlib.ExitStack() as on_failure:
            counts = counting.count_words(spool, config.counting_limit)
            vocabulary, known = self._with_words(config, counts)
            if config.ngrams > 1:
                limits = config.ngram_min_count, config.max_ngrams
                ngrams = counting.choose_ngrams(spool, vocabulary, *limits)
                vocabulary = vocabulary.with_ngrams(ngrams)
            corpus = on_failure.enter_context(contextlib.closing(EncodedCorpus(spool, vocabulary)))
            state = self._state_for(config, vocabulary).counting(corpus)
            if known and self.source:
                state = pretrained.informed(state, self.source, known, corpus, spool.tokens)
            on_failure.pop_all()
        return state, corpus, counts

    def with_counts(self, table: Any) -> State:
        if not isinstance(table, Mapping):
            raise TypeError(f"word_freq must map words to counts, received {type(table).__name__}.")
        counts = {
            checked("Each word in word_freq", word, str): checked("Each count in word_freq", n, int)
            for word, n in table.items()
        }
        vocabulary, known = self._with_words(self.config, counts)
        total = vocabulary.counts.copy()
        np.add.at(total, vocabulary.ids(list(counts)), np.array(list(counts.values()), np.int64))
        state = self._state_for(self.config, vocabulary)
        state = state.with_counts(total, vocabulary.frequencies, vocabulary.documents)
        if known and self.source:
            state = pretrained.informed(state, self.source, known, None, sum(counts.values()))
        return state.but(tokens=state.tokens + sum(counts.values()))

    def _with_words(
        self, config: Config, counts: Mapping[str, int]
    ) -> tuple[Vocabulary, pretrained.Known | None]:
        vocabulary = self.old.vocabulary if self.old else Vocabulary.empty(config.ngrams)
        words = counting.choose_words(counts, config, self.rule, vocabulary.index)
        if self.source is None or not words:
            return vocabulary.with_words(words), None
        room = config.extra_words if config.recipe == 2 else 0
        if config.max_final_vocab is not None:  # leave some for later corpora
            room = max(0, min(room, (config.max_final_vocab - len(words)) * 2 // 3))

        def is_wanted(word: str) -> bool:  # too rare is no reason to leave it out; a trim_rule is
            return counting.is_kept(word, counts.get(word, 0), 0, self.rule)

        known = pretrained.known_words(self.source, {w: counts[w] for w in words}, room, is_wanted)
        return vocabulary.with_words(words + known.extra), known

    def _state_for(self, config: Config, vocabulary: Vocabulary) -> State:
        logger.info("vocabulary: %d words, %d n-grams", len(vocabulary.words), len(vocabulary.keys))
        if self.old:
            return self.old.but(config=config).grown(vocabulary)
        return State.fresh(config, vocabulary)


def borrowed(other: State, config: Config) -> State:
    """Another model's state, as the start of one that has none of its documents or history."""
    corpora = {name: seen._replace(first_number=-1) for name, seen in other.corpora.items()}
    state = other.but(history=(), corpora=corpora)
    state = state if config.lm_weight else state.but(language={}, scoring={})
    if config.lm_weight or "order" not in other.choices:
        return state
    readout = Readout.unfitted(config.vector_size)._replace(blocks=other.readout.blocks[:1])
    choices = {name: choice for name, choice in other.choices.items() if name != "order"}
    return state.but(reader={}, readout=readout, choices=choices)
