"""The corpora, their splits and their tokens."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import sources, synthetic
from benchmarks.options import BenchmarkError, Options

GROUPS = {
    "Short texts": ("stackoverflow", "banking77", "sst2"),
    "Long texts": ("20ng", "imdb"),
    "Sequences": ("tunes", "protein", "order"),
    "Search": ("cranfield", "scifact"),
}
TEN = tuple(name for names in GROUPS.values() for name in names)
NAMES = (*TEN, "hdfs", "20ng-subset", "topics")
ALL = (*NAMES, "own")
_SUBSET_DOCUMENTS, _SUBSET_WORDS = 500, 64
_WORD = re.compile(r"\w+")


class Row(NamedTuple):
    id: str
    text: str
    answer: Any = None  # a label, or the ids of the documents relevant to a query


@dataclass(frozen=True)
class Split:
    rows: list[Row]
    symbols: bool = False  # not language: the tokens are separated by spaces

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> list[str]:
        return [row.id for row in self.rows]

    @property
    def texts(self) -> list[str]:
        return [row.text for row in self.rows]

    @property
    def answers(self) -> list[Any]:
        return [row.answer for row in self.rows]

    @cached_property
    def tokens(self) -> list[list[str]]:
        # Interned, so that the corpus takes little of the memory that is being measured.
        split = str.split if self.symbols else words
        return [[sys.intern(token) for token in split(text)] for text in self.texts]

    def take(self, positions: Iterable[int]) -> Split:
        return replace(self, rows=[self.rows[i] for i in positions])

    def sample(self, size: int) -> Split:
        """A fixed random sample, in the original order."""
        return self.take(sorted(np.random.default_rng(0).permutation(len(self))[:size]))


@dataclass(frozen=True)
class Corpus:
    """Texts to train on and to infer. In a search collection, `test` holds the queries."""

    name: str
    train: Split
    test: Split

    @property
    def is_search(self) -> bool:
        return self.name in GROUPS["Search"]

    def validation(self) -> Corpus:
        """Hold out 30% of each label's training documents, or keep every third query."""
        if self.is_search:
            return replace(self, test=self.test.take(range(0, len(self.test), 3)))
        order = list(np.random.default_rng(0).permutation(len(self.train)))
        if self.name.startswith("20ng"):
            # By date, like the test split: at random, replies would quote training posts.
            order.sort(key=lambda i: int(self.train.rows[i].id.rpartition("/")[2]))
        groups = defaultdict(list)
        for position in order:
            groups[self.train.rows[position].answer].append(position)
        held = {i for group in groups.values() for i in group[max(1, round(0.7 * len(group))) :]}
        kept = [i for i in range(len(self.train)) if i not in held]
        return Corpus(self.name, self.train.take(kept), self.train.take(sorted(held)))

    def at_most(self, documents: int) -> Corpus:
        """A smaller corpus. A search collection keeps the queries that still have an answer."""
        train, test = self.train.sample(documents), self.test
        if self.is_search:
            ids = set(train.ids)
            rows = [row._replace(answer=sorted(ids & set(row.answer))) for row in test.rows]
            test = Split([row for row in rows if row.answer])
        return Corpus(self.name, train, test.sample(documents))


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def load(name: str, options: Options) -> Corpus:
    """One of `NAMES`, or "own"; its validation split, or a small part, if `options` ask."""
    corpus = _own(options) if name == "own" else _named(name, options.data)
    corpus = corpus.validation() if options.validation else corpus
    return corpus.at_most(300) if options.quick else corpus


def _named(name: str, data: Path | None) -> Corpus:
    symbols = name in (*GROUPS["Sequences"], "hdfs")
    if name == "topics" or (name == "order" and data is None):
        pairs = synthetic.topics(1000) if name == "topics" else synthetic.word_order(5000)
        rows = [Row(str(i), text, label) for i, (label, text) in enumerate(pairs)]
        cut = len(rows) * 4 // 5
        return Corpus(name, Split(rows[:cut], symbols), Split(rows[cut:], symbols))
    stem = name.removesuffix("-subset")
    splits = []
    for part in ("corpus", "queries") if name in GROUPS["Search"] else ("train", "test"):
        rows = [
            Row(r["id"], _clean(stem, r["text"]), r.get("label", r.get("relevant")))
            for r in sources.records(f"{stem}-{part}.jsonl.gz", data)
        ]
        if name == "20ng-subset":
            rows = [
                r._replace(text=_head(r.text)) for r in Split(rows).sample(_SUBSET_DOCUMENTS).rows
            ]
        splits.append(Split(rows, symbols))
    return Corpus(name, *splits)


def _clean(name: str, text: str) -> str:
    if name == "20ng":
        text = text.partition("\n\n")[2]  # the headers give the group away
    return text.replace("<br />", " ")


def _head(text: str) -> str:
    ends = [match.end() for match in _WORD.finditer(text)]
    return text[: ends[_SUBSET_WORDS - 1]] if len(ends) > _SUBSET_WORDS else text


def _own(options: Options) -> Corpus:
    from docrnn import read_corpus

    def read(path: Path) -> Split:
        try:
            documents = enumerate(read_corpus(path, "text", "label", tokenizer=lambda text: [text]))
            return Split([Row(str(i), " ".join(d.words), str(d.tags[0])) for i, d in documents])
        except ValueError as error:
            raise BenchmarkError(f"Expected the fields `text` and `label`. {error}") from error

    if options.train is None:
        raise BenchmarkError("Name your own corpus with --train.")
    train = read(options.train)
    if len(set(train.answers)) < 2:
        raise BenchmarkError(f"{options.train} needs two labels or more.")
    if options.test:
        return Corpus("own", train, read(options.test))
    corpus = Corpus("own", train, train).validation()
    if not corpus.test:
        raise BenchmarkError(f"{options.train} has one document a label: add more, or pass --test.")
    return corpus
