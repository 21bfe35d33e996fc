"""The exceptions and warnings that several parts raise."""

import warnings


class ModelFileError(ValueError):
    """A model file is truncated, corrupt, foreign or from a newer release."""


class NothingToLearnError(RuntimeError, ValueError, AttributeError):
    """An empty corpus or vocabulary: a RuntimeError as in Doc2Vec, and one that `hasattr` takes."""


class NotTextsError(TypeError, ValueError):
    """Something else came in place of texts: a ValueError too, as scikit-learn's users expect."""


def missing_extra(feature: str, extra: str) -> ImportError:
    """The error for a feature whose optional packages are not installed."""
    return ImportError(
        f'{feature} needs the "{extra}" extra. In a checkout of docrnn, run: '
        f'pip install ".[{extra}]"'
    )


def warn_of_empty(empty: int, documents: int, stacklevel: int = 3) -> None:
    if empty:
        which = "The document has" if documents == 1 else f"{empty} of {documents} documents have"
        warnings.warn(
            f"{which} no word that the model knows, and so a zero vector. Unless the text is "
            "blank, check that it is tokenised as in training, or lower min_count= (--min-count).",
            stacklevel=stacklevel,
        )


def warn_of_unfamiliar(unfamiliar: int, documents: int, stacklevel: int = 3) -> None:
    if unfamiliar:
        which = (
            "The document is" if documents == 1 else f"{unfamiliar} of {documents} documents are"
        )
        warnings.warn(
            f"{which} mostly outside the model's vocabulary. The few words that it knows decide "
            "the vector, so similarities may mislead. Train on texts like these.",
            stacklevel=stacklevel,
        )
