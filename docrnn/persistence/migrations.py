"""Bring an older file's content and arrays up to today's format."""

from typing import Any

import numpy as np

from docrnn.persistence.container import File, check_version
from docrnn.utils.matrices import Arrays


def migrated(file: File) -> File:
    check_version(file.version)
    if file.version == 1:
        return File(2, *_from_1(file.content, dict(file.arrays)))
    return file  # formats 3 and 4 only add arrays, which may be absent


def _from_1(content: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 2 adds recipe 2, and makes the readout a list of blocks."""
    # Written out, since today's defaults may change: these give the file's own vectors.
    added = {"recipe": 1, "order": None, "spelling": 0.0, "landmark_words": 0, "centring_prior": 2}
    added |= {"spectral": 0.8, "taught": 2.0, "lessons": 1000, "extra_words": 20_000}
    content = {**content, "config": {**added, **content["config"]}}
    if state := content["state"]:
        device = content["attributes"].get("device")
        history = [{**epoch, "device": device} for epoch in state["history"]]
        corpora = {name: [*seen[:2], -1] for name, seen in state["corpora"].items()}
        unrecorded = {"tokens": 0, "choices": {}, "teacher": None}
        content["state"] = {**state, **unrecorded, "history": history, "corpora": corpora}
        for name in ("centre", "whitener"):
            arrays[f"readout/topic_{name}"] = arrays.pop(f"readout/{name}")
        arrays["readout/topic_weight"] = np.ones(1, np.float32)
        arrays["readout/half_pull"] = np.zeros(1, np.float32)
        arrays["readout/projection"] = arrays["readout/landmarks"][:0]
    return content, arrays
