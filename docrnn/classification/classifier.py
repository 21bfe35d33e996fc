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

from docrnn.classification import labels, review, saving
from docrnn.classification.familiarity import USUAL_CUT
from docrnn.classification.router import Router, chosen, confidences, probabilities
from docrnn.classification.texts import checked_texts
from docrnn.config import Config, checked
from docrnn.model import DocRNN
from docrnn.persistence import models, verifying
from docrnn.persistence.container import check_kind, corrupt, write
from docrnn.settings import OnlyOnTheClass, checked_device
from docrnn.utils.files import Location

_TRAIN_AGAIN = (
    "This classifier is from an earlier docrnn, and cannot tell unfamiliar texts. Train it again, "
    "with fit or `docrnn learn`."
)


class Route(NamedTuple):
    """Where a text goes, or why it is left to a person."""

    label: Any  # a list, if texts may have several; None if there is a reason
    confidence: float  # that the likeliest answer is right
    reason: str | None  # "no known word", "unfamiliar" or "unsure"
    words: list[str]  # those that decided, if they were asked for


class Suspect(NamedTuple):
    """A label that looks wrong, or a text that is worth one."""

    position: int  # of the text, from 0
    label: Any
    suggested: Any  # the likeliest other answer
    confidence: float  # in `suggested`, if the choice is between it and `label`


Route.__module__ = Suspect.__module__ = "docrnn"


