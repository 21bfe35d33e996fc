"""What a model has learned, as values that do not change."""

from docrnn.state.readout import Block, Readout
from docrnn.state.state import Choice, History, Seen, State, check_has_words

__all__ = ["Block", "Choice", "History", "Readout", "Seen", "State", "check_has_words"]
