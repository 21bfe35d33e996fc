"""Programs written for gensim's Doc2Vec run unchanged, and without its pains."""

import inspect
import logging
import tempfile
from collections import Counter

import numpy as np
import pytest
from gensim import utils
from gensim.models import Doc2Vec, KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from gensim.test.utils import datapath
from tqdm import tqdm

from docrnn import DocRNN, TaggedDocument, TaggedLineDocument
from docrnn.utils import drop_in
from tests.conftest import saved_parts


def built(documents, **settings):
    model = DocRNN(vector_size=8, **settings)
    model.build_vocab(documents)
    return model


@pytest.mark.parametrize(
    "name",
    [
        "__init__",
        "build_vocab",
        "build_vocab_from_freq",
        "train",
        "infer_vector",
        "similarity_unseen_docs",
        "save_word2vec_format",
        "reset_from",
        "estimate_memory",
        "init_sims",
    ],
)
def test_positional_arguments_have_gensims_names_and_order(name):
    def positional(owner):
        parameters = inspect.signature(getattr(owner, name)).parameters.values()
        return [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]

    assert positional(DocRNN) == positional(Doc2Vec)


def test_doc2vecs_tuned_settings_and_epochs_leave_the_vectors_as_they_are(
    trained_model, topic_documents
):
    tuned = {"alpha": 0.025, "negative": 0, "hs": 1, "sample": 1e-5, "dm": 0, "epochs": 40}
    model = DocRNN(topic_documents, vector_size=24, workers=-1, **tuned)
    np.testing.assert_array_equal(model.dv.vectors, trained_model.dv.vectors)
    assert {name: getattr(model, name) for name in tuned} == tuned
    assert len(model.history) == 40


def test_a_generator_in_two_calls_gives_the_model_of_a_list(trained_model, topic_documents):
    model, stream = DocRNN(vector_size=24), (document for document in topic_documents)
    model.build_vocab(stream)
    assert isinstance(model.epochs, int)
    model.train(stream, total_examples=5, epochs=model.epochs)
    np.testing.assert_array_equal(model.dv.vectors, trained_model.dv.vectors)
    assert (model.corpus_count, model.corpus_total_words, model.train_count) == (120, 4800, 1)
    assert model.total_train_time > 0
    with pytest.raises(ValueError, match="already read"):
        model.train(iter([]))


def test_corpus_file_gives_the_model_of_a_list(trained_model, topic_documents, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(d.words) + "\r\n" for d in topic_documents), "utf-8-sig")
    model = DocRNN(corpus_file=path, vector_size=24, workers=4)
    np.testing.assert_array_equal(model.dv.vectors, trained_model.dv.vectors)
    path.write_text("a b", "utf-16")
    with pytest.raises(ValueError, match="line 1.*read_corpus"):
        DocRNN(corpus_file=path)


def test_a_loop_of_single_epochs_refines(trained_model, topic_documents):
    model, documents = built(topic_documents), list(topic_documents)
    for _ in range(4):
        model.random.shuffle(documents)
        model.train(documents, total_examples=model.corpus_count, epochs=1)
        model.alpha -= 0.01
        model.min_alpha = model.alpha
    assert all(other % 3 == 1 for other, _ in model.dv.most_similar(1, topn=30))
    assert model.wv.get_vecattr("c1", "count") == trained_model.wv.get_vecattr("c1", "count")
    assert model.get_latest_training_loss() == model.history[3]["loss"] < model.history[0]["loss"]


def keep_short_words(word, count, min_count):
    return utils.RULE_KEEP if len(word) == 2 else utils.RULE_DISCARD if word == "the" else None


@pytest.mark.parametrize(
    "settings",
    [
        {"min_count": 5},
        {"min_count": 0},
        {"min_count": 2, "max_final_vocab": 500},
        {"min_count": 4, "trim_rule": keep_short_words},
        {"min_count": 3, "sorted_vocab": 0},
    ],
)
def test_the_words_are_those_that_gensim_chooses(settings):
    documents = TaggedLineDocument(datapath("lee_background.cor"))
    theirs = Doc2Vec(vector_size=2, **settings)
    theirs.build_vocab(documents, trim_rule=settings.get("trim_rule"))
    ours = built(documents, **settings)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.wv.get_vecattr("of", "count") == theirs.wv.get_vecattr("of", "count")


def test_before_training_the_rows_are_distinct_and_inference_works(topic_documents):
    model = built(topic_documents)
    assert len(np.unique(model.dv.vectors, axis=0)) == 120
    assert model.dv.vectors.any(1).all()
    assert np.linalg.norm(model.infer_vector(["c1"])) == pytest.approx(1)


def test_an_empty_vocabulary_is_an_error_only_in_training(topic_documents):
    model = built(topic_documents, min_count=10**6)
    assert len(model.wv) == 0
    with pytest.raises(RuntimeError, match="min_count"):
        model.train(topic_documents)