class DocRNNClassifier(ClassifierMixin, BaseEstimator):
    """Learn to label texts, from a few labels or many. It is a scikit-learn estimator.

    Args:
        pretrained: A sentence-embedding model to learn from, or anything else that `DocRNN` takes.
        model: A trained `DocRNN`, whose vectors are used instead of training new ones.
        recurrent: Whether to train the recurrent network. By default: on many short texts.
        keep_boilerplate: Read greetings, signatures and quoted history too.
        label_separator: The mark between labels in one string, or "none". By default it is found.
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

    label_separator: str | None = None  # older pickles lack it
    _router: Router
    _read_with: dict[str, Any]  # how the command line read the corpus

    def __init__(
        self,
        *,
        pretrained: Any = None,
        model: DocRNN | None = None,
        recurrent: bool | None = None,
        keep_boilerplate: bool = False,
        label_separator: str | None = None,
        vector_size: int = 300,
        device: str | None = None,
        seed: int = 1,
        workers: int = -1,
    ) -> None:
        self.pretrained = pretrained
        self.model = model
        self.recurrent = recurrent
        self.keep_boilerplate = keep_boilerplate
        self.label_separator = label_separator
        self.vector_size = vector_size
        self.device = device
        self.seed = seed
        self.workers = workers

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Learn from the texts `X`, which are strings or token lists, and their labels `y`.

        A text has a label, or a list or set of them; `y` may also be an indicator matrix. A text
        whose label is None, NaN or "" is unlabelled, and is still learned from.
        """
        from docrnn.classification import fitting  # predicting needs nothing of training

        if not isinstance(self.model, DocRNN | None):
            raise TypeError(
                f"model must be a trained DocRNN, received {type(self.model).__name__}. For a "
                "saved one, pass DocRNN.load(path); a teacher goes in pretrained=."
            )
        if self.model is not None and self.pretrained is not None:
            raise ValueError("model= is used as it is, so no teacher can help. Give only one.")
        network = checked("recurrent", self.recurrent, bool, optional=True)
        whole = checked("keep_boilerplate", self.keep_boilerplate, bool)
        separator = checked("label_separator", self.label_separator, str, optional=True)
        config = Config(vector_size=self.vector_size, seed=self.seed, workers=self.workers)
        settings = {name: getattr(config, name) for name in ("vector_size", "seed", "workers")}
        settings |= {"pretrained": self.pretrained, "device": checked_device(self.device)}
        texts = list(checked_texts(X))
        found, answers = labels.numbered(y, separator, len(texts))
        self._router = fitting.fit(texts, found, answers, self.model, network, whole, **settings)
        self.classes_, self._read_with = found.classes, {}
        self._unlabelled = np.flatnonzero(answers == labels.UNLABELLED)
        return self

    def predict(self, X: Iterable[Any]) -> Any:
        """Return each text's likeliest label, or its labels in the form that `fit` received."""
        return self._fitted().labels.as_given(self._decided(X, chosen))

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """Return (texts, classes). With one label a text, each row adds up to 1."""
        return self._decided(X, probabilities)

    def familiarity(self, X: Iterable[Any]) -> np.ndarray:
        """Return, for each text, the share of held-out labelled texts that look less familiar."""
        if not (router := self._fitted()).scale:
            raise ValueError(_TRAIN_AGAIN)
        return np.concatenate([[], *(each.familiarities for each in router.read(X, True))])

    def route(
        self,
        X: Iterable[Any],
        min_confidence: float = 0,
        min_familiarity: float | None = None,
        explain: bool = False,
    ) -> list[Route]:
        """Label the texts as `docrnn classify` does: those in doubt get a reason instead.

        Args:
            min_confidence: Below this a text is "unsure". `report` suggests a value.
            min_familiarity: Below this, by default 0.05, a text is "unfamiliar".
            explain: Find the words that decided, which takes ten times as long.
        """
        router, routes = self._fitted(), []
        checked("min_confidence", min_confidence, float, 0, 1)
        if checked("min_familiarity", min_familiarity, float, 0, 1, True) and not router.scale:
            raise ValueError(_TRAIN_AGAIN)
        if min_familiarity is None and not router.scale:
            warnings.warn(_TRAIN_AGAIN, stacklevel=2)
        least = USUAL_CUT if min_familiarity is None else min_familiarity
        for batch in router.read(X, least > 0):
            _, logits, known, familiarities = batch
            is_strange = ~known | (familiarities < least)
            # A probability assumes a text like the labelled ones, which these are unlikely to be.
            sure = confidences(logits, router.cut) * np.where(is_strange, familiarities, 1)
            doubts = [~known, is_strange, sure < min_confidence]
            reasons = np.select(doubts, ["no known word", "unfamiliar", "unsure"], "").tolist()
            words = review.deciding_words(router, batch) if explain else [[] for _ in sure]
            answers = router.labels.shown(chosen(logits, router.cut))
            rows = zip(answers, sure.tolist(), reasons, words, strict=True)
            routes += [Route(None if why else a, p, why or None, w) for a, p, why, w in rows]
        return routes

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Return the share of the labelled texts whose whole answer is right."""
        right = self._fitted().labels.matches(self._decided(X, chosen), y, self.label_separator)
        if not (kept := ~np.isnan(right)).any():
            raise ValueError("No text has a label to be scored against.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return float(np.average(right[kept], weights=weights))

    def suspects(self, topn: int | None = 20) -> list[Suspect]:
        """Return the `topn` most doubtful labels, worst first; None ranks them all.

        Each is judged without its own row. It looks wrong if its `confidence` is above 0.5.
        """
        held, given = self._fitted().held_out, self._router.labels
        rows = np.argsort(held.margins, kind="stable")[: checked("topn", topn, int, optional=True)]
        both = (given.shown(given.sets[n[rows]].toarray()) for n in (held.labels, held.rivals))
        doubts = expit(-held.margins[rows]).tolist()
        return list(map(Suspect, held.positions[rows].tolist(), *both, doubts))

    def worth_labelling(self, X: Iterable[Any], topn: int = 20) -> list[Suspect]:
        """Choose from unlabelled texts some that it is least sure of, and that differ."""
        found = review.worth_labelling(self._fitted(), X, checked("topn", topn, int, 1))
        return [Suspect(position, None, *guess) for position, *guess in found]

    def review(self, X: Iterable[Any], y: Iterable[Any], topn: int = 20) -> list[Suspect]:
        """Fit, and list the labels that look wrong, then the unlabelled texts most worth one."""
        rest = self.fit(texts := list(X), y)._unlabelled.tolist()
        worth = self.worth_labelling([texts[position] for position in rest], topn)
        wrong = [each for each in self.suspects(topn) if each.confidence > 0.5]
        return wrong + [each._replace(position=rest[each.position]) for each in worth]

    def report(self) -> dict[str, Any]:
        """Return the cross-validated figures that `docrnn learn` prints."""
        return review.report(self._fitted())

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
            _, content, arrays = verifying.read(source)
            check_kind(content, "classifier")
            try:
                classes = np.array(content["classes"]["values"], content["classes"]["dtype"])
                router = saving.unpack(content, arrays, classes)
                classifier = cls(**content["settings"])
            except (KeyError, TypeError) as error:
                raise corrupt(f"its contents are malformed ({error!r})") from error
        classifier._router, classifier.classes_ = router, classes
        classifier._read_with = content["read_with"]
        return classifier

    if not TYPE_CHECKING:  # which understands only a plain classmethod
        load = OnlyOnTheClass(load.__func__)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        return state | ({"_router": saving.pack(self._router)} if "_router" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_router" in state:
            content, arrays = state["_router"]
            self._router = saving.unpack(content, arrays, state["classes_"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _fitted(self) -> Router:
        if "_router" not in vars(self):
            raise NotFittedError("This DocRNNClassifier is not fitted yet. Call fit first.")
        return self._router

    def _decided(self, X: Any, decide: Callable[..., np.ndarray]) -> np.ndarray:
        """(texts, classes), what `decide` makes of their logits."""
        router, unknown = self._fitted(), 0
        parts = [np.empty((0, len(self.classes_)), bool)]
        for batch in router.read(X):
            parts.append(decide(batch.logits, router.cut))
            unknown += int(np.sum(~batch.known))
        if unknown:
            total = sum(map(len, parts))
            which = "The text has" if total == 1 else f"{unknown:,} of {total:,} texts have"
            message = f"{which} no word that the classifier knows, so the answer is a mere guess."
            warnings.warn(message, stacklevel=3)
        return np.concatenate(parts)
