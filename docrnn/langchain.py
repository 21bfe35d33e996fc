"""An index as LangChain's `VectorStore`, and a model as its `Embeddings`."""

import os
import uuid
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from docrnn.errors import missing_extra
from docrnn.model import DocRNN
from docrnn.readers.markup import readable
from docrnn.search import Hit, Index, searching
from docrnn.search.documents import check_count
from docrnn.search.fields.filters import Where, passing
from docrnn.search.indexing.ids import stored

try:
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_core.vectorstores import VectorStore
    from langchain_core.vectorstores.utils import maximal_marginal_relevance
except ImportError as error:
    raise missing_extra("docrnn.langchain", "langchain") from error


class DocRNNEmbeddings(Embeddings):
    """Embed plain strings with a trained model.

    store = InMemoryVectorStore.from_texts(texts, DocRNNEmbeddings(DocRNN.load("model.h5")))
    """

    def __init__(self, model: DocRNN) -> None:
        if not isinstance(model, DocRNN):
            raise TypeError(
                f"Expected a trained DocRNN, received {type(model).__name__}. "
                "Read a file with DocRNN.load(path)."
            )
        self.model = model

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """Return a vector for each text."""
        return self.model.encode(texts).tolist()

    def embed_query(self, text: str) -> list[float]:
        """Return a query's vector: the same as a document with that text would get.

        Stores cannot take the cosine of zeros, so a query with no known word gets a tiny fixed
        vector, and a warning.
        """
        vector = self.model.encode(text)
        if not vector.any():
            message = "The model knows no word of the query, so what a store finds is arbitrary."
            warnings.warn(message, stacklevel=2)
            vector = np.full_like(vector, 1e-6)
        return vector.tolist()


