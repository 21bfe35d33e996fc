"""Real worker processes on 127.0.0.1, and logical devices."""

import json
import socket

import numpy as np
import pytest

from docrnn import DocRNN
from tests.conftest import saved_parts

TRAIN = """
    import os, time
    import tensorflow as tf
    from docrnn import DocRNN

    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if task:
        os.environ["TF_CONFIG"] = task
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    else:
        cpu = tf.config.list_physical_devices("CPU")[0]
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, halves)
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

    class Report:
        def on_epoch_end(self, model):
            report(len(model.history))
            if len(model.history) == stall:
                time.sleep(600)

    try:
        model = DocRNN(
            documents, vector_size=8, passes=2, epochs=3, strategy=strategy, callbacks=[Report()],
            checkpoint=f"{folder}/checkpoint",
        )
    except ConnectionError as error:
        report(str(error))
        raise
    model.save(f"{folder}/{name}")
    # One document leaves a replica with nothing to do.
    model.checkpoint = None
    model.train(documents[:1], epochs=1)
"""


@pytest.fixture(scope="module")
def documents(make_topics):
    return make_topics(59)  # in batches of 8 and 7


@pytest.fixture(scope="module")
def alone(documents):
    return DocRNN(documents, vector_size=8, passes=2, epochs=3)


@pytest.fixture
def start(forked, documents, tmp_path):
    def start_one(name, stall=0, task=None):
        return forked(
            TRAIN, documents=documents, folder=tmp_path, name=name, stall=stall, task=task
        )

    return start_one


def two_workers(start, stall=0):
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    tasks = [{"cluster": cluster, "task": {"type": "worker", "index": n}} for n in range(2)]
    return [start(n, stall * n, json.dumps(task)) for n, task in enumerate(tasks)]


def finish(process, pipe):
    """Return the first epoch that it trained."""
    process.join(300)
    assert process.exitcode == 0
    return pipe.recv()


def test_two_devices_train_the_model_that_one_does(start, alone, tmp_path):
    finish(*start("mirrored"))
    mirrored = DocRNN.load(tmp_path / "mirrored")
    np.testing.assert_allclose(mirrored.dv.vectors, alone.dv.vectors, atol=1e-3)
    assert mirrored.history[-1]["loss"] == pytest.approx(alone.history[-1]["loss"], rel=1e-4)


def test_a_killed_worker_fails_the_other_and_a_restart_resumes(start, alone, tmp_path):
    (chief, from_chief), (second, from_second) = two_workers(start, stall=1)
    assert from_chief.recv() == from_second.recv() == 1
    second.kill()
    chief.join(300)
    assert chief.exitcode and "Another worker died" in from_chief.recv()

    assert [finish(*worker) for worker in two_workers(start)] == [2, 2]
    models = [DocRNN.load(tmp_path / name) for name in "01"]
    for name, array in saved_parts(models[0])[1].items():
        np.testing.assert_array_equal(array, saved_parts(models[1])[1][name], name)
    np.testing.assert_allclose(models[0].dv.vectors, alone.dv.vectors, atol=1e-3)
    assert not (tmp_path / "checkpoint").exists()
