"""F1, P@10 and nDCG@10."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from benchmarks.corpora import Corpus


def score(corpus: Corpus, train: Any, test: Any) -> dict[str, float]:
    """Judge the vectors, dense or sparse, of a corpus's two splits."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    train, test = normalize(train), normalize(test)
    scores = score_neighbours(corpus, _nearest(train, test))
    if corpus.is_search:
        return scores
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=1.0, tol=1e-4, dual=True, random_state=0).fit(train, corpus.train.answers)
    return {"f1": f1(corpus, svm.predict(test))} | scores


def score_neighbours(corpus: Corpus, nearest: np.ndarray) -> dict[str, float]:
    """Judge (test documents, 10) positions among the training documents, best first."""
    if corpus.is_search:
        return {"ndcg": ndcg(np.array(corpus.train.ids)[nearest], corpus.test.answers)}
    found = np.array(corpus.train.answers)[nearest]
    return {"p10": float((found == np.array(corpus.test.answers)[:, None]).mean())}


def f1(corpus: Corpus, guesses: Any) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(corpus.test.answers, guesses, average="weighted"))


def ndcg(rankings: Iterable[Any], relevant: Iterable[Sequence[str]]) -> float:
    """Mean nDCG@10 of rankings (ids, best first), one for each query. Relevance is yes or no."""
    discounts = 1 / np.log2(np.arange(2, 12))
    gains = []
    for ranking, wanted in zip(rankings, map(set, relevant), strict=True):
        ranks = [rank for rank, found in enumerate(ranking[:10]) if found in wanted]
        gains.append(discounts[ranks].sum() / discounts[: len(wanted)].sum())
    return float(np.mean(gains))


def _nearest(train: Any, test: Any) -> np.ndarray:
    columns = train.T if isinstance(train, np.ndarray) else train.T.tocsr()
    count, found = min(10, train.shape[0]), []
    for first in range(0, test.shape[0], 1000):
        similar = test[first : first + 1000] @ columns
        distance = -(similar if isinstance(similar, np.ndarray) else similar.toarray())
        best = np.argpartition(distance, count - 1, axis=1)[:, :count]
        found.append(np.take_along_axis(best, np.take_along_axis(distance, best, 1).argsort(1), 1))
    return np.concatenate(found)
