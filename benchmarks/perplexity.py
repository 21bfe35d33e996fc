"""The language model's perplexity on held-out texts, beside Kneser-Ney models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from benchmarks import corpora, methods
from benchmarks.corpora import Corpus, Split
from benchmarks.markdown import table
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("banking77", "tunes", "protein", "hdfs")
_START, _UNKNOWN = " start", " unknown"  # no token holds a space
_TITLES = {"bigram": "Kneser-Ney bigram", "trigram": "Kneser-Ney trigram", "docrnn": "DocRNN"}


def jobs(options: Options) -> Jobs:
    for name in options.corpora or (["topics"] if options.quick else CORPORA):
        yield "all", name, partial(_measure, name, options)


def _measure(name: str, options: Options) -> Figures:
    corpus = corpora.load(name, options)
    normal = Split([row for row in corpus.test.rows if row.answer == "normal"], symbols=True)
    corpus = Corpus(name, corpus.train, normal) if name == "hdfs" else corpus
    model, texts = methods.train_docrnn(corpus.train, options), corpus.test.tokens
    vocabulary = set(model.wv.index_to_key)
    known = np.array([token in vocabulary for token in chain(*texts)])
    return {
        "bigram": kneser_ney(corpus.train.tokens, texts, vocabulary, 2),
        "trigram": kneser_ney(corpus.train.tokens, texts, vocabulary, 3),
        "docrnn": _perplexity(np.concatenate(model.score(texts, per_token=True))[known]),
    }


def kneser_ney(train: list[list[str]], test: list[list[str]], words: set[str], n: int) -> float:
    """An interpolated model's perplexity over the test tokens that are among `words`.

    Its discount is the best on the test texts, which flatters it. Like `score(per_token=True)`, it
    is not asked where a text ends.
    """

    def ngrams(texts: list[list[str]]) -> Iterator[tuple[str, ...]]:
        for text in texts:
            marked = [_START] * (n - 1) + [t if t in words else _UNKNOWN for t in text]
            yield from zip(*(marked[i:] for i in range(n)), strict=False)

    asked = Counter(ngram for ngram in ngrams(test) if ngram[-1] != _UNKNOWN)
    counts, levels = Counter(ngrams(train)), []
    for first in range(n):
        totals, kinds, shorter = (Counter[tuple[str, ...]]() for _ in range(3))
        for ngram, count in counts.items():
            totals[ngram[:-1]] += count
            kinds[ngram[:-1]] += 1
            shorter[ngram[1:]] += count if ngram[1:2] == (_START,) else 1
        tails = (ngram[first:] for ngram in asked)
        levels.append(np.array([(counts[g], totals[g[:-1]], kinds[g[:-1]]) for g in tails]).T)
        counts = shorter

    def with_discount(discount: float) -> float:
        chances = levels[-1][0] / levels[-1][1]
        for count, total, kind in reversed(levels[:-1]):
            mass = np.maximum(count - discount, 0) + discount * kind * chances
            chances = np.where(total > 0, mass / np.maximum(total, 1), chances)
        return _perplexity(np.repeat(np.log(chances), list(asked.values())))

    return min(map(with_discount, np.linspace(0.05, 1, 20)))


def _perplexity(log_probabilities: np.ndarray) -> float:
    return float(np.exp(-log_probabilities.mean()))


def tables(results: Results) -> dict[str, str]:
    rows = [
        [name, *(f"{f[key]:.2f}" for key in _TITLES), f"{f['docrnn'] / f['trigram'] - 1:+.1%}"]
        for name, f in results["all"].items()
    ]
    return {"perplexity": table(["", *_TITLES.values(), "against the trigram"], rows)}
