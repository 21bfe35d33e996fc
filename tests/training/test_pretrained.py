import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

from docrnn import DocRNN, TaggedDocument
from docrnn.teachers.word_vectors import read_word_vectors

GLOVE = "cat 0.5 -1 2e-1\nat the café 1 2 3\n7 4 5 6\n"
EXPECTED = {"cat": [0.5, -1, 0.2], "at the café": [1, 2, 3], "7": [4, 5, 6]}


def assert_reads(path, expected):
    words, vectors = zip(*read_word_vectors(path), strict=True)
    assert list(words) == list(expected)
    np.testing.assert_allclose(vectors, list(expected.values()))


@pytest.mark.parametrize("header", ["", "3 3\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", " \r\n", "\r", "\n\n"])
def test_text_files_as_people_save_them(tmp_path, header, encoding, ending):
    path = tmp_path / "vectors.txt.gz"
    path.write_bytes(gzip.compress((header + GLOVE).replace("\n", ending).encode(encoding)))
    assert_reads(path, EXPECTED)


@pytest.mark.parametrize("binary", [False, True])
def test_gensims_files_are_read_and_a_cut_one_is_named(trained_model, tmp_path, binary):
    wv, path = trained_model.wv, tmp_path / "vectors"
    trained_model.save_word2vec_format(path, binary=binary)
    assert_reads(path, dict(zip(wv.index_to_key, wv.vectors, strict=True)))
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ValueError, match="ends after|line"):
        list(read_word_vectors(path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("just prose", "line 1"),
        (GLOVE + "dog 1 2", "line 4"),
        (GLOVE + "dog .1 2 3 4", "line 4"),
    ],
)
def test_other_files_are_named(tmp_path, text, message):
    (tmp_path / "vectors").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        list(read_word_vectors(tmp_path / "vectors"))


@pytest.mark.parametrize(("size", "least"), [(8, 0.75), (64, 0.9)])
def test_word_vectors_of_any_width_link_documents_that_share_no_word(size, least):
    start, random = KeyedVectors(12), np.random.default_rng(0)
    centres = np.eye(12)[np.arange(30) % 3]
    start.add_vectors([f"T{n % 3}W{n // 3}" for n in range(30)], random.normal(centres, 0.05))
    documents = [TaggedDocument([f"t{n % 3}w{n // 3}"] * 2, [n]) for n in range(30)]

    def share(**settings):
        model = DocRNN(documents, vector_size=size, passes=1, **settings)
        return np.mean([model.dv.most_similar(n, topn=1)[0][0] % 3 == n % 3 for n in range(30)])

    assert share(pretrained=start) > least > share()


def test_another_model_gives_its_whole_network_and_stays_as_it_was(
    trained_model, untrained_model, make_topics
):
    before = trained_model.infer_vector(["t2w1"])
    documents = make_topics(20, first_tag=500, topics=(0, 3))
    model = DocRNN(documents, pretrained=trained_model)
    assert model.vector_size == 24
    assert model.dv.index_to_key == list(range(500, 520))
    assert any(word.startswith("t3") for word in model.wv.index_to_key)
    control = DocRNN(documents, pretrained=untrained_model)
    found, theirs, unlearned = (  # this corpus has no such words
        np.mean([m.similarity_unseen_docs([f"t2w{n}"], [f"t2w{n + 1}"]) for n in range(29)])
        for m in (model, trained_model, control)
    )
    assert found == pytest.approx(theirs, abs=0.01)
    assert unlearned < theirs / 2
    np.testing.assert_array_equal(trained_model.infer_vector(["t2w1"]), before)
    with pytest.raises(ValueError, match="vector_size=24"):
        DocRNN(vector_size=100, pretrained=trained_model)


def test_a_useless_start_is_named(topic_documents):
    foreign = KeyedVectors(2)
    foreign.add_vectors(["chat"], [[1, 0]])
    with pytest.raises(ValueError, match="None of the corpus's words"):
        DocRNN(topic_documents, pretrained=foreign)
    with pytest.raises(TypeError, match="pretrained must be"):
        DocRNN(topic_documents, pretrained={"c1": [1, 0]})


class Colours:
    """A teacher that knows three families of words, and counts what it is asked."""

    def __init__(self):
        self.asked = []

    def encode(self, texts):
        self.asked += texts
        return np.array([[text.count(f"t{n}") + 0.01 for n in range(3)] for text in texts])


def test_a_teacher_links_documents_that_share_no_word_and_is_then_not_needed(tmp_path):
    texts, teacher = [f"t{n % 3}w{n} " * 2 for n in range(60)], Colours()
    model = DocRNN(texts, vector_size=8, pretrained=teacher, lm_weight=0, _fixed={"lessons": 9})
    assert all(tag % 3 == 1 for tag, _ in model.dv.most_similar(1, topn=19))
    untaught = DocRNN(texts, vector_size=8, lm_weight=0)
    assert not all(tag % 3 == 1 for tag, _ in untaught.dv.most_similar(1, topn=19))
    assert len(teacher.asked) == 3 + 60 + 9  # a probe, each word, and the lessons
    model.save(tmp_path / "model.h5")
    loaded = DocRNN.load(tmp_path / "model.h5")
    assert "teacher: Colours" in repr(loaded)
    np.testing.assert_allclose(loaded.encode(texts), model.dv.vectors, atol=1e-5)
    assert len(teacher.asked) == 72


def test_words_that_the_corpus_lacks_count_within_the_cap(topic_documents, tmp_path):
    start = KeyedVectors(3)
    names = [f"t{n % 3}w{n // 3}" for n in range(90)] + ["Red", "green", "blue"]
    start.add_vectors(names, np.eye(3)[np.arange(93) % 3])
    model = DocRNN(vector_size=8, pretrained=start, max_final_vocab=113, lm_weight=0)
    model.build_vocab(topic_documents)
    model.save(tmp_path / "untrained.h5")
    model = DocRNN.load(tmp_path / "untrained.h5")
    model.train(topic_documents)
    assert model.wv.index_to_key[110:] == ["red", "green"]
    assert all(tag % 3 == 1 for tag, _ in model.dv.most_similar([model.infer_vector(["green"])]))


def test_vectors_that_cover_little_get_a_warning_and_a_wrong_path_an_error(topic_documents):
    few = KeyedVectors(2)
    few.add_vectors(["c1"], [[1, 0]])
    with pytest.warns(UserWarning, match="cover 1 of the corpus's 110 words"):
        DocRNN(pretrained=few).build_vocab(topic_documents)
    with pytest.raises(FileNotFoundError, match="no such file.*owner/model"):
        DocRNN(stream := iter(topic_documents), pretrained="vectors.txt")
    assert len(list(stream)) == 120


def test_further_words_may_have_vowel_signs():
    start = KeyedVectors(2)
    start.add_vectors(["पानी", "किताब", "வணக்கம்", "...", "a_b"], np.ones((5, 2)))
    model = DocRNN(vector_size=2, pretrained=start)
    model.build_vocab(["पानी पानी"])
    assert model.wv.index_to_key == ["पानी", "किताब", "வணக்கம்"]
