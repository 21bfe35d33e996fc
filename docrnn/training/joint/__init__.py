"""Recipe 1, which trains the word table and the language model together. It is frozen."""
