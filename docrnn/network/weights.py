"""The word table's arrays and the optimiser's: their shapes, their start and their growth.

In recipe 1 the language model is trained with the table, and its arrays are here too.
"""

import math

import numpy as np

from docrnn.config import Config, Stream
from docrnn.network.language_model import MOST_WORDS, language_shapes
from docrnn.text.vocabulary import Vocabulary
from docrnn.utils.matrices import Arrays

TABLES = ("G", "L", "U", "b")  # a row for each feature (G) or word; the others are small and dense
_UNKNOWN_BIAS = -1e4  # the unknown token is read, never predicted


def weight_shapes(config: Config, words: int, features: int) -> dict[str, tuple[int, ...]]:
    size, hidden = config.vector_size, config.hidden_size
    if config.recipe == 2:
        return {"G": (features, size)}
    shapes: dict[str, tuple[int, ...]] = {
        "G": (features, size),
        "L": (words, hidden),
        "U": (words, hidden),
        "b": (words,),
        "W": (hidden, hidden),
        "H": (hidden, hidden),
        "b_h": (hidden,),
    }
    return shapes if config.published else {**shapes, "A": (size, hidden)}


def network_bytes(config: Config, words: int, ngrams: int) -> int:
    shapes = weight_shapes(config, words + 1, words + ngrams + 1)
    if config.recipe == 2 and config.lm_weight:
        shapes |= language_shapes(config, min(words, MOST_WORDS))
    return 4 * sum(map(math.prod, shapes.values()))


def optimizer_shapes(config: Config, vocabulary: Vocabulary) -> dict[str, tuple[int, ...]]:
    """Adagrad keeps one sum for each row of a table; Adam keeps two moments for each number."""
    shapes: dict[str, tuple[int, ...]] = {}
    if config.recipe == 2:  # how much text stands behind each row
        shapes["evidence"] = (vocabulary.size,)
    for name, shape in weight_shapes(config, vocabulary.word_rows, vocabulary.size).items():
        if name in TABLES:
            shapes[f"{name}_squares"] = shape[:1]
        else:
            shapes[f"{name}_mean"] = shapes[f"{name}_squares"] = shape
    return shapes


def fresh_optimizer(config: Config, vocabulary: Vocabulary) -> Arrays:
    shapes = optimizer_shapes(config, vocabulary)
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


def fresh_weights(config: Config, vocabulary: Vocabulary) -> Arrays:
    dense = config.hidden_size**-0.5
    # G starts small, with rows of length 0.1: a large start stays in the vectors as noise.
    spreads = {"G": 0.1 * config.vector_size**-0.5, "L": 0.1, "U": 0.01, "W": dense, "H": dense}
    spreads |= {"A": 0.5, "b": 0.0, "b_h": 0.0}
    random = config.random(Stream.WEIGHTS, vocabulary.size)
    weights = {}
    for name, shape in weight_shapes(config, vocabulary.word_rows, vocabulary.size).items():
        weights[name] = random.standard_normal(shape, np.float32)
        weights[name] *= spreads[name]
    return weights if config.recipe == 2 else weights | {"b": unigram_bias(vocabulary)}


def unigram_bias(vocabulary: Vocabulary) -> np.ndarray:
    return np.append(_UNKNOWN_BIAS, np.log(vocabulary.word_shares()[1:])).astype(np.float32)


def has_feature_rows(name: str) -> bool:
    """Whether the array of this name has a row for each word, or for each feature."""
    return name.removesuffix("_squares") in (*TABLES, "evidence", "taught", "idf")


def carried_over(old: Arrays, fresh: Arrays, rows: np.ndarray) -> Arrays:
    """Put `old` into the larger `fresh`; `rows` gives each old feature's new id."""
    for name, values in old.items():
        if name == "taught":
            fresh[name] = np.zeros((len(fresh["evidence"]), values.shape[1]), np.float32)
        if has_feature_rows(name):
            fresh[name][rows[: len(values)]] = values
        else:
            fresh[name] = values
    return fresh
