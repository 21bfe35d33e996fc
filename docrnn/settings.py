"""A model's settings: from the constructor's arguments, as attributes, and in words."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from docrnn.config import SETTINGS, Config
from docrnn.state import State
from docrnn.utils import drop_in

# These choose words, or how much to train. The rest shape the vectors that the model has made.
_FREE_TO_CHANGE = {"min_count", "max_final_vocab", "max_vocab_size", "sorted_vocab"}
_FREE_TO_CHANGE |= {"epochs", "passes", "seed", "workers", "lm_share"}
_INHERITED = ("vector_size", "hidden_size", "ngrams", "pooling", "published", "order")


class _Default(int):
    """An int that can be told from the same number when the user gives it."""


DEFAULT_SIZE, DEFAULT_CAP = _Default(Config.vector_size), _Default(Config.max_final_vocab or 0)


class Setting:
    """A field of the config as an attribute. Where the model chose the value, that is shown."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        holdings, name = model._holdings, self._name
        value, state = getattr(holdings.config, name), holdings.settled
        if value is None and state and name in state.choices:
            return state.choices[name].value
        return holdings.chosen.get(name, value)

    def __set__(self, model: Any, value: Any) -> None:
        holdings, name = model._holdings, self._name
        config = holdings.config.changed(name, value)
        if holdings.settled and name not in _FREE_TO_CHANGE and config != holdings.config:
            raise AttributeError(
                f"{name} cannot change once the vocabulary is built. Make a new model."
            )
        holdings.configure(config)
        holdings.chosen.pop(name, None)


class OnlyOnTheClass(classmethod):  # type: ignore[type-arg]
    def __get__(self, instance: Any, owner: type | None = None, /) -> Any:
        if instance is not None:
            name = type(instance).__name__
            raise AttributeError(f"load makes a new model. Write model = {name}.load(path).")
        return super().__get__(None, owner)


def config_from(given: Mapping[str, Any], fixed: Mapping[str, Any], other: Config | None) -> Config:
    """Make the config from arguments, where None mostly means the default.

    With an `other` model's network as the start, its shape is the default, and the only choice.
    """
    settings = {name: given[name] for name in SETTINGS if given[name] is not None}
    cap = given["max_final_vocab"]
    settings |= {"max_final_vocab": cap, "vocab_grows": cap is DEFAULT_CAP, **fixed}
    if other is None:
        return Config.of(settings)
    if given["vector_size"] is DEFAULT_SIZE:
        del settings["vector_size"]
    for name in _INHERITED:
        if settings.get(name, theirs := getattr(other, name)) != theirs:
            raise ValueError(f"The pretrained model has {name}={theirs}. Leave that setting out.")
    unset: dict[str, Any] = {"epochs": None, "passes": None, "max_vocab_size": None}
    return dataclasses.replace(other, **{**unset, **settings})


def checked_device(device: Any) -> str | None:
    if device is not None and (not isinstance(device, str) or device.lower() not in ("cpu", "gpu")):
        raise ValueError(f'device must be None, "cpu" or "gpu", received {device!r}.')
    return device and device.lower()


def summary(config: Config, attributes: Mapping[str, Any]) -> str:
    """The settings that differ from the defaults. It tells models apart, and survives training."""
    default = Config.of({"recipe": config.recipe})
    parts = [] if attributes["comment"] is None else [f'"{attributes["comment"]}"']
    parts += ["as published"] * config.published
    parts += [
        f"{name}={getattr(config, name)}"
        for name in SETTINGS
        if name in ("vector_size", "min_count") or getattr(config, name) != getattr(default, name)
    ]
    steady = (name for name in drop_in.IGNORED if name not in ("alpha", "min_alpha", "hashfxn"))
    parts += [f"{n}={attributes[n]}" for n in steady if attributes[n] != drop_in.IGNORED[n]]
    return ",".join(parts)


def choices_in_words(state: State | None) -> dict[str, str]:
    if state is None:
        return {}
    lines = {name: f"{value:.2g}, because {why}" for name, (value, why) in state.choices.items()}
    if state.teacher:
        lines["teacher"] = "{name}, revision {revision}".format_map(state.teacher)
    return lines


def description(state: State | None) -> list[str]:
    """A line for the vocabulary, and one for each choice."""
    if state is None:
        return []
    covered = "" if state.coverage is None else f", {state.coverage:.1%} of the corpus's tokens"
    lines = {"vocabulary": f"{len(state.vocabulary.words):,} words{covered}"}
    return [f"{name}: {line}" for name, line in (lines | choices_in_words(state)).items()]
