"""Try DocRNN on the user's labelled texts, beside the two things that they might use instead."""

import time
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from docrnn.classification.labels import UNLABELLED, numbered
from docrnn.model import DocRNN
from docrnn.readers.markup import readable
from docrnn.search.documents import check_count, plain
from docrnn.text.checking import Splitter
from docrnn.tokenizer import tokenize
from docrnn.utils.matrices import sample

_TEST_SHARE = 0.25
_LEAST_DOCUMENTS = 20
_NEIGHBOURS = 10
_LEAST_GAP = 0.005  # closer scores are a tie
_DOC2VEC_TOKENS = 20_000_000  # it trains on about this many, in 10 to 40 epochs


class _Row(NamedTuple):
    words: list[str]
    text: Any  # for tf-idf: as written, unless the user has a tokeniser of their own
    label: int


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


class Scores(list[Score]):
    """DocRNN's score and its peers'. `counts` says how many rows had a label, and were tested."""

    counts = ""

    def verdicts(self) -> Iterator[str]:
        """Say how the first method did against the best of the others, on each measure."""
        for measure, task in (("f1", "Classifying (F1)"), ("p10", "Finding similar texts (P@10)")):
            rival = max(self[1:], key=lambda score: getattr(score, measure))
            gap = getattr(self[0], measure) - getattr(rival, measure)
            outcome = f"{'beats' if gap > 0 else 'loses to'} {rival.method} by {abs(gap):.3f}"
            outcome = f"ties with {rival.method}" if abs(gap) < _LEAST_GAP else outcome
            yield f"{task}: {self[0].method} {outcome}."


def evaluate(
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    max_documents: int = 10_000,
    label_separator: str | None = None,
    tokenizer: Splitter = tokenize,
    seed: int = 1,
    **settings: Any,
) -> Scores:
    """Train DocRNN, tf-idf and Doc2Vec on three quarters of the texts, and score each on the rest.

        for score in evaluate(frame["body"], frame["queue"]):
            print(score.method, score.f1, score.p10)

    The tf-idf is the strong kind: of words, word pairs and runs of characters. Texts without words
    or a label are left out, and so are repeats, which would flatter everyone.

    Args:
        max_documents: More than this are sampled.
        label_separator: As for DocRNNClassifier, which reads labels in the same way.
        settings: Arguments for DocRNN.
    """
    check_count("max_documents", max_documents)
    if isinstance(texts, str) or isinstance(labels, str):
        raise TypeError("Expected a list of texts and a list of labels, received one str.")
    texts = [readable(plain(text) or "") for text in texts]
    found, answers = numbered(labels, label_separator, len(texts))
    if found.form != "one":
        raise ValueError("evaluate takes one label a row. For several, see `docrnn learn`.")
    kept, is_labelled = dict[tuple[str, ...], _Row](), answers != UNLABELLED
    for n in np.random.default_rng(seed).permutation(len(texts)):
        if is_labelled[n] and len(kept) < max_documents and (words := list(tokenizer(texts[n]))):
            written = texts[n] if tokenizer is tokenize else words
            kept.setdefault(tuple(words), _Row(words, written, answers[n]))
    (train, test), scores = _split(list(kept.values()), seed), Scores()
    scores.counts = f"{is_labelled.sum():,} of {len(texts):,} rows have a label: "
    scores.counts += f"{len(train):,} were trained on, and {len(test):,} tested."
    for name, embed in {"DocRNN": _docrnn, "tf-idf": _tfidf, "Doc2Vec": _doc2vec}.items():
        start = time.perf_counter()
        vectors = embed(train, test, {"seed": seed, **settings})
        seconds = time.perf_counter() - start
        truth = (np.array([row.label for row in part]) for part in (train, test))
        scores.append(Score(name, *_judge(*vectors, *truth), seconds))
    return scores


def _split(rows: list[_Row], seed: int) -> tuple[list[_Row], list[_Row]]:
    """Hold out a quarter of each label. A label with one text stays in training."""
    if len(rows) < _LEAST_DOCUMENTS:
        raise ValueError(
            f"Evaluating needs {_LEAST_DOCUMENTS} different texts with labels, and there are "
            f"{len(rows)}."
        )
    by_label = defaultdict(list)
    for n, row in enumerate(rows):
        by_label[row.label].append(n)
    shared = [np.array(own) for own in by_label.values() if len(own) > 1]
    if len(shared) < 2 or len(by_label) > len(rows) / 2:
        raise ValueError(
            f"The {len(rows):,} texts have {len(by_label):,} different labels. Evaluating needs "
            "at least two, each shared by several texts: is this the right column?"
        )
    held = {n for own in shared for n in sample(own, max(1, int(_TEST_SHARE * len(own))), seed)}
    return [row for n, row in enumerate(rows) if n not in held], [rows[n] for n in held]


def _tagged(rows: list[_Row]) -> list[Any]:
    from gensim.models.doc2vec import TaggedDocument

    return [TaggedDocument(row.words, [n]) for n, row in enumerate(rows)]


def _docrnn(train: list[_Row], test: list[_Row], settings: dict[str, Any]) -> tuple[Any, Any]:
    model = DocRNN(_tagged(train), **settings)
    return model.dv.vectors, model.infer_vectors([row.words for row in test])


def _tfidf(train: list[_Row], test: list[_Row], settings: dict[str, Any]) -> tuple[Any, Any]:
    from docrnn.classification.features import Ngrams

    ngrams, known = Ngrams.learn([row.text for row in train], len({row.label for row in train}))
    return known, ngrams.matrix(row.text for row in test)


def _doc2vec(train: list[_Row], test: list[_Row], settings: dict[str, Any]) -> tuple[Any, Any]:
    """PV-DBOW, trained long and centred, which does far better than gensim's defaults."""
    from gensim.models import Doc2Vec

    tokens = sum(len(row.words) for row in train)
    model = Doc2Vec(
        _tagged(train),
        dm=0,
        epochs=int(np.clip(_DOC2VEC_TOKENS // tokens, 10, 40)),
        sample=1e-4 if tokens > 500_000 else 1e-3,
        min_count=settings.get("min_count", 2),
        vector_size=settings.get("vector_size", 100),
        seed=settings["seed"],
    )
    inferred = np.array([model.infer_vector(row.words) for row in test])
    mean = model.dv.vectors.mean(axis=0)
    return model.dv.vectors - mean, inferred - mean


def _judge(train: Any, test: Any, known: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    from sklearn import exceptions, metrics, neighbors, preprocessing, svm

    train, test = preprocessing.normalize(train), preprocessing.normalize(test)
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        guesses = svm.LinearSVC(dual=True, random_state=0).fit(train, known).predict(test)
    search = neighbors.NearestNeighbors(metric="cosine").fit(train)
    nearest = search.kneighbors(test, _NEIGHBOURS, return_distance=False)
    f1 = metrics.f1_score(wanted, guesses, average="weighted", zero_division=0)
    return float(f1), float(np.mean(known[nearest] == wanted[:, None]))
