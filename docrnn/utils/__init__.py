"""What every part needs, with no knowledge of a model."""
