import shutil

import pytest

from docrnn import Index


@pytest.fixture(scope="session")
def saved_index(tmp_path_factory, trained_model, topic_texts):
    path = tmp_path_factory.mktemp("index") / "topics.db"
    with Index.create(path, trained_model) as index:
        index.add(range(120), topic_texts, ({"topic": n % 3, "n": n} for n in range(120)))
    return path


@pytest.fixture
def path(saved_index, tmp_path):
    return shutil.copy(saved_index, tmp_path / "my index?.db")


@pytest.fixture
def index(path):
    """Document n is about topic n % 3. The test may change it."""
    with Index.open(path) as opened:
        yield opened
