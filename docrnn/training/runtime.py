"""Start TensorFlow quietly, with the right threads, and only where it can work."""

import logging
import os
import sys

logger = logging.getLogger(__name__)

_inherited_tensorflow = False


def _note_fork() -> None:
    global _inherited_tensorflow
    context = sys.modules.get("tensorflow.python.eager.context")
    _inherited_tensorflow = bool(context and getattr(context.context_safe(), "_initialized", False))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def thread_count(workers: int) -> int:
    """The cores that this process may use, capped by `workers`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(workers, cores or 1) if workers > 0 else cores or 1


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


def _check_backend(backend: str) -> None:
    if backend != "tensorflow":
        raise RuntimeError(
            f"docrnn trains on Keras's TensorFlow backend, but Keras is set to {backend!r}. "
            "Set the environment variable KERAS_BACKEND=tensorflow before starting Python."
        )
