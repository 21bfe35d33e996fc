import numpy as np
import pytest

from docrnn import DocRNN, DocRNNClassifier

QUEUES = ("billing", "login", "shipping")


def planted_tickets(count, seed=0, signal=0.4):
    """Ticket i is for queue i % 3. Some of its 8 words are that queue's; the rest are anyone's."""
    random, texts = np.random.default_rng(seed), []
    for number in range(count):
        queues = np.where(random.random(8) < signal, number % 3, random.integers(6, size=8))
        texts.append(" ".join(f"{'bdfgkm'[queue]}{random.integers(25)}" for queue in queues))
    return texts, [QUEUES[number % 3] for number in range(count)]


@pytest.fixture(scope="session")
def make_tickets():
    return planted_tickets


@pytest.fixture(scope="session")
def vectors():
    return DocRNN(planted_tickets(900)[0], vector_size=16, lm_weight=0)


@pytest.fixture(scope="session")
def fit(vectors):
    return lambda *data, **settings: DocRNNClassifier(model=vectors, **settings).fit(*data)


@pytest.fixture(scope="session")
def classifier(vectors):
    return DocRNNClassifier(model=vectors).fit(*planted_tickets(600))
