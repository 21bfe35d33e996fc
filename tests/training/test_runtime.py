"""Where training runs, and what it says when it cannot."""

import gc
import sys
import warnings

import pytest

from docrnn import DocRNN
from docrnn.training.tf import runtime

TEXTS = ["a b a b", "c d c d"]
TINY = {"vector_size": 2, "passes": 1, "lm_weight": 0}


@pytest.fixture
def tf():
    runtime.start(-1)
    import tensorflow

    return tensorflow


@pytest.fixture
def no_gpu(tf):
    if tf.config.list_physical_devices("GPU"):
        pytest.skip("this machine has a GPU")


@pytest.mark.usefixtures("no_gpu")
def test_asking_for_an_absent_gpu_is_an_error():
    with pytest.raises(RuntimeError, match=r'device="gpu".*\[gpu\]'):
        DocRNN(TEXTS, **TINY, device="GPU")
    with pytest.raises(ValueError, match='"cpu" or "gpu"'):
        DocRNN(device="cuda")


@pytest.mark.usefixtures("no_gpu")
def test_a_card_that_tensorflow_cannot_use_gets_a_warning(tmp_path, monkeypatch, caplog):
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(runtime, "_NVIDIA_FILES", [str(tmp_path / "nvidia[0-9]")])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with pytest.warns(UserWarning, match=r"NVIDIA card.*\[gpu\]"):
        DocRNN(TEXTS, **TINY)
    with warnings.catch_warnings(action="error", category=UserWarning), caplog.at_level("INFO"):
        assert DocRNN(TEXTS, **TINY, device="cpu").device == "CPU"
    assert "training on the CPU" in caplog.messages


def test_only_strategies_that_give_the_right_vectors_are_taken(tf):
    with pytest.raises(ValueError, match="CentralStorageStrategy would give wrong vectors"):
        DocRNN(TEXTS, **TINY, strategy=tf.distribute.experimental.CentralStorageStrategy())
    one = DocRNN(TEXTS, **TINY, strategy=tf.distribute.OneDeviceStrategy("/CPU:0"))
    assert one.dv.vectors == pytest.approx(DocRNN(TEXTS, **TINY).dv.vectors, abs=1e-4)


def test_graph_mode_is_named(tf):
    with tf.Graph().as_default(), pytest.raises(RuntimeError, match="eager execution"):
        DocRNN(TEXTS, **TINY)


def test_a_keras_json_with_another_backend_is_named(tmp_path, monkeypatch):
    (tmp_path / "keras.json").write_text('{"backend": "torch"}')
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    monkeypatch.delenv("KERAS_BACKEND", raising=False)
    monkeypatch.delitem(sys.modules, "keras", raising=False)
    with pytest.raises(RuntimeError, match="\"backend\" in .*keras.json sets it to 'torch'"):
        runtime.start(-1, keras=True)


def test_without_tensorflow_training_fails_before_it_reads(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(ImportError, match="inference alone.*pip install"):
        DocRNN(stream := iter(TEXTS))
    assert list(stream) == TEXTS


@pytest.mark.parametrize("pooling", [True, False])
def test_training_again_keeps_no_graph_and_no_variable(tf, pooling):
    def kept():
        gc.collect()
        return sum(issubclass(type(each), tf.Graph | tf.Variable) for each in gc.get_objects())

    model = DocRNN(TEXTS, vector_size=2, hidden_size=2, passes=1, pooling=pooling)
    before = kept()
    model.train(TEXTS)
    assert kept() <= before


@pytest.fixture
def card(tf, monkeypatch):
    """Pretend that there is one card, and that TensorFlow has not started its devices."""
    card = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    visible, details = [card], {"compute_capability": (8, 6)}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [card])
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: visible)
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda some, kind: visible.clear())
    monkeypatch.setattr(tf.config, "list_logical_devices", None)  # it would start the card
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: details)
    monkeypatch.setattr(tf.sysconfig, "get_build_info", dict)
    return details


def test_training_on_the_cpu_leaves_the_cards_to_the_program(tf, card, monkeypatch):
    from docrnn.training.tf.devices import devices_for

    monkeypatch.setattr(tf.config.experimental, "get_memory_growth", lambda _: False)
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", None)  # the program chose
    assert DocRNN(TEXTS, **TINY, device="cpu").device == "CPU"
    assert devices_for(None, "gpu").kind == "GPU"


def test_every_op_of_training_is_placed(tf):
    from tensorflow.python.eager import context
    from tensorflow.python.framework import op_callbacks

    def note(op, *_, graph=None, **__):
        if graph is None:
            placed[op] = placed.get(op, True) and "CPU" in context.context().device_name

    def train():
        DocRNN(TEXTS, vector_size=2, hidden_size=2, passes=1, device="cpu")

    train()  # so that no trace holds the callback
    op_callbacks.add_op_callback(note)
    try:
        placed = {}
        train()
    finally:
        op_callbacks.remove_op_callback(note)
    assert placed["ResourceGather"] and all(placed.values()), placed


def test_a_card_newer_than_tensorflows_kernels_gets_a_warning(tf, card, monkeypatch):
    from docrnn.training.tf.devices import devices_for

    with warnings.catch_warnings(action="error"):
        assert devices_for(None, None).kind == "GPU"
    card["compute_capability"] = (12, 0)
    with pytest.warns(UserWarning, match='12.0.*half an hour.*device="cpu"'):
        devices_for(None, None)
    built = {"cuda_compute_capabilities": ["sm_89", "compute_120"]}
    monkeypatch.setattr(tf.sysconfig, "get_build_info", lambda: built)
    with warnings.catch_warnings(action="error"):
        devices_for(None, None)


def test_a_failure_of_the_card_names_the_way_out(tf):
    from docrnn.training.tf.devices import explaining_failures

    with pytest.raises(RuntimeError, match='device="cpu"'), explaining_failures():
        raise tf.errors.InternalError(None, None, "failed with 'CUDA_ERROR_INVALID_HANDLE'")
    with pytest.raises(tf.errors.InternalError), explaining_failures():
        raise tf.errors.InternalError(None, None, "something else")
