"""Try DocRNN on the user's labelled texts, beside the two things that they might use instead."""

import time
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from docrnn.model import DocRNN
from docrnn.search.documents import check_count
from docrnn.search.fields.metadata import plain
from docrnn.text.checking import Splitter
from docrnn.tokenizer import tokenize
from docrnn.utils.matrices import blocks, sample

_TEST_SHARE = 0.25
_LEAST_DOCUMENTS = 20
_NEIGHBOURS = 10
_DOC2VEC_TOKENS = 20_000_000  # it trains on about this many, in 10 to 40 epochs


class _Part(NamedTuple):
    texts: list[Any]  # for tf-idf: as written, unless the user has a tokeniser of their own
    tokens: list[Sequence[str]]
    labels: np.ndarray


class Comparison(NamedTuple):
    scores: list["Score"]
    labelled: int  # of the rows given
    trained: int
    tested: int


class Score(NamedTuple):
    """How one method did on the held-out texts.

    Attributes:
        f1: The weighted F1 of a linear SVM on its vectors.
        p10: The share of a text's ten nearest training texts that have its label.
        seconds: To train, and to embed the held-out texts.
    """

    method: str
    f1: float
    p10: float
    seconds: float


def evaluate(
    texts: Iterable[str],
    labels: Iterable[Hashable],
    *,
    max_documents: int = 10_000,
    tokenizer: Splitter = tokenize,
    seed: int = 1,
    **settings: Any,
) -> list[Score]:
    """Train DocRNN, tf-idf and Doc2Vec on three quarters of the texts, and score each on the rest.

        for score in evaluate(frame["body"], frame["queue"]):
            print(score.method, score.f1, score.p10)

    The tf-idf is the strong kind: of words, word pairs and runs of characters. Texts without words
    or a label are left out, and so are repeats, which would flatter everyone.

    Args:
        max_documents: More than this are sampled.
        settings: Arguments for DocRNN.
    """
    return compare(texts, labels, max_documents, tokenizer, seed, **settings).scores


def compare(
    texts: Any, labels: Any, most: int, tokenizer: Splitter, seed: int = 1, **settings: Any
) -> Comparison:
    """As `evaluate`, with the numbers of rows."""
    check_count("max_documents", most)
    kept, labelled = _usable(texts, labels, tokenizer, most, seed)
    train, test = (
        _Part([kept.texts[n] for n in rows], [kept.tokens[n] for n in rows], kept.labels[rows])
        for rows in _split(kept.labels, seed)
    )
    methods = {"DocRNN": _docrnn, "tf-idf": _tfidf, "Doc2Vec": _doc2vec}
    scores = []
    for name, embed in methods.items():
        start = time.perf_counter()
        vectors = embed(train, test, {"seed": seed, **settings})
        seconds = time.perf_counter() - start
        scores.append(Score(name, *_judge(*vectors, train.labels, test.labels), seconds))
    return Comparison(scores, labelled, len(train.labels), len(test.labels))


def _usable(texts: Any, labels: Any, split: Splitter, most: int, seed: int) -> tuple[_Part, int]:
    """Also return how many rows have a label."""
    if isinstance(texts, str) or isinstance(labels, str):
        raise TypeError("Expected a list of texts and a list of labels, received one str.")
    texts, labels = list(map(plain, texts)), list(map(plain, labels))
    if len(texts) != len(labels):
        raise ValueError(f"There are {len(texts):,} texts but {len(labels):,} labels.")
    labels = ["" if label is None else str(label).strip() for label in labels]
    kept: dict[tuple[str, ...], tuple[Any, Sequence[str], str]] = {}
    for row in np.random.default_rng(seed).permutation(len(texts)):
        if labels[row] and len(kept) < most and (words := split(text := texts[row] or "")):
            written = text if split is tokenize else list(words)
            kept.setdefault(tuple(words), (written, words, labels[row]))
    if len(kept) < _LEAST_DOCUMENTS:
        raise ValueError(
            f"Evaluating needs {_LEAST_DOCUMENTS} different texts with labels, and there are "
            f"{len(kept)}."
        )
    written, tokens, answers = map(list, zip(*kept.values(), strict=True))
    return _Part(written, tokens, np.array(answers)), sum(map(bool, labels))


def _split(labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Hold out a quarter of each label. A label with one text stays in training."""
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    shared = [np.array(own) for own in rows.values() if len(own) > 1]
    if len(shared) < 2 or len(rows) > len(labels) / 2:
        raise ValueError(
            f"The {len(labels):,} texts have {len(rows):,} different labels. Evaluating needs "
            "at least two, each shared by several texts: is this the right column?"
        )
    test = np.concatenate(
        [sample(own, max(1, int(_TEST_SHARE * len(own))), seed) for own in shared]
    )
    return np.setdiff1d(range(len(labels)), test), test


def _tagged(part: _Part) -> list[Any]:
    from gensim.models.doc2vec import TaggedDocument

    return [TaggedDocument(words, [row]) for row, words in enumerate(part.tokens)]


def _docrnn(train: _Part, test: _Part, settings: dict[str, Any]) -> tuple[Any, Any]:
    model = DocRNN(_tagged(train), **settings)
    return model.dv.vectors, model.infer_vectors(test.tokens)


def _tfidf(train: _Part, test: _Part, settings: dict[str, Any]) -> tuple[Any, Any]:
    from docrnn.classification.features import Ngrams

    ngrams = Ngrams.learn(train.texts, len(set(train.labels)))
    return ngrams.matrix(train.texts), ngrams.matrix(test.texts)


def _doc2vec(train: _Part, test: _Part, settings: dict[str, Any]) -> tuple[Any, Any]:
    """PV-DBOW, trained long and centred, which does far better than gensim's defaults."""
    from gensim.models import Doc2Vec

    tokens = sum(map(len, train.tokens))
    model = Doc2Vec(
        _tagged(train),
        dm=0,
        epochs=int(np.clip(_DOC2VEC_TOKENS // tokens, 10, 40)),
        sample=1e-4 if tokens > 500_000 else 1e-3,
        min_count=settings.get("min_count", 2),
        vector_size=settings.get("vector_size", 100),
        seed=settings["seed"],
    )
    mean = model.dv.vectors.mean(axis=0)
    return model.dv.vectors - mean, np.array(
        [model.infer_vector(words) for words in test.tokens]
    ) - mean


def _judge(train: Any, test: Any, known: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC
    from sklearn.utils.extmath import safe_sparse_dot

    train, test = normalize(train), normalize(test)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        guesses = LinearSVC(dual=True, random_state=0).fit(train, known).predict(test)
    right = 0
    for rows in blocks(np.arange(len(wanted)), 500):
        cosines = safe_sparse_dot(test[rows], train.T, dense_output=True)
        nearest = np.argpartition(-cosines, _NEIGHBOURS - 1)[:, :_NEIGHBOURS]
        right += int((known[nearest] == wanted[rows, None]).sum())
    f1 = f1_score(wanted, guesses, average="weighted", zero_division=0)
    return float(f1), right / _NEIGHBOURS / len(wanted)
