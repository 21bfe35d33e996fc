import shutil

import pytest

from docrnn import Index


@pytest.fixture(scope="session")
def saved_empty(tmp_path_factory, trained_model):
    path = tmp_path_factory.mktemp("index") / "empty.db"
    Index.create(path, trained_model).close()
    return path


@pytest.fixture(scope="session")
def saved_index(saved_empty, topic_texts):
    path = shutil.copy(saved_empty, saved_empty.with_name("topics.db"))
    with Index.open(path) as index:
        index.add(range(120), topic_texts, ({"topic": n % 3, "n": n} for n in range(120)))
    return path


@pytest.fixture
def empty(saved_empty, tmp_path):
    with Index.open(shutil.copy(saved_empty, tmp_path)) as opened:
        yield opened


@pytest.fixture
def path(saved_index, tmp_path):
    return shutil.copy(saved_index, tmp_path / "my index?.db")


@pytest.fixture
def index(path):
    """Document n is about topic n % 3. The test may change it."""
    with Index.open(path) as opened:
        yield opened
