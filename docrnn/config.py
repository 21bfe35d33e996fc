"""The model's settings, each with its default and its allowed values."""

import dataclasses
import enum
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

_SCARCE_OCCURRENCES = 3_000_000  # of words and n-grams
_WIDEST_FOLDED = 2048  # beyond this, recipe 2's eigenvectors cost more than all of training

# Recipe 1 trains the word table and the language model together, and has one block. It serves
# free vectors, the published model, very wide vectors, and models saved in format 1.
RECIPE_1: dict[str, Any] = {
    "recipe": 1,
    "hidden_size": 64,
    "bptt_steps": 16,
    "lm_share": 0.1,
    "sampled_segments": 4,
    "spelling": 0.0,
    "centring_prior": 2,
    "landmark_pull": 0.4,
    "landmark_sharpness": 10.0,
    "landmark_words": 0,
}


@enum.unique
class Stream(enum.IntEnum):
    """Each use of random numbers. A seed's vectors rest on these values: add, never renumber."""

    WEIGHTS = 1
    SHUFFLE = 2
    BATCHES = 3
    READOUT = 4
    UNTRAINED_ROWS = 5
    LANGUAGE_WEIGHTS = 6
    LANGUAGE_BATCHES = 7
    SAMPLE = 8
    SPECTRAL = 9
    REGIONS = 10
    LESSONS = 11
    ORDER_TEST = 12
    BIGRAMS = 13
    NGRAMS = 14


def _setting(
    default: Any,
    kind: type,
    low: float = 0,
    high: float = 2**62,
    *,
    optional: bool = False,
    public: bool = False,
) -> Any:
    rule = {"kind": kind, "low": low, "high": high, "optional": optional or default is None}
    return dataclasses.field(default=default, metadata={"rule": rule, "public": public})


