"""Start TensorFlow quietly, with the right threads, and only where it can work."""

import contextlib
import glob
import importlib
import json
import logging
import os
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

from docrnn.training.tf import loading
from docrnn.utils.threads import thread_count

logger = logging.getLogger(__name__)

_NVIDIA_FILES = ("/dev/nvidia[0-9]*", "/usr/lib/wsl/lib/libcuda.so*")
_inherited_tensorflow = False


def _note_fork() -> None:
    global _inherited_tensorflow
    context = sys.modules.get("tensorflow.python.eager.context")
    _inherited_tensorflow = bool(context and getattr(context.context_safe(), "_initialized", False))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def check_can_start(keras: bool = False) -> None:
    """Raise what can be known without the slow import, before any corpus is read."""
    if _inherited_tensorflow:
        raise RuntimeError(
            "Cannot train in a process that was forked after TensorFlow started: it would hang. "
            'Start the process with multiprocessing.get_context("spawn") instead.'
        )
    if not _is_installed("tensorflow") or (keras and not _is_installed("keras")):
        raise ImportError(
            "Training needs TensorFlow, and this installation is for inference alone. Train "
            "elsewhere and load the model here, or in a checkout of docrnn run: pip install ."
        )
    if keras and "keras" not in sys.modules:
        _check_backend(os.environ.get("KERAS_BACKEND") or _configured_backend())


def start(workers: int, device: str | None = None, keras: bool = False) -> None:
    """Import and set up TensorFlow. Call this before importing the other modules here."""
    check_can_start(keras)
    loading.load()
    import tensorflow as tf

    if keras:
        _check_backend(importlib.import_module("keras").backend.backend())
    if not tf.executing_eagerly():
        raise RuntimeError(
            "docrnn trains with TensorFlow's eager execution, which is off here. Remove "
            "disable_eager_execution() or disable_v2_behavior(), or train in another process."
        )
    if device is None and _has_nvidia_card() and not tf.config.list_physical_devices("GPU"):
        warnings.warn(
            "This machine has an NVIDIA card that TensorFlow cannot use, so training runs on the "
            'CPU. In a checkout of docrnn, run: pip install ".[gpu]"; or pass device="cpu".',
            stacklevel=2,
        )
    threads = thread_count(workers)
    pools = tf.config.threading
    current = pools.get_intra_op_parallelism_threads()
    # Once TensorFlow is running, its threads and devices stay as they are.
    with contextlib.suppress(RuntimeError):
        if not current:  # otherwise the user, or an earlier model, has chosen
            pools.set_intra_op_parallelism_threads(threads)
            if threads == 1:
                pools.set_inter_op_parallelism_threads(1)
            current = threads
    with contextlib.suppress(RuntimeError, ValueError):
        if device == "cpu":  # otherwise the first op takes memory on every card
            tf.config.set_visible_devices([], "GPU")
        for gpu in tf.config.get_visible_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
    if (current or thread_count(-1)) != threads:
        logger.warning("TensorFlow's threads are already fixed: workers=%d has no effect", workers)


def _is_installed(package: str) -> bool:
    return sys.modules[package] is not None if package in sys.modules else bool(find_spec(package))


def _has_nvidia_card() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(map(glob.glob, _NVIDIA_FILES))


def _keras_json() -> Path:
    return Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "keras.json"


def _configured_backend() -> str:
    try:
        return str(json.loads(_keras_json().read_bytes()).get("backend", "tensorflow"))
    except (OSError, ValueError):  # Keras passes over such a file too
        return "tensorflow"


def _check_backend(backend: str) -> None:
    if backend != "tensorflow":
        where = (
            "KERAS_BACKEND" if os.environ.get("KERAS_BACKEND") else f'"backend" in {_keras_json()}'
        )
        raise RuntimeError(
            f"docrnn needs Keras's TensorFlow backend, but {where} sets it to {backend!r}. "
            "Set the environment variable KERAS_BACKEND=tensorflow before starting Python."
        )
