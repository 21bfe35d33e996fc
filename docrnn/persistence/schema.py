"""Which arrays and which JSON make a model. docs/internals.md describes them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from docrnn.config import Config, checked
from docrnn.network.language_model import language_shapes
from docrnn.network.weights import optimizer_shapes, weight_shapes
from docrnn.persistence.arrays import (
    Shapes,
    checked_array,
    from_group,
    in_group,
    pack_keys,
    pack_strings,
    pack_table,
    unpack_keys,
    unpack_strings,
    unpack_table,
)
from docrnn.persistence.container import FORMAT_VERSION, File, check_kind, corrupt, malformed
from docrnn.persistence.migrations import migrated
from docrnn.state import Block, Choice, Readout, Seen, State
from docrnn.text.vocabulary import Vocabulary
from docrnn.utils.matrices import Arrays, row_blocks
from docrnn.vectors.contents import Contents

LARGE_ARRAYS = ("weights/G", "weights/L", "weights/U", "dv/vectors")

_BLOCKS = ("topic", "order")
_GROUPS = ("weights", "optimizer", "constants", "language", "reader", "contexts", "scoring")


def pack(contents: Contents) -> File:
    """The result holds no class of ours, so that a pickle of it outlives them."""
    config, state, dv, wv, shared, attributes = contents
    content: dict[str, Any] = {
        "kind": "model",
        "config": dataclasses.asdict(config),
        "attributes": attributes,
        "state": None,
    }
    arrays = pack_table("dv", dv, config.vector_size) | pack_table("wv", wv, config.vector_size)
    arrays |= pack_keys("shared", list(shared))
    arrays["shared/documents"] = np.array(list(shared.values()), np.int64)
    if state is None:
        return File(FORMAT_VERSION, content, arrays)
    vocabulary, readout = state.vocabulary, state.readout._asdict()
    content["state"] = {
        "documents": vocabulary.documents,
        "corpora": {name: list(seen) for name, seen in state.corpora.items()},
        "choices": {name: list(choice) for name, choice in state.choices.items()},
        "history": list(state.history),
        **{name: getattr(state, name) for name in ("updates", "tokenizer", "tokens", "teacher")},
    }
    for name, block in zip(_BLOCKS, readout.pop("blocks"), strict=False):
        readout |= {f"{name}_{part}": array for part, array in block._asdict().items()}
    counts = {"counts": vocabulary.counts, "frequencies": vocabulary.frequencies}
    arrays |= pack_strings("vocabulary", vocabulary.words)
    arrays |= in_group("vocabulary", {"ngrams": vocabulary.keys, **counts})
    for group in _GROUPS:
        arrays |= in_group(group, getattr(state, group))
    G = state.weights["G"]
    if all(np.array_equal(rows, rows.astype(np.float16)) for _, rows in row_blocks(G)):
        arrays["weights/G"] = G.astype(np.float16, copy=False)
    return File(FORMAT_VERSION, content, arrays | in_group("readout", readout))


def unpack(file: File) -> Contents:
    """Rebuild a model's parts, from any version, checking that they fit one another."""
    check_kind(file.content, "model")
    with malformed():
        _, content, arrays = migrated(file)
        config = Config(**{f.name: content["config"][f.name] for f in dataclasses.fields(Config)})
        state = _unpack_state(content["state"], arrays, config) if content["state"] else None
        dv, wv = (unpack_table(name, arrays, config.vector_size) for name in ("dv", "wv"))
        keys = unpack_keys("shared", arrays)
        counts = checked_array("shared/documents", arrays, "i8", [len(keys)])
        shared = dict(zip(keys, counts.tolist(), strict=True))
        attributes = {**content["attributes"], "chosen": dict(content["attributes"]["chosen"])}
    return Contents(config, state, dv, wv, shared, attributes)