@dataclasses.dataclass(frozen=True)
class Config:
    """Every number that shapes a model. A saved file holds them all, so defaults may change.

    The public ones are arguments of `DocRNN`, described in docs/api.md.
    """

    vector_size: int = _setting(100, int, 1, 16_384, public=True)
    min_count: int = _setting(2, int, public=True)
    max_final_vocab: int | None = _setting(100_000, int, 1, optional=True, public=True)
    max_vocab_size: int | None = _setting(None, int, 1, public=True)
    sorted_vocab: bool = _setting(True, bool, public=True)
    ngrams: int = _setting(1, int, 1, 5, public=True)
    epochs: int | None = _setting(None, int, 1, 100_000, public=True)
    passes: float | None = _setting(None, float, 0.001, 100_000, public=True)
    seed: int = _setting(1, int, -(2**63), 2**64, public=True)
    workers: int = _setting(-1, int, -1, 65_536, public=True)
    hidden_size: int = _setting(128, int, 1, 16_384, public=True)
    bptt_steps: int = _setting(32, int, 1, 1024, public=True)
    lm_weight: float = _setting(0.6, float, 0, 1000, public=True)
    lm_share: float = _setting(0.001, float, 0, 1, public=True)
    pooling: bool = _setting(True, bool, public=True)
    order: float | None = _setting(None, float, 0, 100, public=True)

    recipe: int = _setting(2, int, 1, 2)
    # If the user gave no `max_final_vocab`, it limits each corpus's new words, and not the whole.
    vocab_grows: bool = _setting(False, bool)

    # The model as printed: no A, no scaling of d, a trained b, the full softmax.
    published: bool = _setting(False, bool)
    sentence_end: str | None = _setting(None, str)

    # n-grams.
    ngram_min_count: int = _setting(5, int, 1)
    max_ngrams: int = _setting(200_000, int, 1)

    # The losses.
    scale: float = _setting(10.0, float, 0, 100)  # of G d in the logits
    negatives: int = _setting(64, int, 1, 4096)
    length_power: float = _setting(0.2, float, 0, 1)  # damps long documents
    keep: float = _setting(0.8, float, 0, 1)  # share of distinct words pooled in training
    noise: float = _setting(0.9, float, 0, 10)  # length of the noise on p in the topic loss
    weight_decay: float = _setting(1.0, float, 0, 100)  # of G, summed over a whole run
    consolidation: float = _setting(0.5, float, 0, 1)  # a word's move towards its documents
    fewest_lm_tokens: int = _setting(4096, int)  # in a batch, whatever lm_share says

    # The views of each word, beside the topic view at weight 1.
    spectral: float = _setting(0.8, float, 0, 100)  # it falls on a large corpus of long texts
    taught: float = _setting(2.0, float, 0, 100)  # on small corpora; it falls on large ones
    lessons: int = _setting(1000, int, 0, 20_000)  # whole texts that a teacher is shown
    extra_words: int = _setting(20_000, int)  # that the corpus lacks and `pretrained` knows

    # Stage two.
    spelling: float = _setting(1.0, float, 0, 10)  # the weight of an unknown word's guessed row
    centring_prior: int = _setting(30, int, 1)  # of the mean, n / (n + this) is subtracted
    step: float = _setting(0.3, float, 0, 10)  # length of the correction r, or of a descent step
    sampled_segments: int = _setting(16, int, 1, 1024)
    descent_steps: int = _setting(8, int, 1, 1000)
    whitening: float = _setting(0.15, float, 0, 0.5)
    landmarks: int = _setting(256, int, 0, 65_536)  # at most; small corpora get fewer
    landmark_pull: float = _setting(0.3, float, 0, 10)
    landmark_sharpness: float = _setting(15.0, float, 0, 50)
    landmark_words: int = _setting(40, int)  # distinct words for half the pull, at most

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = checked(field.name, getattr(self, field.name), **field.metadata["rule"])
            object.__setattr__(self, field.name, value)
        if self.workers == 0:
            raise ValueError("workers must be at least 1, or -1 for every core; received 0.")
        if not self.pooling and not self.lm_weight:
            raise ValueError("pooling=False trains on the language model alone: set lm_weight > 0.")
        if not self.pooling and self.ngrams > 1:
            raise ValueError("n-grams are pooled features: ngrams > 1 needs pooling=True.")
        if self.order and (self.recipe == 1 or not self.lm_weight):
            raise ValueError(
                f"order={self.order} weighs the order block, which needs lm_weight > 0, "
                f"pooling=True, vector_size <= {_WIDEST_FOLDED:,} and no model of format 1 to "
                "start from. Leave order out."
            )
        if self.published and (self.pooling or self.hidden_size != self.vector_size):
            raise ValueError(
                "The published model adds a free d straight to the hidden layer: "
                "leave out pooling and hidden_size."
            )

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Config":
        """Fill in the defaults that suit the kind of model asked for."""
        size = checked("vector_size", settings.get("vector_size", cls.vector_size), int, 1, 16_384)
        free = settings.get("published") or not settings.get("pooling", True)
        joint = free or settings.get("recipe") == 1 or size > _WIDEST_FOLDED
        defaults = dict(RECIPE_1) if joint else {}
        if free:
            defaults |= {"pooling": False, "lm_share": 1.0, "weight_decay": 0.0}
            defaults |= {"consolidation": 0.0, "whitening": 0.0, "landmarks": 0}
        if settings.get("published"):
            defaults |= {"hidden_size": size, "scale": 1.0, "length_power": 0.0, "lm_weight": 1.0}
        return cls(**{**defaults, **settings})

    @property
    def counting_limit(self) -> int:
        """The most distinct words that counting holds in memory."""
        return self.max_vocab_size or max(1_000_000, 10 * (self.max_final_vocab or 1_000_000))

    def tempered(self, occurrences: int) -> "Config":
        """Fade what makes up for scarce data. Given plenty, it only blurs the weaker signals."""
        factor = min(1.0, _SCARCE_OCCURRENCES / max(1, occurrences)) ** 2
        names = ("noise", "weight_decay", "consolidation", "whitening")
        return dataclasses.replace(self, **{name: factor * getattr(self, name) for name in names})

    def changed(self, name: str, value: Any) -> "Config":
        """As if the setting had been given from the start: some bring their own defaults."""
        if name == "max_final_vocab":
            return dataclasses.replace(self, max_final_vocab=value, vocab_grows=False)
        if name not in _KINDS or self.published or value == getattr(self, name):
            return dataclasses.replace(self, **{name: value})
        kind = {"pooling": self.pooling, "vector_size": self.vector_size}
        usual = Config.of(kind)
        own = {k: v for k, v in dataclasses.asdict(self).items() if v != getattr(usual, k)}
        return Config.of({**kind, **own, name: value})

    def random(self, stream: Stream, *numbers: int) -> np.random.Generator:
        """Return the generator of one named use, so that no use disturbs another."""
        return np.random.default_rng([self.seed % 2**64, int(stream), *numbers])


_KINDS = ("pooling", "vector_size", "recipe")
SETTINGS = tuple(field.name for field in dataclasses.fields(Config) if field.metadata["public"])

_ACCEPTED: dict[type, Any] = {
    int: numbers.Integral,
    float: numbers.Real,
    bool: numbers.Integral | np.bool_,
    str: str,
}
_WORDS = {int: "a whole number", float: "a number", bool: "True or False", str: "a string"}


def checked(
    name: str, value: Any, kind: type, low: float = 0, high: float = 2**62, optional: bool = False
) -> Any:
    """Return `value` as a plain `kind`, or raise an error that says what `name` takes."""
    if value is None and optional:
        return None
    if kind is int and isinstance(value, float) and value.is_integer():  # max_vocab_size=1e6
        value = int(value)
    if not isinstance(value, _ACCEPTED[kind]) or (isinstance(value, bool) and kind is not bool):
        expected = _WORDS[kind] + (" or None" if optional else "")
        raise TypeError(f"{name} must be {expected}, received {type(value).__name__}.")
    if kind in (int, float) and not low <= value <= high:
        allowed = f"at least {low:,}" if high == 2**62 else f"between {low:,} and {high:,}"
        raise ValueError(f"{name} must be {allowed}, received {value}.")
    return kind(value)
