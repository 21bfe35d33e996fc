"""Recipe 2, the default: views of each word folded into one table, then a language model."""
