"""Stage one: from a corpus to a state."""
