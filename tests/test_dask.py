import importlib
import os
import socket
import sys

import dask.bag
import numpy as np
import pytest
from distributed import Client, LocalCluster

from docrnn import write_vectors
from docrnn.cli import main
from docrnn.dask import as_task, infer_vectors
from docrnn.readers import read_corpus


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_array_is_lazy_and_in_order_with_empty_partitions(trained_model, topic_documents):
    seen = []

    def keep(document):
        seen.append(document)
        return document.tags[0] >= 50

    array = infer_vectors(trained_model, dask.bag.from_sequence(topic_documents, 20).filter(keep))
    assert not seen and array.shape[1] == trained_model.vector_size
    expected = trained_model.infer_vectors(topic_documents[50:])
    np.testing.assert_allclose(array.compute(scheduler="sync"), expected, atol=1e-5, strict=True)


def test_a_bag_of_strings_is_split_as_encode_does(trained_model):
    texts = ["T0W1, c1!", "t1w1", "t2w1 t2w2"]
    found = infer_vectors(trained_model, dask.bag.from_sequence(texts, 2)).compute(scheduler="sync")
    np.testing.assert_allclose(found, trained_model.encode(texts), atol=1e-5)


def test_the_command_equals_a_local_run(client, trained_model, topic_documents, tmp_path, capsys):
    trained_model.save(tmp_path / "model.h5")
    for part in range(8):
        lines = [" ".join(d.words) + "\n" for d in topic_documents[part * 15 : part * 15 + 15]]
        (tmp_path / f"part-{part}.txt").write_text("".join(lines))
    command = ["infer", f"{tmp_path}/model.h5", f"{tmp_path}/part-*", "--pretokenized", "-o"]
    cluster = ["--scheduler", client.scheduler.address]

    assert main([*command, f"{tmp_path}/local.csv"]) == 0
    assert main([*command, f"{tmp_path}/cluster.csv", *cluster]) == 0
    assert capsys.readouterr().err.count("docrnn: documents read: 120") == 2
    local, remote = (
        np.loadtxt(tmp_path / name, delimiter=",", skiprows=1)
        for name in ("local.csv", "cluster.csv")
    )
    assert remote[:, 0].tolist() == list(range(120))
    np.testing.assert_allclose(remote, local, atol=1e-5)
    assert not any(client.run(lambda: "tensorflow" in sys.modules).values())

    (tmp_path / "part-9.jsonl").write_text("{broken\n")
    assert main([*command, f"{tmp_path}/failed.csv", *cluster]) == 1
    assert "part-9.jsonl, line 1" in capsys.readouterr().err
    assert not (tmp_path / "failed.csv").exists()


def test_a_killed_worker_changes_nothing(client, trained_model, topic_documents, tmp_path):
    marker, parent = tmp_path / "killed", os.getpid()

    def words_or_death(document):
        if document.tags == [70] and not marker.exists() and os.getpid() != parent:
            marker.touch()
            os._exit(1)
        return document.words

    bag = dask.bag.from_sequence(topic_documents, npartitions=12).map(words_or_death)
    vectors = infer_vectors(trained_model, bag).compute(scheduler=client)
    assert marker.exists()
    np.testing.assert_allclose(vectors, trained_model.infer_vectors(topic_documents), atol=1e-5)


def test_a_silent_scheduler_is_named(trained_model, monkeypatch, tmp_path):
    monkeypatch.setattr("docrnn.dask._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(OSError, match=f"No Dask scheduler answers at {address}"):
            write_vectors(
                trained_model, read_corpus(__file__), tmp_path / "v.npy", scheduler=address
            )


def test_the_model_travels_without_its_document_vectors(trained_model):
    sent = as_task(trained_model).compute(scheduler="sync")
    assert (len(sent.dv), sent.workers) == (0, 1)
    assert len(trained_model.dv) == 120 and trained_model.workers != 1


def test_wrong_arguments_are_named(trained_model):
    with pytest.raises(TypeError, match="Expected a Dask bag"):
        infer_vectors(trained_model, [["t0w1"]])
    with pytest.raises(TypeError, match="Expected a DocRNN"):
        infer_vectors("model.h5", dask.bag.from_sequence([["t0w1"]]))


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "docrnn.dask")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[dask\]"'):
        importlib.import_module("docrnn.dask")
