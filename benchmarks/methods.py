"""The rows of the tables: each method's title and settings."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from benchmarks import embedders as e

GLOVE = "glove-6b-100d.txt.gz"  # as `pretrained`, it names that file in the data folder
COMMON: dict[str, Any] = {"vector_size": 300, "min_count": 2}
SPEED_REFERENCE = {"epochs": 40, "sample": 1e-5}
# The winners of the `tune` suite.
TUNED_DBOW = {"epochs": 40, "sample": 1e-5}
TUNED_DM = {"epochs": 20, "sample": 1e-5}
TUNED_SMALL = {"epochs": 100, "sample": 1e-4}


@dataclass(frozen=True)
class Method:
    """One row.

    Attributes:
        tokens: a style of `datasets.tokenise`.
        reinfer: also score training vectors that are inferred again, like the test vectors.
    """

    title: str
    embedder: type[e.Embedder]
    settings: dict[str, Any] = field(default_factory=dict)
    tokens: str = "words"
    reinfer: bool = False

    @property
    def ours(self) -> bool:
        return self.embedder is e.DocRNNEmbedder


def _docrnn(title: str, tokens: str = "words", **settings: Any) -> Method:
    return Method(title, e.DocRNNEmbedder, COMMON | settings, tokens)


def _doc2vec(title: str, reinfer: bool, **settings: Any) -> Method:
    return Method(title, e.Doc2VecEmbedder, COMMON | settings, reinfer=reinfer)


_TFIDF = {"min_count": 2, "idf": True}
_SUBLINEAR = _TFIDF | {"sublinear": True}

METHODS = {
    "docrnn": _docrnn("DocRNN"),
    "docrnn-bigrams": _docrnn("DocRNN, `ngrams=2`", ngrams=2),
    "docrnn-no-lm": _docrnn("DocRNN, no recurrence", lm_weight=0),
    "docrnn-free": _docrnn("DocRNN, free vectors", pooling=False),
    "docrnn-glove": _docrnn("DocRNN, GloVe start (pretrained)", pretrained=GLOVE),
    "published": _docrnn(
        "As published, GloVe start (pretrained)",
        tokens="sentences",
        as_published=True,
        sentence_end=".",
        passes=5,
        pretrained=GLOVE,
    ),
    "pv-dbow-tuned": _doc2vec("PV-DBOW, tuned", True, dm=0, **TUNED_DBOW),
    "pv-dbow-small": _doc2vec("PV-DBOW, tuned for small corpora", True, dm=0, **TUNED_SMALL),
    "pv-dbow": _doc2vec("PV-DBOW, defaults", False, dm=0),
    "pv-dm-tuned": _doc2vec("PV-DM, tuned", True, dm=1, **TUNED_DM),
    "pv-dm": _doc2vec("PV-DM, defaults", False, dm=1),
    "bow": Method("Bag of words", e.Counts, {"min_count": 2}),
    "tfidf": Method("tf-idf", e.Counts, _TFIDF),
    "tfidf-sublinear": Method("Sublinear tf-idf", e.Counts, _SUBLINEAR),
    "tfidf-bigrams": Method("Sublinear tf-idf, bigrams", e.Counts, _SUBLINEAR | {"bigrams": True}),
    "lsa": Method("LSA", e.LSA, COMMON | _SUBLINEAR),
    "lda": Method("LDA", e.LDA, COMMON | {"epochs": 10}),
    "glove": Method("Average GloVe (pretrained)", e.AverageGloVe, {"pretrained": GLOVE}),
    "minilm": Method("all-MiniLM-L6-v2 (pretrained)", e.MiniLM, tokens="text"),
}
