"""From texts and labels to a `Router`: the vectors, the heads in each fold, and the network."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument
from sklearn.exceptions import ConvergenceWarning

from docrnn.classification import blending, folds, recurrent
from docrnn.classification.familiarity import Scale, signals
from docrnn.classification.features import Ngrams, Text, hashed
from docrnn.classification.heads import Examples
from docrnn.classification.labels import UNLABELLED, Labels
from docrnn.classification.router import Linear, Router
from docrnn.classification.texts import Cleaning, as_string
from docrnn.cleaning import Cleaner
from docrnn.model import DocRNN
from docrnn.teachers import is_teacher, load_teacher
from docrnn.tokenizer import tokenize
from docrnn.training.tf import runtime
from docrnn.utils.matrices import unit
from docrnn.utils.threads import capped, thread_count

logger = logging.getLogger(__name__)

_FEW_TOKENS = 5000  # in a smaller corpus even a word seen once is worth a vector
_FEW_IN_CLASS = 60  # with more labels, guessing those of other texts adds nothing
_MOST_GUESSES, _MOST_GUESSED_SCORES, _MOST_GUESSED_WORDS = 6000, 500_000, 200_000


def fit(
    given: list[Text],
    labels: Labels,
    answers: np.ndarray,
    model: DocRNN | None,
    has_network: bool | None,
    keep_boilerplate: bool,
    **settings: Any,
) -> Router:
    """`answers` are places in `labels.sets`. `settings` are DocRNN's, and serve every part."""
    several, classes = labels.form != "one", len(labels.classes)
    if several and has_network:
        raise ValueError("The recurrent network gives one label a text. Leave recurrent out.")
    random = np.random.default_rng(settings["seed"] % 2**64)
    positions, rest = np.flatnonzero(answers != UNLABELLED), np.flatnonzero(answers == UNLABELLED)
    originals, answers = [given[n] for n in positions], answers[positions]
    strings, members = [text for text in given if isinstance(text, str)], labels.sets[answers]
    cleaning = Cleaning(Cleaner.none())
    if strings and not keep_boilerplate:
        cleaning = Cleaning.learn(Cleaner.learn(strings), originals, answers, labels.sets)
    corpus: list[Text] = [cleaning(text) for text in given] if strings else given
    texts = [corpus[n] for n in positions]
    others = [] if several else _to_guess(corpus, random.permutation(rest), classes)
    split = model._encoder().tokens if model else _words
    if not any(keys := ["\0".join(split(text)) for text in texts]):
        raise ValueError("No labelled text holds a word. Check that these are the right texts.")
    if has_network is None:
        has_network = not several and recurrent.pays(texts, classes)
    if has_network or not model:
        runtime.check_can_start(keras=has_network)

    logger.info("Fitting %d classes to %d labelled texts", classes, len(texts))
    ngrams, terms = Ngrams.learn(texts + others, classes)
    examples = Examples(ngrams, terms, hashed(map(split, texts)), members, several)
    groups = folds.grouped(originals, keys, terms[: len(texts)], answers)
    halves = folds.halves(groups, answers, terms.shape[0] * classes)
    shuffled, spared = random.permutation(len(texts)), np.flatnonzero(halves == 0)
    trainings = [shuffled[halves[shuffled] // 2 != fold] for fold in np.unique(halves // 2)]
    trainings = trainings if len(trainings) > 1 else []  # a single fold leaves no others

    with _side_by_side(settings["workers"]) as in_background:
        # The SVMs need no vectors, so they take the core that TensorFlow leaves idle.
        pending, network = in_background(examples.svms, [shuffled, *trainings]), None
        model = (model or _trained(corpus, settings)).compact(half_precision=True)
        model.workers = settings["workers"]
        encoder, taught = model._encoder(), _taught(texts + others, settings) if others else None
        examples = examples._replace(vectors=encoder.encode(texts + others, False), taught=taught)
        if has_network:
            network, own = recurrent.train(encoder.state, texts, answers, spared, random, settings)
        svms = list(pending)
        with capped(settings["workers"]):
            heads, sketches = examples.fit(shuffled, svms.pop(0))
            scores, nearness, fair = examples.cross_validate(trainings, svms, heads)

    fair &= list(map(bool, keys))
    evidence = shuffled[(fair & (groups == np.arange(len(groups))))[shuffled]]  # one of each group
    usual = examples.usual_weights(heads)
    firmly = bool(others) and ngrams.longest == 2  # the usual weights are those of prose
    weights, offsets, logits = blending.weigh(scores, members, evidence, usual, several, firmly)
    if network:
        both = np.dstack([logits[spared], own])[fair[spared]]
        mix = blending.fitted_weights(both, answers[spared][fair[spared]], network.mix)
        network = network._replace(mix=mix)
    logits = logits[fair]
    cut = blending.best_cut(logits, members[fair].toarray()) if several else None
    held_out, sets = blending.held_out(positions[fair], answers[fair], logits, labels.sets, cut)
    centres, neighbours, *linear = heads.values()
    return Router(
        model=model,
        own_tokens=not strings,
        cleaning=cleaning,
        ngrams=ngrams,
        linear=Linear.summed(linear, weights[2:], offsets),
        centres=centres,
        neighbours=neighbours,
        weights=weights[:2],
        network=network,
        cut=cut,
        sizes=members.sum(0),
        labelled=len(texts),
        labels=labels._replace(sets=sets),
        held_out=held_out,
        sketches=sketches,
        scale=Scale.of(signals(logits, nearness[fair], several)),
    )


@contextlib.contextmanager
def _side_by_side(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` that works on one other thread: no more, as liblinear's random numbers are global."""
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as pool:  # filters serve all threads
        warnings.filterwarnings("ignore", category=ConvergenceWarning)
        warnings.filterwarnings("ignore", ".* a zero vector")  # the n-grams still know such texts
        try:
            yield pool.map if thread_count(workers) > 1 else map
        finally:
            pool.shutdown(cancel_futures=True)


def _to_guess(texts: list[Text], unlabelled: np.ndarray, classes: int) -> list[Text]:
    """Where labels are few and other texts are many, the first of the latter."""
    if len(texts) - len(unlabelled) > min(len(unlabelled), _FEW_IN_CLASS * classes):
        return []
    some = [texts[row] for row in unlabelled[: min(_MOST_GUESSES, _MOST_GUESSED_SCORES // classes)]]
    ends = np.cumsum([len(_words(text)) for text in some])
    return [text for text in some[: ends.searchsorted(_MOST_GUESSED_WORDS)] if _words(text)]


def _taught(texts: list[Text], settings: dict[str, Any]) -> np.ndarray | None:
    """The teacher's own vectors, which guess better than those that imitate them."""
    if not is_teacher(settings["pretrained"]):
        return None
    teacher = load_teacher(settings["pretrained"], settings["workers"])
    vectors = unit(teacher.encode(list(map(as_string, texts))))
    return unit(vectors - vectors.mean(0))


def _words(text: Text) -> list[str]:
    return tokenize(text) if isinstance(text, str) else text


def _trained(texts: list[Text], settings: dict[str, Any]) -> DocRNN:
    few = len(texts) < _FEW_TOKENS and sum(len(_words(text)) for text in texts) < _FEW_TOKENS
    if isinstance(settings["pretrained"], DocRNN):
        settings = settings | {"vector_size": settings["pretrained"].vector_size}
    # Tagged by position: a vector that had seen its label would flatter every held-out figure.
    documents = (TaggedDocument(_words(text), [n]) for n, text in enumerate(texts))
    return DocRNN(documents, min_count=1 if few else 2, lm_share=0, **settings)
