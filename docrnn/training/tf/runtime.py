"""Start TensorFlow quietly, with the right threads, and only where it can work."""

import contextlib
import logging
import os
import sys
import tempfile
from collections.abc import Iterator

from docrnn.utils.threads import thread_count

logger = logging.getLogger(__name__)

_inherited_tensorflow = False


def _note_fork() -> None:
    global _inherited_tensorflow
    context = sys.modules.get("tensorflow.python.eager.context")
    _inherited_tensorflow = bool(context and getattr(context.context_safe(), "_initialized", False))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def start(workers: int) -> None:
    """Import and set up TensorFlow and Keras. Call this before importing the other modules here."""
    if _inherited_tensorflow:
        raise RuntimeError(
            "Cannot train in a process that was forked after TensorFlow started: it would hang. "
            'Start the process with multiprocessing.get_context("spawn") instead.'
        )
    if "keras" not in sys.modules:
        _check_backend(os.environ.get("KERAS_BACKEND") or "tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with contextlib.nullcontext() if "tensorflow" in sys.modules else _stderr_to_log():
        import keras
        import tensorflow as tf

    _check_backend(keras.backend.backend())
    threads = thread_count(workers)
    pools = tf.config.threading
    current = pools.get_intra_op_parallelism_threads()
    try:
        if not current:  # otherwise the user, or an earlier model, has chosen
            pools.set_intra_op_parallelism_threads(threads)
            if threads == 1:
                pools.set_inter_op_parallelism_threads(1)
            current = threads
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
    except (RuntimeError, ValueError):
        logger.debug("TensorFlow is already running; its devices stay as they are")
    if (current or thread_count(-1)) != threads:
        logger.warning("TensorFlow's threads are already fixed: workers=%d has no effect", workers)


@contextlib.contextmanager
def _stderr_to_log() -> Iterator[None]:
    """Catch what C++ prints during the import: oneDNN's notice ignores the log level."""
    with tempfile.TemporaryFile() as caught:
        original = os.dup(2)
        os.dup2(caught.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
            caught.seek(0)
            logger.debug("TensorFlow's start-up output: %r", caught.read())


def _check_backend(backend: str) -> None:
    if backend != "tensorflow":
        raise RuntimeError(
            f"docrnn trains on Keras's TensorFlow backend, but Keras is set to {backend!r}. "
            "Set the environment variable KERAS_BACKEND=tensorflow before starting Python."
        )
