import numpy as np

from docrnn.cli import embedding
from docrnn.readers import read_corpus


def test_batches_are_bounded_by_documents_and_by_tokens(tmp_path, trained_model, monkeypatch):
    monkeypatch.setattr(embedding, "_BATCH_DOCUMENTS", 3)
    monkeypatch.setattr(embedding, "_BATCH_TOKENS", 10)
    texts = [["t0w1"] * 10, ["t1w1"], ["t2w1"], ["t0w2"], ["t1w2"]]
    (tmp_path / "a.txt").write_text("\n".join(map(" ".join, texts)))
    batches = embedding.infer_batches(trained_model, read_corpus(tmp_path / "a.txt"))
    tags, vectors = zip(*embedding.numbered(batches), strict=True)
    assert tags == ([[0]], [[1], [2], [3]], [[4]])
    np.testing.assert_allclose(np.vstack(vectors), trained_model.infer_vectors(texts), atol=1e-5)


def test_numbers_count_tagged_documents_too():
    batches = [([None, ["a"]], np.zeros((2, 1))), ([[], None], np.zeros((2, 1)))]
    assert [tags for tags, _ in embedding.numbered(batches)] == [[[0], ["a"]], [[], [3]]]
