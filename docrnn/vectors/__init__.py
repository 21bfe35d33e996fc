"""`dv` and `wv`, and the one owner that swaps them with the state."""

from docrnn.vectors.table import Vectors

__all__ = ["Vectors"]
