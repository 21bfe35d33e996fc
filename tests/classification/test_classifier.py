import copy
import datetime
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from docrnn import DocRNN, DocRNNClassifier
from docrnn.classification import fitting


def test_it_learns_and_its_probabilities_mean_what_they_say(classifier, make_tickets):
    texts, labels = make_tickets(3000, seed=1)
    probabilities = classifier.predict_proba(texts)
    right, sure = classifier.predict(texts) == labels, probabilities.max(1)
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert 0.75 < right.mean() < 0.95  # some tickets hold no word of their own queue
    bins = np.array_split(np.argsort(sure), 10)
    assert np.mean([abs(sure[rows].mean() - right[rows].mean()) for rows in bins]) < 0.04
    assert classifier.report()["f1"] == pytest.approx(right.mean(), abs=0.04)


def test_labels_that_are_noise_get_no_credit_even_from_copies(fit, make_tickets):
    texts, labels = make_tickets(150)[0], np.random.default_rng(0).integers(2, size=150).tolist()
    classifier = fit(texts * 3, labels * 3)
    report = classifier.report()
    assert report["tested"] == 450 and report["f1"] < 0.6
    assert [each["share"] for each in report["routing"]] == [0, 0]
    assert classifier.predict_proba(make_tickets(100, seed=1)[0]).max(1).mean() < 0.6


def test_unlabelled_texts_are_learned_from(make_tickets):
    texts, labels = make_tickets(900, signal=0.7)
    blanks, new = [None, np.nan, "", " ", pd.NA, pd.NaT] * 149, make_tickets(300, 1, signal=0.7)
    helped = DocRNNClassifier(vector_size=16).fit(iter(texts), iter(labels[:6] + blanks))
    alone = DocRNNClassifier(vector_size=16).fit(texts[:6], labels[:6])
    with pytest.warns(UserWarning, match="no word that the classifier knows"):
        assert helped.score(*new) > alone.score(*new) + 0.1
    assert helped.classes_.tolist() == ["billing", "login", "shipping"]


def test_suspects_finds_changed_labels_by_their_position_among_all_texts(fit, make_tickets):
    texts, truth = make_tickets(400, signal=0.8)
    labels, changed = [None] * 100 + truth[100:], range(105, 400, 30)
    for position in changed:
        labels[position] = truth[position - 1]
    found = fit(texts, labels).suspects(12)
    assert {each.position for each in found[:10]} == set(changed)
    assert all(
        (s.label, s.suggested) == (labels[s.position], truth[s.position]) for s in found[:10]
    )
    assert [s.confidence for s in found] == sorted((s.confidence for s in found), reverse=True)
    assert found[9].confidence > 0.5 > found[10].confidence


@pytest.mark.parametrize(
    "labels",
    [
        [3, -1, None],
        [True, False, None],
        [0.5, 2.0, np.nan],
        ["7", "a\0", ""],
        [2**70, 2**70 + 1, None],
        [1, "one", None],
        pd.Series([3, 4, None], dtype="Int64"),
        pd.Series(["b", "a", None], dtype="category"),
    ],
    ids=repr,
)
def test_labels_come_back_as_they_went_in(fit, labels):
    texts = ["b1 b2 b3", "d1 d2 d3", "f1"]
    fit(texts, labels).save(file := io.BytesIO())
    found = DocRNNClassifier.load(io.BytesIO(file.getvalue())).predict(texts[:2]).tolist()
    assert list(map(repr, found)) == list(map(repr, getattr(labels, "tolist", labels.copy)()[:2]))


def test_labels_that_no_file_can_hold_still_pickle(fit, tmp_path):
    days = [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)]
    classifier = fit(["b1 b2", "d1 d2"], days)
    assert pickle.loads(pickle.dumps(classifier)).predict(["d1"]).tolist() == days[1:]
    with pytest.raises(TypeError, match="one is a date"):
        classifier.save(tmp_path / "days.h5")
    assert not list(tmp_path.iterdir())


