"""Bring the content and arrays of an older classifier into today's format."""

from typing import Any

import numpy as np

from docrnn.utils.matrices import Arrays


def from_format_1(content: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """It gave one label a text, and never learned familiarity. Its weights serve as they are."""
    sizes = arrays["classes/sizes"]
    sets = {"sets/indices": np.arange(len(sizes)), "sets/indptr": np.arange(len(sizes) + 1)}
    added = {"format": 2, "form": "one", "cut": None, "labelled": int(sizes.sum())}
    return content | added, arrays | sets
