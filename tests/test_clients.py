"""What LangChain, BERTopic and KeyBERT expect of an embedding model."""

import asyncio
from pathlib import Path

import numpy as np
import pytest
from langchain_core.vectorstores import InMemoryVectorStore

from docrnn import Index
from docrnn.langchain import DocRNNEmbeddings

TEXTS = ["t0w1 t0w2 t0w3", "t1w1 t1w2 t1w3", "t2w1 t2w2 t2w3"]


def test_a_langchain_store_finds_the_text_of_the_same_topic(trained_model):
    embeddings = DocRNNEmbeddings(trained_model)
    store = InMemoryVectorStore.from_texts(TEXTS, embeddings)
    assert store.similarity_search("t1w7 t1w8", k=1)[0].page_content == TEXTS[1]
    vector = asyncio.run(embeddings.aembed_query(TEXTS[0]))
    assert type(vector) is list and type(vector[0]) is float
    assert vector == pytest.approx(embeddings.embed_documents(TEXTS)[0], abs=1e-5)
    assert embeddings.embed_documents([]) == []
    with pytest.raises(TypeError, match="DocRNN.load"):
        DocRNNEmbeddings("model.h5")


@pytest.mark.filterwarnings("ignore:.*zero vector")
def test_encode_takes_what_bertopic_and_keybert_pass(trained_model):
    # KeyBERT's candidates are an array of objects; BERTopic pads its topics' words with "".
    vectors = trained_model.encode(np.array([*TEXTS, ""], object), show_progress_bar=False)
    assert type(vectors) is np.ndarray and vectors.shape == (4, trained_model.vector_size)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1, 0], abs=1e-5)


def test_the_server_in_the_docs_answers(trained_model, tmp_path, monkeypatch):
    page = (Path(__file__).parent.parent / "docs/integrations.md").read_text("utf-8")
    recipe = page.split("## A search server")[1].split("```python")[1].split("```")[0]
    monkeypatch.chdir(tmp_path)
    Index.build("tickets.db", range(3), TEXTS, model=trained_model).close()
    exec(recipe, names := {"__name__": "recipe"})
    with names["index"]:
        get = names["app"].test_client().get
        assert get("/search?q=t1w1").json[0]["snippet"] == TEXTS[1]
        assert get("/search?q=t1w1&offset=3").json == [] and get("/search").status_code == 400
