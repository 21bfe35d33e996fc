import pytest

from docrnn import Index


@pytest.fixture
def index(tmp_path, trained_model, topic_documents):
    """Document n is about topic n % 3."""
    with Index.create(tmp_path / "topics.db", trained_model) as index:
        texts = (" ".join(document.words) for document in topic_documents)
        index.add(range(120), texts, ({"topic": n % 3, "n": str(n)} for n in range(120)))
        yield index


@pytest.fixture
def empty_index(tmp_path, trained_model):
    with Index.create(tmp_path / "empty.db", trained_model) as index:
        yield index
