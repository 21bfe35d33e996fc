"""What needs a fresh interpreter: imports, silence, forks and pools."""

import os

import pytest

POOLS = """
    import multiprocessing, sys
    import numpy as np
    from docrnn import DocRNN, Index

    DocRNN()
    model = DocRNN.load(sys.argv[1], mmap="r")
    texts = [["t0w1", "c1"], ["t1w1"]]
    expected = model.infer_vectors(texts * 100)[:2]
    model.score(texts), model.generate(0), model.explain(*texts)
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert np.allclose(pool.map(model.infer_vector, texts), expected, atol=1e-5)
    unwanted = {"tensorflow", "keras", "matplotlib", "dask", "docrnn.training"}
    print(sorted(unwanted & set(sys.modules)))
"""

TRAIN_THEN_FORK = """
    import os, sys
    from docrnn import DocRNN
    from docrnn import TaggedDocument

    documents = [TaggedDocument(["a", "b", "c"], [n]) for n in range(9)]

    def slowly():
        os.write(2, b"the corpus speaks\\n")
        yield from documents

    os.environ["KERAS_BACKEND"] = "jax"
    model = DocRNN(slowly(), vector_size=4)
    print("keras" in sys.modules)
    del os.environ["KERAS_BACKEND"]
    from tensorflow.keras import layers
    sys.stdout.flush()
    if os.fork() == 0:
        print(model.infer_vector(["a"]).shape)
        try:
            model.train(documents)
        except RuntimeError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
"""


def test_loading_and_inferring_need_nothing_of_training_and_work_in_pools(
    python, trained_model, tmp_path
):
    trained_model.save(tmp_path / "model.h5")
    assert python(POOLS, tmp_path / "model.h5").communicate(timeout=300) == ("[]\n", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_training_starts_quietly_and_says_where_it_cannot_work(python):
    quiet_fork = "ignore:This process:DeprecationWarning"
    process = python(TRAIN_THEN_FORK, PYTHONWARNINGS=quiet_fork, TF_ENABLE_ONEDNN_OPTS="1")
    output, errors = process.communicate(timeout=300)
    assert errors == "the corpus speaks\n"
    has_keras, inferred, forked = output.splitlines()
    assert has_keras == "False"
    assert inferred == "(4,)"
    assert "forked after TensorFlow started" in forked
