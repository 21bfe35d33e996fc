"""Real worker processes on 127.0.0.1, and logical devices."""

import contextlib
import json
import pickle
import socket

import numpy as np
import pytest

from docrnn import DocRNN
from tests.conftest import saved_parts

TRAIN = """
    import os, pickle, sys, time
    import tensorflow as tf
    from docrnn import DocRNN

    folder, name, stall = sys.argv[1:]
    if "TF_CONFIG" in os.environ:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    else:
        cpu = tf.config.list_physical_devices("CPU")[0]
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, halves)
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

    class Report:
        def on_epoch_end(self, model):
            print("epoch", len(model.history), flush=True)
            if len(model.history) == int(stall):
                time.sleep(600)

    with open(f"{folder}/documents", "rb") as file:
        documents = pickle.load(file)
    model = DocRNN(
        documents, vector_size=8, passes=2, epochs=3, strategy=strategy, callbacks=[Report()],
        checkpoint=f"{folder}/checkpoint",
    )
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
def start(python, documents, tmp_path):
    (tmp_path / "documents").write_bytes(pickle.dumps(documents))
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
    with contextlib.ExitStack() as stack:

        def start_one(name, stall=0, **environment):
            process = stack.enter_context(
                python(TRAIN, tmp_path, name, stall, **quiet, **environment)
            )
            stack.callback(process.kill)
            return process

        yield start_one


def two_workers(start, stall=0):
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    tasks = [{"cluster": cluster, "task": {"type": "worker", "index": n}} for n in range(2)]
    return [start(n, stall * n, TF_CONFIG=json.dumps(task)) for n, task in enumerate(tasks)]


def finish(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output.splitlines()


def test_two_devices_train_the_model_that_one_does(start, alone, tmp_path):
    finish(start("mirrored"))
    mirrored = DocRNN.load(tmp_path / "mirrored")
    np.testing.assert_allclose(mirrored.dv.vectors, alone.dv.vectors, atol=1e-3)
    assert mirrored.history[-1]["loss"] == pytest.approx(alone.history[-1]["loss"], rel=1e-4)


def test_a_killed_worker_fails_the_other_and_a_restart_resumes(start, alone, tmp_path):
    chief, second = two_workers(start, stall=1)
    assert chief.stdout.readline() == second.stdout.readline() == "epoch 1\n"
    second.kill()
    assert "Another worker died" in chief.communicate(timeout=300)[1]
    assert chief.returncode != 0

    assert [finish(worker)[0] for worker in two_workers(start)] == ["epoch 2", "epoch 2"]
    models = [DocRNN.load(tmp_path / name) for name in "01"]
    for name, array in saved_parts(models[0])[1].items():
        np.testing.assert_array_equal(array, saved_parts(models[1])[1][name], name)
    np.testing.assert_allclose(models[0].dv.vectors, alone.dv.vectors, atol=1e-3)
    assert not (tmp_path / "checkpoint").exists()