def test_a_class_of_one_and_a_class_of_one_in_a_hundred_are_found(fit, make_tickets):
    texts, labels = make_tickets(900, signal=0.9)
    usual = [text for text, label in zip(texts, labels, strict=True) if label != "login"]
    lopsided = fit(usual + texts[1:18:3], ["usual"] * 600 + ["rare"] * 6)
    assert np.mean(lopsided.predict(texts[100::3]) == "rare") > 0.8
    assert set(lopsided.predict(make_tickets(300, 1, signal=0.9)[0][::3])) == {"usual"}
    single = fit([*texts[:90], "my parrot escaped"], [*labels[:90], "pets"])
    assert single.predict(["the parrot escaped"]).tolist() == ["pets"]
    assert single.report()["classes"][2] == {"label": "pets", "labelled": 1, "f1": None}
    assert 90 not in [each.position for each in single.suspects(None)]


def test_chinese_and_token_lists():
    texts = ["我的银行卡丢了", "银行卡被偷了", "快递什么时候到", "我的快递还没到"]
    chinese = DocRNNClassifier(vector_size=8).fit(
        pd.Series(texts, index=[9, 3, 5, 1]), list("aabb")
    )
    assert chinese.predict(["新的银行卡", "快递太慢"]).tolist() == ["a", "b"]
    tunes = [["C#", "d", "C#"], ["d", "C#", "C#"], ["c", "D", "c"], ["D", "c", "c"]]
    notes = DocRNNClassifier(vector_size=8).fit(tunes, list("aabb"))
    assert notes.predict([("C#", "d"), np.array(["c", "D"])]).tolist() == ["a", "b"]
    with pytest.warns(UserWarning, match="split at whitespace"):
        assert notes.predict(["C# d", "c D"]).tolist() == ["a", "b"]


def test_a_text_with_no_known_word_gets_no_confident_answer(fit, make_tickets):
    lopsided = fit(make_tickets(100)[0], ["rare"] + ["usual"] * 99)
    with pytest.warns(UserWarning, match="4 of 5 texts have no word"):
        probabilities = lopsided.predict_proba(["", "?!", "b1000 d2000", "ヤ\ud83d", "f1 f2"])
    np.testing.assert_allclose(probabilities[:4], 0.5, atol=0.01)
    assert fit(["", "?", "b1", "b2", "d1", "d2"], list("aaaabb")).report()["tested"] == 4
    assert probabilities[4, 1] > 0.8 and lopsided.predict_proba([]).shape == (0, 2)


def test_boilerplate_and_markup_are_left_out_unless_it_is_to_be_kept(fit, make_tickets):
    texts, labels = make_tickets(300)
    ends = ["\n\nSent from my mobile telephone", "\n\nThis message is confidential and private."]
    dressed = [text + ends[number % 2] for number, text in enumerate(texts)]
    new = ["b1 d2 k3", "b1 d2 k3" + ends[0], "<div><p>b1 <b>d2</b> k3</p></div>"]
    bare, signed, html = pickle.loads(pickle.dumps(fit(dressed, labels))).predict_proba(new)
    np.testing.assert_allclose([signed, html], [bare, bare], atol=1e-5)
    bare, signed, _ = fit(dressed, labels, keep_boilerplate=True).predict_proba(new)
    assert abs(signed - bare).max() > 1e-3


def test_it_is_a_scikit_learn_estimator_and_one_seed_gives_one_result(classifier, make_tickets):
    texts, labels = make_tickets(200)
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), clone(classifier))
    assert min(cross_val_score(pipeline, np.char.upper(texts), labels, cv=2)) > 0.6
    first, again, other = (
        clone(classifier).set_params(seed=n).fit(texts, labels) for n in (1, 1, 2)
    )
    expected = first.predict_proba(texts)
    np.testing.assert_array_equal(again.predict_proba(texts), expected)
    assert not np.array_equal(other.predict_proba(texts), expected)
    with pytest.raises(NotFittedError):
        clone(classifier).predict(texts)