def test_train_takes_exactly_one_source(model, topic_documents):
    for sources in ((None, None), (topic_documents, "file"), (None, topic_documents)):
        with pytest.raises(TypeError, match="corpus_file"):
            model.train(*sources)


def test_words_from_a_table_then_tags_from_training(topic_documents):
    counts = Counter(word for document in topic_documents for word in document.words)
    model = DocRNN(vector_size=8)
    model.build_vocab_from_freq(counts)
    assert len(model.dv) == 0
    model.train(topic_documents, epochs=model.epochs)
    assert model.wv.get_vecattr("c1", "count") == counts["c1"]
    assert all(other % 3 == 0 for other, _ in model.dv.most_similar(0))


def test_reset_from_and_a_second_build_vocab_start_afresh(model, trained_model):
    other = DocRNN(vector_size=4)
    other.reset_from(trained_model)
    assert other.wv.index_to_key == trained_model.wv.index_to_key
    assert other.dv.vectors.shape == (120, 4)
    assert other.corpus_count == 120
    model.build_vocab([TaggedDocument(["a", "a"], ["only"])])
    assert (model.wv.index_to_key, model.dv.index_to_key, model.history) == (["a"], ["only"], [])


def test_tags_are_names():
    tags = [["b"], [np.int64(50_000_000)], [], [0, "a", "0"]]
    dv = built([TaggedDocument(["x"], own) for own in tags]).dv
    assert dv.index_to_key == [0, 50_000_000, "b", "a", "0"]
    assert 1 not in dv
    with pytest.raises(KeyError):
        dv[1]
    names = built([TaggedDocument(["x", "x"], ["b", "a"])]).dv
    np.testing.assert_array_equal(names[0], names["b"])


def test_a_shared_tag_is_the_mean_and_steers_only_the_readout(trained_model, topic_documents):
    labelled = [
        TaggedDocument(d.words, [f"t{n % 3}", 119 - n]) for n, d in enumerate(topic_documents)
    ]
    model = DocRNN(labelled, vector_size=24)
    own = model.infer_vectors(topic_documents)
    np.testing.assert_array_equal(model.wv.vectors, trained_model.wv.vectors)
    np.testing.assert_allclose(model.dv.vectors[:120], own[::-1], atol=1e-5)
    np.testing.assert_allclose(model.dv["t1"], own[1::3].mean(0), atol=1e-6)


def test_own_vectors_survive_save_and_train_and_never_change_inference(
    model, topic_documents, tmp_path
):
    expected, mine = model.infer_vector(["c1"]), np.arange(24, dtype="f4")
    model.dv["mine"] = model.wv["my word"] = model.wv["c1"] = mine
    model.wv.vectors[0] = 0
    model.save(tmp_path / "model")
    for each in (model, DocRNN.load(tmp_path / "model")):
        np.testing.assert_array_equal(each.infer_vector(["c1"]), expected)
        np.testing.assert_array_equal(each.wv.vectors, DocRNN.load(tmp_path / "model").wv.vectors)
        each.train(topic_documents, epochs=1)
        np.testing.assert_array_equal([each.dv["mine"], each.wv["my word"]], [mine, mine])
        assert each.dv.most_similar([mine])[0] == ("mine", pytest.approx(1))


