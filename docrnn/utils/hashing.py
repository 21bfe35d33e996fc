"""A fixed 64-bit hash. Saved models hold its values, so it must never change."""

import numpy as np


def scramble(values: np.ndarray) -> np.ndarray:
    """Mix each uint64 into another, one to one (the SplitMix64 finaliser)."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
