"""What users stored with each release opens, whole, and gives the answers that it gave then."""

import gzip
import json
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors

from docrnn import DocRNN, Index
from docrnn.persistence.container import FORMAT_VERSION
from tests.saved_models import make
from tests.saved_pickles import make as pickled

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*mostly outside the model's vocabulary", "ignore:.*no n-gram counts"
)


@pytest.fixture(params=range(1, FORMAT_VERSION + 1), ids="format-{}".format)
def folder(request):
    return make.FOLDER / f"format-{request.param}"


def unpickled(path):
    return pickle.loads(gzip.decompress(path.read_bytes()))


def assert_table(table, expected, tolerance=0):
    assert len(table) == expected["size"]
    assert [*table.index_to_key[:2], *table.index_to_key[-2:]] == expected["keys"]
    np.testing.assert_allclose(table[expected["keys"]], expected["vectors"], atol=tolerance)


def assert_answers(model, path, tolerance=1e-5):
    expected = json.loads(path.read_text())
    texts = [text.split() for text in expected["texts"]]
    np.testing.assert_allclose(model.infer_vectors(texts), expected["vectors"], atol=tolerance)
    assert_table(model.dv, expected["dv"], tolerance)
    assert_table(model.wv, expected["wv"], tolerance)
    if "fingerprint" in expected:
        assert model.fingerprint == expected["fingerprint"]
    if "scores" in expected:  # each text was told its own vector
        told = model.score(texts, model.infer_vectors(texts))
        np.testing.assert_allclose(told, expected["scores"], rtol=100 * tolerance)
        assert (model.score(texts) < 0).all()
    if "surprises" in expected:
        np.testing.assert_allclose(model.score(texts), expected["log_probabilities"], rtol=1e-3)
        np.testing.assert_allclose(model.surprise(texts), expected["surprises"], atol=1e-2)


@pytest.mark.parametrize(
    ("version", "kind"),
    [(n, k) for k in make.KINDS for n in range(make.FIRST_VERSIONS.get(k, 1), FORMAT_VERSION + 1)],
)
def test_a_saved_model_gives_its_answers_also_when_saved_again(version, kind, tmp_path):
    folder = make.FOLDER / f"format-{version}"
    model = DocRNN.load(folder / f"{kind}.h5.gz")
    assert_answers(model, folder / f"{kind}.json")
    model.save(tmp_path / "again.h5")
    assert_answers(DocRNN.load(tmp_path / "again.h5"), folder / f"{kind}.json")


@pytest.mark.parametrize("kind", ["default", "untrained"])
def test_a_saved_model_trains_on(folder, kind):
    model = DocRNN.load(folder / f"{kind}.h5.gz")
    model.train(make.DOCUMENTS)
    assert all(tag % 2 for tag, _ in model.dv.most_similar([model.infer_vector(["ship"])]))


def test_a_checkpoint_resumes_to_the_vectors_of_an_unbroken_run(folder, tmp_path):
    epochs = []

    class Count:
        def on_epoch_end(self, model):
            epochs.append(len(model.history))

    (tmp_path / "run").write_bytes(gzip.decompress((folder / "checkpoint.gz").read_bytes()))
    settings = {**make.RESUMABLE, "checkpoint": tmp_path / "run", "callbacks": [Count()]}
    model = DocRNN(make.DOCUMENTS, **settings)
    assert epochs == [3, 4]
    # Another processor rounds differently, and an axis may then point the other way.
    expected = json.loads((folder / "checkpoint.json").read_text())
    then = np.array(expected["vectors"])
    now = model.infer_vectors(text.split() for text in expected["texts"])
    np.testing.assert_allclose(now @ now.T, then @ then.T, atol=0.01)


def test_saved_and_pickled_tables(folder):
    expected = json.loads((folder / "grown.json").read_text())
    for name in ("dv", "wv"):
        assert_table(KeyedVectors.load(str(folder / f"{name}.kv.gz")), expected[name])
    dv = unpickled(folder / "dv.pickle.gz")
    assert_table(dv, expected["dv"])
    dv["one more"] = -dv[0]
    assert dv.most_similar([-dv[0]], topn=1)[0][0] == "one more"


def test_a_pickled_model(folder):
    assert_answers(unpickled(folder / "model.pickle.gz"), folder / "grown.json")


def test_a_pickled_transformer_transforms_and_fits_again(folder):
    transformer = unpickled(folder / "transformer.pickle.gz")
    assert_answers(transformer.model_, folder / "transformer.json")
    assert transformer.fit_transform(make.TEXTS).shape == (90, 6)


def test_a_pickled_corpus_and_its_documents(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.csv").write_text(make.TABLE)
    expected = [(["the", "cat", "purrs"], ["a"]), (["the", "ship", "sails"], ["b"])]
    for name in ("corpus", "documents"):
        documents = list(unpickled(folder / f"{name}.pickle.gz"))
        assert documents == expected
        assert documents[0].words.tokenizer == "docrnn-1"


@pytest.mark.parametrize("kind", ["recipe", "free", "published"])
def test_the_first_uncompressed_files_can_be_mapped(kind):
    model = DocRNN.load(make.FOLDER / f"format-1-{kind}.h5", mmap="r")
    expected = json.loads((make.FOLDER / f"format-1-{kind}.json").read_text())
    texts = [text.split() for text in expected["texts"]]
    np.testing.assert_allclose(model.infer_vectors(texts), expected["vectors"], atol=1e-5)
    np.testing.assert_allclose(model.dv[0], expected["vectors"][0], atol=1e-5)


@pytest.mark.parametrize("path", sorted(pickled.FOLDER.glob("*.pickle.gz")), ids=lambda p: p.name)
def test_the_small_public_classes_are_unpickled(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    index = pickled.FOLDER.parent / "saved_indexes/format-1.db.gz"
    (tmp_path / "saved.db").write_bytes(gzip.decompress(index.read_bytes()))
    # An exception is pickled only on its way between two processes, which run one release.
    found = {
        name: pickle.loads(data) for name, data in unpickled(path).items() if "error" not in name
    }
    for name, value in pickled.values().items():
        assert (type(found[name]), found[name]) == (type(value), value)
    assert_answers(found["embeddings"].model, make.FOLDER / "format-2/default.json")
    with found["index"] as index:
        assert type(index) is Index and index.search("A-1042")[0].id == "t-1"
