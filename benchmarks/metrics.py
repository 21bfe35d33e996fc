"""Judge vectors: classification, search and agreement with similarity ratings."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.datasets import Corpus, Row

Vectors = Any  # (documents, dimensions): a NumPy array or a SciPy sparse matrix
MAX_QUERIES = 8000  # exact search costs queries x documents


def labels_of(rows: list[Row]) -> np.ndarray:
    return np.array([row.label for row in rows])


def centre(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Subtract the mean of the unit-length training vectors from both sets."""
    train, test = normalize(train), normalize(test)
    mean = train.mean(axis=0)
    return train - mean, test - mean


def nearest(index: Vectors, queries: Vectors, k: int) -> np.ndarray:
    """(queries, k): the rows of `index` nearest to each query by cosine, nearest first."""
    k = min(k, index.shape[0])
    columns, queries = normalize(index).T, normalize(queries)
    if sparse.issparse(columns):
        columns = columns.tocsr()
    found = []
    for start in range(0, queries.shape[0], 500):
        distance = -_dense(queries[start : start + 500] @ columns)
        top = np.argpartition(distance, k - 1, axis=1)[:, :k]
        found.append(np.take_along_axis(top, np.take_along_axis(distance, top, 1).argsort(1), 1))
    return np.concatenate(found)


def search(
    index: Vectors, index_labels: np.ndarray, queries: Vectors, query_labels: np.ndarray
) -> dict[str, float]:
    """P@10, and the accuracy of a vote among the 10 nearest; the nearer label wins a tie."""
    count = len(query_labels)
    chosen = np.linspace(0, count - 1, min(count, MAX_QUERIES)).round().astype(int)
    found, wanted = index_labels[nearest(index, queries[chosen], 10)], query_labels[chosen]
    votes = (found[:, :, None] == found[:, None, :]).sum(axis=2)
    winners = found[np.arange(len(found)), votes.argmax(axis=1)]
    return {
        "p_at_10": float((found == wanted[:, None]).mean()),
        "knn": float((winners == wanted).mean()),
    }


def classify(
    train: Vectors, train_labels: np.ndarray, test: Vectors, test_labels: np.ndarray
) -> dict[str, float]:
    """Weighted precision, recall and F1 of a linear SVM on unit-length vectors."""
    svm = LinearSVC(C=1.0, tol=1e-4, dual=True, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the protocol fixes the settings
        guesses = svm.fit(normalize(train), train_labels).predict(normalize(test))
    precision, recall, f1, _ = precision_recall_fscore_support(
        test_labels, guesses, average="weighted", zero_division=0
    )
    return {"precision": float(precision), "recall": float(recall), "f1": float(f1)}


def score(corpus: Corpus, train: Vectors, test: Vectors) -> dict[str, float]:
    """Every measure that suits the corpus."""
    if corpus.ratings is not None:
        pairs, test = np.triu_indices(len(corpus.test), 1), normalize(test)
        cosines = _dense(test @ test.T)[pairs]
        if np.ptp(cosines) == 0:  # identical vectors: the correlation would be NaN
            return {"pearson": 0.0}
        return {"pearson": float(np.corrcoef(cosines, corpus.ratings[pairs])[0, 1])}
    if corpus.kind == "halves":
        # By text, not by row: a few stories are in the corpus twice, and either copy is right.
        texts = np.array([row.text for row in corpus.train], object)
        return {"found_first": float((texts[nearest(train, test, 1)[:, 0]] == texts).mean())}
    arguments = train, labels_of(corpus.train), test, labels_of(corpus.test)
    return classify(*arguments) | search(*arguments)


def pca_sample(vectors: np.ndarray, labels: np.ndarray) -> dict[str, list[list[float]]]:
    """Two principal components of 200 documents, 40 from each of five labels, by label."""
    names = np.unique(labels)
    names = names[:: max(1, len(names) // 5)][:5]
    rng = np.random.default_rng(0)
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == n))[:40] for n in names])
    if min(len(rows), vectors.shape[1]) < 2:
        return {}
    points = PCA(2, random_state=0).fit_transform(normalize(vectors[rows]).astype(float))
    return {str(n): points[labels[rows] == n].round(4).tolist() for n in names}


def _dense(matrix: Vectors) -> np.ndarray:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
