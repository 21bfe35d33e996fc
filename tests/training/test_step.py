"""The compiled steps: where their ops can run, and what they touch."""

import numpy as np
import pytest

from docrnn import DocRNN
from docrnn.training.tf import runtime
from docrnn.training.topic_batches import TopicBatch
from tests.conftest import nodes_of

MODELS = {
    "recipe 2": lambda documents: DocRNN(documents, vector_size=8, passes=0.1),
    "recipe 1": lambda documents: DocRNN(documents, None, 8, passes=0.1, _fixed={"recipe": 1}),
    "free": lambda documents: DocRNN(documents, vector_size=8, passes=0.1, pooling=False),
    "published": lambda documents: DocRNN.as_published(documents, "c0", vector_size=8, passes=0.1),
}


@pytest.fixture
def learners_of(make_topics, monkeypatch):
    """Train a model of some kind, and return the learners that it used, in their form for a GPU."""
    runtime.start(-1)
    from docrnn.training.tf.learner import Learner

    made, init = [], Learner.__init__

    def noting(learner, step, batches, arrays, devices, settings=None):
        made.append(learner)
        init(learner, step, batches, arrays, devices, False if settings is True else settings)

    monkeypatch.setattr(Learner, "__init__", noting)

    def train(kind):
        MODELS[kind](make_topics(120, topics=range(40)))
        return made

    return train


@pytest.mark.parametrize("kind", MODELS)
def test_every_op_has_a_gpu_kernel(learners_of, without_gpu_kernel, kind):
    for learner in learners_of(kind):
        assert without_gpu_kernel(learner.compiled) == set()


def test_no_op_of_the_default_steps_leaves_a_deterministic_gpu_but_the_tables_own(learners_of):
    ops = {node.op for learner in learners_of("recipe 2") for node in nodes_of(learner.compiled)}
    assert {op for op in ops if "Scatter" in op or "Sparse" in op} == {"ResourceScatterUpdate"}


def test_a_step_is_traced_once(learners_of):
    learners_of("recipe 2")
    first, language, again, language_again = learners_of("recipe 2")
    assert first.compiled is again.compiled
    assert language.compiled is language_again.compiled


def test_a_batch_changes_exactly_its_rows_and_never_reads_the_whole_table(learners_of):
    learner = learners_of("recipe 2")[0]
    assert "ReadVariableOp" not in {node.op for node in nodes_of(learner.compiled)}
    before = np.ones((50, 8), "f4").cumsum(0)
    learner.variables = learner._devices.variables({"G": before.copy(), "G_squares": before[:, 0]})
    learner._shapes["G"] = before.shape
    rows, ones = np.array([9, 2, 5]), np.ones(3, "f4")
    places, noise = np.array([[0, 0], [0, 1], [1, 2]]), np.zeros((2, 8), "f4")
    batch = TopicBatch(rows, ones, places, ones, ones, noise, np.array([10, 0, 0.25], "f4"))
    learner.step(batch)
    before[rows] *= 0.75  # the rate is 0, so this is weight decay alone
    np.testing.assert_array_equal(next(learner.blocks("G"))[1], before)