def test_in_a_callback_the_model_is_whole_and_current(topic_documents, tmp_path):
    events, vectors = [], []

    class Watcher(CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_begin(self, model):
            events.append("(")

        def on_epoch_end(self, model):
            events.append(")")
            inferred = model.infer_vector(topic_documents[0].words)
            assert model.dv.most_similar([inferred])[0] == (0, pytest.approx(1, abs=1e-5))
            model.save(tmp_path / "epoch")
            vectors.append(DocRNN.load(tmp_path / "epoch").wv["c1"])
            np.testing.assert_array_equal(model.wv["c1"], vectors[-1])

        def on_train_end(self, model):
            events.append("end")

    watched = DocRNN(topic_documents, vector_size=8, epochs=2, callbacks=[Watcher()])
    assert events == ["begin", "(", ")", "(", ")", "end"]
    assert not np.allclose(*vectors)
    np.testing.assert_array_equal(watched.dv.vectors, DocRNN(topic_documents, None, 8).dv.vectors)


def test_old_names_work_with_a_warning_and_misspelt_ones_get_a_hint(model):
    with pytest.warns(DeprecationWarning, match="old name") as warned:
        old = DocRNN(size=7, iter=3)
        vector = model.infer_vector(["c1"], steps=5)
    assert (old.vector_size, old.epochs, len(warned)) == (7, 3, 3)
    np.testing.assert_array_equal(vector, model.infer_vector(["c1"], 0.1, 0.01, 50))
    with pytest.raises(TypeError, match="Did you mean 'vector_size'"):
        DocRNN(vectorsize=7)
    with pytest.raises(TypeError, match="Did you mean 'epochs'"):
        model.train([], epoch=1)


def test_a_setting_with_no_effect_is_logged_once(caplog, monkeypatch):
    monkeypatch.setattr(drop_in, "_logged", set())
    with caplog.at_level(logging.INFO, "docrnn"):
        DocRNN(window=8, dm=0), DocRNN(window=9)
    assert caplog.messages == ["Doc2Vec's settings have no effect on DocRNN: dm, window"]


def test_words_of_one_topic_are_more_alike_than_any_before_training(trained_model, untrained_model):
    def cosines(model, topic):
        pairs = (([f"t0w{n}"], [f"t{topic}w{n + 1}"]) for n in range(29))
        return np.array([model.similarity_unseen_docs(*pair) for pair in pairs])

    assert cosines(trained_model, 0).mean() > cosines(untrained_model, 0).max()
    assert cosines(trained_model, 1).mean() < 0


def test_the_small_parts_of_the_surface(model):
    np.testing.assert_array_equal(model[["c1", 3]], [model.wv["c1"], model.docvecs[3]])
    for absent in ("absent", 120, None):
        with pytest.raises(KeyError):
            model[absent]
    assert str(DocRNN(comment="mine", dm=0)) == 'DocRNN<"mine",vector_size=100,min_count=2,dm=0>'
    memory, arrays = model.estimate_memory(), saved_parts(model)[1]
    trained = [a for name, a in arrays.items() if name.startswith(("weights/", "language/"))]
    assert memory["network"] == sum(array.nbytes for array in trained if array.dtype == "f4")
    assert (memory["vectors"], memory["doctag_syn0"]) == (110 * 24 * 4, 120 * 24 * 4)
    with pytest.raises(AttributeError, match="DocRNN.load"):
        model.load("anything")


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_reads_the_word2vec_format_back(model, tmp_path, binary):
    path = tmp_path / "vectors.gz"
    model.save_word2vec_format(path, doctag_vec=True, fvocab=tmp_path / "counts", binary=binary)
    read = KeyedVectors.load_word2vec_format(str(path), str(tmp_path / "counts"), binary=binary)
    assert read.index_to_key == model.wv.index_to_key + [f"*dt_{tag}" for tag in range(120)]
    np.testing.assert_array_equal(read.vectors, np.vstack([model.wv.vectors, model.dv.vectors]))
    before = path.read_bytes()
    model.dv["two words"] = model.dv[0]
    with pytest.raises(ValueError, match="'two words'"):
        model.save_word2vec_format(path, doctag_vec=True, binary=binary)
    assert path.read_bytes() == before


def test_gensim_saves_the_tables_however_large(model, tmp_path):
    model.add_documents([TaggedDocument(["c1"], ["new"])])
    model.dv.save(str(tmp_path / "dv"), sep_limit=10)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["dv", "dv.vectors.npy"]
    found = KeyedVectors.load(str(tmp_path / "dv")).most_similar(0)
    assert dict(found) == pytest.approx(dict(model.dv.most_similar(0)))


def test_an_open_temporary_file_sees_what_was_saved_under_its_name(model):
    with tempfile.NamedTemporaryFile() as file:
        model.save(file.name)
        np.testing.assert_array_equal(DocRNN.load(file).dv.vectors, model.dv.vectors)


@pytest.mark.parametrize("content", [b"a b\rc d\ne f\n", b"a b c d\re f\r"])
def test_a_carriage_return_ends_a_line_of_corpus_file_only_if_nothing_else_does(tmp_path, content):
    (tmp_path / "corpus").write_bytes(content)
    model = DocRNN(min_count=1)
    model.build_vocab(corpus_file=tmp_path / "corpus")
    assert (model.corpus_count, len(model.wv)) == (2, 6)


def test_training_on_a_part_of_the_vocabularys_corpus_counts_nothing_twice(topic_documents):
    model = built(topic_documents, passes=1)
    before = model.wv.get_vecattr("c1", "count")
    model.train(topic_documents[:60])
    assert model.wv.get_vecattr("c1", "count") == before


def test_a_generator_behind_a_progress_bar_can_be_given_twice(topic_documents):
    stream = tqdm(iter(topic_documents), total=120, disable=True)
    model = built(stream)
    model.build_vocab(stream)
    assert model.corpus_count == 120


def test_max_vocab_size_drops_only_the_rarest_words():
    words = [f"common{n}" for n in range(90)] * 5 + [f"rare{n}" for n in range(20)]
    assert len(built([TaggedDocument(words, [0])], max_vocab_size=100).wv) == 90


def test_attributes_that_are_set_act_as_arguments_and_share_nothing(model, topic_documents):
    other = DocRNN(vector_size=24)
    other.pooling, other.dv = False, model.dv
    assert saved_parts(other)[0] == saved_parts(DocRNN(vector_size=24, pooling=False))[0]
    other.build_vocab(topic_documents[:3])
    assert len(model.dv) == 120
