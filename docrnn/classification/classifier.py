"""`DocRNNClassifier`: each call checks its arguments and delegates."""

import os
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from docrnn.classification import labels, review, saving, texts
from docrnn.classification.router import Router
from docrnn.config import Config, checked
from docrnn.model import DocRNN
from docrnn.persistence import models, reading
from docrnn.persistence.container import write
from docrnn.settings import OnlyOnTheClass, checked_device
from docrnn.utils.files import Location


class Suspect(NamedTuple):
    """A label that looks wrong.

    Attributes:
        position: Of its text among all those given to `fit`, from 0.
        suggested: The likeliest other class.
        confidence: The probability of `suggested`, if the choice is between it and `label`.
    """

    position: int
    label: Any
    suggested: Any
    confidence: float


Suspect.__module__ = "docrnn"


class DocRNNClassifier(ClassifierMixin, BaseEstimator):
    """Learn to label texts, from a few labels or many. It is a scikit-learn estimator.

    Args:
        pretrained: A sentence-embedding model to learn from, or anything else that `DocRNN` takes.
        model: A trained `DocRNN`, whose vectors are used instead of training new ones.
        recurrent: Whether to train the recurrent network. By default: on many short texts.
        keep_boilerplate: Read greetings, signatures and quoted history too.
        vector_size: The width of the document vectors.
        device: "cpu" or "gpu". By default a GPU trains, if there is one.
        seed: The same seed gives the same classifier on the same CPU.
        workers: A cap on threads; -1 is every core.

    Attributes:
        classes_: The labels, sorted, as the columns of `predict_proba` have them.

    >>> from docrnn import DocRNNClassifier
    >>> texts = ["cats purr and cats nap", "ships sail and ships sink", "cats nap on ships"]
    >>> classifier = DocRNNClassifier(vector_size=16).fit(texts, ["pets", "sea", None])
    >>> classifier.predict(["they sail"]).tolist()
    ['sea']
    """

    __module__ = "docrnn"  # for pickles

    _router: Router
    _read_with: dict[str, Any]  # how the command line read the corpus

    def __init__(
        self,
        *,
        pretrained: Any = None,
        model: DocRNN | None = None,
        recurrent: bool | None = None,
        keep_boilerplate: bool = False,
        vector_size: int = 300,
        device: str | None = None,
        seed: int = 1,
        workers: int = -1,
    ) -> None:
        self.pretrained = pretrained
        self.model = model
        self.recurrent = recurrent
        self.keep_boilerplate = keep_boilerplate
        self.vector_size = vector_size
        self.device = device
        self.seed = seed
        self.workers = workers

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Learn from the texts `X`, which are strings or token lists, and their labels `y`.

        A text whose label is None, NaN or "" is unlabelled, and still shapes the vectors.
        """
        from docrnn.classification import fitting  # predicting needs nothing of training

        options = self._options()
        documents, given = list(texts.checked(X)), labels.listed(y)
        if len(documents) != len(given):
            raise ValueError(
                f"There are {len(documents):,} texts but {len(given):,} labels. Give None for a "
                "text that has no label."
            )
        classes, places = labels.numbered(given)
        router = fitting.fit(documents, places, **options)
        self._router, self.classes_, self._read_with = router, classes, {}
        return self

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """Return the likeliest label for each text."""
        places = self._answer(X, lambda probabilities: probabilities.argmax(1))
        return self.classes_[places]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """Return (texts, classes). For a text with no known word, all classes are alike."""
        return self._answer(X, lambda probabilities: probabilities)

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Return the accuracy on those of the texts that have a label."""
        pairs = zip(labels.listed(y), self.predict(X).tolist(), strict=True)
        right = np.array([np.nan if label is None else label == guess for label, guess in pairs])
        if not (kept := ~np.isnan(right)).any():
            raise ValueError("No text has a label to be scored against.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return float(np.average(right[kept], weights=weights))

    def suspects(self, topn: int | None = 20) -> list[Suspect]:
        """Return the `topn` most doubtful labels, worst first; None ranks them all.

        Each is judged without its own row. It looks wrong if its `confidence` is above 0.5.
        """
        held, classes = self._fitted().held_out, self.classes_.tolist()
        order = np.argsort(held.margins, kind="stable")[: checked("topn", topn, int, optional=True)]
        rows = zip(*(part[order].tolist() for part in held), strict=True)
        return [
            Suspect(position, classes[label], classes[rival], float(expit(-margin)))
            for position, label, rival, margin, _ in rows
        ]

    def report(self) -> dict[str, Any]:
        """Return the cross-validated figures that `docrnn learn` prints."""
        return review.report(self._fitted(), self.classes_.tolist())

    def save(self, destination: Location) -> None:
        """Write one HDF5 file to a path, a URL or an open file. A failure keeps the old file."""
        content, arrays = saving.pack(self._fitted())
        settings = self.get_params(deep=False) | {"model": None}
        if not isinstance(self.pretrained, str | os.PathLike):
            settings["pretrained"] = None  # what it taught is in the vectors
        content |= models.plain({"settings": settings, "read_with": self._read_with})
        write(destination, content | {"classes": saving.pack_classes(self.classes_)}, arrays)

    @classmethod
    def load(cls, source: Location) -> Self:
        """Read a classifier from a path, a URL or an open file."""
        with models.naming(source):
            _, content, arrays = reading.read(source)
            router = saving.unpack(content, arrays)
        classifier = cls(**content["settings"])
        classifier._router, classifier._read_with = router, content["read_with"]
        classifier.classes_ = saving.unpack_classes(content["classes"])
        return classifier

    if not TYPE_CHECKING:  # which understands only a plain classmethod
        load = OnlyOnTheClass(load.__func__)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        return state | ({"_router": saving.pack(self._router)} if "_router" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_router" in state:
            self._router = saving.unpack(*state["_router"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def _options(self) -> dict[str, Any]:
        """The checked arguments for `fitting.fit`."""
        if not isinstance(self.model, DocRNN | None):
            raise TypeError(
                f"model must be a trained DocRNN, received {type(self.model).__name__}. For a "
                "saved one, pass DocRNN.load(path); a teacher goes in pretrained=."
            )
        if self.model is not None and self.pretrained is not None:
            raise ValueError("model= is used as it is, so no teacher can help. Give only one.")
        config = Config(vector_size=self.vector_size, seed=self.seed, workers=self.workers)
        return {
            "model": self.model,
            "network": checked("recurrent", self.recurrent, bool, optional=True),
            "keep_boilerplate": checked("keep_boilerplate", self.keep_boilerplate, bool),
            "pretrained": self.pretrained,
            "device": checked_device(self.device),
            **{name: getattr(config, name) for name in ("vector_size", "seed", "workers")},
        }

    def _fitted(self) -> Router:
        if "_router" not in vars(self):
            raise NotFittedError("This DocRNNClassifier is not fitted yet. Call fit first.")
        return self._router

    def _answer(self, X: Any, taken: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        router = self._fitted()
        parts, unknown = [taken(np.empty((0, len(self.classes_))))], 0
        for answers in router.answers(X):
            parts.append(taken(answers.probabilities))
            unknown += int(np.sum(~answers.known))
        if unknown:
            warnings.warn(unknown_texts(unknown, sum(map(len, parts))), stacklevel=3)
        return np.concatenate(parts)


def unknown_texts(unknown: int, total: int) -> str:
    which = "The text has" if total == 1 else f"{unknown:,} of {total:,} texts have"
    return f"{which} no word that the classifier knows, so no label is likelier than another."
