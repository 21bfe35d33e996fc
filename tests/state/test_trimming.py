import io

import numpy as np
import pytest

from docrnn import DocRNN
from tests.conftest import saved_parts
from tests.saved_models import make


def reloaded(model):
    model.save(file := io.BytesIO())
    return DocRNN.load(io.BytesIO(file.getvalue())), file.getvalue()


@pytest.mark.parametrize("kind", ["default", "ngrams", "ordered", "free", "published", "updated"])
def test_forgotten_words_leave_no_trace(kind):
    model = DocRNN.load(make.FOLDER / f"format-3/{kind}.h5.gz")
    small, data = reloaded(model.compact(without={"purrs", "never seen"}))
    assert b"purrs" in reloaded(model.compact())[1] and b"purrs" not in data
    assert small.wv.index_to_key == [word for word in model.wv.index_to_key if word != "purrs"]
    row = saved_parts(model)[1]["weights/G"][1 + model.wv.key_to_index["purrs"]]
    assert row.tobytes() not in data
    if kind not in ("free", "published"):  # whose softmax is over other words too
        texts = [text.split() for text in make.TEXTS if "purrs" not in text]
        np.testing.assert_allclose(
            small.infer_vectors(texts), model.infer_vectors(texts), atol=1e-6
        )
    assert np.isfinite(small.infer_vector(["cat", "purrs"])).all()


def test_only_the_ngrams_of_a_forgotten_word_go():
    model = DocRNN(vector_size=4, ngrams=3)
    model.build_vocab(["a b c d e"] * 5)
    small = model.compact(without=["b"])
    names = {name for name, _ in small.explain(list("abcde"), list("abcde"), topn=None)}
    assert names == {"a", "c", "d", "e", "c d", "d e", "c d e"}
    assert len(saved_parts(small)[1]["vocabulary/ngrams"]) == 3


def test_a_compact_model_infers_and_trains_but_does_not_score(trained_model, topic_documents):
    small, data = reloaded(trained_model.compact())
    assert small.fingerprint == trained_model.fingerprint
    with pytest.raises(ValueError, match="only what vectors need"):
        small.score([["c1"]])
    half, half_data = reloaded(trained_model.compact(half_precision=True))
    assert len(data) - len(half_data) > 2 * 24 * len(half.wv) - 200
    np.testing.assert_allclose(
        half.infer_vectors(topic_documents), trained_model.dv.vectors, atol=1e-3
    )
    small.train(topic_documents)
    assert small.score([["c1"]]) < 0
