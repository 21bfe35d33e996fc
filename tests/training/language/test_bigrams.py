"""The language model's start from counts, against its start from noise."""

import numpy as np
import pytest

from docrnn import DocRNN
from docrnn.training.language import bigrams
from docrnn.training.language import training as language_training

WORDS = 300


def chain_texts(count, seed):
    """Short texts in which each word has two possible successors."""
    successors = np.random.default_rng(0).integers(WORDS, size=(WORDS, 2))
    random, texts = np.random.default_rng(seed), []
    for word in random.integers(WORDS, size=count):
        walk = [word]
        for turn in random.integers(2, size=7):
            walk.append(successors[walk[-1], turn])
        texts.append(" ".join(f"w{word}" for word in walk))
    return texts


def perplexity(model):
    texts = [text.split() for text in chain_texts(100, seed=2)]
    scores = np.stack(model.score(texts, np.zeros(model.vector_size), per_token=True))
    return np.exp(-scores[:, 1:].mean())


@pytest.mark.filterwarnings("ignore:.*no n-gram counts")
@pytest.mark.parametrize("order", [0.0, 0.3])
def test_a_few_steps_from_counts_predict_better_than_from_noise(order, monkeypatch):
    # The counts would hide a poor network.
    monkeypatch.setattr(language_training, "scoring_arrays", lambda *_: {})
    settings = {"vector_size": 16, "passes": 1, "order": order}
    counted = perplexity(DocRNN(chain_texts(600, seed=1), **settings))
    monkeypatch.setattr(language_training, "started_from_bigrams", lambda state, _: state.language)
    assert 2 < counted < 0.7 * perplexity(DocRNN(chain_texts(600, seed=1), **settings))


def test_the_lifts_and_the_prior_give_the_smoothed_shares():
    counts = np.array([[3.0, 1.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 0.0]])
    lifts, prior = bigrams._kneser_ney(counts)
    np.testing.assert_allclose(prior, np.array([1.1, 2.1, 0.1]) / 3.3)
    shares = prior * np.exp(lifts)
    shares /= shares.sum(1, keepdims=True)
    np.testing.assert_allclose(shares[0], (np.array([2.25, 0.25, 0.0]) + 2.5 * prior) / 5)
    np.testing.assert_allclose(shares[2], prior)
