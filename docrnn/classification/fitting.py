"""From texts and labels to a `Router`: the vectors, the heads, and then the network."""

import logging
import warnings
from typing import Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument

from docrnn.classification import recurrent
from docrnn.classification.blending import blended
from docrnn.classification.features import Ngrams, Text, words_and_marks
from docrnn.classification.heads import Examples
from docrnn.classification.labels import UNLABELLED
from docrnn.classification.router import Router
from docrnn.classification.texts import cleaned
from docrnn.cleaning import Cleaner
from docrnn.model import DocRNN
from docrnn.tokenizer import tokenize
from docrnn.training.tf import runtime
from docrnn.utils.memory import give_back
from docrnn.utils.threads import capped

logger = logging.getLogger(__name__)

_FEW_TOKENS = 5000  # in a smaller corpus even a word seen once is worth a vector
_USUAL_MIX = (0.7, 0.4)


def fit(
    texts: list[Text],
    labels: np.ndarray,
    *,
    model: DocRNN | None,
    network: bool | None,
    keep_boilerplate: bool,
    **settings: Any,
) -> Router:
    """`labels` are places among the classes. `settings` are DocRNN's, and serve every part."""
    own_tokens, boilerplate = not any(isinstance(text, str) for text in texts), Cleaner.none()
    if not own_tokens:
        if not keep_boilerplate:
            boilerplate = Cleaner.learn(text for text in texts if isinstance(text, str))
        texts = [cleaned(text, boilerplate) for text in texts]
    model = (model or _trained(texts, settings))._without_documents()
    model.workers = workers = settings["workers"]
    encoder, random = model._encoder(), np.random.default_rng(settings["seed"] % 2**64)
    positions = np.flatnonzero(labels != UNLABELLED)
    texts, labels = [texts[position] for position in positions], labels[positions]
    sizes = np.bincount(labels)
    keys = ["\0".join(encoder.tokens(text)) for text in texts]
    if not any(keys):
        raise ValueError("No labelled text holds a word. Check that these are the right texts.")
    if network := recurrent.pays(texts, len(sizes)) if network is None else network:
        runtime.check_can_start(keras=True)

    logger.info("Fitting %d classes to %d labelled texts", len(sizes), len(texts))
    ngrams = Ngrams.learn(texts, len(sizes))
    features = ngrams.matrix(texts), ngrams.idf, encoder.encode(texts, warn=False)
    give_back()
    with capped(workers):
        found = blended(Examples(*features, labels, len(sizes)), keys, random, workers)
    del features, keys  # before TensorFlow needs the room
    give_back()

    learned, mix = None, np.array([1, 0], np.float32)
    if network:
        logger.info("Training the recurrent network")
        words, where = dict[str, str](), (workers, settings["device"])  # one copy of each word
        tokens = [[words.setdefault(w, w) for w in words_and_marks(text)] for text in texts]
        learned, own = recurrent.train(
            encoder.state, tokens, labels, found.spared.rows, random, *where
        )
        mix = found.spared.mix(own, _USUAL_MIX)
    held_out = found.held_out._replace(positions=positions[found.held_out.positions])
    parts = ngrams, found.blend, sizes, held_out, learned, mix
    return Router(model, own_tokens, boilerplate, *parts)


def _trained(texts: list[Text], settings: dict[str, Any]) -> DocRNN:
    def words(text: Text) -> list[str]:
        return tokenize(text) if isinstance(text, str) else text

    few = len(texts) < _FEW_TOKENS and sum(len(words(text)) for text in texts) < _FEW_TOKENS
    if isinstance(settings["pretrained"], DocRNN):
        settings = settings | {"vector_size": settings["pretrained"].vector_size}
    # Tagged by position: a vector that had seen its label would flatter every held-out figure.
    documents = (TaggedDocument(words(text), [n]) for n, text in enumerate(texts))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* a zero vector")  # the n-grams still know such texts
        return DocRNN(documents, min_count=1 if few else 2, **settings)
