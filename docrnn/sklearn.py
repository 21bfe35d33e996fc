"""DocRNN as a scikit-learn transformer."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from gensim.models.doc2vec import TaggedDocument
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from docrnn.config import Config
from docrnn.model import DocRNN
from docrnn.text.checking import Splitter
from docrnn.tokenizer import tokenize

__all__ = ["DocRNNTransformer"]


class DocRNNTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn texts into document vectors, as a step of a scikit-learn pipeline.

    `X` holds strings, token lists or `TaggedDocument`s (whose tags are ignored), in any
    iterable, a pandas Series or a table of one column.

    Args:
        tokenizer: Splits each string into tokens; None means `docrnn.tokenize`, or after
            training on token lists, the rule of `DocRNN.encode`.

    The other arguments are those of `DocRNN`.

    Attributes:
        model_: The trained `DocRNN`, whose tags are the positions of the training texts.

    Example:
        make_pipeline(DocRNNTransformer(300), LogisticRegression()).fit(texts, labels)
    """

    def __init__(
        self,
        vector_size: int = 100,
        *,
        tokenizer: Callable[[str], list[str]] | None = None,
        min_count: int = 2,
        max_final_vocab: int | None = 100_000,
        ngrams: int | None = None,
        epochs: int | None = None,
        passes: float | None = None,
        order: float | None = None,
        hidden_size: int | None = None,
        bptt_steps: int | None = None,
        lm_weight: float | None = None,
        lm_share: float | None = None,
        pooling: bool | None = None,
        pretrained: Any = None,
        device: str | None = None,
        seed: int = 1,
        workers: int = -1,
        temp_dir: str | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.tokenizer = tokenizer
        self.min_count = min_count
        self.max_final_vocab = max_final_vocab
        self.ngrams = ngrams
        self.epochs = epochs
        self.passes = passes
        self.order = order
        self.hidden_size = hidden_size
        self.bptt_steps = bptt_steps
        self.lm_weight = lm_weight
        self.lm_share = lm_share
        self.pooling = pooling
        self.pretrained = pretrained
        self.device = device
        self.seed = seed
        self.workers = workers
        self.temp_dir = temp_dir

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"order": None, "device": None, **state})  # older pickles lack them

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Train a new model on the texts. `y` is ignored."""
        settings = self.get_params(deep=False)
        del settings["tokenizer"]
        if isinstance(self.pretrained, DocRNN) and self.vector_size == Config.vector_size:
            del settings["vector_size"]  # left at its default, so the pretrained model's holds
            if (size := self.pretrained.vector_size) != self.vector_size:
                warnings.warn(
                    f"The vectors get the pretrained model's {size} dimensions, not "
                    f"{self.vector_size}. Pass vector_size={size}, or pretrained=model.wv.",
                    stacklevel=2,
                )
        split: Splitter = self.tokenizer or tokenize
        if isinstance(self.pretrained, DocRNN):
            split = self.pretrained._encoder(self.tokenizer).tokens
        documents = (
            TaggedDocument(split(text) if isinstance(text, str) else text, [position])
            for position, text in enumerate(_texts(X))
        )
        self.model_ = DocRNN(documents, **settings)
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """Return (texts, vector_size), float32. A text with no known word gets zeros."""
        check_is_fitted(self)
        return self.model_._encoder(self.tokenizer).encode(_texts(X))

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> np.ndarray:
        """Train on the texts and return their vectors, reading them only once."""
        return np.array(self.fit(X).model_.dv.vectors)

    @property
    def _n_features_out(self) -> int:
        return self.model_.vector_size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _texts(X: Any) -> Iterator[Any]:
    if isinstance(X, str | bytes) or not isinstance(X, Iterable):
        raise ValueError(
            f"Expected an iterable of texts, received one {type(X).__name__}. "
            "Put a single text in a list."
        )
    if isinstance(X, Mapping):
        raise ValueError("Expected an iterable of texts, received a dict. Pass its values().")
    if len(shape := getattr(X, "shape", ())) > 1:
        if shape[1:] == (1,):
            X = np.asarray(X)[:, 0]
        elif not _holds_tokens(X):
            raise ValueError(
                f"Expected one column of texts, received a table of shape {shape}. "
                "Select the column, for example with a ColumnTransformer."
            )
    return (_text(text, position) for position, text in enumerate(X))


def _text(text: Any, position: int) -> Any:
    text = getattr(text, "words", text)
    if isinstance(text, str | list | tuple | np.ndarray):
        return text
    raise ValueError(
        f"Text {position}: expected a str or a list of tokens, received "
        f"{type(text).__name__}. Replace missing texts with '', as fillna('') does."
    )


def _holds_tokens(table: Any) -> bool:
    """Whether a table's rows are token lists. Cells with spaces are texts, as titles and bodies."""
    is_strings = isinstance(table, np.ndarray) and table.dtype.kind == "U"
    return is_strings and not np.strings.count(table, " ").any()
