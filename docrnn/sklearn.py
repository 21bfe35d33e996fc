"""DocRNN as a scikit-learn transformer."""

import dataclasses
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from gensim.models.doc2vec import TaggedDocument
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from docrnn.config import Config
from docrnn.model import DocRNN
from docrnn.text.checking import Splitter, texts_or_strings
from docrnn.tokenizer import tokenize

__all__ = ["DocRNNTransformer"]


@dataclasses.dataclass(eq=False, repr=False)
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

    # Pickles from before a field was added fall back on its default here.
    vector_size: int = 100
    _: dataclasses.KW_ONLY
    tokenizer: Splitter | None = None
    min_count: int = 2
    max_final_vocab: int | None = 100_000
    ngrams: int | None = None
    epochs: int | None = None
    passes: float | None = None
    order: float | None = None
    hidden_size: int | None = None
    bptt_steps: int | None = None
    lm_weight: float | None = None
    lm_share: float | None = None
    pooling: bool | None = None
    pretrained: Any = None
    device: str | None = None
    seed: int = 1
    workers: int = -1
    temp_dir: str | None = None

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Train a new model on the texts. `y` is ignored."""
        # Left at their defaults, these two give way to a pretrained model.
        defaults = {"vector_size": Config.vector_size, "max_final_vocab": Config.max_final_vocab}
        settings = self.get_params(deep=False)
        settings = {n: v for n, v in settings.items() if n not in defaults or v != defaults[n]}
        split: Splitter = settings.pop("tokenizer") or tokenize
        if isinstance(self.pretrained, DocRNN):
            split, size = (
                self.pretrained._encoder(self.tokenizer).tokens,
                self.pretrained.vector_size,
            )
            if "vector_size" not in settings and size != self.vector_size:
                warnings.warn(
                    f"The vectors get the pretrained model's {size} dimensions, not "
                    f"{self.vector_size}. Pass vector_size={size}, or pretrained=model.wv.",
                    stacklevel=2,
                )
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
    if len(shape := getattr(X, "shape", ())) > 1 and shape[1:] != (1,):
        # Rows of tokens may come as one array. Cells with spaces are texts, as titles and bodies.
        if not isinstance(X, np.ndarray) or X.dtype.kind != "U" or np.strings.count(X, " ").any():
            raise ValueError(
                f"Expected one column of texts, received a table of shape {shape}. "
                "Select the column, for example with a ColumnTransformer."
            )
        X = iter(X)
    return texts_or_strings(X)
