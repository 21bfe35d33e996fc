import random
import time

import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from gensim.utils import RULE_DISCARD

from docrnn import DocRNN, ModelFileError

TRAIN = """
    import os, time
    from docrnn import DocRNN

    saves, fsync = 0, os.fsync

    def announce(descriptor):  # the new checkpoint is written, and not yet in its place
        global saves
        saves += 1
        report(saves)
        if saves == stalled_save:
            time.sleep(600)
        fsync(descriptor)

    os.fsync = announce
    DocRNN(documents, vector_size=24, checkpoint=path, checkpoint_seconds=0)
"""


class Epochs(CallbackAny2Vec):
    def __init__(self, fail_at=None):
        self.seen, self.fail_at = 0, fail_at

    def on_epoch_end(self, model):
        self.seen += 1
        if self.seen == self.fail_at:
            raise KeyboardInterrupt


def test_a_run_that_is_killed_twice_ends_as_an_unbroken_one(
    forked, trained_model, topic_documents, tmp_path
):
    chance, path = random.Random(0), tmp_path / "checkpoint"
    for during_save in (False, True):
        saves = chance.randint(9, 12)
        stalled = saves if during_save else saves + 5
        process, pipe = forked(TRAIN, documents=topic_documents, path=path, stalled_save=stalled)
        for _ in range(saves):
            pipe.recv()
        time.sleep(chance.uniform(0, 0.05))
        process.kill()
        process.join()
    assert len(list(tmp_path.iterdir())) == 2  # with the last save's partial file

    epochs = Epochs()
    resumed = DocRNN(topic_documents, vector_size=24, checkpoint=path, callbacks=[epochs])
    assert epochs.seen < resumed.epochs
    np.testing.assert_array_equal(resumed.dv.vectors, trained_model.dv.vectors)
    assert [h["loss"] for h in resumed.history] == [h["loss"] for h in trained_model.history]
    assert list(tmp_path.iterdir()) == []


def test_a_script_of_several_calls_resumes_in_the_right_one(topic_documents, tmp_path):
    def script(checkpoint, fail_at=None):
        epochs = Epochs(fail_at)
        model = DocRNN(vector_size=8, passes=1, checkpoint=checkpoint, callbacks=[epochs])
        model.build_vocab(topic_documents)
        for _ in range(2):
            model.train(topic_documents, epochs=2)
        return model.dv.vectors, epochs.seen

    with pytest.raises(KeyboardInterrupt):
        script(tmp_path / "checkpoint", fail_at=4)
    vectors, epochs = script(tmp_path / "checkpoint")
    np.testing.assert_array_equal(vectors, script(None)[0])
    assert epochs == 2


def test_another_runs_checkpoint_is_refused_with_the_reason(
    trained_model, topic_documents, tmp_path
):
    def dropping(unwanted):
        return lambda word, *_: RULE_DISCARD if word == unwanted else None

    path, usual = tmp_path / "checkpoint", {"trim_rule": dropping("c1")}
    with pytest.raises(KeyboardInterrupt):
        DocRNN(topic_documents, None, 8, checkpoint=path, callbacks=[Epochs(1)], **usual)
    before = path.read_bytes()
    for documents, settings, reason in (
        (topic_documents[::-1], {}, "another corpus"),
        ([d._replace(tags=["x"]) for d in topic_documents], {}, "another corpus"),
        (topic_documents, {"seed": 9}, "seed was 1 and is now 9"),
        (topic_documents, {"pretrained": trained_model.wv}, "other weights"),
        (topic_documents, {"trim_rule": dropping("c2")}, "another vocabulary"),
    ):
        with pytest.raises(ValueError, match=reason):
            DocRNN(documents, vector_size=8, checkpoint=path, **usual | settings)
    assert path.read_bytes() == before
    with pytest.raises(ModelFileError, match="checkpoint, not a model"):
        DocRNN.load(path)
    trained_model.save(path)
    with pytest.raises(ValueError, match="is a saved model"):
        DocRNN(topic_documents, checkpoint=path)


def test_an_interrupted_model_trains_on_past_its_own_checkpoint(
    topic_documents, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    model = DocRNN(
        vector_size=8, passes=1, checkpoint="~/run", vectors_path="~/dv.npy", temp_dir="~"
    )
    model.build_vocab(topic_documents)
    with pytest.raises(KeyboardInterrupt):
        model.train(topic_documents, epochs=3, callbacks=[Epochs(1)])
    model.train(topic_documents, epochs=2)
    assert len(model.history) == 3
    assert [file.name for file in tmp_path.iterdir()] == ["dv.npy"]
