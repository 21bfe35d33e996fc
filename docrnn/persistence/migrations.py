"""Bring older models, pickles and checkpoints up to today's format."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from docrnn.config import RECIPE_1, Config
from docrnn.persistence.arrays import pack_keys, unpack_keys
from docrnn.persistence.container import File
from docrnn.utils.matrices import Arrays, lengths


def migrated(file: File) -> File:
    if file.version == 1:
        file = File(2, *_from_1(file.content, dict(file.arrays)))
    if "dv/vectors" in file.arrays and "shared/documents" not in file.arrays:
        file = file._replace(arrays=file.arrays | _shared_tags(file))
    # An older file does not say whether its user gave the cap. The default's value tells.
    config = {"vocab_grows": file.content["config"]["max_final_vocab"] == 100_000}
    file = file._replace(content={**file.content, "config": config | file.content["config"]})
    return file  # the other arrays that formats 3 and 4 add may be absent


def _shared_tags(file: File) -> Arrays:
    """Estimate the documents behind each tag: a mean of several vectors is shorter than one."""
    sizes, state = lengths(file.arrays["dv/vectors"]), file.content["state"]
    rows = np.flatnonzero((sizes > 0) & (sizes < 0.999))
    tags = unpack_keys("dv", file.arrays) if len(rows) else []
    each = max(2, (state["documents"] if state else 0) // max(1, len(rows)))
    counts = {"shared/documents": np.full(len(rows), each, np.int64)}
    return pack_keys("shared", [tags[row] for row in rows]) | counts


def other_attributes(pickled: Mapping[str, Any]) -> dict[str, Any]:
    """Those that a pickle holds beside the file. Format 1 kept `device` there; `history` has it."""
    return {name: value for name, value in pickled["others"].items() if name != "device"}


def resuming(config: Config, file: File) -> Config:
    """A checkpoint of format 1 can be finished only in recipe 1, with that release's defaults."""
    if file.version > 1 or file.content.get("kind") != "checkpoint":
        return config
    if config.recipe == 1 or config.order:
        return config
    theirs = file.content["run"]["settings"]
    unset = [n for n in RECIPE_1 if n in theirs and getattr(config, n) == getattr(Config, n)]
    return dataclasses.replace(config.changed("recipe", 1), **{n: theirs[n] for n in unset})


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
