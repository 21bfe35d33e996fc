"""`dv` and `wv`, and the one owner that swaps them with the state."""

from typing import Any


def __getattr__(name: str) -> Any:
    """The first release's pickles name `docrnn.vectors.Vectors`, which imports gensim."""
    if name != "Vectors":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from docrnn.vectors.keyed_vectors import Vectors

    return Vectors
