"""Call gensim's training callbacks."""

from collections.abc import Iterable
from typing import Any

_HOOKS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class Callbacks:
    """Checks the callbacks, calls them with the model, and notes whether one has raised."""

    def __init__(self, callbacks: Any, model: Any) -> None:
        if callbacks is not None and not isinstance(callbacks, Iterable):
            raise TypeError("callbacks must be a list, even of one: callbacks=[callback].")
        self.each = tuple(callbacks or ())
        for callback in self.each:
            if isinstance(callback, type) or not any(hasattr(callback, hook) for hook in _HOOKS):
                raise TypeError(
                    "Each callback must be an instance of gensim's CallbackAny2Vec, or have one of "
                    f"{', '.join(_HOOKS)}; received {type(callback).__name__}."
                )
        self._model = model
        self.raised = False

    def call(self, hook: str) -> None:
        self.raised = True
        for callback in self.each:
            if hasattr(callback, hook):
                getattr(callback, hook)(self._model)
        self.raised = False
