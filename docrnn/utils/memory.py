"""Hand freed memory back to the system."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back() -> None:
    """glibc keeps what each thread has freed for that thread: hundreds of megabytes in training."""
    if _trim is not None:
        _trim(0)
