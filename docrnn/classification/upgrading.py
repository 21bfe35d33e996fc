"""Bring the content and arrays of an older classifier into today's format."""

import json
from typing import Any

import numpy as np

from docrnn.utils.matrices import Arrays


def from_format_1(content: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """It gave one label a text, and never learned familiarity. Its weights serve as they are."""
    sizes = arrays["classes/sizes"]
    sets = {"sets/indices": np.arange(len(sizes)), "sets/indptr": np.arange(len(sizes) + 1)}
    added = {"format": 2, "form": "one", "cut": None, "labelled": int(sizes.sum())}
    # Its weights suit texts that are cleaned as they were then, which left more in.
    old, spared = json.loads(content["boilerplate"]), ["markup", "stack frames", "log lines"]
    spared += [] if old["cuts_quotes"] else ["quotation", "header"]
    spared += [] if old["digests"] and old["cuts_quotes"] else ["greeting", "signature", "footer"]
    return content | added | {"spared": spared}, arrays | sets
