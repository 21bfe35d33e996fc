import copy
import multiprocessing
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import docrnn
from docrnn import DocRNN, TaggedDocument

# A GPU would otherwise round each product's inputs to 10 bits, and known answers need all 23.
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def planted_topics(count, first_tag=0, seed=0, topics=(0, 1, 2), length=40):
    """Document i has topic i % 3: half of its words are that topic's, half are common to all."""
    random = np.random.default_rng(seed)
    documents = []
    for number in range(count):
        topic = topics[number % len(topics)]
        words = [
            f"t{topic}w{random.integers(30)}"
            if random.random() < 0.5
            else f"c{random.integers(20)}"
            for _ in range(length)
        ]
        documents.append(TaggedDocument(words, [first_tag + number]))
    return documents


def untrained(documents, make=DocRNN, **settings):
    """The control for a test of learning: the same words and counts, and random weights."""
    model = make(**settings)
    model.build_vocab(documents)
    return model


def saved_parts(model):
    """What a save would write: the content, and the arrays by name."""
    return model.__getstate__()["file"]


@pytest.fixture(scope="session")
def make_topics():
    return planted_topics


@pytest.fixture(scope="session")
def topic_documents():
    return planted_topics(120)


@pytest.fixture(scope="session")
def topic_texts(topic_documents):
    return [" ".join(document.words) for document in topic_documents]


@pytest.fixture(scope="session")
def trained_model(topic_documents):
    """Shared by every test: copy it before changing it."""
    return DocRNN(topic_documents, vector_size=24)


@pytest.fixture(scope="session")
def untrained_model(topic_documents):
    """The control for `trained_model`. Its `dv` is random, so compare what it infers."""
    return untrained(topic_documents, vector_size=24)


@pytest.fixture
def model(trained_model):
    """A trained model that the test may change."""
    return copy.deepcopy(trained_model)


@pytest.fixture(scope="session")
def python():
    """Start a script in a fresh interpreter that finds the package."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "TPU_", "KERAS_"))}
    inherited["PYTHONPATH"] = str(Path(docrnn.__file__).parent.parent)

    def start(script, *arguments, **environment):
        return subprocess.Popen(
            [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)],
            env={**inherited, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.fixture
def forked():
    """Start a script in a process that has imported TensorFlow already, but not started it.

    The script gets these names, and `report`, which sends a value to the returned pipe.
    """
    context, processes = multiprocessing.get_context("forkserver"), []
    context.set_forkserver_preload(["tensorflow", "gensim", "docrnn.training.trainer"])

    def start(script, **names):
        pipe, theirs = context.Pipe(duplex=False)
        arguments = textwrap.dedent(script), {**names, "report": theirs.send}
        processes.append(process := context.Process(target=exec, args=arguments))
        with theirs:
            process.start()
        return process, pipe

    yield start
    for process in processes:
        process.kill()
        process.join()


def nodes_of(function):
    """The ops of a concrete TensorFlow function, with those of its loops."""
    graph = function.graph.as_graph_def()
    return [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]


@pytest.fixture(scope="session")
def without_gpu_kernel():
    """From a concrete function to its ops that a GPU cannot run. No GPU is needed to tell."""
    from docrnn.training.tf import runtime

    runtime.start(-1)
    import tensorflow as tf
    from tensorflow.python.framework.kernels import get_registered_kernels_for_op

    if not tf.test.is_built_with_cuda():
        pytest.skip("this build of TensorFlow registers no GPU kernels")

    def fits(kernel, node):
        return kernel.device_type in ("GPU", "DEFAULT") and all(
            node.attr[limit.name].type in limit.allowed_values.list.type
            for limit in kernel.constraint
            if node.attr[limit.name].type
        )

    def lacking(function):
        return {
            node.op
            for node in nodes_of(function)
            if not any(fits(k, node) for k in get_registered_kernels_for_op(node.op).kernel)
        }

    on_cpu_only = tf.function(lambda: tf.strings.to_hash_bucket_fast(["a"], 2), autograph=False)
    assert lacking(on_cpu_only.get_concrete_function())
    return lacking
