"""What the corpus decides, and how the model says so."""

import numpy as np
import pytest

from docrnn import DocRNN
from docrnn.config import Config
from docrnn.text.spool import Spool
from docrnn.training import preparation
from docrnn.training.choices import choose


def chain(symbols, length, follows=0.7, documents=300):
    """Texts in which each symbol has a successor that follows it with this chance."""
    random = np.random.default_rng(0)
    successors, texts = (
        random.permutation(symbols),
        random.integers(symbols, size=(documents, length)),
    )
    for place in range(1, length):
        chosen = random.random(documents) < follows
        texts[chosen, place] = successors[texts[chosen, place - 1]]
    return [[f"s{symbol}" for symbol in text] for text in texts]


def chosen(texts, **settings):
    config, spool = Config(vector_size=2, **settings), Spool((words, None) for words in texts)
    corpus = preparation.Start(config, None, None, None).with_corpus(spool, None)[1]
    return {name: choice.value for name, choice in choose(config, corpus, False).items()}


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (chain(20, 200), 1.5),
        (chain(20, 200, follows=0), 0),
        (chain(1000, 10, documents=2000), 0.3),
        (chain(5000, 200), 0),
    ],
    ids=["a small alphabet", "in no order", "short texts", "long texts"],
)
def test_the_order_block_is_on_where_it_pays(texts, order):
    assert chosen(texts)["order"] == pytest.approx(order)
    assert chosen(texts, order=0.7)["order"] == 0.7
    assert chosen(texts, lm_weight=0)["order"] == 0


def test_choices_move_smoothly_with_the_length_of_the_texts():
    found = [chosen(chain(3000, round(8 * 1.25**n))) for n in range(14)]
    for name, direction in (("emphasis", -1), ("whitening", 1)):
        values = np.array([each[name] for each in found])
        steps = direction * np.diff(values) / np.ptp(values)
        assert steps.min() >= -1e-9 and steps.max() < 0.2, name


def test_the_model_says_what_was_chosen_and_why():
    texts = [" ".join([*words, f"rare{n}"]) for n, words in enumerate(chain(10, 39, documents=40))]
    model = DocRNN(texts, vector_size=4, hidden_size=4, passes=1)
    assert (model.order, model.coverage) == (1.5, pytest.approx(39 / 40))
    assert "order: 1.5, because 98% of the tokens" in repr(model)
    assert "10 words, 97.5% of the corpus's tokens" in repr(model)
    assert model.choices["order"].startswith("1.5, because")
    assert model.history[-1]["device"] == model.device
