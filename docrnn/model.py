"""`DocRNN`, the public interface. Each call names its arguments and hands the work on."""

import copy
import inspect
from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from docrnn import settings as options
from docrnn.config import SETTINGS, Config, checked
from docrnn.errors import warn_of_empty, warn_of_unfamiliar
from docrnn.inference import explanation, language
from docrnn.inference.encoder import Encoder, infer_one
from docrnn.inference.surprise import surprises
from docrnn.persistence import attributes, models
from docrnn.settings import DEFAULT_CAP, DEFAULT_SIZE, Setting
from docrnn.state import State, trimming
from docrnn.text import checking as reading
from docrnn.text.counting import TrimRule
from docrnn.tokenizer import tokenize
from docrnn.utils import drop_in
from docrnn.utils.callbacks import Callbacks
from docrnn.utils.files import Folder, Location
from docrnn.vectors import export
from docrnn.vectors.contents import Contents
from docrnn.vectors.holdings import Holdings
from docrnn.vectors.vector_file import checked_path

if TYPE_CHECKING:
    from docrnn.training.trainer import Job
    from docrnn.vectors.keyed_vectors import Vectors


class DocRNN:
    """Document vectors from a recurrent language model, with the interface of gensim's Doc2Vec.

    Given `documents` or `corpus_file`, it builds the vocabulary and trains. Doc2Vec's own arguments
    (`dm`, `window`, `alpha`, ...) are accepted and have no effect.

    Args:
        documents: Any iterable of TaggedDocuments or of strings. It is read once, as a stream.
        corpus_file: Instead, a UTF-8 file with a document on each line, split at whitespace.
        vector_size: The width of document and word vectors.
        comment: Anything; it is saved with the model.
        trim_rule: gensim's rule for keeping or dropping a word.
        callbacks: gensim's `CallbackAny2Vec`s.
        epochs: The rounds that callbacks and `history` see. It does not change the work.
        min_count: Rarer words are unknown.
        max_final_vocab: The most words to keep. The default limits what each corpus adds.
        max_vocab_size: The most distinct words held while counting.
        sorted_vocab: Whether `wv` lists the commonest words first.
        seed: The same seed gives the same vectors on the same CPU.
        workers: A cap on threads; -1 is every core.
        passes: Passes over the corpus: the amount of work. By default its size decides.
        ngrams: Also pool frequent runs of up to this many words.
        order: The weight of word order, beside 1 for the words. By default the corpus decides.
        hidden_size: The width of the recurrent layer.
        bptt_steps: The tokens that it reads before its state restarts.
        lm_weight: 0 switches the language model off, and with it word order.
        lm_share: Train the language model on at least this share of the text in each pass. With 0,
            it trains only as far as the vectors need.
        pooling: False gives free document vectors, as in the paper.
        pretrained: A sentence-embedding model to learn from, word vectors, or a DocRNN.
        device: "cpu" or "gpu". By default a GPU trains, if there is one.
        vectors_path: Keep `dv` in this `.npy` file, rather than in memory.
        temp_dir: The folder for the corpus while it trains.
        checkpoint: A file from which the same call resumes, if it is interrupted.
        checkpoint_seconds: How often to write that, besides after each epoch.
        strategy: A `tf.distribute` strategy, for several GPUs or machines.

    >>> from docrnn import DocRNN, TaggedDocument
    >>> texts = ["cats purr and cats nap", "ships sail and ships sink"]
    >>> corpus = [TaggedDocument(text.split(), [n]) for n, text in enumerate(texts)]
    >>> model = DocRNN(corpus, vector_size=16, min_count=1)
    >>> model.dv.most_similar([model.infer_vector(["ships", "sail"])], topn=1)[0][0]
    1
    """

    __module__ = "docrnn"  # for pickles

    corpus_count: int
    corpus_total_words: int
    train_count: int
    total_train_time: float
    random: np.random.RandomState
    _read_with: dict[str, Any]  # how the command line read the corpus

    vector_size = Setting()
    min_count = Setting()
    max_final_vocab = Setting()
    max_vocab_size = Setting()
    sorted_vocab = Setting()
    ngrams = Setting()
    epochs = Setting()
    passes = Setting()
    seed = Setting()
    workers = Setting()
    hidden_size = Setting()
    bptt_steps = Setting()
    lm_weight = Setting()
    lm_share = Setting()
    pooling = Setting()
    order = Setting()

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: Folder = None,
        vector_size: int = DEFAULT_SIZE,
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
        max_final_vocab: int | None = DEFAULT_CAP,
        max_vocab_size: int | None = None,
        sorted_vocab: bool | int = True,
        seed: int = Config.seed,
        workers: int = Config.workers,
        passes: float | None = None,
        ngrams: int | None = None,
        order: float | None = None,
        hidden_size: int | None = None,
        bptt_steps: int | None = None,
        lm_weight: float | None = None,
        lm_share: float | None = None,
        pooling: bool | None = None,
        pretrained: Any = None,
        device: str | None = None,
        vectors_path: Folder = None,
        temp_dir: Folder = None,
        checkpoint: Folder = None,
        checkpoint_seconds: float = 300,
        strategy: Any = None,
        **doc2vec_settings: Any,
    ) -> None:
        given: dict[str, Any] = dict(locals())
        fixed, known = doc2vec_settings.pop("_fixed", {}), inspect.signature(DocRNN).parameters
        given |= drop_in.old_names("DocRNN", doc2vec_settings, list(known)[:-1], drop_in.IGNORED)
        other = pretrained._holdings.config if isinstance(pretrained, DocRNN) else None
        self._take(Contents.without_rows(options.config_from(given, fixed, other)))
        ignored = {name: given[name] for name in drop_in.IGNORED if name in given}
        drop_in.log_ignored({**ignored, "dv": None if given["dv"] is None else "given"})
        vars(self).update(ignored)
        self.comment, self.trim_rule, self.pretrained = comment, trim_rule, pretrained
        self.callbacks, self.device = Callbacks(callbacks, self).each, device
        self.vectors_path, self.temp_dir, self.strategy = vectors_path, temp_dir, strategy
        self.checkpoint, self.checkpoint_seconds = checkpoint, checkpoint_seconds
        if documents is not None or corpus_file is not None:
            with self._job() as job:
                self._learn(job, documents, corpus_file)

    @classmethod
    def as_published(
        cls, documents: Iterable[Any] | None = None, sentence_end: str = ".", **settings: Any
    ) -> Self:
        """The model exactly as Giel and Diaz print it. It is slow, and its vectors are weaker.

        Free document vectors are added straight to the hidden layer, `b` is trained, and the
        softmax is full. The state restarts after each `sentence_end` token. `documents` and
        `settings` are the constructor's.

        >>> DocRNN.as_published(vector_size=8).pooling
        False
        """
        fixed = {"published": True, "sentence_end": checked("sentence_end", sentence_end, str)}
        return cls(documents, _fixed=fixed, **settings)

    # What it holds

    @property
    def dv(self) -> "Vectors":
        """The document vectors, by tag: gensim's `KeyedVectors`."""
        return self._holdings.dv

    @dv.setter
    def dv(self, table: Any) -> None:
        self._holdings.replace("dv", table)

    docvecs = dv

    @property
    def wv(self) -> "Vectors":
        """The word vectors, in the same space. Editing them does not change inference."""
        return self._holdings.wv

    @wv.setter
    def wv(self, table: Any) -> None:
        self._holdings.replace("wv", table)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that shape the model, by name, as another model can take them."""
        return {n: getattr(self, n) for n in SETTINGS} | {"order": self._holdings.config.order}

    @property
    def choices(self) -> dict[str, str]:
        """What the corpus decided, by name: each value, and why."""
        return options.choices_in_words(self._holdings.state)

    @property
    def coverage(self) -> float | None:
        """The share of the corpus's tokens that the vocabulary holds; None if it is not known."""
        state = self._holdings.settled
        return state.coverage if state else None

    @property
    def history(self) -> list[dict[str, Any]]:
        """For each epoch so far: its `loss`, `topic_loss`, `lm_loss`, `seconds` and `device`."""
        return list(map(dict, self._holdings.history))

    @property
    def tokenizer(self) -> str | None:
        """The name of the tokeniser that made the model's words; None if it was the user's own."""
        state = self._holdings.settled
        return state.tokenizer if state else None

    @property
    def fingerprint(self) -> str:
        """Names the vector space: vectors from models with equal fingerprints are comparable."""
        return self._ready().fingerprint

    @property
    def device(self) -> str | None:
        """ "CPU" or "GPU": where the model last trained, or else where it is to. It can be set."""
        history = self._holdings.history
        return history[-1]["device"] if history else self._device and self._device.upper()

    @device.setter
    def device(self, device: str | None) -> None:
        self._device = options.checked_device(device)

    # Learning

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Folder = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **older: Any,
    ) -> None:
        """Choose the words and the tags of `corpus_iterable`, or of `corpus_file`.

        `update` adds to them; otherwise all starts afresh. `keep_raw_vocab` keeps every count in
        `raw_vocab`, and `trim_rule` replaces the constructor's. A generator is read once: give the
        same one to `train`.

        >>> model.build_vocab(["moons rise and moons set"], update=True)
        >>> "moons" in model.wv
        True
        """
        known = ("corpus_iterable", "corpus_file", "update", "keep_raw_vocab", "trim_rule")
        older = drop_in.old_names("build_vocab", older, known, ["sample"])
        source = older.get("corpus_iterable", corpus_iterable)
        with self._job(trim_rule) as job:
            counts = job.build(source, corpus_file, self._splitter(joins=update), update)
            self.corpus_count, self.corpus_total_words = len(job.corpus), job.corpus.spool.tokens
        self.raw_vocab = counts if keep_raw_vocab else {}

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[str, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Choose the words from `word_freq`, their counts. The tags arrive with `train`.

        `corpus_count` is only read back. `keep_raw_vocab`, `trim_rule` and `update` are as in
        `build_vocab`.

        >>> model.build_vocab_from_freq({"cats": 9, "nap": 4})
        >>> model.wv.index_to_key
        ['cats', 'nap']
        """
        corpus_count = checked("corpus_count", corpus_count, int, optional=True)
        with self._job(trim_rule) as job:
            job.build_from_counts(word_freq, update)
        self.corpus_count = corpus_count or 0
        self.raw_vocab = dict(word_freq) if keep_raw_vocab else {}

    def reset_from(self, other_model: "DocRNN") -> None:
        """Take the words, tags and counts of `other_model`, with fresh weights.

        >>> wider = DocRNN(vector_size=32)
        >>> wider.reset_from(model)
        >>> wider.dv.vectors.shape
        (2, 32)
        """
        if not isinstance(other_model, DocRNN):
            raise TypeError(f"Expected a DocRNN, received {type(other_model).__name__}.")
        with self._job() as job:
            job.build_like(other_model._holdings)
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Folder = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Iterable[Any] = (),
        **older: Any,
    ) -> None:
        """Train on a corpus, and put its documents' vectors into `dv`.

        After Ctrl-C or an exception in a callback, the model keeps its last finished epoch.

        Args:
            corpus_iterable: Any iterable of TaggedDocuments or of strings. It is read once.
            corpus_file: Instead, a UTF-8 file with a document on each line, split at whitespace.
            epochs: The rounds that callbacks and `history` see. The `passes` setting is the work.
            callbacks: gensim's `CallbackAny2Vec`s, in place of the constructor's.
            total_examples, total_words, start_alpha, end_alpha, word_count, queue_factor,
                report_delay: Doc2Vec's. They have no effect.

        >>> model.train(["cats sail", "ships nap"])
        >>> model.dv.index_to_key
        [0, 1, 2, 3]
        """
        known = ("corpus_iterable", "corpus_file", "epochs", "total_examples", "callbacks")
        older = drop_in.old_names("train", older, known, ["compute_loss"])
        epochs = checked("epochs", older.get("epochs", epochs), int, 1, 100_000, optional=True)
        drop_in.log_ignored({"start_alpha": start_alpha, "end_alpha": end_alpha})
        source = older.get("corpus_iterable", corpus_iterable)
        hooks = Callbacks(callbacks or self.callbacks, self)
        with self._job() as job:
            job.read_to_train(source, corpus_file, self._splitter(joins=True))
            self._train(job, hooks, epochs)

    def add_documents(self, documents: Iterable[Any]) -> None:
        """Put the vectors of `documents` into `dv`. Nothing is trained.

        A tag that several documents share keeps their running mean; another known tag is replaced.
        Strings get the int tags after the largest.

        >>> model.add_documents([TaggedDocument(["cats", "nap"], ["new"])])
        >>> model.dv.most_similar("new", topn=1)[0][0]
        0
        """
        encoder, path = self._encoder(), checked_path(self.vectors_path)
        self._holdings.add(documents, encoder, self.temp_dir, path)

    # Using

    def infer_vector(
        self,
        doc_words: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        **older: Any,
    ) -> np.ndarray:
        """Return the vector of the tokens `doc_words`: float32, of length 1, the same every time.

        With nothing to go on it is zero, with a warning. The other arguments have no effect.

        >>> model.infer_vector(["ships", "sail"]).shape
        (16,)
        """
        if older:
            drop_in.old_names("infer_vector", older, ("alpha", "min_alpha", "epochs"))
        (vector,), unfamiliar = infer_one(self._ready(), reading.words_of(doc_words))
        warn_of_empty(int(not vector.any()), 1)
        warn_of_unfamiliar(unfamiliar, 1)
        return vector  # type: ignore[no-any-return]

    def infer_vectors(self, documents: Iterable[Any]) -> np.ndarray:
        """Return a row for each of `documents`, a stream of token lists or TaggedDocuments.

        >>> model.infer_vectors([["cats", "nap"], ["ships"]]).shape
        (2, 16)
        """
        return self._encoder().encode(reading.texts(documents))

    def encode(
        self, sentences: Any = None, *args: Any, tokenizer: Any = None, **others: Any
    ) -> Any:
        """Return the vector of one string, or a row for each of many `sentences`.

        It serves wherever sentence-transformers' `encode` does, and takes that one's arguments and
        MTEB's. `tokenizer` splits a string into tokens; by default that is done as in training.

        >>> model.encode("Ships sail!").shape, model.encode(["cats", "ships"]).shape
        ((16,), (2, 16))
        """
        sentences, convert = drop_in.encode_arguments(sentences, args, others)
        vectors = self._encoder(tokenizer).encode(reading.strings(sentences))
        return convert(vectors[0] if isinstance(sentences, str) else vectors)

    encode_query = encode_document = encode

    def similarity_unseen_docs(
        self,
        doc_words1: Any,
        doc_words2: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        **older: Any,
    ) -> float:
        """Return the cosine of the token lists `doc_words1` and `doc_words2`; 0 if one is unknown.

        >>> round(model.similarity_unseen_docs(["cats"], ["cats"]), 3)
        1.0
        """
        drop_in.old_names("similarity_unseen_docs", older, ("alpha", "min_alpha", "epochs"))
        first, second = self.infer_vectors([doc_words1, doc_words2])
        return float(first @ second)

    def score(
        self,
        texts: Iterable[Any],
        vectors: Any = None,
        *,
        perplexity: bool = False,
        per_token: bool = False,
    ) -> Any:
        """Return the natural log of the probability of each of `texts`, which are token lists.

        Each token is predicted from those before it, and so is the end of the text.

        Args:
            vectors: Condition on one vector for all texts, or on one for each; the end is then
                left out. A text's own vector gives the answer away, so that is no probability.
            perplexity: Return exp(-log-probability / predictions) instead.
            per_token: Return a list of arrays instead, with each token's value given that the text
                goes on. They leave out the chance of the text's length.

        >>> usual, odd = model.score([["cats", "purr"], ["purr", "cats"]])
        >>> bool(usual > odd)
        True
        """
        state = language.ready_to("score", self._holdings.state, self._holdings.config)
        return language.score(state, reading.texts(texts), vectors, perplexity, per_token)

    def surprise(self, documents: Iterable[Any], *, explain: bool = False) -> Any:
        """Return a number for each of `documents`: the higher, the less like the training corpus.

        They are strings, token lists or TaggedDocuments. With `explain`, each gets a `Surprise`
        instead: the `score`, and the `position` and `token` that the model expected least.

        >>> model.surprise(["cats purr and ships"], explain=True)[0].token
        'ships'
        """
        state = language.ready_to("surprise", self._holdings.state, self._holdings.config)
        found = surprises(
            state, map(self._encoder().tokens, reading.texts_or_strings(documents), count())
        )
        return list(found) if explain else np.array([each.score for each in found], float)

    def generate(
        self,
        vector_or_tag: Any,
        length: int = 50,
        temperature: float = 1.0,
        seed: int | None = None,
    ) -> list[str]:
        """Sample `length` tokens in the manner of a document, given as `vector_or_tag`.

        `temperature` 0 takes the likeliest, and `seed` makes the sample repeat.

        >>> model.generate(1, length=2, temperature=0)
        ['ships', 'sail']
        """
        state = language.ready_to("generate", self._holdings.state, self._holdings.config)
        is_tag = reading.as_tag(vector_or_tag) is not None
        vector = self.dv[vector_or_tag] if is_tag else vector_or_tag
        return language.generate(state, vector, length, temperature, seed)

    def explain(self, text_a: Any, text_b: Any, topn: int | None = 10) -> list[tuple[str, float]]:
        """Return the `topn` largest (word, share) pairs for the token lists `text_a` and `text_b`.

        All shares (`topn=None`) add up to the texts' cosine.

        >>> model.explain(["cats", "sink"], ["cats", "purr"], topn=1)[0][0]
        'cats'
        """
        state, topn = self._ready(), checked("topn", topn, int, optional=True)
        shares = explanation.explain(state, reading.words_of(text_a), reading.words_of(text_b, 1))
        warn_of_empty(int(not shares), 1)
        return shares[:topn]

    def __getitem__(self, key: Any) -> np.ndarray:
        """A word's vector, else a tag's; a list of keys gives a matrix."""
        if reading.as_tag(key) is not None:
            return self.wv[key] if key in self.wv.key_to_index else self.dv[key]
        if isinstance(key, bytes) or not isinstance(key, Iterable):
            raise KeyError(f"Key {key!r} not present")
        return np.array([self[each] for each in key], np.float32).reshape(-1, self.vector_size)

    def __str__(self) -> str:
        return f"{type(self).__name__}<{options.summary(self._holdings.config, vars(self))}>"

    def __repr__(self) -> str:
        return "\n  ".join([str(self), *options.description(self._holdings.settled)])

    # The rest of Doc2Vec's surface

    def get_latest_training_loss(self) -> float:
        """Return the last epoch's loss, or 0 before the first.

        >>> DocRNN().get_latest_training_loss()
        0.0
        """
        history = self._holdings.history
        return history[-1]["loss"] if history else 0.0

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Return the bytes that each part takes with `vocab_size` words, added to `report`.

        >>> model.estimate_memory(vocab_size=1000)["vectors"]
        64000
        """
        parts = {**(report or {}), **self._holdings.bytes_by_part(vocab_size)}
        return {**parts, "total": sum(parts.values())}

    def init_sims(self, replace: bool = False) -> None:
        """Forget the cached lengths of the vectors. It is never needed, and `replace` is ignored.

        >>> model.init_sims()
        """
        for table in (self.dv, self.wv):
            table.fill_norms(force=True)

    def save_word2vec_format(
        self,
        fname: Location,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: Location | None = None,
        binary: bool = False,
    ) -> None:
        """Write `wv` (`word_vec`), `dv` (`doctag_vec`; tags get `prefix`) or both to `fname`.

        `fvocab` gets the counts, and `binary` chooses word2vec's binary format.

        >>> model.save_word2vec_format("vectors.txt", doctag_vec=True)
        """
        tables = [(self.wv, "")] * bool(word_vec) + [(self.dv, prefix)] * bool(doctag_vec)
        export.save_word2vec(fname, tables, fvocab, binary)

    # Keeping

    def compact(self, without: Iterable[str] = (), half_precision: bool = False) -> "DocRNN":
        """Return a small model that only infers vectors: its `dv` is empty, and it cannot `score`.

        Args:
            without: Words to forget. Nothing of them is left in the new model or its file.
            half_precision: Round the word table, which halves the file and barely moves vectors.

        >>> small = model.compact(without=["cats"])
        >>> len(small.dv), "cats" in small.wv
        (0, False)
        """
        state = trimming.for_vectors(self._holdings.state or self._ready(), half_precision)
        if without := reading.words_of(without if isinstance(without, str) else list(without)):
            state = trimming.without_words(state, without)
        contents = Contents.without_rows(self._holdings.config, state)
        saved = {**attributes.saved(self), "chosen": self._holdings.chosen}
        return DocRNN.__new__(DocRNN)._take(contents._replace(attributes=saved))

    def save(self, fname_or_handle: Location, *args: Any, **options: Any) -> None:
        """Write one HDF5 file to `fname_or_handle`: a path, a URL or an open file.

        A failure keeps the old file. gensim's `separately`, `sep_limit`, `ignore` and
        `pickle_protocol` have no effect.

        >>> model.save("model.h5")
        """
        drop_in.old_names("save", options, (), drop_in.SAVE_OPTIONS)
        with self._holdings.snapshot(**attributes.saved(self)) as contents:
            models.save(fname_or_handle, contents, self.temp_dir)

    @classmethod
    def load(cls, fname: Location, mmap: str | None = None, verify: bool = False) -> Self:
        """Read a model from `fname`: a path, a URL or an open file.

        With `mmap` "r" (or "c", copy on write) the large arrays stay in the file, shared among
        processes, and their checksums are checked only if `verify` is set.

        >>> model.save("model.h5")
        >>> DocRNN.load("model.h5").fingerprint == model.fingerprint
        True
        """
        return cls.__new__(cls)._take(models.load(fname, mmap, verify))

    if not TYPE_CHECKING:  # which understands only a plain classmethod
        load = options.OnlyOnTheClass(load.__func__)

    def __getstate__(self) -> dict[str, Any]:
        with self._holdings.snapshot(**attributes.saved(self)) as contents:
            return models.to_pickle(contents, attributes.pickled(self, bool(contents.state)))

    def __setstate__(self, pickled: Mapping[str, Any]) -> None:
        self._take(*models.from_pickle(pickled))

    def __copy__(self) -> Self:
        with self._holdings.snapshot() as contents:
            return type(self).__new__(type(self))._take(contents.copy(), attributes.copied(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)  # the state never changes, so it can be shared
        vars(twin).update(copy.deepcopy(attributes.copied(self, with_arguments=False), memo))
        return twin

    def _take(self, contents: Contents, others: Mapping[str, Any] | None = None) -> Self:
        vars(self).update(attributes.restored(contents) | dict(others or {}))
        self._holdings = Holdings(contents)
        return self

    # Training

    def _job(self, trim_rule: TrimRule | None = None) -> "Job":
        # Imported here, since loading and inferring need nothing of training.
        from docrnn.training.trainer import Arguments, Job, Memory

        source = self.pretrained
        source = source._holdings if isinstance(source, DocRNN) else source
        files = self.temp_dir, self.vectors_path, self.checkpoint, self.checkpoint_seconds
        given = Arguments(source, trim_rule or self.trim_rule, *files, self.strategy, self._device)
        return Job(self._holdings, vars(self).setdefault("_memory", Memory()), given)

    def _splitter(self, joins: bool) -> reading.Splitter:
        """Strings are split as the words were that they join: its own, or a pretrained model's."""
        owner = self if joins and self._holdings.settled else self.pretrained
        state = owner._holdings.state if isinstance(owner, DocRNN) else None
        return owner._encoder().tokens if state and state.vocabulary.words else tokenize

    def _learn(self, job: "Job", source: Any, file: Folder = None) -> None:
        """`build_vocab` and then `train`, from one reading of the corpus."""
        # Only a callback can hold on to a model whose constructor has not returned.
        job.build_to_train(source, file, self._splitter(joins=False), is_seen=bool(self.callbacks))
        self.corpus_count, self.corpus_total_words = len(job.corpus), job.corpus.spool.tokens
        self._train(job, Callbacks(self.callbacks, self), None)

    def _train(self, job: "Job", hooks: Callbacks, epochs: int | None) -> None:
        self.total_train_time += job.train(hooks, epochs)
        self.train_count += 1
        hooks.call("on_train_end")

    # For the package's other parts

    def _ready(self) -> State:
        return self._holdings.ready()

    def _encoder(self, tokenizer: Any = None) -> Encoder:
        if tokenizer is None and self._read_with.get("pretokenized"):
            tokenizer = str.split
        return Encoder(self._ready(), tokenizer, self.workers)
