"""From texts and labels to a `Router`: the vectors, the heads in each fold, and the network."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument
from scipy.sparse import csr_array

from docrnn.classification import blending, familiarity, folds, recurrent
from docrnn.classification.familiarity import Scale, Sketches
from docrnn.classification.features import Ngrams, Terms, Text, hashed
from docrnn.classification.heads import Blend, Examples
from docrnn.classification.labels import UNLABELLED, Labels
from docrnn.classification.router import Router
from docrnn.classification.texts import Cleaning, as_string
from docrnn.cleaning import Cleaner
from docrnn.model import DocRNN
from docrnn.teachers import is_teacher, load_teacher
from docrnn.tokenizer import tokenize
from docrnn.training.tf import runtime
from docrnn.utils.matrices import blocks, sample, unit
from docrnn.utils.threads import capped, thread_count

logger = logging.getLogger(__name__)

_FEW_TOKENS = 5000  # in a smaller corpus even a word seen once is worth a vector
_FEW_SCORES, _MANY_SCORES = 20_000, 600_000  # ten folds below the first, three above the second
_FEW_IN_CLASS = 60  # with more labels, guessing those of other texts adds nothing
_MOST_GUESSES, _MOST_GUESSED_SCORES, _MOST_GUESSED_WORDS = 6000, 500_000, 200_000
_MOST_TRIED, _LONGEST_TRIED = 1000, 5000  # texts and characters, to choose the cleaning on
# What is cleaned away but may tell a label, and the standard errors by which it must: a forum post
# is about what it quotes, "This is urgent" recurs like any footer, and "greet" may be an intent.
_MAY_TELL = {("quotation", "header", "signature"): 2, ("boilerplate",): 2, ("greeting",): 1}
_NO_FOLD = -1
_USUAL_MIX = np.array([0.7, 0.4])


def fit(
    given: list[Text],
    labels: Labels,
    answers: np.ndarray,
    *,
    model: DocRNN | None,
    network: bool | None,
    keep_boilerplate: bool,
    **settings: Any,
) -> Router:
    """`answers` are places in `labels.sets`. `settings` are DocRNN's, and serve every part."""
    several, classes, workers = labels.form != "one", len(labels.classes), settings["workers"]
    if several and network:
        raise ValueError("The recurrent network gives one label a text. Leave recurrent out.")
    strings = [text for text in given if isinstance(text, str)]
    cleaner = Cleaner.learn(strings) if strings and not keep_boilerplate else Cleaner.none()
    positions = np.flatnonzero(answers != UNLABELLED)
    labelled, cleaning = [given[n] for n in positions], Cleaning(cleaner)
    if cleaner.cleans:
        cleaning = _cleaning(cleaner, labelled, answers[positions], labels)
    texts: list[Text] = [cleaning(text) for text in given] if strings else given
    model = (model or _trained(texts, settings)).compact(half_precision=True)
    model.workers = workers
    encoder, random = model._encoder(), np.random.default_rng(settings["seed"] % 2**64)
    others = [] if several else _to_guess(texts, answers, classes, random)
    texts, answers = [texts[position] for position in positions], answers[positions]
    keys = ["\0".join(encoder.tokens(text)) for text in texts]
    if not any(keys):
        raise ValueError("No labelled text holds a word. Check that these are the right texts.")
    if network := not several and recurrent.pays(texts, classes) if network is None else network:
        runtime.check_can_start(keras=True)

    logger.info("Fitting %d classes to %d labelled texts", classes, len(texts))
    ngrams, members = Ngrams.learn(texts + others, classes), labels.sets[answers]
    terms, vectors = ngrams.matrix(texts + others), encoder.encode(texts + others, warn=False)
    taught = _taught(texts + others, settings) if others else None
    examples = Examples(terms, ngrams.idf, vectors, taught, members, several)
    groups = folds.grouped(labelled, keys, terms[: len(texts)], answers)
    size = len(vectors) * classes
    parts = folds.parts(
        groups, answers, 20 if size < _FEW_SCORES else 10 if size < _MANY_SCORES else 6
    )
    words, shuffled = hashed(map(encoder.tokens, texts)), random.permutation(len(texts))
    usual, fair = examples.usual_weights, np.zeros(len(texts), bool)
    scores, nearness = np.zeros((*members.shape, len(usual)), "f2"), np.zeros(len(texts))

    def without(fold: int) -> Any:
        """Score a fold by the others. A row is tested fairly if those hold its class."""
        rest = shuffled[parts[shuffled] // 2 != fold]
        heads, sketches = (
            examples.heads(rest),
            Sketches.of(ngrams, terms[rest], words[rest], members[rest]),
        )
        if fold == _NO_FOLD:
            return heads, sketches
        for rows in blocks(np.flatnonzero(parts // 2 == fold), 1000):
            scores[rows] = np.stack([h.scores(terms[rows], vectors[rows]) for h in heads], -1)
            guesses = (scores[rows] @ usual).argmax(1)
            nearness[rows] = sketches.nearness(ngrams, terms[rows], words[rows], guesses)
            fair[rows] = several or np.isin(answers[rows], answers[rest])

    left_out = np.unique(parts // 2).tolist() if np.ptp(parts // 2) else []  # one leaves no others
    learned, mix, spared = None, np.array([1, 0], np.float32), np.flatnonzero(parts == 0)
    with _mapping(workers, in_background=bool(network)) as mapped:
        fits = mapped(without, [*left_out, _NO_FOLD])
        if network:
            learned, own = recurrent.train(encoder.state, texts, answers, spared, random, settings)
        *_, (heads, sketches) = fits

    fair &= list(map(bool, keys))
    evidence = shuffled[(fair & (groups == np.arange(len(groups))))[shuffled]]  # one of each group
    firmly = bool(others) and ngrams.longest == 2  # the usual weights are those of prose
    weights, offsets, logits = blending.weigh(scores, members, evidence, usual, several, firmly)
    if network:
        both = np.stack([logits[spared], own], -1)[fair[spared]]
        mix = blending.fitted_weights(both, answers[spared][fair[spared]], _USUAL_MIX)
    logits = logits[fair]
    cut = blending.best_cut(logits, members[fair].toarray()) if several else None
    held_out, sets = blending.HeldOut.of(positions[fair], answers[fair], logits, labels.sets, cut)
    return Router(
        model=model,
        own_tokens=not strings,
        cleaning=cleaning,
        ngrams=ngrams,
        blend=Blend.of(heads, weights, offsets),
        network=learned,
        mix=mix,
        cut=cut,
        sizes=members.sum(0),
        labelled=len(texts),
        labels=labels._replace(sets=sets),
        held_out=held_out,
        sketches=sketches,
        scale=Scale.of(familiarity.signals(logits, nearness[fair], several)),
    )


def _cleaning(cleaner: Cleaner, given: list[Text], answers: np.ndarray, labels: Labels) -> Cleaning:
    """Overrule the cleaner where texts then lie clearly nearer to their classes."""
    rows = sample(np.arange(len(given)), _MOST_TRIED)
    tried, answers = [as_string(given[row][:_LONGEST_TRIED]) for row in rows], answers[rows]
    marks, members = list(map(cleaner.set_aside, tried)), labels.sets[answers].toarray()
    bare, spared = list(map(Cleaning(cleaner).apply, tried, marks)), list[str]()

    def weighed(texts: list[str]) -> csr_array:
        counts = hashed(map(tokenize, texts))
        return Terms.learn([counts], len(texts), counts.nnz).weigh(counts)

    def hits(texts: list[str], apart: np.ndarray) -> np.ndarray:
        """How many of each text's labels have the nearest centres, with its thread left out."""
        terms = weighed(texts)
        products = (terms @ terms.T).toarray()
        lengths = np.sqrt(np.sum(products @ members * members, 0)).clip(1e-6)
        ranks = np.argsort(-(products * apart) @ members / lengths).argsort()
        return np.sum(members & (ranks < members.sum(1, keepdims=True)), 1)

    for reasons, errors in _MAY_TELL.items():
        if (fuller := list(map(Cleaning(cleaner, reasons).apply, tried, marks))) != bare:
            groups = folds.grouped(tried, bare, weighed(bare), answers)
            gains = np.subtract(*(hits(t, groups != groups[:, None]) for t in (fuller, bare)))
            if gains.sum() > errors * np.linalg.norm(gains):  # McNemar's test
                logger.info("Read, as they tell the labels apart: %s", ", ".join(reasons))
                spared += reasons
    return Cleaning(cleaner, tuple(spared))


@contextlib.contextmanager
def _mapping(workers: int, in_background: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map`. In the background it has one thread, since liblinear's random numbers are global."""
    in_background &= thread_count(workers) > 1
    with capped(1 if in_background else workers), ThreadPoolExecutor(1) as pool:
        try:
            yield pool.map if in_background else map
        finally:
            pool.shutdown(cancel_futures=True)


def _to_guess(texts: list[Text], answers: np.ndarray, classes: int, random: Any) -> list[Text]:
    """Where labels are few and other texts are many, a sample of the latter."""
    unlabelled = random.permutation(np.flatnonzero(answers == UNLABELLED))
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
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* a zero vector")  # the n-grams still know such texts
        return DocRNN(documents, min_count=1 if few else 2, lm_share=0, **settings)