@pytest.fixture(scope="module")
def small(fit):
    return fit(["b1", "d1"], ["x", "y"])


@pytest.mark.parametrize(
    ("texts", "labels", "settings", "message"),
    [
        (["b1", "d1"], ["a", None], {}, "only one class, 'a'"),
        (["b1", "d1"], ["", None], {}, "no text has a label"),
        (["b1", "d1"], ["a", "b", "c"], {}, "2 texts but 3 labels"),
        (["b1", "d1"], ["a", {"b": 1}], {}, "Text 1: expected a label"),
        (["b1", "d1"], [["a", "b"], ["b", "a"]], {}, "the same labels"),
        (["b1", "d1"], np.array([[0, 2], [1, 0]]), {}, "must hold 0 and 1"),
        (["b1", "d1"], [["a"], ["a", "b"]], {"recurrent": True}, "one label a text"),
        (["b1", "d1"], "ab", {}, "a label for each text"),
        (["", " ", "b1"], ["a", "b", None], {}, "No labelled text holds a word"),
        ("b1", ["a", "b"], {}, "Put a single text in a list"),
        (["b1", np.nan], ["a", "b"], {}, "Text 1: .* fillna"),
        ([[1], [2]], ["a", "b"], {}, "tokens must be strings"),
        (["b1"] * 20_000, range(20_000), {}, "the right column"),
        (["b1", "d1"], ["a", "b"], {"model": "model.h5"}, "DocRNN.load"),
        (["b1", "d1"], ["a", "b"], {"model": DocRNN()}, "build_vocab"),
        (["b1", "d1"], ["a", "b"], {"pretrained": "teacher"}, "only one"),
        (["b1", "d1"], ["a", "b"], {"recurrent": "no"}, "True or False"),
    ],
)
def test_a_bad_call_is_explained_and_changes_nothing(small, texts, labels, settings, message):
    classifier = copy.copy(small).set_params(**settings)
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        classifier.fit(texts, labels)
    assert classifier.predict(["d1"]).tolist() == ["y"]


def test_the_teacher_guesses_the_labels_of_other_texts(make_tickets, vectors, monkeypatch):
    class Oracle:
        def encode(self, texts):
            return np.array([[text.count(letter) + 0.1 for letter in "bdf"] for text in texts])

    monkeypatch.setattr(fitting, "_trained", lambda *_: untaught)
    untaught = DocRNN(["nothing of these tickets"] * 3, vector_size=8, order=0, lm_weight=0)
    texts, labels = make_tickets(600, signal=0.7)
    texts = [" ".join(text.split()[:3]) for text in texts]
    taught, alone = (
        DocRNNClassifier(pretrained=teacher).fit(texts[:500], labels[:12] + [None] * 488)
        for teacher in (Oracle(), None)
    )
    assert taught.score(texts[500:], labels[500:]) > alone.score(texts[500:], labels[500:]) + 0.03


@pytest.mark.parametrize("is_on_subject", [True, False])
def test_quotations_are_read_only_where_they_tell_the_label(fit, make_tickets, is_on_subject):
    (replies, labels), quoted = make_tickets(300, signal=0.3), make_tickets(301, 1, signal=0.9)[0]
    quoted = quoted if is_on_subject else np.random.default_rng(0).permutation(quoted)
    posts = [f"Bo wrote:\n> {b}\n\n{a}" for a, b in zip(replies, quoted, strict=False)]
    classifier = pickle.loads(pickle.dumps(fit(posts, labels)))
    found = classifier.predict(["Bo wrote:\n> d1 d2 d3 d4 d5 d6 d7 d8\n\nb1 g1 g2 k1 k2 m1"])
    assert found.tolist() == ["login" if is_on_subject else "billing"]
