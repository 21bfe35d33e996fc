"""The language model's perplexity on held-out texts, beside bigram models."""

from __future__ import annotations

from collections import Counter
from functools import partial
from itertools import chain, pairwise

import numpy as np

from benchmarks import corpora, methods
from benchmarks.corpora import Corpus
from benchmarks.markdown import table
from benchmarks.options import Figures, Jobs, Options, Results

CORPORA = ("tunes", "protein", "banking77")
_START, _UNKNOWN = " start", " unknown"  # no token holds a space
_TITLES = {
    "unigram": "unigram",
    "bigram": "interpolated bigram",
    "kneser-ney": "Kneser-Ney bigram",
    "docrnn": "DocRNN",
    "docrnn-told": "DocRNN, given the text's vector",
}


def jobs(options: Options) -> Jobs:
    for name in options.corpora or (["topics"] if options.quick else CORPORA):
        yield "all", name, partial(_measure, name, options)


def _measure(name: str, options: Options) -> Figures:
    corpus = corpora.load(name, options)
    model, texts = methods.train_docrnn(corpus.train, options), corpus.test.tokens
    vocabulary = set(model.wv.index_to_key)
    known = np.array([token in vocabulary for token in chain(*texts)])
    return counted(corpus, vocabulary) | {
        key: _perplexity(np.concatenate(model.score(texts, vector, per_token=True))[known])
        for key, vector in (("docrnn", np.zeros(model.vector_size)), ("docrnn-told", None))
    }


def counted(corpus: Corpus, vocabulary: set[str]) -> dict[str, float]:
    """The perplexity of each counting model, over the test tokens that are in `vocabulary`."""

    def pairs(texts: list[list[str]]) -> list[tuple[str, str]]:
        marked = ([_START, *(t if t in vocabulary else _UNKNOWN for t in text)] for text in texts)
        return [pair for text in marked for pair in pairwise(text)]

    train = pairs(corpus.train.tokens)
    both, first, second = Counter(train), Counter(a for a, _ in train), Counter(b for _, b in train)
    followers, leaders = Counter(a for a, _ in both), Counter(b for _, b in both)
    together, before, alone, kinds_after, kinds_before = np.array(
        [
            (both[a, b], first[a], second[b], followers[a], leaders[b])
            for a, b in pairs(corpus.test.tokens)
            if b != _UNKNOWN
        ]
    ).T
    unigram, continuation = alone / len(train), kinds_before / len(both)
    seen, before = before > 0, np.maximum(before, 1)
    bigram = np.where(seen, together / before, unigram)

    def kneser_ney(discount: float) -> np.ndarray:
        mass = np.maximum(together - discount, 0) + discount * kinds_after * continuation
        return np.where(seen, mass / before, continuation)

    weights = np.linspace(0.01, 0.99, 99)  # the best on the test texts, which flatters these
    return {
        "unigram": _perplexity(np.log(unigram)),
        "bigram": min(_perplexity(np.log(w * bigram + (1 - w) * unigram)) for w in weights),
        "kneser-ney": min(_perplexity(np.log(kneser_ney(w))) for w in weights),
    }


def _perplexity(log_probabilities: np.ndarray) -> float:
    return float(np.exp(-log_probabilities.mean()))


def tables(results: Results) -> dict[str, str]:
    rows = [[name, *(f"{f[key]:.2f}" for key in _TITLES)] for name, f in results["all"].items()]
    return {"perplexity": table(["", *_TITLES.values()], rows)}
