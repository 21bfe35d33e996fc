import gzip
import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest

from docrnn import DocRNN, DocRNNClassifier, Index, ModelFileError
from docrnn.classification import saving

FOLDER = Path(__file__).parent.parent / "saved_classifiers"


@pytest.mark.parametrize("format", range(1, saving.FORMAT + 1))
def test_each_format_gives_the_answers_that_it_gave(format):
    expected = json.loads((FOLDER / f"format-{format}.json").read_text())
    pickled = gzip.decompress((FOLDER / f"format-{format}.pickle.gz").read_bytes())
    for old in (DocRNNClassifier.load(FOLDER / f"format-{format}.h5.gz"), pickle.loads(pickled)):
        found = old.predict_proba(expected["texts"])
        np.testing.assert_allclose(found, expected["probabilities"], rtol=1e-3)
        assert [list(row[:3]) for row in old.suspects(3)] == [r[:3] for r in expected["suspects"]]
        assert old.get_params()["recurrent"] is True
        if "familiarity" in expected:
            assert old.familiarity(expected["texts"]) == pytest.approx(expected["familiarity"])


def test_format_1_routes_as_it_did_and_asks_to_be_trained_again_for_familiarity(tmp_path):
    DocRNNClassifier.load(FOLDER / "format-1.h5.gz").save(tmp_path / "again.h5")
    old = DocRNNClassifier.load(tmp_path / "again.h5")
    with pytest.warns(UserWarning, match="Train it again"):
        assert [each.label for each in old.route(["my parcel", "golf"])] == ["shipping", None]
    for call in (old.familiarity, lambda texts: old.route(texts, min_familiarity=0.05)):
        with pytest.raises(ValueError, match="Train it again"):
            call(["my parcel"])
    assert old.report()["labelled"] == 27 and old.get_params()["label_separator"] is None


def test_predicting_needs_nothing_of_training(python):
    script = """
        import sys
        from docrnn import DocRNNClassifier

        print(*DocRNNClassifier.load(sys.argv[1]).predict(["my parcel"]))
        print({"tensorflow", "keras", "gensim", "docrnn.training"} & set(sys.modules))
    """
    found = python(script, FOLDER / "format-1.h5.gz").communicate(timeout=300)
    assert found == ("shipping\nset()\n", "")


def test_a_saved_classifier_gives_the_very_same_answers(classifier, make_tickets, tmp_path):
    texts = make_tickets(50, seed=1)[0]
    classifier.save(tmp_path / "routing.h5")
    loaded = DocRNNClassifier.load(tmp_path / "routing.h5")
    np.testing.assert_array_equal(loaded.predict_proba(texts), classifier.predict_proba(texts))
    assert (loaded.suspects(), loaded.report()) == (classifier.suspects(), classifier.report())
    assert loaded.route(texts) == classifier.route(texts)
    steps = pickletools.genops(pickle.dumps([loaded, *loaded.suspects(1)], 2))
    names = [name for step, name, _ in steps if step.name == "GLOBAL" and "docrnn" in name]
    assert names == ["docrnn DocRNNClassifier", "docrnn Suspect"]


def test_each_load_names_a_file_of_another_kind(classifier, vectors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classifier.save("routing.h5"), vectors.save("model.h5"), Index.create("i.db", vectors).close()
    Path("cut.h5").write_bytes(Path("routing.h5").read_bytes()[:-100])
    with monkeypatch.context() as patch:
        patch.setattr(saving, "FORMAT", 9)
        classifier.save("newer.h5")
    for load, name, message in [
        (DocRNN.load, "routing.h5", "a classifier, not a model"),
        (Index.open, "routing.h5", "classifier"),
        (DocRNNClassifier.load, "model.h5", "a model, not a classifier"),
        (DocRNNClassifier.load, "i.db", "an index"),
        (DocRNNClassifier.load, "cut.h5", "truncated"),
        (DocRNNClassifier.load, "newer.h5", "version 9, from a newer"),
    ]:
        with pytest.raises(ValueError, match=f"{name}.*{message}") as caught:
            load(name)
        assert isinstance(caught.value, ModelFileError) or load == Index.open
