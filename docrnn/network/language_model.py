"""Recipe 2's language model in NumPy. `training/tf/language_step.py` holds the same maths.

    h_t = tanh(L x_t + H h_{t-1} + A d)
    y_t = softmax(U h_t + V d + b)              the next symbol

Symbol 0 stands for every rare or unknown word, and each frequent word has a symbol of its own.
The last row of L starts a text. Vectors are rows, so each product is written the other way round.
"""

import numpy as np

from docrnn.config import Config, Stream
from docrnn.text.vocabulary import Vocabulary
from docrnn.utils.matrices import Arrays

RARE, START = 0, -1
MOST_WORDS = 1000


def language_shapes(config: Config, words: int) -> dict[str, tuple[int, ...]]:
    """The trained arrays of a model that has symbols for this many words."""
    size, hidden, symbols = config.vector_size, config.hidden_size, words + 1
    return {
        "L": (symbols + 1, hidden),
        "H": (hidden, hidden),
        "A": (size, hidden),
        "U": (symbols, hidden),
        "V": (symbols, size),
        "b": (symbols,),
    }


def language_model_for(config: Config, vocabulary: Vocabulary, old: Arrays) -> Arrays:
    """Give the most frequent `words` their symbols, and keep what `old` has learned of each."""
    counts = vocabulary.counts[: vocabulary.word_rows]
    words = 1 + np.argsort(-counts[1:], kind="stable")[:MOST_WORDS]
    words = words[counts[words] > 0].astype(np.int32)
    shapes, random = language_shapes(config, len(words)), config.random(Stream.LANGUAGE_WEIGHTS)
    arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name, spread in (("L", 0.3), ("H", 0.5 * config.hidden_size**-0.5)):
        arrays[name] += random.standard_normal(shapes[name], np.float32) * np.float32(spread)
    prior = np.append(counts[1:].sum() - counts[words].sum() + 1, counts[words])
    arrays["b"][:] = np.log(prior / prior.sum())
    if old:
        was = np.append(RARE, symbol_table(old["words"], vocabulary)[words])
        kept = np.append(RARE, was.nonzero()[0])
        for name in ("L", "U", "V", "b"):
            arrays[name][kept] = old[name][was[kept]]
        arrays["b"][RARE] = np.log(prior[RARE] / prior.sum())  # new words may have joined it
        arrays["L"][START], arrays["H"], arrays["A"] = old["L"][START], old["H"], old["A"]
    return {**arrays, "words": words}


def symbol_table(words: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """(word rows,): each id's symbol."""
    table = np.full(vocabulary.word_rows, RARE, np.int32)
    table[words] = np.arange(1, len(words) + 1)
    return table


def states(inputs: np.ndarray, H: np.ndarray, previous: np.ndarray | None = None) -> np.ndarray:
    """Turn `L x_t + A d`, (steps, segments, hidden), into h_t, in place."""
    for now in inputs:
        if previous is not None:
            now += previous.dot(H)
        previous = np.tanh(now, now)
    return inputs


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """In place."""
    logits -= logits.max(-1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(-1, keepdims=True))
    return logits
