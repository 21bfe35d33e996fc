"""Start TensorFlow quietly, with the right threads, and only where it can work."""

import contextlib
import gc
import glob
import importlib
import json
import logging
import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from docrnn.utils.threads import thread_count

logger = logging.getLogger(__name__)

_NVIDIA_FILES = ("/dev/nvidia[0-9]*", "/usr/lib/wsl/lib/libcuda.so*")
_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ONEDNN_USE_SYSTEM_ALLOCATOR": "1",  # its own never gives memory back
    "TF_ONEDNN_THREADPOOL_USE_CALLER_THREAD": "1",  # which otherwise only waits
}
_ITS_OWN_LINES = re.compile(rb"(?m)^(WARNING: All log|[IWE]\d{4} |\S{10} \S+: [IWE] ).*\n")
_EAGER_KERAS = "keras.src.optimizers"  # TensorFlow tries to import it, and does as well without
_importing = threading.Lock()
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
    if keras:
        _check_keras_backend()


def start(workers: int, device: str | None = None, keras: bool = False) -> None:
    """Import and set up TensorFlow. Call this before importing the other modules here."""
    check_can_start(keras)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with _importing:
        if "tensorflow" not in sys.modules:
            _import_tensorflow()
    import tensorflow as tf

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
        # Otherwise the first op, even one on the CPU, takes all of every card's memory.
        for gpu in tf.config.get_visible_devices("GPU"):
            if tf.config.experimental.get_memory_growth(gpu) is None:  # else the user has chosen
                tf.config.experimental.set_memory_growth(gpu, True)
    if (current or thread_count(-1)) != threads:
        logger.warning("TensorFlow's threads are already fixed: workers=%d has no effect", workers)


def _import_tensorflow() -> None:
    """Without Keras, which takes seconds more. `tensorflow.keras` still loads it on first use."""
    with _stderr_filtered(), contextlib.ExitStack() as stack:
        if "keras" not in sys.modules:
            sys.modules[_EAGER_KERAS] = None  # type: ignore[assignment]
            stack.callback(sys.modules.pop, _EAGER_KERAS)
        if gc.isenabled():  # the import sets off collections, and each would walk the user's corpus
            gc.disable()
            stack.callback(gc.enable)
        importlib.import_module("tensorflow")


@contextlib.contextmanager
def _stderr_filtered() -> Iterator[None]:
    """Drop what TensorFlow's C++ prints: oneDNN's notice ignores the log level."""
    with tempfile.TemporaryFile() as caught:
        original = os.dup(2)
        os.dup2(caught.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
            caught.seek(0)
            logger.debug("TensorFlow's start-up output: %r", output := caught.read())
            os.write(2, _ITS_OWN_LINES.sub(b"", output))


def _is_installed(package: str) -> bool:
    return sys.modules[package] is not None if package in sys.modules else bool(find_spec(package))


def _has_nvidia_card() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(map(glob.glob, _NVIDIA_FILES))


def _check_keras_backend() -> None:
    """Without importing Keras, which fails obscurely if its backend is missing."""
    where, backend = "KERAS_BACKEND", os.environ.get("KERAS_BACKEND")
    if not backend:
        file = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "keras.json"
        where = f'"backend" in {file}'
        with contextlib.suppress(OSError, ValueError):  # Keras passes over such a file too
            backend = json.loads(file.read_bytes()).get("backend")
    if "keras" in sys.modules:
        backend = importlib.import_module("keras").backend.backend()
    if backend not in (None, "tensorflow"):
        raise RuntimeError(
            f"docrnn needs Keras's TensorFlow backend, but {where} sets it to {backend!r}. "
            "Set the environment variable KERAS_BACKEND=tensorflow before starting Python."
        )
