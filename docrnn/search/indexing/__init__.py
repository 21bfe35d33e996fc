"""From texts or files into an index: building it, adding to it and removing from it."""
