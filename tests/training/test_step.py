"""The compiled steps: where their ops can run, and what they touch."""

import numpy as np
import pytest

from docrnn import DocRNN
from docrnn.training.batches import TopicBatch
from docrnn.training.tf import runtime

MODELS = {
    "recipe 2": lambda documents: DocRNN(documents, vector_size=8, passes=0.1),
    "recipe 1": lambda documents: DocRNN(documents, None, 8, passes=0.1, _fixed={"recipe": 1}),
    "free": lambda documents: DocRNN(documents, vector_size=8, passes=0.1, pooling=False),
    "published": lambda documents: DocRNN.as_published(documents, "c0", vector_size=8, passes=0.1),
}


@pytest.fixture
def steppers_of(make_topics, monkeypatch):
    """Train a model of some kind, and return the steppers that it used."""
    runtime.start(-1)
    from docrnn.training.tf.stepper import Stepper

    made, init = [], Stepper.__init__
    monkeypatch.setattr(Stepper, "__init__", lambda s, *a: (made.append(s), init(s, *a))[1])

    def train(kind):
        MODELS[kind](make_topics(120, topics=range(40)))
        return made

    return train


def nodes_of(function):
    graph = function.graph.as_graph_def()
    return [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]


def without_gpu_kernel(nodes):
    from tensorflow.python.framework import kernels

    def fits(kernel, node):
        return kernel.device_type in ("GPU", "DEFAULT") and all(
            node.attr[limit.name].type in limit.allowed_values.list.type
            for limit in kernel.constraint
            if node.attr[limit.name].type
        )

    return {
        node.op
        for node in nodes
        if not any(fits(k, node) for k in kernels.get_registered_kernels_for_op(node.op).kernel)
    }


@pytest.mark.parametrize("kind", MODELS)
def test_every_op_has_a_gpu_kernel(steppers_of, kind):
    import tensorflow as tf

    if not tf.test.is_built_with_cuda():
        pytest.skip("this build of TensorFlow registers no GPU kernels")
    on_cpu_only = tf.function(lambda: tf.strings.to_hash_bucket_fast(["a"], 2), autograph=False)
    assert without_gpu_kernel(nodes_of(on_cpu_only.get_concrete_function()))
    for stepper in steppers_of(kind):
        assert without_gpu_kernel(nodes_of(stepper.compiled)) == set()


def test_a_step_is_traced_once_and_takes_three_tensors_a_batch(steppers_of):
    steppers_of("recipe 2")
    first, language, again, language_again = steppers_of("recipe 2")
    assert first.compiled is again.compiled
    assert language.compiled is language_again.compiled
    assert sum(tensor.dtype.name != "resource" for tensor in first.compiled.inputs) == 3


def test_a_batch_changes_exactly_its_rows_and_never_reads_the_whole_table(steppers_of):
    stepper = steppers_of("recipe 2")[0]
    assert "ReadVariableOp" not in {node.op for node in nodes_of(stepper.compiled)}
    before = np.ones((50, 8), "f4").cumsum(0)
    stepper.variables = stepper._devices.variables({"G": before.copy(), "G_squares": before[:, 0]})
    rows, ones = np.array([9, 2, 5]), np.ones(3, "f4")
    places, noise = np.array([[0, 0], [0, 1], [1, 2]]), np.zeros((2, 8), "f4")
    batch = TopicBatch(rows, ones, places, ones, ones, noise, np.array([10, 0, 0.25], "f4"))
    stepper.step(stepper.packed(batch))
    before[rows] *= 0.75  # the rate is 0, so this is weight decay alone
    np.testing.assert_array_equal(next(stepper.blocks("G")), before)
