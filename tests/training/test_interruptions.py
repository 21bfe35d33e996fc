"""Whatever ends training early, the model stays usable and nothing is left behind."""

import _thread
import errno
import io
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec

from docrnn import DocRNN
from docrnn.training.tf import runtime


class AtEpochEnd(CallbackAny2Vec):
    def __init__(self, epoch, action):
        self.remaining, self.action = epoch, action

    def on_epoch_end(self, model):
        self.remaining -= 1
        if not self.remaining:
            self.action()


@pytest.fixture
def untrained(topic_documents, tmp_path):
    runtime.start(-1)
    model = DocRNN(vector_size=8, temp_dir=tmp_path)
    model.build_vocab(topic_documents)
    return model


def leftovers(folder):
    """Our threads, and files in `folder`, whether they have a name or not."""
    threads = [t.name for t in threading.enumerate() if t.name.startswith("docrnn")]
    opened = [link.readlink() for link in Path("/proc/self/fd").glob("*") if link.is_symlink()]
    return threads + list(folder.iterdir()) + [file for file in opened if file.parent == folder]


def assert_usable(model, documents):
    np.testing.assert_allclose(model.infer_vector(documents[0].words), model.dv[0], atol=1e-5)
    model.save(io.BytesIO())
    epochs = len(model.history)
    model.train(documents, epochs=1)
    assert len(model.history) == epochs + 1


def test_a_callbacks_exception_keeps_the_last_finished_epoch(untrained, topic_documents, tmp_path):
    with pytest.raises(ZeroDivisionError):
        untrained.train(topic_documents, epochs=9, callbacks=[AtEpochEnd(2, lambda: 1 / 0)])
    assert len(untrained.history) == 2
    assert leftovers(tmp_path) == []
    assert_usable(untrained, topic_documents)


@pytest.fixture
def ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_works")
def test_ctrl_c_inside_an_epoch_keeps_the_one_before(
    untrained, topic_documents, tmp_path, monkeypatch
):
    from docrnn.training.tf.learner import Learner

    step = Learner.step

    def interrupted(*arguments):
        monkeypatch.setattr(Learner, "step", step)
        _thread.interrupt_main()
        return step(*arguments)

    arm = AtEpochEnd(1, lambda: monkeypatch.setattr(Learner, "step", interrupted))
    with pytest.raises(KeyboardInterrupt):
        untrained.train(topic_documents, epochs=3, callbacks=[arm])
    assert len(untrained.history) == 1
    assert leftovers(tmp_path) == []
    assert_usable(untrained, topic_documents)
    assert leftovers(tmp_path) == []


def test_an_exception_in_the_corpus_reaches_the_caller(model, topic_documents, tmp_path):
    def failing():
        yield from topic_documents
        raise ConnectionResetError("the database went away")

    model.temp_dir, before = tmp_path, model.dv.vectors.copy()
    with pytest.raises(ConnectionResetError, match="went away"):
        model.train(failing())
    np.testing.assert_array_equal(model.dv.vectors, before)
    assert leftovers(tmp_path) == []
    assert_usable(model, topic_documents)


def test_a_disk_that_fills_late_in_training_leaves_the_model_as_it_was(
    model, topic_documents, tmp_path
):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    model.temp_dir, before = tmp_path, io.BytesIO()
    model.save(before)
    fill = AtEpochEnd(2, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1])))
    try:
        with pytest.raises(OSError, match="disk is full.*temp_dir") as raised:
            model.train(topic_documents, epochs=2, callbacks=[fill])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    model.save(after := io.BytesIO())
    assert after.getvalue() == before.getvalue()
    assert leftovers(tmp_path) == []


def test_ctrl_c_while_the_vectors_are_inferred_keeps_the_training(
    untrained, topic_documents, monkeypatch
):
    def interrupted(*_, **__):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr("docrnn.training.calibration.with_readout", interrupted)
    with pytest.raises(KeyboardInterrupt):
        untrained.train(topic_documents, epochs=2)
    assert len(untrained.history) == 2
    assert_usable(untrained, topic_documents)
