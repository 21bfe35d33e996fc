"""All that a model has learned, as one unchanging value. A call makes a new one and swaps it in."""

import dataclasses
import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docrnn.config import Config
from docrnn.errors import NothingToLearnError
from docrnn.network.joint import draw_negatives
from docrnn.network.language_model import language_model_for
from docrnn.network.weights import carried_over, fresh_optimizer, fresh_weights, unigram_bias
from docrnn.state.readout import Readout
from docrnn.text.encoded import EncodedCorpus
from docrnn.text.vocabulary import Vocabulary
from docrnn.utils.matrices import Arrays, row_blocks

History = tuple[dict[str, Any], ...]
_Derived = TypeVar("_Derived")

_REMEMBERED_CORPORA = 1000


class Seen(NamedTuple):
    """A corpus whose words have been counted."""

    documents: int
    passes: float
    first_number: int = -1  # of its texts, if they came without tags; else -1


class Choice(NamedTuple):
    """A value that the corpus decided, and why."""

    value: float
    reason: str


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """
    Attributes:
        weights: the word table G; in recipe 1, the language model too.
        optimizer: what only training reads.
        constants: `idf`; in recipe 1, `negatives` and `log_q` too.
        language: recipe 2's language model, unless it is switched off.
        reader: the order block's copy of that model, with its regions. Updates leave it alone.
        contexts: what `wv` adds to the rows of some common words.
        scoring: what `score` and `surprise` read beside the network, such as n-gram counts.
        corpora: by fingerprint, so that training on one twice does not count it twice.
        updates: over the model's lifetime.
        tokens: in all the corpora counted, unknown ones too; 0 if that was not recorded.
        teacher: the name and revision of the model that taught it.
    """

    config: Config
    vocabulary: Vocabulary
    weights: Arrays
    optimizer: Arrays
    constants: Arrays
    readout: Readout
    language: Arrays = dataclasses.field(default_factory=dict)
    reader: Arrays = dataclasses.field(default_factory=dict)
    corpora: dict[str, Seen] = dataclasses.field(default_factory=dict)
    updates: int = 0
    history: History = ()
    tokenizer: str | None = None
    tokens: int = 0
    choices: dict[str, Choice] = dataclasses.field(default_factory=dict)
    teacher: dict[str, Any] | None = None
    contexts: Arrays = dataclasses.field(default_factory=dict)
    scoring: Arrays = dataclasses.field(default_factory=dict)
    _derived: dict[Any, Any] = dataclasses.field(default_factory=dict, init=False, repr=False)

    @classmethod
    def fresh(cls, config: Config, vocabulary: Vocabulary) -> "State":
        arrays = fresh_weights(config, vocabulary), fresh_optimizer(config, vocabulary)
        blank = cls(config, vocabulary, *arrays, {}, Readout.unfitted(config.vector_size))
        return blank.with_counts(vocabulary.counts, vocabulary.frequencies, vocabulary.documents)

    def but(self, **changes: Any) -> "State":
        return dataclasses.replace(self, **changes)

    def derived(self, make: Callable[["State"], _Derived]) -> _Derived:
        """Return `make(self)`, made once. It must not keep the state, or neither is freed soon."""
        if make not in self._derived:
            self._derived.setdefault(make, make(self))
        return self._derived[make]  # type: ignore[no-any-return]

    def grown(self, vocabulary: Vocabulary) -> "State":
        """Move to a vocabulary that holds this one; new features get fresh rows."""
        fresh, rows = State.fresh(self.config, vocabulary), self.vocabulary.rows_in(vocabulary)
        return self.but(
            vocabulary=vocabulary,
            weights=carried_over(self.weights, fresh.weights, rows),
            optimizer=carried_over(self.optimizer, fresh.optimizer, rows),
            constants=fresh.constants,
        )

    def unlearned(self, config: Config) -> "State":
        """These words and counts, with fresh weights for another model's `config`."""
        if self.config.ngrams != config.ngrams:
            raise ValueError(f"The other model has ngrams={self.config.ngrams}; set the same here.")
        unseen = {name: seen._replace(passes=0.0) for name, seen in self.corpora.items()}
        fresh = State.fresh(config, self.vocabulary)
        return fresh.but(corpora=unseen, tokenizer=self.tokenizer, tokens=self.tokens)

    def counting(self, corpus: EncodedCorpus, for_training: bool = False) -> "State":
        """Take a corpus's counts into idf and the word priors. Each corpus counts once."""
        spool, old, tokens = corpus.spool, self.vocabulary, self.tokens
        # People build the vocabulary from everything, and then train on a part at a time.
        is_part = for_training and self.trained_elsewhere(corpus) + len(corpus) <= old.documents
        if is_part or spool.fingerprint in self.corpora:
            uncounted = old.frequencies == 0  # features that were added since
            counts = np.where(uncounted, corpus.counts, old.counts)
            frequencies = np.where(uncounted, corpus.frequencies, old.frequencies)
            counted = self.with_counts(counts, frequencies, old.documents)
        else:
            # Counts from a table of words probably describe this very corpus.
            merge: Any = np.add if old.documents else np.maximum
            counted = self.with_counts(
                merge(old.counts, corpus.counts),
                old.frequencies + corpus.frequencies,
                old.documents + len(corpus),
            )
            if tokens or not old.documents:
                tokens = int(merge(tokens, spool.tokens))
        first = spool.first_number if spool.untagged else -1
        if seen := self.corpora.get(spool.fingerprint):
            seen = seen._replace(first_number=max(first, seen.first_number))
            return counted.but(corpora={**self.corpora, spool.fingerprint: seen})
        recent = dict(list(self.corpora.items())[-_REMEMBERED_CORPORA:])
        same = not self.corpora or self.tokenizer == spool.tokenizer
        return counted.but(
            corpora={**recent, spool.fingerprint: Seen(len(corpus), 0.0, first)},
            tokenizer=spool.tokenizer if same else None,
            tokens=tokens,
        )

    def with_counts(self, counts: np.ndarray, frequencies: np.ndarray, documents: int) -> "State":
        config, weights, language = self.config, self.weights, self.language
        vocabulary = dataclasses.replace(
            self.vocabulary, counts=counts, frequencies=frequencies, documents=documents
        )
        constants = {"idf": vocabulary.idf()}
        if config.recipe == 1:
            # Midpoints, not random draws: a text must get the same vector every time.
            negatives, log_q = draw_negatives(vocabulary, np.full(config.negatives, 0.5))
            constants |= {"negatives": negatives, "log_q": log_q}
            if not (config.published and self.updates):  # else b is trained
                weights = weights | {"b": unigram_bias(vocabulary)}
        elif config.lm_weight:
            language = language_model_for(config, vocabulary, language if self.updates else {})
        return self.but(
            vocabulary=vocabulary, weights=weights, constants=constants, language=language
        )

    def trained_elsewhere(self, corpus: EncodedCorpus) -> int:
        """The number of documents in the other corpora that the model was trained on."""
        others = (seen for name, seen in self.corpora.items() if name != corpus.spool.fingerprint)
        return sum(seen.documents for seen in others if seen.passes)

    def chosen(self, name: str) -> float:
        """The value that the corpus decided; 0 for what it did not, as in recipe 1."""
        return self.choices[name].value if name in self.choices else 0.0

    @property
    def coverage(self) -> float | None:
        """The share of the counted tokens that the vocabulary holds."""
        known = int(self.vocabulary.counts[1 : self.vocabulary.word_rows].sum())
        return min(1.0, known / self.tokens) if self.tokens else None

    @cached_property
    def tempered(self) -> Config:
        """The config as training applies it to this much text."""
        return self.config.tempered(int(self.vocabulary.counts.sum()))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what decides a text's vector. Indexes hold it, so its parts never change."""
        config = self.config
        kind = (config.recipe, config.pooling, bool(config.lm_weight), config.bptt_steps)
        digest = hashlib.sha256(f"{kind} {self.tokenizer} {self.vocabulary.digest()}".encode())
        named = {**self.weights, **self.constants, **self.reader}
        blocks = [array for block in self.readout.blocks for array in block]
        for array in (*(named[name] for name in sorted(named)), *blocks, *self.readout[1:]):
            for _, rows in row_blocks(array):
                digest.update(np.ascontiguousarray(rows, "<f4").reshape(-1).data)
        return digest.hexdigest()[:32]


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
