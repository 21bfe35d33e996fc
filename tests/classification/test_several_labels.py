import io

import numpy as np
import pytest
from scipy.sparse import csr_array, issparse
from sklearn.metrics import f1_score

from docrnn import DocRNNClassifier
from docrnn.cleaning import Cleaner

TAGS = np.array(["billing", "login", "shipping"])


def tagged(count, seed=0):
    """Each tag that applies brings three of its words; two more words are anyone's."""
    random = np.random.default_rng(seed)
    flags = random.random((count, 3)) < [0.5, 0.3, 0.15]
    letters = ["".join(np.array(list("bdf"))[row]) * 3 + "gk" for row in flags]
    texts = [" ".join(f"{letter}{random.integers(25)}" for letter in own) for own in letters]
    return texts, [TAGS[row].tolist() for row in flags], flags


@pytest.fixture(scope="module")
def tagger(fit):
    texts, tags, _ = tagged(300)
    tags[5] = sorted({"login"} ^ set(tags[5]))
    return fit([*texts, "b1 d1"], [*tags, None])


def test_it_gives_every_label_that_applies_or_none_and_reports_truly(tagger):
    texts, tags, flags = tagged(300, seed=1)
    found, report = tagger.predict(texts), tagger.report()
    assert {0, 1, 2, 3} == set(map(len, found))
    assert tagger.score(texts, tags) == np.mean([a == b for a, b in zip(found, tags, strict=True)])
    f1 = f1_score(flags, tagger.predict_proba(texts) > 0.5, average="micro")
    assert f1 > 0.95 and report["micro_f1"] == pytest.approx(f1, abs=0.03)
    assert (report["labelled"], report["several_labels"]) == (300, True)


def test_a_missing_or_stray_label_is_suspected(tagger):
    worst, next_worst = tagger.suspects(2)
    assert (worst.position, worst.suggested) == (5, tagged(300)[1][5])
    assert worst.confidence > 0.5 and next_worst.confidence < worst.confidence


def test_a_saved_one_routes_and_explains(tagger):
    tagger.save(file := io.BytesIO())
    loaded = DocRNNClassifier.load(io.BytesIO(file.getvalue()))
    both, neither, blank = loaded.route(["b1 b2 b3 d4 d5 d6 g1 k1", "g1 k2", ""], explain=True)
    assert both.label == ["billing", "login"] and {word[0] for word in both.words} <= {"b", "d"}
    assert (neither.label, neither.reason, neither.words) == ([], None, [])
    assert (blank.label, blank.confidence, blank.reason) == (None, 0, "no known word")
    assert loaded.report() == tagger.report()


def test_it_answers_in_the_form_that_it_was_given(fit):
    texts, tags, flags = tagged(40)
    flags = np.c_[flags, np.zeros(40), np.ones(40)].astype(int)  # never, and always
    assert fit(texts, map(set, tags)).predict(texts) == list(map(set, tags))
    np.testing.assert_array_equal(fit(texts, flags).predict(texts), flags)
    assert issparse(found := fit(texts, csr_array(flags)).predict(texts))
    np.testing.assert_array_equal(found.toarray(), flags)


@pytest.mark.parametrize("reason", ["boilerplate", "greeting"])
def test_what_the_cleaner_sets_aside_is_read_if_it_tells_a_label(fit, monkeypatch, reason):
    def set_aside(_, text):
        return [(0, len("Answer today. "), reason)] * text.startswith("Answer")

    monkeypatch.setattr(Cleaner, "set_aside", set_aside)
    texts, tags, _ = tagged(150)
    for n in range(0, 150, 5):
        texts[n], tags[n] = "Answer today. " + texts[n], [*tags[n], "urgent"]
    new = ["b1 b2 b3 g1 k1", "Answer today. b1 b2 b3 g1 k1"]
    assert fit(texts, tags).predict(new) == [["billing"], ["billing", "urgent"]]
