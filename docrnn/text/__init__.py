"""Documents to ids: checks, the vocabulary, tags, the corpus on disk, and segments."""
