"""Document vectors from a recurrent language model: a drop-in for gensim's Doc2Vec."""

from gensim.models.doc2vec import TaggedDocument, TaggedLineDocument

from docrnn.errors import ModelFileError
from docrnn.model import DocRNN
from docrnn.plotting import plot
from docrnn.readers import FileCorpus, read_corpus
from docrnn.search import Index
from docrnn.tokenizer import Tokens, tokenize

__version__ = "0.1.0"
__all__ = [
    "DocRNN",
    "FileCorpus",
    "Index",
    "ModelFileError",
    "TaggedDocument",
    "TaggedLineDocument",
    "Tokens",
    "plot",
    "read_corpus",
    "tokenize",
]
