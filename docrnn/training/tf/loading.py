"""Import TensorFlow quietly and without Keras, on another thread if there is reading to do."""

import contextlib
import gc
import importlib
import logging
import os
import re
import sys
import tempfile
import threading
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from typing import Any

logger = logging.getLogger(__name__)

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ONEDNN_USE_SYSTEM_ALLOCATOR": "1",  # its own never gives memory back
    "TF_ONEDNN_THREADPOOL_USE_CALLER_THREAD": "1",  # which otherwise only waits
}
_ITS_OWN_LINES = re.compile(rb"(?m)^(WARNING: All log|[IWE]\d{4} |\S{10} \S+: [IWE] ).*\n")
_lock = threading.Lock()
_preloading: threading.Thread | None = None


def preload() -> None:
    """Begin the import, and return at once. A failure shows later, when training starts."""
    global _preloading

    def attempt(quiet: contextlib.ExitStack) -> None:
        with contextlib.suppress(Exception):
            _import(quiet)

    with _lock:
        if _preloading is None and "tensorflow" not in sys.modules:
            _set_environment()
            quiet = _stderr_filtered()  # on this thread, before it makes a progress bar
            _preloading = threading.Thread(target=attempt, args=[quiet], name="docrnn-import")
            _preloading.start()


def wait() -> None:
    """Let a `preload` end: two threads must not import one package."""
    if _preloading not in (None, threading.current_thread()):
        _preloading.join()  # type: ignore[union-attr]


def load() -> None:
    with _lock:
        wait()
        _set_environment()  # oneDNN reads its own only at the first op
        if "tensorflow" not in sys.modules:
            _import(_stderr_filtered())


class _WithoutKeras:
    """An import hook for one thread. TensorFlow tries to import Keras, and does as well without.

    It still has to find Keras's folder, so that `tensorflow.keras` works later.
    """

    def __init__(self) -> None:
        self._thread = threading.current_thread()
        self._keras = None if "keras" in sys.modules else find_spec("keras")
        if self._keras:
            self._keras.loader = self  # type: ignore[assignment]

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if threading.current_thread() is not self._thread:
            return None
        is_last = threading.active_count() == 2 and not threading.main_thread().is_alive()
        if self._thread is _preloading and is_last:  # so that an early error is not kept waiting
            raise ImportError("The program has ended.")
        return self._keras if name == "keras" else None

    def create_module(self, spec: ModuleSpec) -> None:
        raise ImportError("Keras is loaded only where it is used.")

    exec_module = create_module


def _set_environment() -> None:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def _import(quiet: contextlib.ExitStack) -> None:
    with quiet:
        # New lists, since another thread may be walking the old one.
        sys.meta_path = [hook := _WithoutKeras(), *sys.meta_path]
        was_collecting = gc.isenabled()
        gc.disable()  # the import sets off full collections, and each would walk the user's corpus
        try:
            importlib.import_module("tensorflow")
        finally:
            sys.meta_path = [finder for finder in sys.meta_path if finder is not hook]
            if was_collecting:
                gc.enable()


def _stderr_filtered() -> contextlib.ExitStack:
    """Until the result is closed, catch what C++ prints: oneDNN's notice ignores the log level."""
    with contextlib.ExitStack() as stack:
        caught, original = stack.enter_context(tempfile.TemporaryFile()), os.dup(2)
        before: Any = sys.stderr
        if before is sys.__stderr__ and before is not None:  # Python's own messages go on
            sys.stderr = os.fdopen(original, "w", 1, before.encoding, before.errors, closefd=False)
        direct = sys.stderr

        @stack.callback
        def restore() -> None:
            os.dup2(original, 2)  # which stays open, since a progress bar may hold it
            sys.stderr = before if sys.stderr is direct else sys.stderr
            caught.seek(0)
            logger.debug("TensorFlow's start-up output: %r", output := caught.read())
            os.write(2, _ITS_OWN_LINES.sub(b"", output))

        os.dup2(caught.fileno(), 2)
        return stack.pop_all()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=wait)