def _unpack_state(content: Mapping[str, Any], arrays: Arrays, config: Config) -> State:
    words = unpack_strings("vocabulary", arrays)
    keys = checked_array("vocabulary/ngrams", arrays, "i8", [None])
    features = 1 + len(words) + len(keys)
    counts = checked_array("vocabulary/counts", arrays, "i8", [features])
    frequencies = checked_array("vocabulary/frequencies", arrays, "i8", [features])
    documents = checked("documents", content["documents"], int)
    vocabulary = Vocabulary(words, keys, config.ngrams, counts, frequencies, documents)

    shapes = weight_shapes(config, vocabulary.word_rows, features)
    weights = {}
    if arrays["weights/G"].dtype == np.float16:  # a map stays as it is, for processes to share
        G = checked_array("weights/G", arrays, "f2", shapes.pop("G"))
        weights["G"] = G if isinstance(G, np.memmap) else G.astype(np.float32)
    slots: Shapes = optimizer_shapes(config, vocabulary)
    if "optimizer/taught" in arrays:
        slots = {**slots, "taught": [features, None]}
    constants = from_group("constants", {"idf": [features]}, arrays)
    if config.recipe == 1:
        constants |= from_group("constants", {"log_q": [config.negatives]}, arrays)
        constants["negatives"] = _word_ids("constants/negatives", arrays, config.negatives, words)
    reader = _unpack_network("reader", arrays, config, words) if "reader/L" in arrays else {}
    contexts = {}
    if "contexts/words" in arrays:
        ids = _word_ids("contexts/words", arrays, None, words)
        rows = checked_array("contexts/rows", arrays, "f2", [len(ids), config.vector_size])
        contexts = {"words": ids, "rows": rows}
    has_language = "language/L" in arrays
    return State(
        config,
        vocabulary,
        weights | from_group("weights", shapes, arrays),
        from_group("optimizer", slots, arrays),
        constants,
        _unpack_readout(arrays, config.vector_size, reader),
        _unpack_network("language", arrays, config, words) if has_language else {},
        reader,
        {name: Seen(int(n), float(p), int(f)) for name, (n, p, f) in content["corpora"].items()},
        checked("updates", content["updates"], int),
        tuple(map(dict, content["history"])),
        checked("tokenizer", content["tokenizer"], str, optional=True),
        checked("tokens", content["tokens"], int),
        {name: Choice(value + 0, str(why)) for name, (value, why) in content["choices"].items()},
        content["teacher"] and dict(content["teacher"]),
        contexts,
        _unpack_scoring(arrays, words) if "scoring/weights" in arrays else {},
    )


def _unpack_scoring(arrays: Arrays, words: list[str]) -> Arrays:
    keys = {n: checked_array(f"scoring/{n}", arrays, "i8", [None]) for n in ("contexts", "ngrams")}
    rows, codes = np.divmod(keys["ngrams"], 1 << 32)
    if ((rows < 0) | (rows >= len(keys["contexts"])) | (codes > len(words) + 1)).any():
        raise corrupt("the array 'scoring/ngrams' names contexts or words that it does not have")
    shapes: Shapes = {"totals": keys["contexts"].shape, "counts": rows.shape, "weights": [2]}
    if "scoring/bags" in arrays:
        keys["bags"] = checked_array("scoring/bags", arrays, "f2", [None, None])
        shapes = {**shapes, "signals": [None, 3]}
    return keys | from_group("scoring", shapes, arrays)


def _unpack_network(group: str, arrays: Arrays, config: Config, words: list[str]) -> Arrays:
    ids = _word_ids(f"{group}/words", arrays, None, words)
    shapes = language_shapes(config, len(ids))
    if group == "reader":
        regions = len(arrays["reader/cuts"])
        shapes = {name: shapes[name] for name in ("L", "H")}
        shapes |= {"regions": (config.hidden_size, regions), "cuts": (regions,)}
    return {**from_group(group, shapes, arrays), "words": ids}


def _unpack_readout(arrays: Arrays, size: int, reader: Arrays) -> Readout:
    widths, blocks = [size, len(reader["cuts"])] if reader else [size], []
    for name, width in zip(_BLOCKS, widths, strict=False):
        square = [width if len(arrays[f"readout/{name}_whitener"]) else 0, width]
        shapes = {f"{name}_centre": [width], f"{name}_whitener": square, f"{name}_weight": [1]}
        blocks.append(Block(*from_group("readout", shapes, arrays).values()))
    rest: Shapes = {
        "projection": [sum(widths) if reader or len(arrays["readout/projection"]) else 0, size],
        "landmarks": [None, size],
        "half_pull": [1],
        "radius": [1],
    }
    return Readout(tuple(blocks), **from_group("readout", rest, arrays))


def _word_ids(name: str, arrays: Arrays, count: int | None, words: list[str]) -> np.ndarray:
    ids = checked_array(name, arrays, "i4", [count])
    if ((ids < 0) | (ids > len(words))).any():
        raise corrupt(f"the array {name!r} names words that it does not have")
    return ids