class DocRNNVectorStore(VectorStore):
    """Search an `Index` by keywords and vectors, from LangChain.

    A search returns `k` documents if that many pass its `filter`, as LangChain expects. Those that
    do not match come last, with a score of 0.

    Args:
        index: An open index, or its path.
        passages: Return a long document's best passage, with its `start_index` (and in a PDF its
            `page`) added to the metadata. With False, return the whole text.
    """

    def __init__(self, index: Index | str | os.PathLike[str], *, passages: bool = True) -> None:
        self.index = index if isinstance(index, Index) else Index.open(index)
        self.passages = passages
        self._embeddings: DocRNNEmbeddings | None = None

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | DocRNN | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        path: str | os.PathLike[str] | None = None,
        passages: bool = True,
        **settings: Any,
    ) -> Self:
        """Make an index at `path`. Without an `embedding`, `Index.build` trains a model for it."""
        model = embedding.model if isinstance(embedding, DocRNNEmbeddings) else embedding
        if not isinstance(model, DocRNN | None):
            raise TypeError(
                f"An index embeds its own texts, so it cannot use {type(model).__name__}. Give "
                "DocRNNEmbeddings, or None to train a model on the texts."
            )
        if path is None:
            raise TypeError('An index is a file. Name it, as in path="tickets.db".')
        texts = list(texts)
        settings.setdefault("model", model)
        index = Index.build(path, _completed(ids, len(texts)), texts, metadatas, **settings)
        return cls(index, passages=passages)

    @classmethod
    def from_documents(
        cls, documents: list[Document], embedding: Any = None, **settings: Any
    ) -> Self:
        """As `from_texts`."""
        return super().from_documents(documents, embedding, **settings)

    @property
    def embeddings(self) -> Embeddings:
        """The index's model. A retriever asks for it at every query, so it is kept."""
        if not self._embeddings or self._embeddings.model.fingerprint != self.index.fingerprint:
            self._embeddings = DocRNNEmbeddings(self.index.model)
        return self._embeddings

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **_: Any,  # LangChain's indexing passes batch_size
    ) -> list[str]:
        """Add texts, and replace those whose ids are known. A missing id is made up."""
        texts = list(texts)
        ids = _completed(ids, len(texts))
        self.index.add(
            [(stored(self.index, id) or [id])[0] for id in ids], texts, metadatas or None
        )
        return ids

    def delete(self, ids: list[str] | None = None, **_: Any) -> bool:
        """Erase documents, as `Index.remove` does."""
        if ids is None or isinstance(ids, str):
            raise TypeError("Give a list of the ids to delete.")
        self.index.remove([each for id in ids for each in stored(self.index, str(id))])
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """Return whole documents. Unknown ids are skipped."""
        found = (self.index[each] for id in ids for each in stored(self.index, str(id)))
        return [Document(text, id=str(id), metadata=metadata) for id, text, metadata in found]

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        """As `similarity_search_with_score`, without the scores."""
        return [document for document, _ in self.similarity_search_with_score(query, k, **options)]

    def similarity_search_with_score(
        self,
        query: str,
        k: int = 4,
        filter: Where | None = None,
        *,
        mode: str = "hybrid",
        score_threshold: float | None = None,
    ) -> list[tuple[Document, float]]:
        """Scores run from 0 to 1. `filter` is `Index.search`'s `where`, and `mode` its `mode`."""
        hits = self.index.search(query, k, where=filter, mode=mode)
        if len(hits) < k:
            found = {hit.id for hit in hits}
            hits += [hit for hit in self._nearest(None, k, filter) if hit.id not in found]
        least = score_threshold or 0
        return [(self._document(hit), hit.score) for hit in hits[:k] if hit.score >= least]

    def similarity_search_by_vector(  # type: ignore[override]
        self,
        embedding: list[float],
        k: int = 4,
        filter: Where | None = None,
        score_threshold: float | None = None,
    ) -> list[Document]:
        """Search by a vector from `embeddings`, without keywords."""
        hits = self._nearest(embedding, k, filter)
        return [self._document(hit) for hit in hits if hit.score >= (score_threshold or 0)]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """Of the best `fetch_k`, choose `k` that are close to the query and unlike each other."""
        found = self.similarity_search(query, max(k, fetch_k), **options)
        return self._varied(self._vectors([query])[0], found, k, lambda_mult)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **options: Any,
    ) -> list[Document]:
        """The same for a vector from `embeddings`."""
        found = self.similarity_search_by_vector(embedding, max(k, fetch_k), **options)
        return self._varied(np.asarray(embedding, np.float32), found, k, lambda_mult)

    def _varied(
        self, query: np.ndarray, found: list[Document], k: int, weight: float
    ) -> list[Document]:
        vectors = self._vectors([document.page_content for document in found])
        if not query.any() or not vectors.any():
            return found[:k]
        return [found[at] for at in maximal_marginal_relevance(query, vectors.tolist(), weight, k)]

    def _vectors(self, texts: list[str]) -> np.ndarray:
        with self.index._store.reading() as now:
            return now.embedder.embed(map(now.embedder.cleaner.strip, map(readable, texts)))

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return lambda score: score

    def _nearest(self, embedding: list[float] | None, k: int, where: Where | None) -> list[Hit]:
        check_count("k", k)
        with self.index._store.reading() as now:
            size = now.embedder.encoder.state.config.vector_size
            vector = np.asarray([0] * size if embedding is None else embedding, np.float32)
            if vector.shape != (size,):
                raise ValueError(f"Expected a vector of {size} numbers, received {vector.shape}.")
            return searching.nearest(now, vector, passing(now, where), k)

    def _document(self, hit: Hit) -> Document:
        (start, end), metadata = hit.span, hit.metadata
        if not self.passages or end - start == len(hit.text):
            return Document(hit.text, id=str(hit.id), metadata=metadata)
        place = {"start_index": start} | ({"page": hit.page} if hit.page else {})
        return Document(hit.text[start:end], id=str(hit.id), metadata=place | metadata)


def _completed(ids: Sequence[str | None] | None, count: int) -> list[str]:
    return [str(uuid.uuid4() if id is None else id) for id in ids or [None] * count]
