"""What `pretrained=` knows of each word: a view for recipe 2, and a start for G and L."""

import logging
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Stream
from docrnn.state import State
from docrnn.teachers import Teacher, is_teacher, load_teacher
from docrnn.teachers.pieces import is_word
from docrnn.text.encoded import EncodedCorpus
from docrnn.training.sample import Sample
from docrnn.utils.matrices import leading_axes, typical_length, unit

logger = logging.getLogger(__name__)

Source = Teacher | Iterable[tuple[Any, np.ndarray]]

_LESSON_TOKENS = 256  # of a text; small teachers read no more
_MOST_ASKED = 30_000  # of the corpus's words, the commonest
_WIDEST_VIEW = 768
_RIDGE = 0.3
_LONGEST_ROW = 0.5
_SMALL_CORPUS_TOKENS = 200_000
_LOW_COVERAGE = 0.5


class Known(NamedTuple):
    """Pretrained vectors: of some of the corpus's words, and then of `extra` ones that it lacks."""

    words: list[str]
    vectors: np.ndarray
    extra: list[str]


def opened(pretrained: Any, workers: int) -> Source | None:
    """Load a teacher, or find word vectors, so that a fault shows before the corpus is read."""
    if pretrained is None:
        return None
    if is_teacher(pretrained):
        return load_teacher(pretrained, workers)
    if isinstance(pretrained, str | os.PathLike):
        from docrnn.teachers.word_vectors import read_word_vectors

        name = os.fspath(pretrained)
        if "://" not in name and not os.path.exists(os.path.expanduser(name)):
            raise FileNotFoundError(
                f"pretrained={name!r}: there is no such file or folder. Check the path; a model's "
                'name on the Hugging Face hub has the form "owner/model".'
            )
        return read_word_vectors(name)
    from gensim.models import KeyedVectors

    if not isinstance(pretrained, KeyedVectors):
        raise TypeError(
            "pretrained must be a sentence-embedding model (a name, a folder, or an object with "
            "encode), KeyedVectors, the path of a GloVe, word2vec or fastText file, or a DocRNN; "
            f"received {type(pretrained).__name__}."
        )
    return zip(pretrained.index_to_key, pretrained.vectors, strict=True)


def known_words(
    source: Source, counts: dict[str, int], room: int, is_wanted: Callable[[str], bool]
) -> Known:
    """Look up the vocabulary's words, given with their counts, and at most `room` further ones."""
    if isinstance(source, Teacher):
        words = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_ASKED]
        others = dict.fromkeys(source.words() if room else ())
        more = [word for word in others if word not in counts and is_wanted(word)][:room]
        return Known(words, source.encode(words + more, "asking about words"), more)
    # Exact case comes first. Files list their commonest words first, so those are the extra.
    exact: dict[str, np.ndarray] = {}
    folded: dict[str, np.ndarray] = {}
    extra: dict[str, np.ndarray] = {}
    wanted, lower = {word.lower() for word in counts}, all(w == w.lower() for w in counts)
    for word, vector in source:
        if not isinstance(word, str):
            continue
        if word.lower() in wanted:
            if not np.isfinite(vector).all():
                raise ValueError(f"The pretrained vector of {word!r} is not finite. Remove it.")
            exact.setdefault(word, vector)
            folded.setdefault(word.lower(), vector)
        elif len(extra) < room and is_word(word) and np.isfinite(vector).all():
            word = word.lower() if lower else word
            if is_wanted(word):
                extra.setdefault(word, vector)
    words = [word for word in counts if word.lower() in folded]
    if not words:
        raise ValueError(
            "None of the corpus's words has a pretrained vector. "
            "Check that both are in one language, and tokenised alike."
        )
    covered = sum(counts[word] for word in words) / max(1, sum(counts.values()))
    logger.info("pretrained vectors cover %d of %d words", len(words), len(counts))
    if covered < _LOW_COVERAGE:
        warnings.warn(
            f"The pretrained vectors cover {len(words):,} of the corpus's {len(counts):,} words, "
            f"{covered:.0%} of its text. Check that both are in one language, and tokenised alike.",
            stacklevel=2,
        )
    vectors = [exact.get(word, folded[word.lower()]) for word in words] + list(extra.values())
    return Known(words, np.array(vectors, np.float32), list(extra))


def informed(
    state: State, source: Source, known: Known, corpus: EncodedCorpus | None, tokens: int
) -> State:
    """Give a fresh state, whose vocabulary has the extra words, what `source` knows."""
    rows, own = state.vocabulary.ids(known.words + known.extra), len(known.words)
    centred = unit(known.vectors)
    centred -= centred[:own].mean(0) * np.float32(own / (own + 2))
    state = _seeded(state, rows, centred, tokens)
    teacher = source if isinstance(source, Teacher) else None
    state = state.but(teacher=teacher and teacher.record)
    if state.config.recipe == 1:
        return state
    table = np.zeros((state.vocabulary.size, centred.shape[1]), np.float32)
    table[rows] = centred
    if teacher and corpus and state.config.lessons:
        _correct(table, state, teacher, corpus)
    if table.shape[1] > _WIDEST_VIEW:
        table = table @ leading_axes(table.T @ table, _WIDEST_VIEW)[1]
    return state.but(optimizer={**state.optimizer, "taught": table})


def _seeded(state: State, rows: np.ndarray, centred: np.ndarray, tokens: int) -> State:
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    # The more the corpus can teach, the less the start may weigh.
    length = _LONGEST_ROW * min(1.0, (_SMALL_CORPUS_TOKENS / max(tokens, 1)) ** 0.5)
    weights = dict(state.weights)
    for name, row_length in (("G", length), ("L", 1.0)):
        if name in weights:
            table = weights[name] = weights[name].copy()
            leading = unit(centred @ axes[:, : table.shape[1]])  # by PCA, or padded with zeros
            table[rows, : leading.shape[1]] += np.float32(row_length) * leading
    return state.but(weights=weights)


def _correct(table: np.ndarray, state: State, teacher: Teacher, corpus: EncodedCorpus) -> None:
    """Ridge regression, in place, so that pooling imitates the teacher's answers on whole texts."""
    config = state.config
    filled = corpus.bag_sizes().nonzero()[0]
    chosen = np.sort(config.random(Stream.LESSONS).permutation(filled)[: config.lessons])
    if len(chosen) < 2:
        return
    wanted = np.zeros(len(corpus), bool)
    wanted[chosen] = True
    texts = [" ".join(words[:_LESSON_TOKENS]) for words in corpus.spool.texts(wanted)]
    answers = unit(teacher.encode(texts, "asking about texts"))
    answers = unit(answers - answers.sum(0) / (len(answers) + config.centring_prior))
    X = Sample(state, corpus, chosen).X
    table /= typical_length(X @ table)
    table *= max(0.1, float(np.vecdot(X @ table, answers).mean()))
    kernel = (X @ X.T).toarray() + _RIDGE * np.eye(len(chosen), dtype=np.float32)
    table += X.T @ np.linalg.solve(kernel, answers - X @ table)  # among X's few rows
