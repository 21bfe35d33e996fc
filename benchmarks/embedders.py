"""DocRNN and each peer behind one interface.

Libraries are imported inside `fit`, so that every method's training time includes its imports.
"""

from __future__ import annotations

import gzip
import multiprocessing
import pickle
import sys
from abc import ABC, abstractmethod
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

Documents = list[list[str]]
MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_FILES = ("tokenizer.json", "onnx/model.onnx")


class Embedder(ABC):
    """Turns token lists into (documents, dimensions) vectors, dense or sparse."""

    def __init__(self, settings: dict[str, Any], seed: int, workers: int) -> None:
        self.settings, self.seed, self.workers = dict(settings), seed, workers

    @abstractmethod
    def fit(self, documents: Documents) -> Any:
        """Train, and return the vectors of the training documents."""

    @abstractmethod
    def infer(self, documents: Documents) -> Any:
        """Vectors of new documents, as fast as the method allows."""

    def infer_one(self, document: list[str]) -> Any:
        return self.infer([document])

    def save(self, folder: Path) -> None:
        """Write the model into an empty folder, to have its size measured."""
        (folder / "model").write_bytes(pickle.dumps(self))

    def details(self) -> dict[str, Any]:
        return {}


class DocRNNEmbedder(Embedder):
    def build(self, tagged: Any) -> None:
        from docrnn import DocRNN

        settings: dict[str, Any] = {"seed": self.seed, "workers": self.workers, **self.settings}
        create: Any = DocRNN.as_published if settings.pop("as_published", False) else DocRNN
        if recipe := settings.pop("recipe", None):  # the `parts` suite changes private settings
            settings["_fixed"] = recipe
        self.model = create(tagged, **settings)

    def fit(self, documents: Documents) -> Any:
        self.build(tag(documents))
        return self.model.dv.vectors

    def infer(self, documents: Documents) -> Any:
        return self.model.infer_vectors(documents)

    def infer_one(self, document: list[str]) -> Any:
        return self.model.infer_vector(document)

    def save(self, folder: Path) -> None:
        self.model.save(str(folder / "model"))

    def details(self) -> dict[str, Any]:
        return {"device": str(self.model.device), "passes": float(self.model.passes)}


class Doc2VecEmbedder(DocRNNEmbedder):
    def build(self, tagged: Any) -> None:
        from gensim.models import Doc2Vec

        self.model = Doc2Vec(tagged, **{"seed": self.seed, "workers": self.workers} | self.settings)

    def infer(self, documents: Documents) -> Any:
        if sys.platform != "linux":  # forking is unsafe or absent elsewhere
            with ThreadPoolExecutor(self.workers) as threads:
                return np.array(list(threads.map(self.model.infer_vector, documents)))
        # Processes, since `infer_vector` holds the GIL for much of its time.
        with ProcessPoolExecutor(
            self.workers, multiprocessing.get_context("fork"), _inherit, (self.model, documents)
        ) as pool:
            return np.array(list(pool.map(_infer_inherited, range(len(documents)), chunksize=64)))

    def details(self) -> dict[str, Any]:
        return {"device": "CPU", "passes": float(self.model.epochs)}


_inherited: list[Any] = []


def _inherit(model: Any, documents: Documents) -> None:
    _inherited[:] = model, documents


def _infer_inherited(position: int) -> Any:
    model, documents = _inherited
    return model.infer_vector(documents[position])


def tag(documents: Documents, first: int = 0) -> list[Any]:
    """TaggedDocuments with consecutive integer tags."""
    from gensim.models.doc2vec import TaggedDocument

    return [TaggedDocument(words, [i]) for i, words in enumerate(documents, first)]


