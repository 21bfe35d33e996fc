"""The rows of `wv` nearest to a topic's documents are its obvious words."""

import pickle

import numpy as np

from docrnn import DocRNN, TaggedDocument
from docrnn.utils.matrices import unit


def test_a_topics_common_words_come_before_its_rare_ones():
    random, documents = np.random.default_rng(0), []
    for number in range(600):
        common = [f"t{number % 3}common{n}" for n in random.integers(20, size=4)]
        rare = [f"t{number % 3}rare{n}" for n in random.integers(500, size=8)]
        documents.append(TaggedDocument(common + rare, [number]))
    model = DocRNN(documents, vector_size=64, lm_weight=0)
    words, centre = np.array(model.wv.index_to_key), model.dv.vectors[::3].mean(0)

    def obvious(rows):
        return sum("t0common" in word for word in words[np.argsort(-unit(rows) @ centre)[:20]])

    assert obvious(model.wv.vectors) >= obvious(model._ready().weights["G"][1:]) + 5
    twin = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(twin.wv.vectors, model.wv.vectors)
    assert not len(model.__getstate__()["file"][1]["wv/vectors"])  # they are no edits
