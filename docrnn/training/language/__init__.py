"""Recipe 2's language model: its network, and the counts that are mixed with it."""
