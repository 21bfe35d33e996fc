"""After `remove`, what only the removed documents held is nowhere in the file."""

import numpy as np
import pytest

from docrnn import DocRNN, Index, TaggedDocument
from docrnn.analysis import themes
from docrnn.cli import main
from docrnn.search.index import view

SECRETS = ["zanzibarov", "quixotic", "example-clinic", "passport", "pyjamas"]
LETTER = "Zanzibarov has quixotic rashes, mail zanzibarov@example-clinic.org about t0w{n} pyjamas"
FOOTER = "Sent from the quixotic office of Zanzibarov, who wishes you a very fine day."


def held(path):
    data = b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*")).lower()
    return [word for word in SECRETS if word.encode() in data]


def vectors(index, ids):
    with view(index) as now:
        by_id = dict(zip(now.ids(now.slots), now.vectors[now.slots], strict=True))
    return np.array([by_id[id] for id in ids])


@pytest.fixture(scope="module")
def built(tmp_path_factory, topic_texts):
    path = tmp_path_factory.mktemp("erasing") / "a.db"
    texts = [*topic_texts, *(f"{LETTER.format(n=n)}\n\n{FOOTER}" for n in range(30))]
    fields = [{"n": n} if n < 120 else {"passport": n} for n in range(150)]
    with Index.build(path, range(150), texts, fields, vector_size=24, lm_weight=0) as index:
        themes(index, 4, save=True)
    return path.read_bytes()


@pytest.fixture
def path(built, tmp_path):
    (tmp_path / "a.db").write_bytes(built)
    return tmp_path / "a.db"


def test_words_and_field_names_go_and_other_vectors_stay(path):
    assert held(path) == SECRETS
    with Index.open(path) as index:
        before = vectors(index, range(120))
        assert "zanzibarov" in index.model.wv
        assert index.remove(range(120, 150)) == 30
        assert held(path) == [] and "zanzibarov" not in index.model.wv
        np.testing.assert_array_equal(vectors(index, range(120)), before)
        index.add(["copy"], [index[5].text])
        assert index.similar("copy", mode="vector")[0][:2] == (5, pytest.approx(1, abs=1e-5))


def test_a_word_stays_while_one_document_holds_it(path):
    with Index.open(path) as index:
        index.remove(range(121, 150))
        assert "zanzibarov" in index.model.wv
        assert [hit.id for hit in index.search("zanzibarov", mode="keyword")] == [120]
    assert main(["remove", str(path), "120"]) == 0
    assert held(path) == []


def test_what_add_replaced_goes_at_the_next_remove(path):
    with Index.open(path) as index:
        index.add(range(120, 150), ["t1w1 t1w2"] * 30)
        index.remove([])
    assert held(path) == []


def test_an_own_tokenizers_stems_go_too(tmp_path):
    def stems(text):
        return [word[:6] for word in text.split()]

    texts, model = ["zanzibarov sailed", "sailed home"], DocRNN(vector_size=8, min_count=1)
    model.build_vocab([TaggedDocument(stems(text), [n]) for n, text in enumerate(texts)])
    with Index.build(tmp_path / "a.db", [0, 1], texts, model=model, tokenizer=stems) as index:
        index.remove([0])
        assert sorted(index.model.wv.index_to_key) == ["home", "sailed"]
