"""A reader sees one whole state, whatever other threads and processes do."""

import contextlib
import copy
import io
import os
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from docrnn import DocRNN, TaggedDocument
from docrnn.utils.threads import capped


@contextlib.contextmanager
def meanwhile(action):
    """Call `action(0)`, `action(1)` and so on in another thread, which is often switched to."""
    stop, calls, interval = threading.Event(), [], sys.getswitchinterval()

    def repeat():
        while not stop.is_set():
            calls.append(action(len(calls)))

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(repeat)
        try:
            yield lambda least: len(calls) < least and not future.done()
        finally:
            stop.set()
            sys.setswitchinterval(interval)
    future.result()


def reloaded(model):
    model.save(file := io.BytesIO())
    return DocRNN.load(io.BytesIO(file.getvalue()))


COPIES = [reloaded, copy.copy, lambda model: pickle.loads(pickle.dumps(model))]


def words_of(tag):
    return [f"t{int(tag) % 3}w{int(tag) % 29}", f"c{int(tag) % 19}"]


@pytest.mark.parametrize("take", COPIES, ids=["save", "copy", "pickle"])
def test_a_copy_taken_during_additions_has_each_tags_own_vector(model, take):
    def add(n):  # the string tag comes first, so that the int must swap rows with one
        model.add_documents([TaggedDocument(words_of(120 + n), [str(120 + n), 120 + n])])

    copies = []
    with meanwhile(add) as fewer_than:
        while fewer_than(40) or len(copies) < 10:
            copies.append(take(model))
    for twin in copies[:: len(copies) // 10]:
        tags = twin.dv.index_to_key[120:]
        expected = model.infer_vectors(map(words_of, tags))
        np.testing.assert_allclose(twin.dv.vectors[120:], expected, atol=1e-5)


def test_a_search_during_additions_and_replacements_finds_its_document(model, topic_documents):
    def add(n):
        model.add_documents([TaggedDocument(words_of(n), [f"new {n}", 120 + n // 2])])

    dv, query = model.dv, model.dv[7]
    with meanwhile(add) as fewer_than:
        while fewer_than(150):
            assert dv.most_similar([query], topn=1) == [(7, pytest.approx(1))]
    assert len(dv) >= 120 + 150 + 75


def test_a_model_saved_during_training_infers_what_its_dv_holds(model, topic_documents):
    with meanwhile(lambda _: model.train(topic_documents, epochs=1)) as fewer_than:
        while fewer_than(3):
            twin = reloaded(model)
            np.testing.assert_allclose(twin.infer_vector(topic_documents[0]), twin.dv[0], atol=1e-5)
            time.sleep(0.01)
    assert len(model.history) > 3


def test_blas_gets_its_threads_back_when_the_first_of_two_calls_ends_first():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before, first, second = threads(), capped(1), capped(1)
    if max(before) == 1:
        pytest.skip("BLAS has one thread already")
    with ThreadPoolExecutor(1) as other:
        first.__enter__(), other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert min(threads()) == 1
        other.submit(second.__exit__, None, None, None).result()
        assert threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_file_alone(model, tmp_path):
    model.vectors_path = tmp_path / "vectors.npy"
    model.add_documents([TaggedDocument(["c1"], ["new"])])
    before, replacement = model.vectors_path.read_bytes(), [TaggedDocument(["c2"], [0])]
    if (child := os.fork()) == 0:
        code = 1
        try:
            model.dv[1] = model.dv[2]
            with pytest.raises(RuntimeError, match="forked from.*vectors_path"):
                model.add_documents(replacement)
            model.vectors_path = None
            model.add_documents(replacement)
            code = 0
        finally:
            os._exit(code)
    assert os.waitpid(child, 0)[1] == 0
    assert model.vectors_path.read_bytes() == before
