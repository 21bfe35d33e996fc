"""The vector store: LangChain's own standard tests, and what they leave out."""

import shutil

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_tests.integration_tests import VectorStoreIntegrationTests

from docrnn import Index
from docrnn.langchain import DocRNNEmbeddings, DocRNNVectorStore

pytestmark = pytest.mark.filterwarnings("ignore:.*zero vector")

TEXTS = ["t0w1 t0w2 t0w3", "t1w1 t1w2 t1w3", "t2w1 t2w2 t2w3"]


@pytest.fixture(scope="module")
def empty(tmp_path_factory, trained_model):
    path = tmp_path_factory.mktemp("langchain") / "empty.db"
    Index.create(path, trained_model).close()
    return path


@pytest.fixture
def store(empty, tmp_path):
    store = DocRNNVectorStore(shutil.copy(empty, tmp_path))
    with store.index:
        yield store


class TestStandard(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, store):
        return store


def ids(documents):
    return [document.id for document in documents]


def test_a_retriever_filters_and_a_threshold_drops_what_does_not_match(store):
    store.add_texts(TEXTS, [{"n": n} for n in range(3)], ids=list("abc"))
    retriever = store.as_retriever(search_kwargs={"filter": {"n": {"!=": 0}}})
    assert ids(retriever.invoke("t2w7 t2w8")) == ["c", "b"]
    retriever = store.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.01}
    )
    assert ids(retriever.invoke("t2w7 t2w8")) == ["c"]
    with pytest.raises(TypeError, match="where"):
        store.similarity_search("t2w7", where={"n": 1})


def test_a_long_document_comes_once_as_its_best_passage(store):
    text = "T0w1 t0w2 t0w3 t0w4. " * 300 + "\fT1w1 t1w2 walrus. " + "T0w5 t0w6. " * 20
    store.add_texts([text, TEXTS[2]], ids=["a.pdf", "b"])
    found, other = store.similarity_search("walrus")
    start = found.metadata["start_index"]
    assert "walrus" in found.page_content and start > 0 and other.id == "b"
    assert text[start:].startswith(found.page_content) and found.metadata["page"] == 2
    whole = DocRNNVectorStore(store.index, passages=False)
    assert whole.similarity_search("walrus", 1) == whole.get_by_ids(["a.pdf"])


def test_whole_number_ids_are_the_same_documents_as_text(store):
    store.index.add([7, 8], TEXTS[:2])
    store.add_documents([Document(TEXTS[2], id="7")])
    store.delete(ids(store.similarity_search("t1w1", 1)))
    assert [document[:2] for document in store.index] == [(7, TEXTS[2])]
    with pytest.raises(TypeError, match="list of the ids"):
        store.delete()


def test_search_by_vector_and_for_variety(store):
    store.add_texts([TEXTS[0], *TEXTS], ids=list("abcd"))
    vector = store.embeddings.embed_query("t1w9 t1w8")
    assert ids(store.similarity_search_by_vector(vector, 1)) == ["c"]
    query = "t0w1 t0w2 t1w1"
    assert ids(store.similarity_search(query, 2)) == ["a", "b"]
    assert ids(store.max_marginal_relevance_search(query, 2)) == ["a", "c"]
    with pytest.raises(ValueError, match="24 numbers"):
        store.similarity_search_by_vector([1.0])


def test_from_documents_builds_an_index(tmp_path, trained_model):
    documents, path = [Document(text) for text in TEXTS], tmp_path / "a.db"
    with pytest.raises(TypeError, match="embeds its own texts"):
        DocRNNVectorStore.from_documents(documents, DeterministicFakeEmbedding(size=4), path=path)
    with pytest.raises(TypeError, match="path="):
        DocRNNVectorStore.from_documents(documents)
    store = DocRNNVectorStore.from_documents(documents, DocRNNEmbeddings(trained_model), path=path)
    with store.index:
        assert store.similarity_search("t1w9", 1)[0].page_content == TEXTS[1]


def test_another_store_survives_a_query_with_no_known_word(trained_model):
    other = InMemoryVectorStore.from_texts(TEXTS, DocRNNEmbeddings(trained_model))
    with pytest.warns(UserWarning, match="arbitrary"):
        assert len(other.similarity_search("xylophone", 2)) == 2


def test_a_retriever_loads_the_model_once_and_takes_a_threshold(store, monkeypatch):
    store.add_texts(TEXTS, ids=list("abc"))
    retriever = store.as_retriever(search_kwargs={"score_threshold": 0.1})
    assert ids(retriever.invoke("t2w1 t2w2")) == ["c"]
    monkeypatch.delattr(Index, "model")
    assert retriever.invoke("the cafeteria coffee machine is broken") == []
