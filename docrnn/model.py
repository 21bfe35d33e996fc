"""`DocRNN`: its arguments, and the calls that use a trained model."""

import contextlib
import copy
import dataclasses
import hashlib
import inspect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from docrnn.base import ModelBase
from docrnn.config import SETTINGS, Config, checked
from docrnn.errors import warn_of_empty
from docrnn.inference import language
from docrnn.network import weights
from docrnn.state import State
from docrnn.text import documents as reading
from docrnn.text.counting import TrimRule
from docrnn.text.documents import Tag, as_tag
from docrnn.tokenizer import tokenize
from docrnn.trainable import Trainable
from docrnn.training.callbacks import Callbacks
from docrnn.utils import compat
from docrnn.utils.files import Folder, Location
from docrnn.utils.scratch import ScratchArray
from docrnn.vectors.holdings import Holdings
from docrnn.vectors.table import save_word2vec


class _Default(int):
    """An int that can be told from the same number when the user gives it."""


_DEFAULT_SIZE = _Default(Config.vector_size)
_SHAPE_SETTINGS = ("vector_size", "hidden_size", "ngrams", "pooling")


class DocRNN(Trainable):
    """Document vectors from a recurrent language model, with the interface of gensim's Doc2Vec.

    Given `documents` (any iterable of TaggedDocument) or `corpus_file`, it builds the vocabulary
    and trains. docs/api.md describes each setting. Doc2Vec's own (`dm`, `window`, `alpha`, ...) are
    accepted and have no effect.

    >>> from docrnn import DocRNN, TaggedDocument
    >>> texts = ["cats purr and cats nap", "ships sail and ships sink"]
    >>> corpus = [TaggedDocument(text.split(), [n]) for n, text in enumerate(texts)]
    >>> model = DocRNN(corpus, vector_size=16, min_count=1)
    >>> model.dv.most_similar([model.infer_vector(["ships", "sail"])], topn=1)[0][0]
    1
    """

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: Folder = None,
        vector_size: int = _DEFAULT_SIZE,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: Any = None,
        dv_mapfile: str | None = None,
        comment: Any = None,
        trim_rule: TrimRule | None = None,
        callbacks: Iterable[Any] = (),
        window: int = 5,
        epochs: int | None = None,
        shrink_windows: bool = True,
        *,
        min_count: int = Config.min_count,
        max_final_vocab: int | None = Config.max_final_vocab,
        max_vocab_size: int | None = None,
        sorted_vocab: bool | int = True,
        seed: int = Config.seed,
        workers: int = Config.workers,
        passes: float | None = None,
        ngrams: int | None = None,
        hidden_size: int | None = None,
        bptt_steps: int | None = None,
        lm_weight: float | None = None,
        lm_share: float | None = None,
        pooling: bool | None = None,
        pretrained: Any = None,
        vectors_path: Folder = None,
        temp_dir: Folder = None,
        checkpoint: Folder = None,
        checkpoint_seconds: float = 300,
        strategy: Any = None,
        **doc2vec_settings: Any,
    ) -> None:
        known = list(inspect.signature(DocRNN).parameters)[:-1]
        given = {name: value for name, value in locals().items() if name in known}
        fixed = doc2vec_settings.pop("_fixed", {})
        given |= compat.old_names("DocRNN", doc2vec_settings, known, compat.IGNORED)
        config = _config_from(given, fixed)
        self._set_up(config, Holdings.empty(config.vector_size))
        ignored = {name: given[name] for name in compat.IGNORED if name in given}
        compat.log_ignored({**ignored, "dv": None if given["dv"] is None else "given"})
        vars(self).update(ignored)
        self.comment, self.trim_rule, self.pretrained = comment, trim_rule, pretrained
        self.callbacks = Callbacks(callbacks, self).each
        self.vectors_path, self.temp_dir, self.strategy = vectors_path, temp_dir, strategy
        self.checkpoint, self.checkpoint_seconds = checkpoint, checkpoint_seconds
        if documents is not None or corpus_file is not None:
            self._build_and_train(documents, corpus_file)

    @classmethod
    def as_published(
        cls, documents: Iterable[Any] | None = None, sentence_end: str = ".", **settings: Any
    ) -> Self:
        """The model exactly as Giel and Diaz print it. It is slow, and its vectors are weaker.

        Free document vectors are added straight to the hidden layer, `b` is trained, the softmax
        is full, and the state restarts after each `sentence_end` token.
        """
        fixed = {"published": True, "sentence_end": checked("sentence_end", sentence_end, str)}
        return cls(documents, _fixed=fixed, **settings)

    def infer_vector(
        self,
        doc_words: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        **older: Any,
    ) -> np.ndarray:
        """Return a document's vector: float32, of length 1, the same every time.

        With no known word it is zero, with a warning. The other arguments have no effect.
        """
        if older:
            compat.old_names("infer_vector", older, ("alpha", "min_alpha", "epochs"))
        vector = self._ready().infer_one(reading.words_of(doc_words))
        warn_of_empty(int(not vector.any()), 1)
        return vector

    def infer_vectors(self, documents: Iterable[Any]) -> np.ndarray:
        """Return (documents, vector_size) for a stream of token lists or TaggedDocuments."""
        blocks = self._ready().infer(reading.texts(documents), self.workers)
        # fromiter grows one array in place; joining blocks would hold every vector twice.
        row = np.dtype((np.float32, (self.vector_size,)))
        vectors = np.fromiter(itertools.chain.from_iterable(blocks), row)
        warn_of_empty(len(vectors) - int(vectors.any(1).sum()), len(vectors))
        return vectors

    def encode(self, sentences: Any, *, tokenizer: Any = None, **options: Any) -> np.ndarray:
        """Return the vector of a string, or (texts, vector_size) for an iterable of strings."""
        split = tokenizer or tokenize
        if isinstance(sentences, str):
            return self.infer_vector(split(sentences))
        return self.infer_vectors(map(split, sentences))

    @property
    def fingerprint(self) -> str:
        """Names the vector space: vectors from models with equal fingerprints are comparable."""
        return hashlib.blake2b(self._ready().weights["G"].tobytes(), digest_size=16).hexdigest()

    def _without_documents(self) -> Self:
        """A model that infers the same vectors, with an empty `dv`."""
        twin = copy.deepcopy(self)
        twin.dv = type(twin.dv)(self.vector_size)
        return twin

    def similarity_unseen_docs(
        self,
        doc_words1: Any,
        doc_words2: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        **older: Any,
    ) -> float:
        """Return the cosine of two documents' vectors; 0 if one has no known word."""
        compat.old_names("similarity_unseen_docs", older, ("alpha", "min_alpha", "epochs"))
        return float(self.infer_vector(doc_words1) @ self.infer_vector(doc_words2))

    def add_documents(self, documents: Iterable[Any]) -> None:
        """Put the vectors of TaggedDocuments into `dv`, replacing known tags; no training."""
        tags: list[list[Tag]] = []

        def texts() -> Iterator[Sequence[str]]:
            for words, own in reading.tagged_documents(documents):
                tags.append(own)
                yield words

        # Through a file, so that a fault late in the corpus leaves `dv` as it was.
        with contextlib.closing(ScratchArray(np.float32, self.vector_size, self.temp_dir)) as rows:
            empty = 0
            for block in self._ready().infer(texts(), self.workers):
                rows.append(block)
                empty += int((~block.any(1)).sum())
            warn_of_empty(empty, len(rows))
            self._holdings.add(tags, rows, self.vectors_path)

    def score(
        self,
        texts: Iterable[Any],
        vectors: Any = None,
        *,
        perplexity: bool = False,
        per_token: bool = False,
    ) -> Any:
        """Return each text's natural log-likelihood, given its vector (inferred, unless passed).

        `perplexity` gives exp(-log-likelihood / tokens) instead, 1 for an empty text. `per_token`
        gives a list of arrays, with a value for each token. An unknown word costs
        ln(training tokens * vocabulary size).
        """
        state = self._language_model("score")
        given = None if vectors is None else self._checked_vectors(vectors, 2)
        results: list[Any] = []
        for position, words in enumerate(reading.texts(texts)):
            if given is not None and position >= len(given):
                raise ValueError(f"There are {len(given)} vectors, but more texts. Give one each.")
            vector = state.infer_one(words, position) if given is None else given[position]
            d = state.readout.undo(vector[None], state.config)[0]
            values = language.token_log_likelihoods(state, words, d, position)
            if not per_token:
                values = values.sum() / (max(1, len(values)) if perplexity else 1)
            results.append(np.exp(-values) if perplexity else values)
        if given is not None and len(results) < len(given):
            raise ValueError(f"There are {len(given)} vectors, but {len(results)} texts.")
        return results if per_token else np.array(results, float)

    def generate(
        self,
        vector_or_tag: Any,
        length: int = 50,
        temperature: float = 1.0,
        seed: int | None = None,
    ) -> list[str]:
        """Sample `length` tokens in the manner of a document. Temperature 0 takes the likeliest."""
        state = self._language_model("generate")
        length = checked("length", length, int)
        temperature = checked("temperature", temperature, float)
        random = np.random.default_rng(checked("seed", seed, int, optional=True))
        is_tag = as_tag(vector_or_tag) is not None
        vector = self._checked_vectors(self.dv[vector_or_tag] if is_tag else vector_or_tag, 1)
        d = state.readout.undo(vector[None], state.config)[0]
        return language.generate(state, d, length, temperature, random)

    def explain(self, text_a: Any, text_b: Any, topn: int | None = 10) -> list[tuple[str, float]]:
        """Return (word, share) pairs, largest first. All shares add up to the texts' cosine."""
        state = self._ready()
        topn = checked("topn", topn, int, optional=True)
        if not self.pooling:
            raise ValueError(
                "explain splits a pooled vector among its words: it needs pooling=True."
            )
        shares = language.explain(state, reading.words_of(text_a), reading.words_of(text_b, 1))
        warn_of_empty(int(not shares), 1)
        return shares[:topn]

    def save_word2vec_format(
        self,
        fname: Location,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: Location | None = None,
        binary: bool = False,
    ) -> None:
        """Write the word vectors, the document vectors (tags get `prefix`), or both."""
        tables = [(self.wv, ""), (self.dv, prefix)]
        save_word2vec(
            fname, list(itertools.compress(tables, (word_vec, doctag_vec))), fvocab, binary
        )

    def get_latest_training_loss(self) -> float:
        """Return the last epoch's loss, or 0 before the first."""
        state = self._holdings.latest
        return state.history[-1]["loss"] if state and state.history else 0.0

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Return the bytes that each part takes, and their `total`."""
        state = self._holdings.state
        words = vocab_size or (len(state.vocabulary.words) if state else 0)
        features = words + (len(state.vocabulary.keys) if state else 0)
        shapes = weights.weight_shapes(self._config, words + 1, features + 1)
        parts = {
            **(report or {}),
            "vocab": 200 * words,
            "vectors": 4 * words * self.vector_size,
            "network": 4 * sum(map(math.prod, shapes.values())),
            "doctag_lookup": 120 * len(self.dv),
            "doctag_syn0": 4 * len(self.dv) * self.vector_size,
        }
        return {**parts, "total": sum(parts.values())}

    def init_sims(self, replace: bool = False) -> None:
        """Recompute the cached lengths of the vectors. It is never needed."""
        for table in (self.dv, self.wv):
            table.fill_norms(force=True)

    def __getitem__(self, key: Any) -> np.ndarray:
        """A word's vector, else a tag's; a list of keys gives a matrix."""
        if as_tag(key) is not None:
            return self.wv[key] if key in self.wv.key_to_index else self.dv[key]
        if isinstance(key, bytes) or not isinstance(key, Iterable):
            raise KeyError(f"Key {key!r} not present")
        return np.array([self[each] for each in key], np.float32).reshape(-1, self.vector_size)

    def __str__(self) -> str:
        # People use this as a dictionary key: it tells their models apart, and survives training.
        config, default = self._config, Config()
        parts = [] if self.comment is None else [f'"{self.comment}"']
        parts += ["as published"] * config.published
        parts += [
            f"{name}={getattr(config, name)}"
            for name in SETTINGS
            if name in ("vector_size", "min_count")
            or getattr(config, name) != getattr(default, name)
        ]
        parts += [f"{name}={value}" for name, value in self._given_ignored.items()]
        return f"{type(self).__name__}<{','.join(parts)}>"

    @property
    def _given_ignored(self) -> dict[str, Any]:
        steady = (name for name in compat.IGNORED if name not in ("alpha", "min_alpha", "hashfxn"))
        return {n: getattr(self, n) for n in steady if getattr(self, n) != compat.IGNORED[n]}

    def _language_model(self, call: str) -> State:
        if not self.lm_weight:
            raise ValueError(f"{call} needs the language model: train with lm_weight above 0.")
        return self._ready()

    def _checked_vectors(self, vectors: Any, axes: int) -> np.ndarray:
        shape = f"(texts, {self.vector_size})" if axes == 2 else f"({self.vector_size},)"
        try:
            array = np.asarray(vectors, np.float32)
        except (TypeError, ValueError):
            raise TypeError(f"Expected numbers of shape {shape}, as inference gives.") from None
        if array.ndim != axes or array.shape[-1] != self.vector_size:
            raise ValueError(f"Expected numbers of shape {shape}, received {array.shape}.")
        if not np.isfinite(array).all():
            raise ValueError("A vector holds NaN or infinity. Give one from dv or infer_vector.")
        return array


def _config_from(given: dict[str, Any], fixed: dict[str, Any]) -> Config:
    """Make the config from the constructor's arguments, where None mostly means the default."""
    settings = {name: given[name] for name in SETTINGS if given[name] is not None}
    settings |= {"max_final_vocab": given["max_final_vocab"], **fixed}
    other = given["pretrained"]
    if not isinstance(other, ModelBase):
        return Config.of(settings)
    # Another model's whole network is the start, so its shape is the default, and the only choice.
    if given["vector_size"] is _DEFAULT_SIZE:
        del settings["vector_size"]
    for name in (*_SHAPE_SETTINGS, "published"):
        if settings.get(name, theirs := getattr(other._config, name)) != theirs:
            raise ValueError(f"The pretrained model has {name}={theirs}. Leave that setting out.")
    unset: dict[str, Any] = {"epochs": None, "passes": None, "max_vocab_size": None}
    return dataclasses.replace(other._config, **{**unset, **settings})
