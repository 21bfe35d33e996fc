import copy
import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn import DocRNN, TaggedDocument
from docrnn.network.weights import fresh_weights
from docrnn.training.loop import Run
from tests.conftest import saved_parts

TOKENS = st.sampled_from(["t0w1", "t0w2", "t1w1", "t2w7", "c1", "c2", "unheard of", ""])


def saved_bytes(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def test_inference_gives_the_same_bits_from_any_thread_and_changes_nothing(model, topic_documents):
    before = saved_bytes(model)
    expected = [model.infer_vector(document.words) for document in topic_documents]
    model.random.seed(5)
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(model.infer_vector, [d.words for d in topic_documents]))
    np.testing.assert_array_equal(found, expected)
    assert found[0].dtype == np.float32
    found[0][:] = 0  # the caller's to change
    assert saved_bytes(model) == before


@pytest.mark.filterwarnings("ignore:.*no word that the model knows", "ignore:.*mostly outside")
@given(st.lists(st.lists(TOKENS, max_size=150), max_size=8), st.integers(1, 40))
def test_a_vector_is_the_same_alone_and_in_any_batch(trained_model, texts, repeats):
    together = trained_model.infer_vectors(iter(texts * repeats))
    alone = np.reshape([trained_model.infer_vector(words) for words in texts] * repeats, (-1, 24))
    assert together.dtype == np.float32
    np.testing.assert_allclose(together, alone, atol=1e-5)


@pytest.mark.parametrize("words", [[], ["unheard"]])
def test_a_document_with_no_known_word_gives_zeros_and_never_nan(model, words):
    with pytest.warns(UserWarning, match="no word that the model knows"):
        vector = model.infer_vector(words)
        model.add_documents([TaggedDocument(words, ["empty"])])
        assert model.similarity_unseen_docs(words, ["c1"]) == 0
    dv = model.dv
    assert not vector.any()
    assert not dv.most_similar([vector], topn=None).any()
    assert dv.similarity("empty", 0) == dv.relative_cosine_similarity("empty", 0) == 0
    assert dv.most_similar(0, topn=None)[-1] == 0
    assert (dv.distances("empty") == 1).all()
    assert not dv.get_normed_vectors()[-1].any()


def test_a_long_document_is_inferred_in_bounded_memory(trained_model):
    words = ["t0w1", "c1"] * 1_000_000
    tracemalloc.start()
    vector = trained_model.infer_vector(words)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(words)  # its ids alone would take four bytes each
    assert trained_model.dv.most_similar([vector])[0][0] % 3 == 0


def test_the_seed_decides_the_vectors(trained_model, topic_documents):
    other = DocRNN(iter(topic_documents), vector_size=24, seed=2)
    assert not np.allclose(other.dv.vectors, trained_model.dv.vectors, atol=0.01)


@pytest.mark.parametrize("pooling", [True, False])
def test_stage_two_changes_nothing_but_the_new_columns(pooling, topic_documents):
    model = DocRNN(topic_documents, vector_size=8, pooling=pooling, passes=1)
    before = saved_parts(copy.deepcopy(model))[1]
    model.add_documents(
        [TaggedDocument(["t0w1", "c1"], ["new", "both"]), TaggedDocument(["t1w1"], [5, "both"])]
    )
    after = saved_parts(model)[1]
    for name in before:
        if not name.startswith(("dv/", "shared/")):  # the second counts shared tags
            np.testing.assert_array_equal(after[name], before[name], name)
    changed = (after["dv/vectors"][:120] != before["dv/vectors"]).any(1)
    assert changed.nonzero()[0].tolist() == [5]
    np.testing.assert_allclose(model.dv["new"], model.infer_vector(["t0w1", "c1"]), atol=1e-5)
    np.testing.assert_allclose(model.dv["both"], (model.dv["new"] + model.dv[5]) / 2, atol=1e-6)


def test_a_thousand_additions_copy_dv_a_few_times(model):
    places = set()
    for tag in range(120, 1120):
        model.add_documents([TaggedDocument(["c1"], [tag])])
        places.add((model.dv.vectors.ctypes.data, model.dv.vectors.base.shape))
    assert len(places) < 15
    assert model.dv.index_to_key == list(range(1120))


def test_added_int_tags_get_their_own_rows_in_whatever_order_they_come(model):
    for tag, word in (("name", "t0w1"), (121, "t1w1"), (120, "t2w1")):
        model.add_documents([TaggedDocument([word], [tag])])
        if tag == "name":
            held = model.dv["name"]
    assert model.dv.index_to_key[120:] == [120, 121, "name"]
    np.testing.assert_array_equal(held, model.dv["name"])
    expected = model.infer_vectors([["t2w1"], ["t1w1"], ["t0w1"]])
    np.testing.assert_allclose(model.dv.vectors[120:], expected, atol=1e-5)


def test_vectors_live_in_the_file_that_vectors_path_names(trained_model, topic_documents, tmp_path):
    path = tmp_path / "vectors.npy"
    model = DocRNN(topic_documents, vector_size=24, vectors_path=path, temp_dir=tmp_path)
    np.testing.assert_array_equal(np.load(path), trained_model.dv.vectors)
    model.add_documents([TaggedDocument(["c1"], ["new"])])
    assert isinstance(model.dv.vectors, np.memmap)
    np.testing.assert_array_equal(np.load(path)[120], model.dv["new"])
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(RuntimeError, match="min_count"):
        DocRNN(topic_documents, min_count=10**6, vectors_path=path)
    assert len(np.load(path)) == 121


