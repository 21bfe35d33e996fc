"""The user's texts, checked and cleaned."""

import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from docrnn.classification import folds
from docrnn.classification.features import Terms, Text, hashed
from docrnn.cleaning import Cleaner
from docrnn.cleaning.marks import Mark, without
from docrnn.readers.markup import readable
from docrnn.text import checking
from docrnn.tokenizer import Tokens, tokenize
from docrnn.utils.matrices import sample

logger = logging.getLogger(__name__)

_MOST_TRIED, _LONGEST_TRIED = 1000, 5000  # texts and characters, to choose the cleaning on
# What is cleaned away but may tell a label, and the standard errors by which it must: a forum post
# is about what it quotes, "This is urgent" recurs like any footer, and "greet" may be an intent.
_MAY_TELL = {("quotation", "header", "signature"): 2, ("boilerplate",): 2, ("greeting",): 1}


class Cleaning(NamedTuple):
    cleaner: Cleaner
    spared: tuple[str, ...] = ()  # the cleaner's reasons that are overruled

    @classmethod
    def learn(
        cls, cleaner: Cleaner, texts: list[Text], answers: np.ndarray, sets: csr_array
    ) -> "Cleaning":
        """Overrule the cleaner where labelled texts then lie clearly nearer to their classes."""
        rows = sample(np.arange(len(texts)), _MOST_TRIED)
        tried, answers = [as_string(texts[row][:_LONGEST_TRIED]) for row in rows], answers[rows]
        marks, members = list(map(cleaner.set_aside, tried)), sets[answers].toarray()
        bare, spared = list(map(cls(cleaner).apply, tried, marks)), list[str]()
        for reasons, errors in _MAY_TELL.items():
            if (fuller := list(map(cls(cleaner, reasons).apply, tried, marks))) != bare:
                groups = folds.grouped(tried, bare, terms := _tfidf(bare), answers)
                gains = _hits(_tfidf(fuller), members, groups) - _hits(terms, members, groups)
                if gains.sum() > errors * np.linalg.norm(gains):  # McNemar's test
                    logger.info("Read, as they tell the labels apart: %s", ", ".join(reasons))
                    spared += reasons
        return cls(cleaner, tuple(spared))

    def __call__(self, text: Text) -> str:
        return self.apply(text := as_string(text), self.cleaner.set_aside(text))

    def apply(self, text: str, marks: list[Mark]) -> str:
        marks = [mark for mark in marks if mark[2] not in self.spared]
        return without(text, marks) if marks else text


def as_string(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text)


def checked_texts(texts: Any) -> Iterator[Text]:
    """Yield each of the user's texts as it reads, or a copy of its tokens."""
    for position, text in enumerate(checking.texts_or_strings(texts)):
        if isinstance(text, str):
            yield readable(str(text))
        else:
            checking.check_tokens(text, position)
            yield Tokens(text) if isinstance(text, Tokens) else list(text)


def _tfidf(texts: list[str]) -> csr_array:
    counts = hashed(map(tokenize, texts))
    return Terms.learn([counts], len(texts), counts.nnz).weigh(counts)


def _hits(terms: csr_array, members: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """How many of each text's labels have the nearest centres, with its thread left out."""
    products = (terms @ terms.T).toarray()
    lengths = np.sqrt(np.sum(products @ members * members, 0)).clip(1e-6)
    ranks = np.argsort(-(products * (groups != groups[:, None])) @ members / lengths).argsort()
    return np.sum(members & (ranks < members.sum(1, keepdims=True)), 1)
