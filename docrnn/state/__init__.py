"""What a model has learned, as values that do not change."""

from docrnn.state.state import Seen, State

__all__ = ["Seen", "State"]
