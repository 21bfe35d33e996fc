"""The classifier's network in NumPy. `training/tf/classifier.py` holds the same maths.

A GRU reads the rows of `table` forwards, and another backwards. The maximum and the mean of their
states give the classes' logits. Gates lie in Keras's order: update, reset, candidate.
"""

from collections.abc import Sequence

import numpy as np

from docrnn.utils.matrices import Arrays

PADDING, UNKNOWN = 0, 1  # the first rows of the table
DIRECTIONS = ("forward", "backward")
# In the order in which Keras lists its weights.
ARRAYS = (
    "table",
    *(f"{direction}_{part}" for direction in DIRECTIONS for part in ("input", "state", "bias")),
    "output",
    "output_bias",
)


def logits(arrays: Arrays, texts: Sequence[np.ndarray]) -> np.ndarray:
    """Return (texts, classes). Each text is at least one row number of the table."""
    sizes = np.array([len(ids) for ids in texts])
    order, ends = np.argsort(-sizes, kind="stable"), np.cumsum(sizes)
    words, ids = np.unique(np.concatenate(texts), return_inverse=True)
    rows, sizes, ends = arrays["table"][words].astype(np.float32), sizes[order], ends[order]
    peaks, sums = [], []
    for direction, first, step in zip(DIRECTIONS, (ends - sizes, ends - 1), (1, -1), strict=True):
        bias, recurrent = arrays[f"{direction}_bias"], arrays[f"{direction}_state"]
        inputs = rows @ arrays[f"{direction}_input"] + bias[0]
        h = np.zeros((len(texts), len(recurrent)), np.float32)
        peak, total = h - 1, h.copy()
        for t in range(sizes[0]):
            n = np.count_nonzero(sizes > t)  # the longest come first, so no padding is read
            h = _step(inputs[ids[first[:n] + step * t]], h[:n] @ recurrent + bias[1], h[:n])
            np.maximum(peak[:n], h, out=peak[:n])
            total[:n] += h
        peaks.append(peak)
        sums.append(total / sizes[:, None].astype(np.float32))
    return (np.hstack(peaks + sums) @ arrays["output"] + arrays["output_bias"])[np.argsort(order)]


def _step(x: np.ndarray, recalled: np.ndarray, h: np.ndarray) -> np.ndarray:
    gated = 2 * h.shape[1]
    update, reset = np.hsplit(0.5 + 0.5 * np.tanh(0.5 * (x[:, :gated] + recalled[:, :gated])), 2)
    candidate = np.tanh(x[:, gated:] + reset * recalled[:, gated:])
    return candidate + update * (h - candidate)
