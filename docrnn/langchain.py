"""A model as LangChain's `Embeddings`, for its vector stores and retrievers."""

from docrnn.errors import missing_extra
from docrnn.model import DocRNN

try:
    from langchain_core.embeddings import Embeddings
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
        """Return a query's vector: the same as a document with that text would get."""
        return self.model.encode(text).tolist()
