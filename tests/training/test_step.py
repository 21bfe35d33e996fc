import numpy as np
import pytest

from docrnn import DocRNN
from docrnn.text.corpus import EncodedCorpus
from docrnn.text.documents import tagged_documents
from docrnn.text.spool import Spool
from docrnn.training.batches import Batcher
from docrnn.training.tf import runtime

MODELS = {
    "recipe": lambda: DocRNN(vector_size=8),
    "free": lambda: DocRNN(vector_size=8, pooling=False),
    "published": lambda: DocRNN.as_published(vector_size=8, sentence_end="c0"),
}


@pytest.fixture(scope="module", params=MODELS)
def setting(request, make_topics):
    runtime.start(-1)
    from docrnn.training.tf.step import Stepper

    documents = make_topics(120, topics=range(40))
    model = MODELS[request.param]()
    model.build_vocab(documents)
    state = model._holdings.state
    corpus = EncodedCorpus(Spool(tagged_documents(documents)), state.vocabulary)
    batcher = Batcher(state.config, state.vocabulary, corpus, state.schedule(corpus), salt=0)
    return Stepper(state.config, state.weights, state.optimizer), batcher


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


def test_every_op_has_a_gpu_kernel(setting):
    import tensorflow as tf

    if not tf.test.is_built_with_cuda():
        pytest.skip("this build of TensorFlow registers no GPU kernels")
    on_cpu_only = tf.function(lambda: tf.strings.to_hash_bucket_fast(["a"], 2), autograph=False)
    assert without_gpu_kernel(nodes_of(on_cpu_only.get_concrete_function()))
    assert without_gpu_kernel(nodes_of(setting[0].compiled)) == set()


def test_the_step_never_reads_a_whole_table(setting):
    stepper = setting[0]
    words = stepper.network.arrays["G"].shape[0]
    operations = stepper.compiled.graph.get_operations()
    read = [op.outputs[0].shape for op in operations if op.type == "ReadVariableOp"]
    assert read
    assert all(words not in shape for shape in read)


def test_batches_of_any_shape_change_exactly_their_rows(setting):
    stepper, batcher = setting
    for update in range(3):
        batch = batcher.batch(update)[1]
        batch = batch._replace(own=batch.noise)
        before = stepper.arrays()[0]["G"]
        stepper.step(batch, rate=1, decay=0, updates=update)
        changed = (stepper.arrays()[0]["G"] != before).any(1).nonzero()[0]
        assert set(changed) <= set(batch.features)
        assert set(batch.features[np.unique(batch.y[batch.y_weight > 0])]) <= set(changed)
