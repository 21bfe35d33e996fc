"""DocRNN and its peers. Each takes a corpus and the options, and returns its scores."""

from __future__ import annotations

import multiprocessing
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from benchmarks import metrics
from benchmarks.corpora import GROUPS, Corpus, Split
from benchmarks.options import Figures, Options

COMMON: dict[str, Any] = {"vector_size": 300, "min_count": 2}
# Tuned once, on 20 Newsgroups: a search on the long corpora takes hours.
TUNED_DBOW = {"dm": 0, "epochs": 40, "sample": 1e-5}
TUNED_DM = {"dm": 1, "epochs": 20, "sample": 1e-5}
_DOC2VEC_CHOICES = [(40, 1e-3), (100, 1e-4), (40, 1e-5)]
_TUNING_TOKENS = 150_000


def tagged(documents: Iterable[list[str]]) -> list[Any]:
    from gensim.models.doc2vec import TaggedDocument

    return [TaggedDocument(words, [i]) for i, words in enumerate(documents)]


def train_docrnn(documents: Split, options: Options, **settings: Any) -> Any:
    from docrnn import DocRNN

    settings = COMMON | {"seed": options.seed, "workers": options.workers} | settings
    return DocRNN(tagged(documents.tokens), **settings | options.settings)


def docrnn(corpus: Corpus, options: Options, **settings: Any) -> Figures:
    model = train_docrnn(corpus.train, options, **settings)
    return metrics.score(corpus, model.dv.vectors, model.infer_vectors(corpus.test.tokens))


def train_doc2vec(documents: Split, options: Options, **settings: Any) -> Any:
    from gensim.models import Doc2Vec

    settings = COMMON | {"seed": options.seed, "workers": options.workers} | settings
    return Doc2Vec(tagged(documents.tokens), **settings)


def infer_doc2vec(model: Any, documents: list[list[str]], workers: int) -> np.ndarray:
    if workers == 1 or sys.platform != "linux":  # forking is unsafe or absent elsewhere
        return np.array([model.infer_vector(words) for words in documents])
    # Processes, since `infer_vector` holds the GIL for much of its time.
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, fork, _inherited.extend, ([model, documents],)) as pool:
        return np.array(list(pool.map(_infer_inherited, range(len(documents)), chunksize=64)))


_inherited: list[Any] = []


def _infer_inherited(position: int) -> np.ndarray:
    model, documents = _inherited
    return np.asarray(model.infer_vector(documents[position]))


def doc2vec(corpus: Corpus, options: Options, dm: int) -> Figures:
    def run(corpus: Corpus, settings: dict[str, Any], tuning: bool = True) -> Figures:
        model = train_doc2vec(corpus.train, options, **settings)
        test = infer_doc2vec(model, corpus.test.tokens, options.workers)
        if tuning:
            return metrics.score(corpus, *_centred(model.dv.vectors, test))
        again = infer_doc2vec(model, corpus.train.tokens, options.workers)
        return flattered(corpus, [model.dv.vectors, again], test)

    settings = TUNED_DM if dm else TUNED_DBOW
    if corpus.name not in GROUPS["Long texts"] and not options.quick:
        length = np.mean([len(words) for words in corpus.train.tokens])
        sample = corpus.validation().at_most(int(np.clip(_TUNING_TOKENS / length, 500, 4000)))
        choices = [{"dm": dm, "epochs": e, "sample": s} for e, s in _DOC2VEC_CHOICES]
        settings = _best(run, sample, choices)
    return run(corpus, settings, tuning=False) | {"settings": settings}


def tfidf(corpus: Corpus, options: Options) -> Figures:
    def run(corpus: Corpus, lengths: tuple[int, int]) -> Figures:
        return metrics.score(corpus, *weighted(corpus, lengths))

    choices = [(1, 1), (1, 2), (1, 3), *([(2, 2), (3, 3)] if corpus.train.symbols else [])]
    lengths = _best(run, corpus.validation(), choices)
    return run(corpus, lengths) | {"settings": {"ngrams": lengths}}


def lsa(corpus: Corpus, options: Options) -> Figures:
    from sklearn.decomposition import TruncatedSVD

    train, test = weighted(corpus)
    svd = TruncatedSVD(min(COMMON["vector_size"], *train.shape), random_state=options.seed)
    return flattered(corpus, [svd.fit_transform(train)], svd.transform(test))


def bm25_nearest(corpus: Corpus, count: int = 10) -> np.ndarray:
    """(test documents, count) positions among the training documents, by `bm25s`."""
    import bm25s
    import Stemmer

    def terms(split: Split) -> Any:
        if split.symbols:
            return split.tokens
        stemmer = Stemmer.Stemmer("english")
        return bm25s.tokenize(split.texts, stopwords="en", stemmer=stemmer, show_progress=False)

    index = bm25s.BM25()
    index.index(terms(corpus.train), show_progress=False)
    count = min(count, len(corpus.train))
    return np.asarray(index.retrieve(terms(corpus.test), k=count, show_progress=False)[0])


def bm25(corpus: Corpus, options: Options) -> Figures:
    nearest = bm25_nearest(corpus)
    scores = metrics.score_neighbours(corpus, nearest)
    if corpus.is_search:
        return scores
    # BM25 gives no vector for an SVM, so its ten neighbours vote.
    votes = [Counter(row).most_common(1)[0][0] for row in np.array(corpus.train.answers)[nearest]]
    return {"f1": metrics.f1(corpus, votes)} | scores


def weighted(corpus: Corpus, lengths: tuple[int, int] = (1, 1), **weights: bool) -> tuple[Any, Any]:
    """Sublinear tf-idf of both splits, over the n-grams that occur `min_count` times."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    counter = CountVectorizer(
        tokenizer=list, token_pattern=None, lowercase=False, ngram_range=lengths, dtype=np.float32
    )
    train, test = counter.fit_transform(corpus.train.tokens), counter.transform(corpus.test.tokens)
    kept = np.flatnonzero(train.sum(axis=0) >= COMMON["min_count"])
    weigher = TfidfTransformer(**{"sublinear_tf": True} | weights)
    return weigher.fit_transform(train[:, kept]), weigher.transform(test[:, kept])


def _best(run: Callable[[Corpus, Any], Figures], validation: Corpus, choices: list[Any]) -> Any:
    return max(choices, key=lambda choice: sum(run(validation, choice).values()))


def _centred(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.preprocessing import normalize

    train, test = normalize(train), normalize(test)
    return train - train.mean(axis=0), test - train.mean(axis=0)


def flattered(corpus: Corpus, versions: list[np.ndarray], test: np.ndarray) -> Figures:
    """A peer's best figure on each measure, over its training vectors, centred or not."""
    pairs = [pair for train in versions for pair in ((train, test), _centred(train, test))]
    scores = [metrics.score(corpus, *pair) for pair in pairs]
    return {measure: max(s[measure] for s in scores) for measure in scores[0]}
