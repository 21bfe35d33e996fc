import shutil

import pytest

from docrnn import Index


@pytest.fixture(scope="session")
def folder(tmp_path_factory, trained_model, topic_texts):
    """Indexes that are made once, for the tests to copy."""
    folder = tmp_path_factory.mktemp("indexes")
    Index.create(folder / "empty.db", trained_model).close()
    with Index.create(folder / "topics.db", trained_model) as index:
        index.add(range(120), topic_texts, ({"topic": n % 3, "n": str(n)} for n in range(120)))
    return folder


@pytest.fixture
def index(folder, tmp_path):
    """Document n is about topic n % 3."""
    with Index.open(shutil.copy(folder / "topics.db", tmp_path)) as index:
        yield index


@pytest.fixture
def empty_index(folder, tmp_path):
    with Index.open(shutil.copy(folder / "empty.db", tmp_path)) as index:
        yield index