GOOD = TaggedDocument(["c1", "c1"], ["good"])
BAD_CORPORA = [
    ([GOOD, TaggedDocument("red fox", [0])], TypeError, "Document 1.*Tokenise"),
    ([GOOD, TaggedDocument(b"red fox", [0])], TypeError, "Document 1.*Tokenise"),
    ([GOOD, TaggedDocument(None, [0])], TypeError, "Document 1.*NoneType"),
    ([GOOD, TaggedDocument([["red"]], [0])], TypeError, "Document 1: tokens must be strings"),
    ([GOOD, TaggedDocument(["c1", 7], [0])], TypeError, "Document 1: tokens must be strings"),
    ([GOOD, TaggedDocument(["c1"], "doc7")], TypeError, "Put the tag in a list"),
    ([GOOD, TaggedDocument(["c1"], 7)], TypeError, "Put the tag in a list"),
    ([GOOD, TaggedDocument(["c1"], [1.5])], TypeError, "str or an int"),
    ([["red", "fox"]], TypeError, "expected a TaggedDocument"),
    (GOOD, TypeError, "Put it in a list"),
    ("corpus.txt", TypeError, "read_corpus"),
    (7, TypeError, "iterable"),
]


@pytest.mark.parametrize(("corpus", "error", "message"), BAD_CORPORA)
@pytest.mark.parametrize("call", ["build_vocab", "train", "add_documents"])
def test_a_bad_corpus_is_named_and_changes_nothing(model, call, corpus, error, message):
    before = saved_bytes(model)
    with pytest.raises(error, match=message):
        getattr(model, call)(corpus)
    assert saved_bytes(model) == before


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.infer_vector("red fox"), TypeError, "Tokenise"),
        (lambda m: m.infer_vector([1, 2]), TypeError, "tokens must be strings"),
        (lambda m: m.infer_vectors(["red", "fox"]), TypeError, "Document 0.*Tokenise"),
        (lambda m: m.train([]), ValueError, "corpus is empty"),
        (lambda m: m.train([TaggedDocument(["x"], [0])]), ValueError, "update=True"),
        (lambda m: m.train([GOOD], epochs=0), ValueError, "epochs must be"),
        (lambda m: m.train([GOOD], callbacks=[print]), TypeError, "CallbackAny2Vec"),
        (lambda m: setattr(m, "vector_size", 3), AttributeError, "new model"),
        (lambda m: DocRNN([]), RuntimeError, "corpus is empty"),
        (lambda m: DocRNN([GOOD], min_count=5), RuntimeError, "min_count=5"),
        (lambda m: DocRNN().infer_vector(["a"]), RuntimeError, "build_vocab"),
        (lambda m: DocRNN(vector_size=0), ValueError, "vector_size must be between"),
        (lambda m: DocRNN(vector_size="300"), TypeError, "vector_size must be a whole number"),
        (lambda m: DocRNN(lm_weight=float("nan")), ValueError, "lm_weight"),
        (lambda m: DocRNN(workers=0), ValueError, "-1 for every core"),
        (lambda m: DocRNN(pooling=False, lm_weight=0), ValueError, "lm_weight > 0"),
        (lambda m: DocRNN([GOOD], temp_dir="no/such/folder"), FileNotFoundError, "temp_dir"),
        (lambda m: DocRNN([GOOD], checkpoint="no/such/run.h5"), FileNotFoundError, "Create it"),
        (lambda m: DocRNN([GOOD], strategy="mirrored"), TypeError, "tf.distribute"),
    ],
)
def test_a_wrong_call_is_named_and_changes_nothing(model, call, error, message):
    before = saved_bytes(model)
    with pytest.raises(error, match=message):
        call(model)
    assert saved_bytes(model) == before


def test_a_model_without_words_has_no_fingerprint():
    assert not hasattr(DocRNN(), "fingerprint")
    with pytest.raises(RuntimeError, match="Call build_vocab first"):
        _ = DocRNN().fingerprint


def test_training_leaves_the_state_that_it_started_from_as_it_was(topic_documents, monkeypatch):
    starts, init = [], Run.__init__
    monkeypatch.setattr(Run, "__init__", lambda r, s, *a: (starts.append(s), init(r, s, *a))[1])
    model = DocRNN(topic_documents, vector_size=4, passes=0.1, lm_weight=0)
    fresh = fresh_weights(model._ready().config, starts[0].vocabulary)
    np.testing.assert_array_equal(starts[0].weights["G"], fresh["G"])


def test_later_strings_are_split_as_the_models_words_were():
    notes = DocRNN([TaggedDocument(["C#4", "E-2", "G"] * 2, [0])], None, 4, lm_weight=0, passes=1)
    with pytest.warns(UserWarning, match="split at whitespace"):
        notes.train({"new": "C#4 E-2"})
    np.testing.assert_allclose(notes.dv["new"], notes.infer_vector(["C#4", "E-2"]), atol=1e-6)
    with pytest.warns(UserWarning, match="split at whitespace"):
        assert "F#2" in DocRNN(["F#2 F#2 G"], pretrained=notes).wv


@pytest.mark.parametrize("given", [{}, {"max_final_vocab": 100_000}], ids=["default", "given"])
def test_only_a_cap_that_was_given_keeps_later_words_out_and_says_so(given, caplog):
    model = DocRNN(vector_size=2, lm_weight=0, **given)
    model.build_vocab_from_freq({f"old{n}": 2 for n in range(99_999)})
    model = DocRNN.load(io.BytesIO(saved_bytes(model)))
    model.build_vocab(["new new new newer newer"], update=True)
    assert ("new" in model.wv, "newer" in model.wv) == (True, not given)
    assert ("The vocabulary is full" in caplog.text) == bool(given)
    model.max_final_vocab = 100_000
    model.build_vocab(["newest newest"], update=True)
    assert "newest" not in model.wv
