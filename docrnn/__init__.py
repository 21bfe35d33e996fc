"""Document vectors from a recurrent language model: a drop-in for gensim's Doc2Vec."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gensim.models.doc2vec import TaggedDocument as TaggedDocument
    from gensim.models.doc2vec import TaggedLineDocument as TaggedLineDocument

    from docrnn.analysis import Outlier as Outlier
    from docrnn.analysis import Trend as Trend
    from docrnn.analysis.labelled import read_labelled as read_labelled
    from docrnn.classification.classifier import DocRNNClassifier as DocRNNClassifier
    from docrnn.classification.classifier import Route as Route
    from docrnn.classification.classifier import Suspect as Suspect
    from docrnn.errors import ModelFileError as ModelFileError
    from docrnn.inference.surprise import Surprise as Surprise
    from docrnn.model import DocRNN as DocRNN
    from docrnn.plotting import plot as plot
    from docrnn.plotting import save_plot as save_plot
    from docrnn.readers import FileCorpus as FileCorpus
    from docrnn.readers import read_corpus as read_corpus
    from docrnn.search import Index as Index
    from docrnn.tokenizer import Tokens as Tokens
    from docrnn.tokenizer import tokenize as tokenize
    from docrnn.vectors.keyed_vectors import Vectors as Vectors
    from docrnn.writers.vector_files import write_vectors as write_vectors

__version__ = "0.4.0"

# Each is imported on first use, so that a search does not wait for gensim.
_HOMES = {
    "DocRNN": "docrnn.model",
    "DocRNNClassifier": "docrnn.classification.classifier",
    "FileCorpus": "docrnn.readers",
    "Index": "docrnn.search",
    "ModelFileError": "docrnn.errors",
    "Route": "docrnn.classification.classifier",
    "Surprise": "docrnn.inference.surprise",
    "Suspect": "docrnn.classification.classifier",
    "Outlier": "docrnn.analysis",
    "TaggedDocument": "gensim.models.doc2vec",
    "TaggedLineDocument": "gensim.models.doc2vec",
    "Tokens": "docrnn.tokenizer",
    "Trend": "docrnn.analysis",
    "Vectors": "docrnn.vectors.keyed_vectors",
    "plot": "docrnn.plotting",
    "read_corpus": "docrnn.readers",
    "read_labelled": "docrnn.analysis.labelled",
    "save_plot": "docrnn.plotting",
    "tokenize": "docrnn.tokenizer",
    "write_vectors": "docrnn.writers.vector_files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
