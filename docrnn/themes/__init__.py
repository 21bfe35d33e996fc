"""Find, name and keep the themes of a collection."""
