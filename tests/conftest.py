import copy
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import docrnn
from docrnn import DocRNN, TaggedDocument

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def planted_topics(count, first_tag=0, seed=0, topics=(0, 1, 2), length=40):
    """Document i has topic i % 3: half of its words are that topic's, half are common to all."""
    random = np.random.default_rng(seed)
    documents = []
    for number in range(count):
        topic = topics[number % len(topics)]
        words = [
            f"t{topic}w{random.integers(30)}"
            if random.random() < 0.5
            else f"c{random.integers(20)}"
            for _ in range(length)
        ]
        documents.append(TaggedDocument(words, [first_tag + number]))
    return documents


def saved_parts(model):
    """What a save would write: the content, and the arrays by name."""
    return model.__getstate__()["file"]


@pytest.fixture(scope="session")
def make_topics():
    return planted_topics


@pytest.fixture(scope="session")
def topic_documents():
    return planted_topics(120)


@pytest.fixture(scope="session")
def topic_texts(topic_documents):
    return [" ".join(document.words) for document in topic_documents]


@pytest.fixture(scope="session")
def trained_model(topic_documents):
    """Shared by every test: copy it before changing it."""
    return DocRNN(topic_documents, vector_size=24)


@pytest.fixture
def model(trained_model):
    """A trained model that the test may change."""
    return copy.deepcopy(trained_model)


@pytest.fixture(scope="session")
def python():
    """Start a script in a fresh interpreter that finds the package."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "TPU_", "KERAS_"))}
    inherited["PYTHONPATH"] = str(Path(docrnn.__file__).parent.parent)

    def start(script, *arguments, **environment):
        return subprocess.Popen(
            [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)],
            env={**inherited, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start