class Counts(Embedder):
    """Word counts, or tf-idf with `idf`; also `sublinear` and `bigrams`."""

    def fit(self, documents: Documents) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

        analyzer = _with_bigrams if self.settings.get("bigrams") else list
        counter = CountVectorizer(analyzer=analyzer, dtype=np.float32)
        counts = counter.fit_transform(documents)
        kept = self.keep(np.asarray(counts.sum(axis=0)).ravel())
        words = counter.get_feature_names_out()[kept]
        self.counter = CountVectorizer(analyzer=analyzer, vocabulary=words, dtype=np.float32)
        self.weigher = None
        if not self.settings.get("idf"):
            return counts[:, kept]
        self.weigher = TfidfTransformer(sublinear_tf=self.settings.get("sublinear", False))
        return self.weigher.fit_transform(counts[:, kept])

    def keep(self, totals: np.ndarray) -> np.ndarray:
        return np.flatnonzero(totals >= self.settings["min_count"])

    def infer(self, documents: Documents) -> Any:
        counts = self.counter.transform(documents)
        return counts if self.weigher is None else self.weigher.transform(counts)


def _with_bigrams(words: list[str]) -> list[str]:
    return words + [f"{a} {b}" for a, b in pairwise(words)]


class LSA(Counts):
    def fit(self, documents: Documents) -> Any:
        from sklearn.decomposition import TruncatedSVD

        weights = super().fit(documents)
        svd = TruncatedSVD(
            min(self.settings["vector_size"], *weights.shape), random_state=self.seed
        )
        vectors = svd.fit_transform(weights)
        # Contiguous, or every sparse product would copy it first.
        self.projection = np.ascontiguousarray(svd.components_.T)
        return vectors

    def infer(self, documents: Documents) -> Any:
        return super().infer(documents) @ self.projection


class LDA(Counts):
    def keep(self, totals: np.ndarray) -> np.ndarray:
        # Without the commonest words, which would otherwise fill every topic.
        kept = super().keep(totals)
        return np.sort(kept[np.argsort(-totals[kept])][min(100, len(kept) // 100) :])

    def fit(self, documents: Documents) -> Any:
        from sklearn.decomposition import LatentDirichletAllocation

        self.lda = LatentDirichletAllocation(
            self.settings["vector_size"],
            max_iter=self.settings["epochs"],
            n_jobs=self.workers,
            random_state=self.seed,
        )
        return self.lda.fit_transform(super().fit(documents))

    def infer(self, documents: Documents) -> Any:
        self.lda.n_jobs = self.workers if len(documents) > 1 else 1
        return self.lda.transform(super().infer(documents))


class AverageGloVe(Embedder):
    def fit(self, documents: Documents) -> Any:
        self.rows: dict[str, int] = {}
        vectors = []
        with gzip.open(self.settings["pretrained"], "rt", encoding="utf8") as lines:
            for row, line in enumerate(lines):
                word, _, numbers = line.partition(" ")
                self.rows[word] = row
                vectors.append(np.array(numbers.split(), np.float32))
        self.vectors = np.array(vectors)
        return self.infer(documents)

    def infer(self, documents: Documents) -> Any:
        rows = ([self.rows[w] for w in words if w in self.rows] for words in documents)
        return np.array([self.vectors[r].sum(axis=0) / max(1, len(r)) for r in rows])


class MiniLM(Embedder):
    """all-MiniLM-L6-v2: the mean of the last layer over a text's first 256 word pieces."""

    def fit(self, documents: Documents) -> Any:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        self.files = [hf_hub_download(MINILM, f, local_files_only=True) for f in MINILM_FILES]
        tokenizer = Tokenizer.from_file(self.files[0])
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.workers
        self.session = onnxruntime.InferenceSession(self.files[1], options)
        return self.infer(documents)

    def infer(self, documents: Documents) -> Any:
        # One text a call: on a CPU, padding costs more than batching saves.
        return np.array([self.infer_one(words) for words in documents])

    def infer_one(self, document: list[str]) -> Any:
        *pieces, end = self.tokenizer.encode(" ".join(document)).ids
        ids = np.array([[*pieces[:255], end]], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return self.session.run(None, feed)[0][0].mean(axis=0)

    def save(self, folder: Path) -> None:
        for file in map(Path, self.files):
            (folder / file.name).write_bytes(file.read_bytes())
